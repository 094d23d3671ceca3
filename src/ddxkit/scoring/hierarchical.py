"""H-DDx: the overlap of two lists once each diagnosis stands for its whole path in the ICD-10-CM tree.

HDP = mean(overlap / predicted)    HDR = mean(overlap / gold)    HDF1 = 2 HDP HDR / (HDP + HDR)
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ddxkit.scoring.lists import Floats, Integers, Lists
from ddxkit.scoring.overlap import Paths, batches, ratio


@dataclass(frozen=True)
class Overlaps:
    """Node counts in the order gold, predicted, both."""

    by_level: NDArray[np.int32]  # [level, 3, case]
    chapter_cases: Integers  # for each chapter, the cases whose gold touches it...
    chapter_sums: Floats  # ...and their sums of [precision, recall] on that chapter's nodes alone

    def scores(self, level: int | None = None) -> tuple[Floats, Floats]:
        """Each case's precision and recall, on all nodes or one level's; NaN where the gold has no such node."""
        gold, predicted, both = self.by_level.sum(axis=0) if level is None else self.by_level[level]
        return np.where(gold > 0, ratio(both, predicted), np.nan), np.where(gold > 0, ratio(both, gold), np.nan)


def count_overlaps(gold: Lists, predicted: Lists, paths: Paths, chapters: int) -> Overlaps:
    width = chapters + 1  # The last is for names without a code.
    by_level, chapter_cases, chapter_sums = [], np.zeros(width, np.int64), np.zeros((width, 2))
    for batch in batches(gold, predicted, paths):
        levels = [*batch.is_new[:3], batch.is_new[3:].sum(axis=0, dtype=np.uint8)]
        by_level.append(np.array([batch.total(counts) for counts in levels], np.int32))
        counts = batch.total(batch.is_new.sum(axis=0, dtype=np.uint8), np.minimum(batch.nodes[0], chapters), width)
        touched = np.flatnonzero(counts[0] > 0)
        in_gold, in_predicted, in_both = counts.take(touched, axis=1)
        chapter = touched % width
        chapter_cases += np.bincount(chapter, minlength=width)
        chapter_sums[:, 0] += np.bincount(chapter, ratio(in_both, in_predicted), width)
        chapter_sums[:, 1] += np.bincount(chapter, in_both / in_gold, width)
    return Overlaps(np.concatenate(by_level, axis=2), chapter_cases[:chapters], chapter_sums[:chapters])


def harmonic_mean(precision: Floats, recall: Floats) -> Floats:
    return ratio(2 * precision * recall, precision + recall)
