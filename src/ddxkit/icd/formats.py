"""Writes codings and accuracy tables."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from ddxkit.files.output import CsvWriter

Record = dict[str, Any]
_ALTERNATIVES_SHOWN = 3


def write_records(records: Iterable[Record], format_: str, stream: TextIO) -> None:
    """As `jsonl`, `json`, `csv` or `table`. The first record's keys are the columns."""
    if format_ == "jsonl":
        stream.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    elif format_ == "json":
        print(json.dumps(list(records), ensure_ascii=False, indent=2), file=stream)
    elif format_ == "csv":
        _write_csv(records, stream)
    else:
        _write_table(list(records), stream)


def _columns(record: Record) -> list[str]:
    return [key for key in record if key != "reason"]


def _write_csv(records: Iterable[Record], stream: TextIO) -> None:
    writer, columns = None, []
    for record in records:
        if writer is None:
            columns = _columns(record) + (["reason"] if "alternatives" in record else [])
            writer = CsvWriter(stream, columns)
        cells = (record.get(column) for column in columns)
        writer.write("; ".join(each["code"] for each in cell) if isinstance(cell, list) else cell for cell in cells)


def _write_table(records: Sequence[Record], stream: TextIO) -> None:
    from rich import box
    from rich.table import Table

    from ddxkit.files.output import printable
    from ddxkit.formats.terminal import open_console

    def shown(value: object) -> str:
        if isinstance(value, list):
            return " ".join(each["code"] for each in value[:_ALTERNATIVES_SHOWN])
        return f"{value:.1%}" if isinstance(value, float) else printable(str("-" if value is None else value))

    columns = _columns(records[0])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        is_number = isinstance(records[0][column], int | float)
        table.add_column(column.capitalize(), justify="right" if is_number else "left", overflow="fold")
    for record in records:
        cells = record | ({"title": f"unmapped: {record['reason']}"} if "reason" in record else {})
        table.add_row(*(shown(cells.get(column)) for column in columns))
    open_console(stream).print(table)
