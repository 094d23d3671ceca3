"""Where a predictions table keeps its answers: in a row or a column for each system, or for each rank."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from ddxkit.files.cases import Columns
from ddxkit.files.rows import Row, column_key
from ddxkit.files.tables import require_column
from ddxkit.scoring.gold import DIAGNOSIS_COLUMNS
from ddxkit.scoring.inputs import Table

_LIST_COLUMNS = ("differential", "differential_diagnosis", "differentials", "diagnoses", "ddx")
ANSWER_COLUMNS = (*_LIST_COLUMNS, "prediction", "predictions", "answer", "response", "output")
_NEVER_ANSWERS = {"id", "system", "model", "rank", "accepted_codes", "style", "gender", *DIAGNOSIS_COLUMNS}
_REMARKS = re.compile(r"(?:note|comment|remark)s?")
_RANKED_COLUMN = re.compile(r"(?:diagnosis|dx|ddx|differential|rank|top)_?(\d{1,3})")
_RANK = re.compile(r"(?i)(?:#|no\.?|rank|top)?[ -]?(\d{1,6}(?:\.\d+)?(?:e\+?\d\d?)?)(?:st|nd|rd|th|[.)])?")


def columns_by_system(table: Table, columns: Columns, answer_columns: Sequence[str]) -> dict[str, list[str]]:
    """The system '' is named by each row, or after the file."""
    for column in answer_columns:
        require_column(table.head, [column], table.name, "--answer-column")
    chosen, headers = [column_key(column) for column in answer_columns], table.headers
    if len(chosen) < 2 and (single := table.first_column([*chosen, *ANSWER_COLUMNS])):
        return {"": [column_key(single)]}
    known = {*_NEVER_ANSWERS, *map(column_key, columns.names())}
    keys = chosen or [key for key in headers if key not in known and _may_be_answers(table, key)]
    ranks = {key: int(match[1]) for key in keys if (match := _RANKED_COLUMN.fullmatch(key))}
    if ranks and not chosen:
        return {"": sorted(ranks, key=ranks.__getitem__)}
    if not keys and "diagnosis" in headers:
        return {"": ["diagnosis"]}
    if not keys:
        require_column(table.head, ANSWER_COLUMNS, table.name, "--answer-column")
    return {headers[key]: [key] for key in keys}


def system_of(row: Row) -> str:
    """An accent is the same whether or not it is stored as a character of its own."""
    return unicodedata.normalize("NFC", row.text("system") or row.text("model"))


def one_row_an_answer(table: Table, id_column: str) -> Table:
    """Gather a table that has a ranked row for each diagnosis."""
    if "rank" not in table.headers or table.first_column(_LIST_COLUMNS):
        return table
    answers = groupby(table.rows, key=lambda row: (row.text(id_column), system_of(row), row.text("model")))
    return Table.of(table.name, (_gathered(list(rows)) for _, rows in answers))


def _gathered(rows: list[Row]) -> Row:
    """A lone row without a rank stands for an empty answer."""
    ranked = []
    for row in rows:
        if row.error:
            return row
        if rank := _RANK.fullmatch(row.text("rank")):
            ranked.append((float(rank[1]), row.number, row.cells))
        elif row.text("rank") or len(rows) > 1:
            return Row(row.number, row.cells, "the rank is not a number", row.headers)
    cells = rows[0].cells | {"differential": [cells for _, _, cells in sorted(ranked)]}
    return Row(rows[0].number, cells, None, {**rows[0].headers, "differential": "differential"})


def _may_be_answers(table: Table, column: str) -> bool:
    """A column of numbers, such as a row count or a latency, is not a system."""
    filled = [text for row in table.head if (text := row.text(column))]
    holds_words = not filled or any(character.isalpha() for text in filled for character in text)
    return holds_words and not _REMARKS.fullmatch(column)
