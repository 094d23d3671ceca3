"""H-DDx: the overlap of two lists once each diagnosis stands for its whole path in the ICD-10-CM tree.

HDP = mean(overlap / predicted)    HDR = mean(overlap / gold)    HDF1 = 2 HDP HDR / (HDP + HDR)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ddxkit.icd.tree import LEVELS, Node, Tree
from ddxkit.scoring.lists import Floats, Integers, Lists
from ddxkit.scoring.overlap import batches, ratio

MAX_DEPTH = 7
# A node's number holds its level and chapter in the low bits, so that counting by either needs no look-up.
_LEVEL_BITS, _CHAPTER_BITS = 2, 5
_SERIAL_SHIFT = _LEVEL_BITS + _CHAPTER_BITS
_NO_CHAPTER = (1 << _CHAPTER_BITS) - 1
_FIRST_PRIVATE_SERIAL = 1 << 20


@dataclass(frozen=True)
class Overlaps:
    """Node counts in the order gold, predicted, both."""

    by_level: Integers  # [3, case, level]
    chapter_cases: Integers  # for each chapter, the cases whose gold touches it...
    chapter_sums: Floats  # ...and their sums of [precision, recall] on that chapter's nodes alone

    def scores(self, level: int | None = None) -> tuple[Floats, Floats]:
        """Each case's precision and recall, on all nodes or one level's; NaN where the gold has no such node."""
        gold, predicted, both = self.by_level.sum(axis=2) if level is None else self.by_level[:, :, level]
        return np.where(gold > 0, ratio(both, predicted), np.nan), np.where(gold > 0, ratio(both, gold), np.nan)


class _NodeNumbers(dict[str, tuple[int, ...]]):
    """Each code's path as numbers, padded with -1."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._chapters = {chapter: place for place, chapter in enumerate(tree.chapters)}
        self._serials: dict[Node, int] = {}

    def __missing__(self, code: str) -> tuple[int, ...]:
        path = self._tree.path(code)
        chapter = self._chapters[path[0]] << _LEVEL_BITS
        numbers = [
            self._serials.setdefault(node, len(self._serials)) << _SERIAL_SHIFT | chapter | min(depth, 3)
            for depth, node in enumerate(path)
        ]
        self[code] = (*numbers, *[-1] * (MAX_DEPTH - len(path)))
        return self[code]


@cache
def _node_numbers(tree: Tree) -> _NodeNumbers:
    return _NodeNumbers(tree)


def path_table(tree: Tree, codes: Sequence[str | None], names: Integers, depth: int | None) -> Integers:
    """A row of node numbers for each term. One without a code gets four nodes that only the same name shares."""
    numbers = _node_numbers(tree)
    table = np.array([numbers[code] if code else (-1,) * MAX_DEPTH for code in codes], np.int64).reshape(-1, MAX_DEPTH)
    uncoded = table[:, 0] < 0
    private = (names[uncoded] + _FIRST_PRIVATE_SERIAL) << _SERIAL_SHIFT | _NO_CHAPTER << _LEVEL_BITS
    table[uncoded, : len(LEVELS)] = private[:, None] | np.arange(len(LEVELS))
    return table[:, :depth]


def count_overlaps(gold: Lists, predicted: Lists, paths: Integers) -> Overlaps:
    chapters = _NO_CHAPTER + 1
    by_level, chapter_cases, chapter_sums = [], np.zeros(chapters, np.int64), np.zeros((chapters, 2))
    for count, batch in batches(gold, predicted, paths):
        cases, nodes = batch.cases, batch.members
        by_level.append(batch.sizes(cases << _LEVEL_BITS | nodes & 3, count * len(LEVELS)).reshape(3, count, -1))
        counts = batch.sizes(cases << _CHAPTER_BITS | nodes >> _LEVEL_BITS & _NO_CHAPTER, count * chapters)
        touched = np.flatnonzero(counts[0])
        in_gold, in_predicted, in_both = counts[:, touched]
        chapter = touched & _NO_CHAPTER
        chapter_cases += np.bincount(chapter, minlength=chapters)
        chapter_sums[:, 0] += np.bincount(chapter, ratio(in_both, in_predicted), chapters)
        chapter_sums[:, 1] += np.bincount(chapter, ratio(in_both, in_gold), chapters)
    return Overlaps(np.concatenate(by_level, axis=1), chapter_cases, chapter_sums)


def harmonic_mean(precision: Floats, recall: Floats) -> Floats:
    return ratio(2 * precision * recall, precision + recall)
