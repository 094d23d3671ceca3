"""A batch of lists of unequal length, held as one flat array. `owners` says which list each entry belongs to."""

import numpy as np

from ddxkit.icd.tables import Integers


def ranges(starts: Integers, ends: Integers) -> tuple[Integers, Integers]:
    """The owners and the values of every `range(start, end)`, end to end."""
    lengths = ends - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (ends - lengths.cumsum())[owners]


def bounds(owners: Integers, count: int) -> Integers:
    """Where each of `count` lists starts among the sorted owners, and then where the last one ends."""
    return owners.searchsorted(np.arange(count + 1))


def best_first(owners: Integers, scores: np.ndarray) -> Integers:
    """The order that sorts each list by falling score. Ties keep their order."""
    return np.lexsort((-scores, owners))


def best(owners: Integers, scores: np.ndarray, count: int) -> Integers:
    """The places of each list's `count` highest scores, best first. The owners are sorted."""
    is_early = np.ones(len(owners), bool)
    is_early[count:] = owners[count:] != owners[:-count]
    return best_first(owners, scores)[is_early]


def softmax(owners: Integers, starts: Integers, scores: np.ndarray) -> np.ndarray:
    """Each entry's share of its list."""
    powers = np.exp(scores - np.maximum.reduceat(scores, starts)[owners], dtype=np.float64)
    shares: np.ndarray = powers / np.add.reduceat(powers, starts)[owners]
    return shares
