"""Many lists of diagnoses as two integer arrays, so that a million cases are small and quick to score."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ddxkit.files.differentials import MAX_LIST_LENGTH, Entry, parse_differential, text_entry

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


class Names(dict[object, int]):
    """Numbers each distinct diagnosis, given as an `Entry` or as text, on first sight."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def __missing__(self, item: object) -> int:
        if isinstance(item, Entry):
            self[item] = len(self.entries)
            self.entries.append(item)
        elif isinstance(item, str) and item.strip():
            self[item] = self[text_entry(item.strip())]
        else:
            raise TypeError("not a diagnosis")
        return self[item]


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

    @cached_property
    def owners(self) -> Integers:
        """For each item, the list that it is in."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def ranks(self) -> Integers:
        """For each item, its place in its list, from 0."""
        return np.arange(len(self.items)) - self.starts[self.owners]

    def between(self, start: int, stop: int) -> "Lists":
        starts = self.starts[start : stop + 1]
        return Lists(self.items[starts[0] : starts[-1]], starts - starts[0])

    def cut(self, top: int | None) -> "Lists":
        return self if top is None else Lists.of_lengths(self.items[self.ranks < top], np.minimum(self.lengths, top))

    def placed(self, places: Integers, count: int) -> "Lists":
        """`count` lists, with list `i` at `places[i]` and the others empty."""
        lengths = np.zeros(count, np.int64)
        lengths[places] = self.lengths
        return Lists.of_lengths(self.items[np.argsort(places[self.owners], kind="stable")], lengths)

    def tolist(self) -> list[list[int]]:
        return [part.tolist() for part in np.split(self.items, self.starts[1:-1])]


class ListsBuilder:
    def __init__(self, names: Names) -> None:
        self._number = names.__getitem__
        self._items, self._lengths = array("q"), array("q")

    def __len__(self) -> int:
        return len(self._lengths)

    def add(self, diagnoses: Iterable[Entry | str]) -> None:
        numbers = list(map(self._number, diagnoses))
        self._items.fromlist(numbers)
        self._lengths.append(len(numbers))

    def add_cells(self, cells: Sequence[object]) -> None:
        """Add many differentials. Plain lists of names or codes need no parsing, and take no Python step each."""
        plain: Sequence[list[object]] = [cell for cell in cells if type(cell) is list]
        lengths = list(map(len, plain))
        if len(plain) == len(cells) and max(lengths, default=0) <= MAX_LIST_LENGTH:
            try:
                self._items.fromlist(list(map(self._number, chain.from_iterable(plain))))
                return self._lengths.fromlist(lengths)
            except TypeError:
                pass
        for cell in cells:
            self.add(parse_differential(cell))
        return None

    def build(self) -> Lists:
        return Lists.of_lengths(np.array(self._items, np.int64), np.array(self._lengths, np.int64))
