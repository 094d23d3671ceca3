"""Tables with a header row: delimited text and workbooks."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from ddxkit.errors import InputError
from ddxkit.files.output import FORMULA_GUARDS
from ddxkit.files.rows import Row, cell_text, column_key

HEADER_SEARCH_ROWS = 30
MAX_CELL_CHARACTERS = 2_000_000
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"

Cells = Sequence[object]


def delimited_rows(lines: Iterator[str], name: str, expect: Collection[str]) -> Iterator[Row]:
    """Read with the delimiter that gives the best header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head = list(islice(lines, HEADER_SEARCH_ROWS))
    trials = {delimiter: _find_header(_trial_split(head, delimiter), expect) for delimiter in _DELIMITERS}
    delimiter = max(trials, key=lambda delimiter: trials[delimiter][0])
    if not any(mark in line for line in head[: trials[delimiter][1] + 1] for mark in delimiter):
        delimiter = _NO_DELIMITER  # In a file of one column, a comma is part of the text.
    records = _split(chain(head, lines), delimiter, name)
    return _rows_under_header(records, trials[delimiter.replace(_NO_DELIMITER, ",")][1], name)


def workbook_rows(stream: IO[bytes], name: str, expect: Collection[str]) -> Iterator[Row]:
    """Read the first sheet that has an expected column."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        opened = (book.get_sheet_by_name(sheet, load_merged_cells=False) for sheet in book.sheet_names)
        sheets = [sheet.to_python(skip_empty_area=False) for sheet in opened]
    except CalamineError as error:
        raise InputError(f"{name} is damaged, locked or not a workbook") from error
    found = [(_find_header(sheet[:HEADER_SEARCH_ROWS], expect), sheet) for sheet in sheets]
    (_, position), sheet = max(found, key=lambda item: (item[0][0][0], item[0][0][1] > 0))
    return _rows_under_header(sheet, position, name)


def _trial_split(lines: list[str], delimiter: str) -> list[Cells]:
    records: list[Cells] = []
    with suppress(csv.Error):
        records.extend(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    return records


def _find_header(records: Sequence[Cells], expect: Collection[str]) -> tuple[tuple[bool, int, int], int]:
    """Give the header's quality and position: the first row with an expected column, or else with several names."""
    filled = [[text for cell in record if (text := cell_text(cell).strip())] for record in records]
    matches = [
        (len(names) > 1, -position)
        for position, names in enumerate(filled)
        if any(column_key(name) in expect for name in names if len(name) < 100)
    ]
    if matches:
        position = -max(matches)[1]
        return (True, len(filled[position]), -position), position
    # Cells as long as a sentence are data, so the header is not below them.
    top = next((i for i, names in enumerate(filled) if sum(map(len, names)) > 200), len(filled))
    wide = [i for i, names in enumerate(filled[: top + 1]) if len(names) > 1]
    position = next(chain(wide, (i for i, names in enumerate(filled) if names)), 0)
    return (False, int(bool(wide)) + any(filled), -position), position


def _split(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Cells | None]:
    """Give each record's cells, or None for one with broken quotes."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield [cell[1:] if cell.startswith(FORMULA_GUARDS) else cell for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{name}, line {line}: a cell is over {MAX_CELL_CHARACTERS:,} characters, or its quote never closes"
                ) from None
            if reader.line_num > line:  # The rows that the open quote swallowed cannot be told apart again.
                raise InputError(f"{name}, line {line}: a quote opens here and is not closed properly") from None
            yield None


def _rows_under_header(records: Iterable[Cells | None], position: int, name: str) -> Iterator[Row]:
    below = islice(enumerate(records, 1), position, None)
    names = [cell_text(cell).strip() for cell in next(below, (0, None))[1] or ()]
    keys = [column_key(header) for header in names]
    if repeated := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InputError(f"{name}, row {position + 1}: two columns are named '{repeated[:40]}'")
    headers = {key: header for key, header in zip(keys, names, strict=True) if key}
    blank: dict[str, object] = dict.fromkeys(keys, "")
    for number, record in below:
        if record is None:
            yield Row(number, {}, 'a quote is out of place: inside a quoted cell, write " as ""', headers)
        elif any(cell_text(cell).strip() for cell in record):
            row = Row(number, blank | dict(zip(keys, record, strict=False)), None, headers)
            row.cells.pop("", None)
            if any(cell_text(cell).strip() for cell in record[len(keys) :]):
                row.error = f"{len(record)} cells under {len(keys)} columns: put quotes around text with a separator"
            yield row
