"""Cutting a stream into batches that are small in both count and size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches(items: Iterable[Item], count: int, characters: int, length: Callable[[Item], int]) -> Iterator[list[Item]]:
    """A batch ends with its `count`th item, or with the one that brings it to `characters`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += length(item)
        if len(batch) == count or size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
