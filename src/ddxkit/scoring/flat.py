"""Scores that take a diagnosis as right or wrong: set overlap, the rank of the true disease, and calibration."""

import sys
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ddxkit.scoring.gold import GoldSet
from ddxkit.scoring.lists import Floats, Integers, Lists
from ddxkit.scoring.overlap import batches, ratio
from ddxkit.scoring.terms import Terms

Match = Literal["category", "code", "label"]
CALIBRATION_BINS = 10


def set_scores(gold: GoldSet, predicted: Lists, terms: Terms) -> dict[str, Floats]:
    """Each case's precision, recall and F1, and its Hamming loss where the label set is closed.

    They are NaN where the gold has no differential.
    """
    counts = [batch.total(batch.is_new[0]) for batch in batches(gold.lists, predicted, terms.identities)]
    in_gold, in_predicted, in_both = np.concatenate(counts, axis=1)
    scores = {
        "precision": ratio(in_both, in_predicted),
        "recall": ratio(in_both, in_gold),
        "f1": ratio(2 * in_both, in_gold + in_predicted),
    }
    if terms.label_count:
        scores["hamming_loss"] = (in_gold + in_predicted - 2 * in_both) / terms.label_count
    return {metric: np.where(gold.has_differential, values, np.nan) for metric, values in scores.items()}


def hit_ranks(gold: GoldSet, predicted: Lists, terms: Terms, match: Match) -> Floats:
    """Each case's rank of the true disease, from 1: infinite if it is not listed, NaN if the gold does not say."""
    is_named, has_accepted = gold.truths >= 0, gold.accepted.lengths > 0

    def for_each_item(values: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(values, predicted.lengths)

    def same(keys: Integers, cases: NDArray[np.bool_]) -> NDArray[Any]:
        wanted = np.full(len(gold), -1)
        wanted[cases] = keys[gold.truths[cases]]
        return np.asarray(keys[predicted.items] == for_each_item(wanted))

    hits = same(terms.names, is_named)
    if match != "label":
        hits |= same(terms.categories if match == "category" else terms.keys, is_named & ~has_accepted)
        if has_accepted.any():
            hits |= _accepted(gold, predicted, terms)
    places = np.flatnonzero(hits)
    cases = np.searchsorted(predicted.starts, places, side="right") - 1
    ranks = np.full(len(gold), np.inf)
    np.minimum.at(ranks, cases, places - predicted.starts[cases] + 1.0)
    return np.where(is_named | (has_accepted & (match != "label")), ranks, np.nan)


def within(ranks: Floats, top: float = sys.maxsize) -> Floats:
    """By default, whether the true disease is listed at all."""
    return np.where(np.isnan(ranks), np.nan, ranks <= top)


def calibration_error(confidences: Floats, right: Floats) -> float | None:
    """The mean gap between stated probability and accuracy, over equal-width bins weighted by their cases."""
    known = ~np.isnan(confidences + right)
    if not known.any():
        return None
    bins = np.minimum(confidences[known] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, (confidences - right)[known])).sum() / known.sum())


def _accepted(gold: GoldSet, predicted: Lists, terms: Terms) -> NDArray[np.bool_]:
    """For each predicted diagnosis, whether its code starts with one that its case accepts."""
    found = np.zeros(len(predicted.items), bool)
    size, owners = len(gold.prefixes) + 1, predicted.owners
    wanted = gold.accepted.owners * size + gold.accepted.items + 1
    for length in set(map(len, gold.prefixes)):
        numbers = np.array([gold.prefixes.get(code[:length], -1) + 1 for code in terms.undotted], np.int64)
        starts = numbers[predicted.items]
        possible = np.flatnonzero(starts)
        found[possible] |= np.isin(owners[possible] * size + starts[possible], wanted)
    return found
