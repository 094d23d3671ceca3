"""Write files whole or not at all, and keep text from becoming a spreadsheet formula or a terminal command."""

import csv
import gzip
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from ddxkit.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
FORMULA_GUARDS = tuple(f"'{start}" for start in _FORMULA_STARTS)


@contextmanager
def open_output(path: Path | None, *, inputs: Iterable[str | Path] = ()) -> Iterator[TextIO]:
    """Give a UTF-8 stream that becomes `path` only when the block ends well. None or `-` is standard output.

    A name that ends in `.gz` is compressed. `inputs` are files that must not be overwritten.
    """
    if path is None or str(path) == "-":
        _refuse_redirection(inputs)
        if isinstance(sys.stdout, io.TextIOWrapper):  # Whatever the locale, `> file` must give a file that we can read.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        return
    if not is_replaceable(path):
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    refuse_overwriting(path, inputs)
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        file = partial.open("wb")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        with file:
            if target.exists():
                shutil.copymode(target, partial)
            packed = gzip.GzipFile("", "wb", 6, file, mtime=0) if path.suffix.lower() == ".gz" else file
            with io.TextIOWrapper(packed, encoding="utf-8", errors="backslashreplace", newline="") as stream:
                yield stream
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def is_replaceable(path: Path) -> bool:
    """Standard output, a pipe and a device are not."""
    return str(path) != "-" and (path.is_file() or not path.exists())


def refuse_overwriting(path: Path, inputs: Iterable[str | Path]) -> None:
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is also the input: write to another file")


def _refuse_redirection(inputs: Iterable[str | Path]) -> None:
    """`> file` into an input would have the run read its own output for ever."""
    with suppress(OSError):  # Standard output need not be a file, nor an input exist.
        target = os.fstat(sys.stdout.fileno())
        for path in map(Path, inputs):
            if path.is_file() and os.path.samestat(path.stat(), target):
                raise InputError(f"standard output goes to {path}, which is also an input: write to another place")


def printable(text: str) -> str:
    """Control characters from a file must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Puts an apostrophe before text that a spreadsheet would run. The table reader takes it off again."""
    text = io.StringIO()
    plain = csv.writer(text, lineterminator="\n")
    # With this line end the csv module leaves a lone carriage return unquoted, which would split the row.
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for cells in rows:
        row = [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in cells]
        (quoting if any(isinstance(cell, str) and "\r" in cell for cell in row) else plain).writerow(row)
    return text.getvalue()
