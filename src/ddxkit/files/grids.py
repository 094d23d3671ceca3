"""Tables with a header row: delimited text and workbooks."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import IO

from ddxkit.errors import InputError
from ddxkit.files.output import FORMULA_GUARDS
from ddxkit.files.rows import CODE_FENCE, USUAL_UNIT, Row, cell_text, column_key

HEADER_SEARCH_ROWS = 30
MAX_CELL_CHARACTERS = 2_000_000
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum|average|mean):?")
_UNIT = re.compile(rf"(?i)[(\[]?(-+|{USUAL_UNIT})[)\]]?")

Cells = Sequence[object]


def first_lines(lines: Iterator[str]) -> list[str]:
    """Take the lines among which a header can be: fewer, if they are huge."""
    head: list[str] = []
    for line in islice(lines, HEADER_SEARCH_ROWS):
        head.append(line)
        if len(head) > 1 and len(line) > MAX_CELL_CHARACTERS:
            break
    return head


def delimited_rows(lines: Iterator[str], name: str, expect: Collection[str]) -> Iterator[Row]:
    """Read with the delimiter that gives the best header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head = first_lines(lines)
    trials = {delimiter: _trial_split(head, delimiter) for delimiter in _DELIMITERS}
    headers = {delimiter: _find_header(records, expect) for delimiter, records in trials.items()}
    delimiter = max(headers, key=lambda delimiter: headers[delimiter][0])
    position = headers[delimiter][1]
    if trials[delimiter] and len(trials[delimiter][position]) == 1:
        delimiter = _NO_DELIMITER  # In a file of one column, a comma is part of the text.
    return _rows_under_header(_split(chain(head, lines), delimiter, name), position, name, expect)


def workbook_rows(stream: IO[bytes], name: str, expect: Collection[str]) -> Iterator[Row]:
    """Read the first sheet that has an expected column, or else the first that has anything."""
    from python_calamine import CalamineError, CalamineWorkbook

    rows: Iterator[Row] | None = None
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            (is_expected, _, _), position = _find_header(list(islice(sheet.iter_rows(), HEADER_SEARCH_ROWS)), expect)
            if is_expected or (rows is None and sheet.start):
                rows = _rows_under_header(sheet.iter_rows(), position, name, expect)
            if is_expected:
                break
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise InputError(f"{name} spans too many cells: clear stray ones far from the table, or use CSV") from None
        raise InputError(f"{name} is damaged, locked or not a workbook") from error
    return rows or iter(())


def _trial_split(lines: list[str], delimiter: str) -> list[Cells]:
    records: list[Cells] = []
    with suppress(csv.Error):
        starts = (line[:MAX_CELL_CHARACTERS] for line in lines)
        records.extend(csv.reader(starts, delimiter=delimiter, skipinitialspace=True))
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
    line = 1
    while True:
        try:
            for cells in reader:
                line = reader.line_num + 1
                if "\0'" in "\0" + "\0".join(cells):  # One search is quicker than a look at each cell.
                    cells[:] = [cell[1:] if cell.startswith(FORMULA_GUARDS) else cell for cell in cells]
                yield cells
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{name}, line {line}: a cell is over {MAX_CELL_CHARACTERS:,} characters, or its quote never closes"
                ) from None
            if reader.line_num > line:  # The rows that the open quote swallowed cannot be told apart again.
                raise InputError(f"{name}, line {line}: a quote opens here and is not closed properly") from None
            line += 1
            yield None


def _rows_under_header(
    records: Iterable[Cells | None], position: int, name: str, expect: Collection[str]
) -> Iterator[Row]:
    below = islice(enumerate(records, 1), position, None)
    names = [cell_text(cell).strip() for cell in next(below, (0, None))[1] or ()]
    keys = [column_key(header) for header in names]
    if repeated := next((key for key, count in Counter(keys).items() if key and count > 1), None):
        raise InputError(f"{name}, row {position + 1}: two columns are named '{repeated[:40]}'; rename one")
    headers = {key: header for key, header in zip(keys, names, strict=True) if key}
    needed = next((key for key in expect if key in headers), "")
    for number, record in below:
        if record is None:
            yield Row(number, {}, 'a quote is out of place: inside a quoted cell, write " as ""', headers)
            continue
        padded = record if len(record) >= len(keys) else chain(record, repeat(""))
        row = Row(number, dict(zip(keys, padded)), None, headers)  # noqa: B905 - the keyword slows every row
        row.cells.pop("", None)
        cell = row.cells.get(needed)
        if not (isinstance(cell, str) and cell.strip() and "```" not in cell):  # Spares most rows a closer look.
            lacks_needed = bool(needed) and not any(map(row.text, expect))
            if _is_layout(record, lacks_needed, is_first=number == position + 2):
                continue
        if len(record) > len(keys) and any(cell_text(cell).strip() for cell in record[len(keys) :]):
            row.error = f"{len(record)} cells under {len(keys)} columns: put quotes around text with a separator"
        yield row


def _is_layout(record: Cells, lacks_needed: bool, is_first: bool) -> bool:
    """Whether a row is no record: it is empty, a code fence, a total of figures, or the units under the header."""
    filled = [text for cell in record if (text := cell_text(cell).strip())]
    if not filled or (len(filled) == 1 and re.fullmatch(CODE_FENCE, filled[0])):
        return True
    is_total = _TOTAL.fullmatch(filled[0]) and not any(text[0].isalpha() for text in filled[1:])
    return lacks_needed and bool(is_total or (is_first and all(map(_UNIT.fullmatch, filled))))
