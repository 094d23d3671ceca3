"""What a run needs to know of its work, wherever that is done."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from ddxkit.formats.layout import Item, Layout

Row = TypeVar("Row")


class Part(NamedTuple):
    """The output for a batch of `rows`, with a message for each bad one. The rest is the format's `Layout`."""

    text: str
    rows: int
    problems: list[str]
    head: str
    separator: str
    tail: str

    @classmethod
    def of(cls, layout: Layout[Item], items: Sequence[Item], problems: list[str]) -> "Part":
        return cls(layout.render(items), len(items), problems, layout.head, layout.separator, layout.tail)


class Job(Protocol[Row]):
    """Settings alone, so that it can be sent to a worker. Its `repr` and its files decide the output."""

    @property
    def source(self) -> Path:
        """The file or folder of rows."""

    @property
    def can_use_gpu(self) -> bool: ...

    @property
    def asks_llm(self) -> bool: ...

    def other_inputs(self) -> list[Path]:
        """The user's other files and folders that the output depends on."""

    def batches(self, skip: int) -> Iterator[list[Row]]:
        """The rows after the first `skip`, the same each time."""

    def worker(self) -> Callable[[list[Row]], Part]:
        """Load the model."""
