"""A format as pieces, so that batches can be rendered apart and joined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Layout(Generic[Item]):
    """A file is the `head`, each batch as rendered with the `separator` between two, and the `tail`."""

    render: Callable[[Sequence[Item]], str]
    head: str = ""
    separator: str = ""
    tail: str = ""

    def whole(self, items: Sequence[Item]) -> str:
        return self.head + self.render(items) + self.tail


def lines(render: Callable[[Item], str]) -> Layout[Item]:
    return Layout(lambda items: "".join([render(item) + "\n" for item in items]))


def json_array(render: Callable[[Item], str], opening: str = "[", closing: str = "]") -> Layout[Item]:
    return Layout(lambda items: ",\n".join(map(render, items)), f"{opening}\n", ",\n", f"\n{closing}\n")
