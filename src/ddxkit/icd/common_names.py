"""The model-written names in `names/`: what differentials commonly say, each with its default code."""

from collections.abc import Iterator
from pathlib import Path


def common_names() -> Iterator[tuple[str, str]]:
    """Pairs of name and code."""
    for path in sorted((Path(__file__).parent / "names").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                code, _, names = line.partition(" ")
                yield from ((name.strip(), code) for name in names.split(";"))
