"""Systems' answers, matched to the gold's cases."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np

from ddxkit.errors import InputError
from ddxkit.files.cases import Columns
from ddxkit.files.differentials import Entry, parse_differential
from ddxkit.files.rows import Row, column_key
from ddxkit.files.tables import require_column
from ddxkit.scoring.gold import DIAGNOSIS_COLUMNS, LEFT_OUT, GoldSet
from ddxkit.scoring.inputs import Data, Table, is_bare_lists, open_table
from ddxkit.scoring.lists import Floats, Lists, ListsBuilder, Names

MAX_SYSTEMS = 200
_LIST_COLUMNS = ("differential", "differential_diagnosis", "differentials", "diagnoses", "ddx")
_ANSWER_COLUMNS = (*_LIST_COLUMNS, "prediction", "predictions", "answer", "response", "output")
_NEVER_ANSWERS = {
    "system",
    "model",
    "accepted_codes",
    "style",
    "gender",
    "note",
    "notes",
    "comment",
    "comments",
    "rank",
}
_RANKED_COLUMN = re.compile(r"(?:diagnosis|dx|ddx|differential|rank|top)_?(\d{1,3})")


@dataclass(frozen=True)
class Answers:
    """One list for each gold case. `ranking` is for top-k where it differs from the list, as for a multi-label set."""

    name: str
    lists: Lists
    ranking: Lists | None = None
    confidences: Floats | None = None  # the probability given to the first diagnosis
    missing_ids: list[str] = field(default_factory=list)
    unknown_ids: list[str] = field(default_factory=list)


class _System:
    def __init__(self, names: Names, cases: int) -> None:
        self.lists, self.places, self.answered = ListsBuilder(names), array("q"), bytearray(cases)
        self.unknown_ids: list[str] = []

    def answers(self, name: str, gold: GoldSet) -> Answers:
        lists = self.lists.build().placed(np.array(self.places, np.int64), len(gold))
        missing = [id_ for id_, answered in zip(gold.ids, self.answered, strict=True) if not answered]
        return Answers(name, lists, missing_ids=missing, unknown_ids=self.unknown_ids)


@dataclass
class AnswerReader:
    """Reads any number of predictions against one gold. A bad answer counts as empty, and is added to `problems`."""

    gold: GoldSet
    names: Names
    problems: list[str]
    columns: Columns
    answer_columns: Sequence[str] = ()
    encoding: str = "utf-8"

    def read(self, predictions: Data) -> list[Answers]:
        systems: dict[str, Answers] = {}
        for name, data in _parts(predictions):
            for answers in self._read_one(name, data):
                unique = answers.name if answers.name not in systems else f"{answers.name} ({data})"
                if unique in systems:
                    raise InputError(f"{data} is given twice")
                systems[unique] = replace(answers, name=unique)
        return list(systems.values())

    def _read_one(self, name: str | None, data: Data) -> list[Answers]:
        if self.gold.places is None and is_bare_lists(data):
            cells, builder = cast(Sequence[object], data), ListsBuilder(self.names)
            _require_same_length("the predictions", len(cells), len(self.gold))
            builder.add_cells(cells)
            return [Answers(name or "system", builder.build())]
        expect = [*self.answer_columns, *_ANSWER_COLUMNS, self.columns.id]
        table = open_table(data, "the predictions", expect, self.encoding)
        default = Path(data).name.removesuffix(".gz") if isinstance(data, str | Path) else "system"
        systems = self._collect(table, name, "system" if default == "-" else Path(default).stem)
        if not systems:
            raise InputError(f"no answer can be scored. {self.problems[-1]}")
        if not any(system.places for system in systems.values()):
            unknown = next((id_ for system in systems.values() for id_ in system.unknown_ids), "")
            raise InputError(
                f"no id in {table.name} is in the gold: it has '{unknown[:60]}', the gold has '{self.gold.ids[0][:60]}'"
            )
        return [system.answers(system_name, self.gold) for system_name, system in systems.items()]

    def _collect(self, table: Table, name: str | None, default: str) -> dict[str, _System]:
        places = self.gold.places or {id_: place for place, id_ in enumerate(self.gold.ids)}
        table = _one_row_an_answer(table, self.columns.id)
        layout = self._layout(table)
        by_row = "" in layout and not name and any(row.text("system") for row in table.head)
        systems: dict[str, _System] = {}
        for id_, row in self._identified(table, list(places)):
            fault = row.error or ("no id" if not id_ else "no system" if by_row and not row.text("system") else None)
            if fault:
                self.problems.append(f"{table.name}, row {row.number}: {fault}; the row is not scored")
                continue
            for header, columns in layout.items():
                system_name = header or name or row.text("system") or row.text("model") or default
                if system_name not in systems:
                    if len(systems) == MAX_SYSTEMS:
                        raise InputError(f"{table.name} has more than {MAX_SYSTEMS} systems")
                    systems[system_name] = _System(self.names, len(self.gold))
                system, place = systems[system_name], places.get(id_)
                if place is None:
                    system.unknown_ids.append(id_)
                elif place != LEFT_OUT:
                    if system.answered[place]:
                        raise InputError(f"{table.name}, row {row.number}: {system_name} answers id '{id_[:60]}' twice")
                    system.answered[place] = True
                    system.places.append(place)
                    system.lists.add(self._entries(table, row, columns))
        return systems

    def _entries(self, table: Table, row: Row, columns: Sequence[str]) -> list[Entry]:
        try:
            if not any(column in row.cells for column in columns):
                raise InputError(f"'{columns[0]}' is missing")
            cells = [row.cells.get(column) for column in columns]
            if len(cells) > 1:  # With a column for each rank, a comma is part of the name.
                cells = [f"- {cell}" if isinstance(cell, str) and "," in cell else cell for cell in cells]
            return [entry for cell in cells for entry in parse_differential(cell)]
        except InputError as error:
            self.problems.append(f"{table.name}, row {row.number}: {error}; the answer counts as empty")
            return []

    def _identified(self, table: Table, gold_ids: list[str]) -> Iterator[tuple[str, Row]]:
        """Without an id column, rows go with the gold's in order."""
        if column := table.first_column([self.columns.id, "id"]):
            yield from ((row.text(column), row) for row in table.rows)
            return
        count = 0
        for count, row in enumerate(table.rows, 1):
            if count <= len(gold_ids):
                yield gold_ids[count - 1], row
        _require_same_length(table.name, count, len(gold_ids))

    def _layout(self, table: Table) -> dict[str, list[str]]:
        """The columns of each system. The system '' is named by each row, or after the file."""
        for column in self.answer_columns:
            require_column(table.head, [column], table.name, "--answer-column")
        chosen = [column_key(column) for column in self.answer_columns]
        if len(chosen) < 2 and (single := table.first_column([*chosen, *_ANSWER_COLUMNS])):
            return {"": [column_key(single)]}
        known = {*_NEVER_ANSWERS, *DIAGNOSIS_COLUMNS, "id", *map(column_key, self.columns.names())}
        keys = chosen or [key for key in table.headers if key not in known and _holds_words(table, key)]
        ranks = {key: int(match[1]) for key in keys if (match := _RANKED_COLUMN.fullmatch(key))}
        if ranks and not chosen:
            return {"": sorted(ranks, key=ranks.__getitem__)}
        if not keys and "diagnosis" in table.headers:
            return {"": ["diagnosis"]}
        if not keys:
            require_column(table.head, _ANSWER_COLUMNS, table.name, "--answer-column")
        return {table.headers[key]: [key] for key in keys}


def _one_row_an_answer(table: Table, id_column: str) -> Table:
    """Gather a table that has a ranked row for each diagnosis."""
    if "rank" not in table.headers or table.first_column(_LIST_COLUMNS):
        return table

    def gathered(rows: list[Row]) -> Row:
        rows.sort(key=lambda row: row.text("rank").zfill(4))
        cells = rows[0].cells | {"differential": [row.cells for row in rows if row.text("rank")]}
        error = next((row.error for row in rows if row.error), None)
        return Row(rows[0].number, cells, error, {**rows[0].headers, "differential": "differential"})

    answers = groupby(table.rows, key=lambda row: (row.text(id_column), row.text("system"), row.text("model")))
    return Table.of(table.name, (gathered(list(rows)) for _, rows in answers))


def _parts(predictions: Data) -> list[tuple[str | None, Data]]:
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


def _holds_words(table: Table, column: str) -> bool:
    """A column of numbers, such as a row count or a latency, is not a system."""
    filled = [text for row in table.head if (text := row.text(column))]
    return not filled or any(character.isalpha() for text in filled for character in text)


def _require_same_length(name: str, answers: int, cases: int) -> None:
    if answers != cases:
        raise InputError(
            f"{name} has no 'id' column, and its {answers:,} rows cannot go in order with the gold's {cases:,}; "
            "choose the column with --id-column"
        )
