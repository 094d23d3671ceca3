"""The coder's files: names to code, a user's overrides, and names with their accepted codes."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ddxkit.errors import InputError
from ddxkit.files.differentials import parse_codes
from ddxkit.files.rows import Row, column_key
from ddxkit.files.sources import STANDARD_INPUT, Source, display_name, read_lines
from ddxkit.files.tables import read_rows, require_column
from ddxkit.icd.tree import load_tree
from ddxkit.icd.wording import plain

_NAME_COLUMNS = ("text", "term", "name", "diagnosis")


class NameRow(NamedTuple):
    text: str
    id: str | None = None
    error: str | None = None


class GoldName(NamedTuple):
    text: str
    accepted_codes: tuple[str, ...]


def read_names(source: Source, column: str | None = None, encoding: str = "utf-8") -> Iterator[NameRow]:
    """A `.txt` file or standard input has a name on each line, unless a `column` is named. Other files are tables."""
    if column is None and (str(source) == STANDARD_INPUT or ".txt" in Path(str(source).lower()).suffixes[-2:]):
        names = filter(None, map(str.strip, read_lines(source, encoding)))
        if (first := next(names, None)) is None:
            raise InputError(f"{display_name(source)} has no names")
        yield from map(NameRow, chain([first], names))
        return
    columns = [column] if column else _NAME_COLUMNS
    for row in read_rows(source, columns, encoding=encoding, option="--text-column"):
        error = row.error and f"{display_name(source)}, row {row.number}: {row.error}"
        yield NameRow(_first(row, *columns), row.text("id") if "id" in row.headers else None, error)


def read_overrides(source: Source, encoding: str = "utf-8") -> dict[str, str | None]:
    """A table of `text` and `code`, such as the coder's own output, corrected. An empty code means unmapped."""
    overrides: dict[str, str | None] = {}
    for place, text, codes in _coded_rows(source, ("code", "icd10"), encoding):
        if len(codes) > 1:
            raise InputError(f"{place}: give one code, not {len(codes)}")
        code = codes[0] if codes else None
        if overrides.setdefault(plain(text), code) != code:
            raise InputError(f"{place}: an earlier row gives {text[:60]!r} another code")
    return overrides


def read_gold(source: Source, encoding: str = "utf-8") -> list[GoldName]:
    names = []
    for place, text, codes in _coded_rows(source, ("accepted_codes", "code", "icd10"), encoding):
        if not codes:
            raise InputError(f"{place}: no accepted code")
        names.append(GoldName(text, codes))
    return names


def _coded_rows(source: Source, columns: tuple[str, ...], encoding: str) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    rows = list(read_rows(source, _NAME_COLUMNS, encoding=encoding))
    require_column(rows, columns, display_name(source))
    for row in rows:
        place, text = f"{display_name(source)}, row {row.number}", _first(row, *_NAME_COLUMNS)
        try:
            if row.error or not text:
                raise InputError(row.error or "no name")
            codes = tuple(map(load_tree().require, parse_codes(_first(row, *columns))))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield place, text, codes


def _first(row: Row, *columns: str) -> str:
    return next((row.text(column) for column in columns if column_key(column) in row.headers), "")
