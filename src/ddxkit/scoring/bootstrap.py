"""Means of per-case scores, with seeded bootstrap intervals and paired tests."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ddxkit.scoring.hierarchical import harmonic_mean
from ddxkit.scoring.lists import Floats, Integers
from ddxkit.scoring.overlap import ratio

# More cases than this are dealt at random into as many blocks, which are resampled in their place.
# The blocks are as independent as the cases, so the intervals hold and their cost stops growing.
MAX_BLOCKS = 1000
SEED = 0

PerCase = Mapping[str, Floats]  # metric -> each case's score, NaN where the gold does not allow it


def means(scores: PerCase) -> dict[str, float]:
    found = {metric: np.nanmean(values, keepdims=True) for metric, values in _allowed(scores).items()}
    return {metric: float(value[0]) for metric, value in _with_hdf1(found).items()}


def resampled_means(scores: PerCase, resamples: int) -> dict[str, Floats]:
    """Each metric in every resample. All systems get the same resamples of the cases, so they can be paired."""
    drawn = {}
    for metric, values in _allowed(scores).items():
        blocks, weights = _design(len(values), resamples)
        known = ~np.isnan(values)
        sums, counts = np.bincount(blocks, np.where(known, values, 0)), np.bincount(blocks, known)
        sizes = weights @ counts
        drawn[metric] = np.where(sizes > 0, ratio(weights @ sums, sizes), sums.sum() / counts.sum())
    return _with_hdf1(drawn)


def intervals(drawn: Floats) -> list[tuple[float, float]]:
    """The central 95% of each row."""
    lows, highs = np.quantile(np.sort(drawn), [0.025, 0.975], axis=1).tolist()  # Sorting first is quicker.
    return list(zip(lows, highs, strict=True))


def p_values(differences: Floats, drawn: Floats) -> Floats:
    """Two-sided: how often each row strays from its observed difference by as much as that is from 0."""
    strays = np.abs(drawn - differences[:, None]) >= np.abs(differences[:, None]) - 1e-12
    return np.asarray((1 + strays.sum(axis=1)) / (1 + drawn.shape[1]))


def _allowed(scores: PerCase) -> dict[str, Floats]:
    return {metric: values for metric, values in scores.items() if not np.isnan(values).all()}


def _with_hdf1(found: dict[str, Floats]) -> dict[str, Floats]:
    return found | ({"hdf1": harmonic_mean(found["hdp"], found["hdr"])} if "hdp" in found else {})


@lru_cache(maxsize=1)
def _design(cases: int, resamples: int) -> tuple[Integers, Floats]:
    """Each case's block, and how often each resample draws each block."""
    random, count = np.random.default_rng(SEED), min(cases, MAX_BLOCKS)
    blocks = random.permutation(cases) % count
    draws = random.integers(count, size=(resamples, count)) + np.arange(resamples)[:, None] * count
    return blocks, np.bincount(draws.ravel(), minlength=resamples * count).reshape(resamples, count).astype(float)
