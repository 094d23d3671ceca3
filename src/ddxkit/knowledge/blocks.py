"""The format of every knowledge file: `[title]` lines, each followed by `key: item; item` lines."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ddxkit.errors import InputError

FOLDER = Path(__file__).parent


@dataclass(slots=True)
class Block:
    title: str
    place: str
    fields: dict[str, str] = field(default_factory=dict)

    def items(self, key: str) -> list[str]:
        return [item for part in self.fields.get(key, "").split(";") if (item := part.strip())]

    def required(self, key: str) -> str:
        if not self.fields.get(key):
            raise self.error(f"`{key}:` is missing")
        return self.fields[key]

    def range(self, key: str) -> tuple[float, float] | None:
        least, _, most = self.fields.get(key, "").partition("-")
        return (float(least), float(most)) if least else None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}, [{self.title}]: {cause}")


def read_blocks(path: Path, keys: Collection[str]) -> Iterator[Block]:
    """Read one file. A repeated key adds to its items."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not UTF-8: save it as UTF-8 text, since --encoding is for tables only"
        ) from None
    block = None
    for number, raw in enumerate(lines, 1):
        line = raw.replace("\xa0", " ").strip()
        if not line or line[0] == "#":
            continue
        if line[0] == "[" and line[-1] == "]":
            if block:
                yield block
            block = Block(line[1:-1].strip(), f"{path.name} line {number}")
            continue
        key, _, value = line.partition(":")
        key, value = key.strip().lower(), value.strip()
        if block is None or key not in keys:
            raise InputError(f"{path.name} line {number}: expected a [title], or below it one of: {', '.join(keys)}")
        block.fields[key] = f"{block.fields[key]}; {value}" if key in block.fields else value
    if block:
        yield block


def read_folder(name: str, keys: Collection[str]) -> Iterator[Block]:
    for path in sorted((FOLDER / name).glob("*.txt")):
        yield from read_blocks(path, keys)
