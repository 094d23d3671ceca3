"""The coder's files: names to code, a user's overrides, and names with their accepted codes."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ddxkit.errors import InputError
from ddxkit.files.differentials import parse_codes
from ddxkit.files.folders import checked, read_all_rows
from ddxkit.files.grids import HEADER_SEARCH_ROWS
from ddxkit.files.rows import Row, column_key
from ddxkit.files.sources import STANDARD_INPUT, Source, display_name, read_lines
from ddxkit.files.tables import read_rows, require_column
from ddxkit.icd.tree import load_tree
from ddxkit.icd.wording import plain

_NAME_COLUMNS = ("text", "term", "name", "diagnosis")
_CODE_COLUMNS = ("code", "icd10", "icd_10", "icd10_code", "icd_10_code")


class NameRow(NamedTuple):
    text: str
    id: str | None = None
    error: str | None = None


class GoldName(NamedTuple):
    text: str
    accepted_codes: tuple[str, ...]


def read_names(
    source: Source, column: str | None = None, encoding: str = "utf-8", *, id_column: str | None = None
) -> Iterator[NameRow]:
    """A `.txt` file or standard input has a name on each line, unless a column is named. Other files are tables."""
    name, columns, id_key = display_name(source), _keys(column, _NAME_COLUMNS), column_key(id_column or "id")
    if not column and id_key == "id" and _is_list(source, encoding):
        names = filter(None, map(str.strip, read_lines(source, encoding)))
        if (first := next(names, None)) is None:
            raise InputError(f"{name} has no names")
        yield from map(NameRow, chain([first], names))
        return
    rows = read_all_rows(source, columns, encoding=encoding, option="--text-column")
    if id_key != "id":
        rows = checked(rows, source, lambda head, file: require_column(head, [id_key], file, "--id-column"))
    for row in rows:
        error = row.error and f"{name}, {row.place}: {row.error}"
        yield NameRow(_first(row, columns), row.text(id_key) if id_key in row.headers else None, error)


def _is_list(source: Source, encoding: str) -> bool:
    """Spreadsheets also save tables as `.txt`, with tabs."""
    if ".txt" not in Path(str(source).lower()).suffixes[-2:]:
        return str(source) == STANDARD_INPUT
    lines = (line.split("\t") for line in islice(read_lines(source, encoding), HEADER_SEARCH_ROWS) if "\t" in line)
    return not any(column_key(cell) in _NAME_COLUMNS for cells in lines for cell in cells)


def read_overrides(source: Source, encoding: str = "utf-8") -> dict[str, str | None]:
    """A table of `text` and `code`, such as the coder's own output, corrected. An empty code means unmapped."""
    overrides: dict[str, str | None] = {}
    for place, text, codes in _coded_rows(source, _NAME_COLUMNS, _CODE_COLUMNS, encoding):
        if len(codes) > 1:
            raise InputError(f"{place}: give one code, not {len(codes)}")
        code = codes[0] if codes else None
        if overrides.setdefault(plain(text), code) != code:
            raise InputError(f"{place}: an earlier row gives {text[:60]!r} another code")
    return overrides


def read_gold(
    source: Source, encoding: str = "utf-8", *, text_column: str | None = None, code_column: str | None = None
) -> list[GoldName]:
    names = []
    columns = _keys(text_column, _NAME_COLUMNS), _keys(code_column, ("accepted_codes", *_CODE_COLUMNS))
    for place, text, codes in _coded_rows(source, *columns, encoding, ("--text-column", "--code-column")):
        if not codes:
            raise InputError(f"{place}: no accepted code")
        names.append(GoldName(text, codes))
    return names


def _coded_rows(
    source: Source,
    name_columns: Sequence[str],
    code_columns: Sequence[str],
    encoding: str,
    options: tuple[str | None, str | None] = (None, None),
) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    rows = list(read_rows(source, name_columns, encoding=encoding, option=options[0]))
    require_column(rows, code_columns, display_name(source), options[1])
    for row in rows:
        place, text = f"{display_name(source)}, row {row.number}", _first(row, name_columns)
        try:
            if row.error or not text:
                raise InputError(row.error or "no name")
            codes = tuple(map(load_tree().require, parse_codes(_first(row, code_columns))))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        yield place, text, codes


def _keys(chosen: str | None, usual: Sequence[str]) -> Sequence[str]:
    return [column_key(chosen)] if chosen else usual


def _first(row: Row, keys: Sequence[str]) -> str:
    for key in keys:
        if key in row.headers:
            return row.text(key)
    return ""
