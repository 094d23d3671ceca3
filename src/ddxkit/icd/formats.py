"""Codings and accuracy tables in each output format."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic_core import to_json

from ddxkit.files.output import csv_text, printable
from ddxkit.formats import CodingFormat
from ddxkit.formats.layout import Layout, json_array, lines
from ddxkit.icd.coding import Coding

Record = dict[str, Any]

_ALTERNATIVES_SHOWN = 3


def record_of(coding: Coding, id_: str | None = None) -> Record:
    """The alternatives stay as they are: dumping them first would take longer than writing them."""
    record = {"id": id_, **vars(coding)}
    for key in ("id", "text", "reason"):
        if record[key] is None:
            del record[key]
        else:  # A lone surrogate, which a command line or JSON can hold, is not UTF-8.
            record[key] = record[key].encode(errors="backslashreplace").decode()
    return record


def layout(format_: CodingFormat, first: Record, *, on_terminal: bool = False) -> Layout[Record]:
    """The `first` record's keys are the columns."""
    columns = [key for key in first if key != "reason"]
    match format_:
        case "jsonl":
            return lines(_json)
        case "json":
            return json_array(_json)
        case "csv":
            columns += ["reason"] * ("alternatives" in first)
            return Layout(partial(_csv, columns), csv_text([columns]))
        case "table":
            return Layout(partial(_table, columns, on_terminal))


def _json(record: Record) -> str:
    return to_json(record).decode()


def _csv(columns: list[str], records: Sequence[Record]) -> str:
    return csv_text(
        ["; ".join(each.code for each in cell) if isinstance(cell, list) else cell for cell in map(record.get, columns)]
        for record in records
    )


def _table(columns: list[str], on_terminal: bool, records: Sequence[Record]) -> str:
    from rich import box
    from rich.table import Table

    from ddxkit.formats.terminal import rendered

    def shown(value: object) -> str:
        if isinstance(value, list):
            return " ".join(each.code for each in value[:_ALTERNATIVES_SHOWN])
        return f"{value:.1%}" if isinstance(value, float) else printable(str("-" if value is None else value))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        is_number = isinstance(records[0][column], int | float)
        table.add_column(column.capitalize(), justify="right" if is_number else "left", overflow="fold")
    for record in records:
        cells = record | ({"title": f"unmapped: {record['reason']}"} if "reason" in record else {})
        table.add_row(*(shown(cells.get(column)) for column in columns))
    return rendered([table], on_terminal)
