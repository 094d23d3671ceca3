"""Write files whole or not at all, and keep text from becoming a spreadsheet formula or a terminal command."""

import csv
import gzip
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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
        if isinstance(sys.stdout, io.TextIOWrapper):  # Whatever the locale, `> file` must give a file that we can read.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        return
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    if path.exists() and any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is also the input: write to another file")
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


def printable(text: str) -> str:
    """Control characters from a file must not drive the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


class CsvWriter:
    """Puts an apostrophe before text that a spreadsheet would run. The table reader takes it off again."""

    def __init__(self, stream: TextIO, header: Iterable[str]) -> None:
        self._writer = csv.writer(stream, lineterminator="\n")
        # With this line end the csv module leaves a lone carriage return unquoted, which would split the row.
        self._quoting_writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
        self.write(header)

    def write(self, cells: Iterable[object]) -> None:
        row = [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in cells]
        has_return = any(isinstance(cell, str) and "\r" in cell for cell in row)
        (self._quoting_writer if has_return else self._writer).writerow(row)
