"""Set sizes and intersections for many cases at once, by sorting."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddxkit.scoring.lists import Floats, Integers, Lists

_CASES_PER_BATCH = 512  # keeps the working arrays in the processor's cache


class Members(NamedTuple):
    """Each case's gold members and predicted members, without repeats. One that is in both stands twice."""

    cases: Integers
    members: Integers
    is_predicted: Integers
    shared: Integers  # the positions of one copy of those in both

    def sizes(self, bins: Integers, size: int) -> Integers:
        """For each bin, how many members are in [the gold, the prediction, both]."""
        sides = np.bincount(self.is_predicted * size + bins, minlength=3 * size).reshape(3, size)
        sides[2] = np.bincount(bins[self.shared], minlength=size)
        return sides


def batches(gold: Lists, predicted: Lists, table: Integers) -> Iterator[tuple[int, Members]]:
    """Give each batch's size and members. A term's members are its row of `table`, where -1 is padding."""
    # A key is (case, member, side). Sorting is most of the cost, and is twice as quick where keys fit 32 bits.
    members = np.unique(table)
    shift = len(members).bit_length() + 1
    dtype: type[np.signedinteger[Any]] = np.int32 if _CASES_PER_BATCH << shift <= 1 << 31 else np.int64
    narrow = np.where(table < 0, -1, np.searchsorted(members, table) << 1).astype(dtype)
    for start in range(0, len(gold), _CASES_PER_BATCH):
        parts = [lists.between(start, start + _CASES_PER_BATCH) for lists in (gold, predicted)]
        owners = np.concatenate([part.owners << shift | side for side, part in enumerate(parts)]).astype(dtype)
        padded = (narrow.take(np.concatenate([part.items for part in parts]), axis=0) | owners[:, None]).ravel()
        keys = np.sort(padded.compress(padded >= 0))
        keys = keys.compress(np.diff(keys, prepend=-1) != 0).astype(np.int64)
        shared = np.flatnonzero(keys[1:] ^ keys[:-1] == 1)
        yield len(parts[0]), Members(keys >> shift, members[(keys & (1 << shift) - 1) >> 1], keys & 1, shared)


def ratio(above: NDArray[Any], below: NDArray[Any]) -> Floats:
    """`above / below`, and 0 where there is nothing to divide by."""
    quotient = np.zeros(np.shape(above))
    np.divide(above, below, out=quotient, where=below != 0)
    return quotient
