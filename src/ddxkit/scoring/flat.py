"""Scores that take a diagnosis as right or wrong: set overlap, the rank of the true disease, and calibration."""

from typing import Literal

import numpy as np

from ddxkit.scoring.gold import GoldSet
from ddxkit.scoring.lists import Floats, Integers, Lists
from ddxkit.scoring.overlap import batches, ratio
from ddxkit.scoring.terms import Terms

Match = Literal["category", "code", "label"]
CALIBRATION_BINS = 10


def set_scores(gold: Lists, predicted: Lists, identities: Integers, label_count: int | None) -> dict[str, Floats]:
    """Each case's precision, recall and F1, and its Hamming loss where the label set is closed."""
    counts = [batch.sizes(batch.cases, size) for size, batch in batches(gold, predicted, identities[:, None])]
    in_gold, in_predicted, in_both = np.concatenate(counts, axis=1)
    scores = {
        "precision": ratio(in_both, in_predicted),
        "recall": ratio(in_both, in_gold),
        "f1": ratio(2 * in_both, in_gold + in_predicted),
    }
    return scores | ({"hamming_loss": (in_gold + in_predicted - 2 * in_both) / label_count} if label_count else {})


def hit_ranks(gold: GoldSet, predicted: Lists, terms: Terms, match: Match) -> Floats:
    """Each case's rank of the true disease, from 1: infinite if it is not listed, NaN if the gold does not say."""
    items, cases = predicted.items, predicted.owners
    truths, has_accepted = gold.truths[cases], gold.accepted.lengths > 0

    def same(key: Integers) -> Integers:
        return np.asarray((truths >= 0) & (key[items] == key[truths]))

    hits = same(terms.names)
    if match != "label":
        by_code = same(terms.keys(length=3 if match == "category" else None))
        hits = hits | np.where(has_accepted[cases], _accepted(gold, predicted, terms), by_code)
    ranks = np.full(len(gold), np.inf)
    np.minimum.at(ranks, cases[hits], predicted.ranks[hits] + 1.0)
    return np.where((gold.truths >= 0) | (has_accepted & (match != "label")), ranks, np.nan)


def within(ranks: Floats, top: float) -> Floats:
    return np.where(np.isnan(ranks), np.nan, ranks <= top)


def calibration_error(confidences: Floats, right: Floats) -> float | None:
    """The mean gap between stated probability and accuracy, over equal-width bins weighted by their cases."""
    known = ~np.isnan(confidences + right)
    if not known.any():
        return None
    bins = np.minimum(confidences[known] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, (confidences - right)[known])).sum() / known.sum())


def _accepted(gold: GoldSet, predicted: Lists, terms: Terms) -> Integers:
    """For each predicted diagnosis, whether its code starts with one that its case accepts."""
    found = np.zeros(len(predicted.items), bool)
    size = len(gold.prefixes.entries) + 1
    wanted = gold.accepted.owners * size + gold.accepted.items + 1
    for length in {len(prefix.name) for prefix in gold.prefixes.entries}:
        starts = [(term.given or term.code or "").replace(".", "")[:length] for term in terms.all]
        numbers = np.array([gold.prefixes.get(start, -1) + 1 for start in starts])
        found |= np.isin(predicted.owners * size + numbers[predicted.items], wanted)
    return np.asarray(found)
