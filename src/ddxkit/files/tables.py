"""The one reader of tables: every format, as a stream of rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

from ddxkit.errors import InputError
from ddxkit.files.grids import HEADER_SEARCH_ROWS, delimited_rows, first_lines, workbook_rows
from ddxkit.files.records import json_lines_rows, json_rows, parquet_rows
from ddxkit.files.rows import Row, column_key
from ddxkit.files.sources import Source, decode_lines, display_name, open_bytes, refuse_inflated


class EmptyTableError(InputError):
    pass


def read_rows(
    source: Source, expect: Sequence[str], *, encoding: str = "utf-8", option: str | None = None, required: bool = True
) -> Iterator[Row]:
    """Stream the rows of a CSV, TSV, JSON Lines, JSON, workbook or Parquet file, packed or not; `-` is standard input.

    `expect` names columns of which the table has at least one: that is how the header is found under a title.
    If it has none and they are `required`, the InputError lists the columns found and the `option` that chooses one.
    A damaged row comes with its `error` set, and the rest follow. Empty rows, units and totals are skipped.
    """
    name = display_name(source)
    keys = [column_key(column) for column in expect]
    with open_bytes(source) as (stream, suffix):
        rows = _rows(source, stream, suffix, keys, encoding)
        head = list(islice(rows, HEADER_SEARCH_ROWS))
        if not head:
            raise EmptyTableError(f"{name} has no rows")
        if not any(row.headers for row in head):
            raise InputError(f"{name}, row {head[0].number}: {head[0].error or 'no columns'}")
        if required:
            require_column(head, expect, name, option)
        yield from chain(head, rows)


def require_column(rows: Iterable[Row], columns: Sequence[str], name: str, option: str | None = None) -> None:
    """Refuse a table whose first `rows` have none of `columns`."""
    found = {key: header for row in rows for key, header in row.headers.items()}
    if any(column_key(column) in found for column in columns):
        return
    # Where the header is missing, the first note stands in its place and must not be quoted.
    shown = [header if len(header) <= 40 and header.count(" ") < 4 else "(a long text)" for header in found.values()]
    shown = [header if header.isprintable() else repr(header) for header in shown]
    remedy = f"; choose one with {option}" if option else ""
    raise InputError(f"{name} has no '{columns[0]}' column; its columns are: {', '.join(shown[:30])}{remedy}")


def _rows(source: Source, stream: IO[bytes], suffix: str, expect: Sequence[str], encoding: str) -> Iterator[Row]:
    name = display_name(source)
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        refuse_inflated(source)
        return workbook_rows(stream, name, expect)
    if suffix in (".parquet", ".pq"):
        return parquet_rows(stream, name)
    lines = decode_lines(stream, name, encoding)
    head = first_lines(lines)
    filled = [line.strip() for line in head if line.strip()]
    lines = chain(head, lines)
    first = filled[0] if filled else ""
    if suffix in (".csv", ".tsv") or not (suffix in (".json", ".jsonl", ".ndjson") or first.startswith(("{", "["))):
        return delimited_rows(lines, name, expect)
    has_record_lines = len(filled) > 1 and first.startswith("{") and first.endswith("}")
    if not first or has_record_lines or (suffix in (".jsonl", ".ndjson") and first != "{" and first[0] != "["):
        return json_lines_rows(lines, expect)
    refuse_inflated(source)
    return json_rows("".join(lines), name, expect)
