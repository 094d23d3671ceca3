"""The sizes of sets of paths, and of their intersections, for many cases at once.

With a set's paths sorted as in the tree, each adds the nodes that the one before it lacks. Counting so for the gold,
the prediction and their union gives the intersection.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddxkit.scoring.lists import Floats, Integers, Lists

NO_NODE = -1
_CASES_PER_BATCH = 512  # keeps the working arrays in the processor's cache


class Paths(NamedTuple):
    """Term `i` has the path `nodes[:, columns[i]]`. Columns that share a node stand together."""

    columns: Integers
    nodes: NDArray[np.int32]


class Distinct(NamedTuple):
    """Term `i` has the key `keys[places[i]]`. The keys are sorted."""

    keys: Integers
    places: Integers

    @classmethod
    def of(cls, keys: Integers) -> "Distinct":
        return cls(*np.unique(keys, return_inverse=True))

    def as_paths(self) -> Paths:
        """Each key as a path of one node."""
        return Paths(self.places, np.arange(len(self.keys), dtype=np.int32)[None])


class Batch(NamedTuple):
    """The paths of `size` cases. `sets` numbers the cases' golds, then their predictions, then their unions."""

    size: int
    sets: Integers
    nodes: NDArray[np.int32]  # [level, path]
    is_new: NDArray[np.bool_]  # whether each node is its set's first of that number

    def total(self, counts: NDArray[Any], bins: NDArray[Any] | int = 0, width: int = 1) -> Floats:
        """Add up a count for each path by case and bin, for [the gold, the prediction, both]."""
        places = self.sets if width == 1 else self.sets * width + bins
        totals = np.bincount(places, counts, 3 * self.size * width).astype(float, copy=False).reshape(3, -1)
        totals[2] = totals[0] + totals[1] - totals[2]
        return totals


def batches(gold: Lists, predicted: Lists, paths: Paths) -> Iterator[Batch]:
    shift = paths.nodes.shape[1].bit_length()
    for start in range(0, len(gold), _CASES_PER_BATCH):
        parts = [lists.between(start, start + _CASES_PER_BATCH) for lists in (gold, predicted)]
        size = len(parts[0])
        ours, theirs = (part.owners << shift | paths.columns.take(part.items) for part in parts)
        step = size << shift
        keys = np.concatenate([ours, theirs + step, ours + 2 * step, theirs + 2 * step])
        keys.sort(kind="stable")  # quickest here, since the keys are already in order of set
        sets, nodes = keys >> shift, paths.nodes.take(keys & (1 << shift) - 1, axis=1)
        is_new = nodes != NO_NODE
        is_new[:, 1:] &= (nodes[:, 1:] != nodes[:, :-1]) | (sets[1:] != sets[:-1])
        yield Batch(size, sets, nodes, is_new)


def ratio(above: NDArray[Any], below: NDArray[Any]) -> Floats:
    """`above / below`, and 0 where there is nothing to divide by."""
    quotient = np.zeros(np.shape(above))
    np.divide(above, below, out=quotient, where=below != 0)
    return quotient
