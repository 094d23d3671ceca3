"""Many lists of diagnoses as two integer arrays, so that a million cases are small and quick to score."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ddxkit.files.differentials import MAX_LIST_LENGTH, Entry, parse_differential

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
_CELLS_AT_ONCE = 256  # few enough to stay in the processor's cache between the check and the numbering


class Names(defaultdict[Entry | str, int]):
    """Numbers each distinct diagnosis on first sight. Text is kept as written, and parsed once when it is coded."""

    def __init__(self) -> None:
        super().__init__(count().__next__)


def diagnoses_in(cell: Any) -> Sequence[Entry | str]:
    """A plain list of names or codes needs no parsing."""
    is_plain = type(cell) is list and len(cell) <= MAX_LIST_LENGTH and _are_names(cell)
    return cell if is_plain else parse_differential(cell)


def _are_names(items: Iterable[Any]) -> bool:
    try:
        return all(map(str.strip, items))
    except TypeError:
        return False


@dataclass(frozen=True)
class Lists:
    """List `i` is `items[starts[i]:starts[i + 1]]`."""

    items: Integers
    starts: Integers

    @classmethod
    def of_lengths(cls, items: Integers, lengths: Integers) -> "Lists":
        return cls(items, np.concatenate(([0], np.cumsum(lengths))))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.starts)

    @property
    def owners(self) -> Integers:
        """For each item, the list that it is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def ranks(self) -> Integers:
        """For each item, its place in its list, from 0."""
        return np.arange(len(self.items)) - np.repeat(self.starts[:-1], self.lengths)

    def between(self, start: int, stop: int) -> "Lists":
        starts = self.starts[start : stop + 1]
        return Lists(self.items[starts[0] : starts[-1]], starts - starts[0])

    def cut(self, top: int | None) -> "Lists":
        return self if top is None else Lists.of_lengths(self.items[self.ranks < top], np.minimum(self.lengths, top))

    def placed(self, places: Integers, count: int) -> "Lists":
        """`count` lists, with list `i` at `places[i]` and the others empty."""
        lengths = np.zeros(count, np.int64)
        lengths[places] = self.lengths
        result = Lists.of_lengths(np.empty_like(self.items), lengths)
        moves = np.repeat(result.starts[places] - self.starts[:-1], self.lengths)
        result.items[moves + np.arange(len(moves))] = self.items
        return result

    def tolist(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[start:stop] for start, stop in pairwise(self.starts.tolist())]


class ListsBuilder:
    def __init__(self, names: Names) -> None:
        self._number = names.__getitem__
        self._items, self._lengths = array("q"), array("q")

    def add(self, diagnoses: Iterable[Entry | str]) -> None:
        numbers = list(map(self._number, diagnoses))
        self._items.fromlist(numbers)
        self._lengths.append(len(numbers))

    def add_cells(self, cells: Sequence[list[Any]]) -> None:
        """Add many differentials. Where all are plain, they take no Python step each."""
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            some = cells[start : start + _CELLS_AT_ONCE]
            items, lengths = list(chain.from_iterable(some)), list(map(len, some))
            if max(lengths) <= MAX_LIST_LENGTH and _are_names(items):
                self._items.fromlist(list(map(self._number, items)))
                self._lengths.fromlist(lengths)
            else:
                for cell in some:
                    self.add(diagnoses_in(cell))

    def build(self) -> Lists:
        """The lists share the builder's memory, so nothing can be added afterwards."""
        return Lists.of_lengths(np.frombuffer(self._items, np.int64), np.frombuffer(self._lengths, np.int64))
