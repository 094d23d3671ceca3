"""Finding a download's three splits, and the balanced sampling of Sadi et al., section 4.1."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from ddxkit.errors import InputError

T = TypeVar("T")

PER_DISEASE = {"train": 1000, "validation": 100, "test": 100}
_SPLIT_WORDS = {"train": "train", "validate": "validation", "validation": "validation", "test": "test"}
_SPLIT_FILE = re.compile(
    r"(?:release_)?(train|validate|validation|test)(?:_patients)?(?:\.(?:csv|tsv|jsonl?|parquet|xlsx))?(?:\.gz|\.zip)?"
)


def find_splits(source: Path) -> dict[str, Path]:
    """A folder's files by split. A single file is the split that it is named for, or else `train`."""
    if not source.is_dir():
        return {_split_of(source) or "train": source}
    found = defaultdict(list)
    for path in sorted(source.iterdir()):
        if path.is_file() and (split := _split_of(path)):
            found[split].append(path)
    if not found:
        raise InputError(
            f"{source} has no file such as release_train_patients.zip or train.csv: name another folder, or a file"
        )
    return {split: _only(found[split]) for split in PER_DISEASE if split in found}


def _split_of(path: Path) -> str | None:
    match = _SPLIT_FILE.fullmatch(path.name.lower())
    return _SPLIT_WORDS[match[1]] if match else None


def _only(paths: list[Path]) -> Path:
    """An archive may lie beside what was unpacked from it."""
    unpacked = [path for path in paths if path.suffix.lower() not in (".zip", ".gz")]
    if len(unpacked or paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1].name} are the same split: move one of them away")
    return (unpacked or paths)[0]


def balanced(items: Iterable[T], disease: Callable[[T], str | None], each: int, seed: int) -> list[T]:
    """Up to `each` items of every disease, drawn evenly in one pass and kept in order. None has no disease."""
    rng, seen = random.Random(seed), Counter[str]()
    reservoirs: dict[str, list[tuple[int, T]]] = defaultdict(list)
    for place, item in enumerate(items):
        if (name := disease(item)) is None:
            continue
        seen[name] += 1
        if seen[name] <= each:
            reservoirs[name].append((place, item))
        elif (slot := rng.randrange(seen[name])) < each:
            reservoirs[name][slot] = place, item
    return [item for _, item in sorted(pair for reservoir in reservoirs.values() for pair in reservoir)]
