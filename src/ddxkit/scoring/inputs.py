"""Gold and answers as Python callers give them: a path, records, bare lists, or lists by id."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ddxkit.errors import InputError
from ddxkit.files.grids import HEADER_SEARCH_ROWS
from ddxkit.files.rows import Row, column_key
from ddxkit.files.sources import display_name
from ddxkit.files.tables import read_rows
from ddxkit.schema import Assessment

Data = str | Path | Sequence[Any] | Mapping[str, Any]


class Table(NamedTuple):
    """`head` is the first of the `rows`, from which the columns are known."""

    name: str
    head: list[Row]
    rows: Iterator[Row]

    @classmethod
    def of(cls, name: str, rows: Iterator[Row]) -> "Table":
        head = list(islice(rows, HEADER_SEARCH_ROWS))
        if not head:
            raise InputError(f"{name} has no rows")
        return cls(name, head, chain(head, rows))

    @property
    def headers(self) -> dict[str, str]:
        return {key: header for row in self.head for key, header in row.headers.items()}

    def first_column(self, candidates: Sequence[str]) -> str | None:
        headers = self.headers
        return next((column for column in candidates if column_key(column) in headers), None)


def open_table(data: Data, role: str, expect: Sequence[str], encoding: str) -> Table:
    if isinstance(data, str | Path):
        name, rows = display_name(data), read_rows(data, expect, encoding=encoding, required=False)
    else:
        records = (
            [{"id": id_, "differential": cell} for id_, cell in data.items()] if isinstance(data, Mapping) else data
        )
        name, rows = role, (Row.from_record(number, _record(record)) for number, record in enumerate(records, 1))
    return Table.of(name, rows)


def is_bare_lists(data: Data) -> bool:
    """Whether the data is one list of diagnoses a case, with nothing else."""
    return isinstance(data, list | tuple) and set(map(type, data)) == {list}


def split_predictions(predictions: Data) -> list[tuple[str | None, Data]]:
    """Split several files, or predictions by system name, into what is read one at a time."""
    if isinstance(predictions, str | Path) or not predictions:
        return [(None, predictions)]
    if isinstance(predictions, Mapping):
        is_by_system = all(map(_is_whole_system, predictions.values()))
        return list(predictions.items()) if is_by_system else [(None, predictions)]
    if all(isinstance(part, Path) or (isinstance(part, str) and Path(part[:250]).is_file()) for part in predictions):
        return [(None, part) for part in predictions]
    return [(None, predictions)]


def _is_whole_system(value: Any) -> bool:
    """Whether a mapping's value holds many cases, and is not one case's list."""
    if isinstance(value, Mapping):
        return all(isinstance(cell, list | tuple | str) for cell in value.values())
    if isinstance(value, list | tuple) and value:
        first = value[0]
        is_record = hasattr(first, "differential") or (isinstance(first, Mapping) and "differential" in first)
        return is_record or (isinstance(first, list | tuple) and not any(isinstance(x, int | float) for x in first))
    return isinstance(value, Path)


def _record(record: object) -> Mapping[str, object]:
    if isinstance(record, Assessment):
        return record.model_dump(include={"id", "model", "differential"})
    return record if isinstance(record, Mapping) else {"differential": record}
