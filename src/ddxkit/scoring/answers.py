"""Systems' answers, matched to the gold's cases."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, cast

import numpy as np

from ddxkit.errors import InputError
from ddxkit.files.cases import Columns
from ddxkit.files.differentials import Entry
from ddxkit.files.rows import Row
from ddxkit.scoring.gold import LEFT_OUT, GoldSet
from ddxkit.scoring.inputs import Data, Table, is_bare_lists, open_table, split_predictions
from ddxkit.scoring.layouts import ANSWER_COLUMNS, columns_by_system, one_row_an_answer, system_of
from ddxkit.scoring.lists import Floats, Lists, ListsBuilder, Names, diagnoses_in

MAX_SYSTEMS = 200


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
        self.lists, self.places, self.is_waiting = ListsBuilder(names), array("q"), bytearray([True]) * cases
        self.unknown_ids: list[str] = []

    def answers(self, name: str, gold: GoldSet) -> Answers:
        lists = self.lists.build().placed(np.array(self.places, np.int64), len(gold))
        missing = list(compress(gold.ids, self.is_waiting))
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
        for name, data in split_predictions(predictions):
            for answers in self._read_one(name, data):
                unique = answers.name if answers.name not in systems else f"{answers.name} ({data})"
                if unique in systems:
                    raise InputError(f"{data} is given twice")
                systems[unique] = replace(answers, name=unique)
        return list(systems.values())

    def _read_one(self, name: str | None, data: Data) -> list[Answers]:
        if self.gold.places is None and is_bare_lists(data):
            cells, builder = cast(Sequence[list[Any]], data), ListsBuilder(self.names)
            _require_same_length("the predictions", len(cells), len(self.gold))
            builder.add_cells(cells)
            return [Answers(name or "system", builder.build())]
        expect = [*self.answer_columns, *ANSWER_COLUMNS, self.columns.id]
        table = open_table(data, "the predictions", expect, self.encoding)
        default = Path(data).name.removesuffix(".gz") if isinstance(data, str | Path) else "system"
        systems = self._collect(table, name, "system" if default == "-" else Path(default).stem)
        if not systems:
            raise InputError(f"no answer can be scored. {self.problems[-1]}")
        if not any(system.places for system in systems.values()):
            unknown = [id_ for system in systems.values() for id_ in system.unknown_ids] or [""]
            raise InputError(
                f"no id in {table.name} is in the gold: it has '{unknown[0][:60]}', "
                f"the gold has '{self.gold.ids[0][:60]}'. {near_miss(unknown, self.gold.ids)}".removesuffix(". ")
            )
        return [system.answers(system_name, self.gold) for system_name, system in systems.items()]

    def _collect(self, table: Table, name: str | None, default: str) -> dict[str, _System]:
        places = self.gold.places or {id_: place for place, id_ in enumerate(self.gold.ids)}
        id_column = table.first_column([self.columns.id, "id"])
        table = one_row_an_answer(table, id_column or "id")
        layout = columns_by_system(table, self.columns, self.answer_columns)
        by_row = "" in layout and not name and any(row.text("system") for row in table.head)
        systems: dict[str, _System] = {}
        for id_, row in _identified(table, id_column, places):
            fault = row.error or ("no id" if not id_ else "no system" if by_row and not row.text("system") else None)
            if fault:
                self.problems.append(f"{table.name}, row {row.number}: {fault}; the row is not scored")
                continue
            place = places.get(id_)
            for header, columns in layout.items():
                system_name = header or name or system_of(row) or default
                if (system := systems.get(system_name)) is None:
                    if len(systems) == MAX_SYSTEMS:
                        raise InputError(f"{table.name} has more than {MAX_SYSTEMS} systems")
                    system = systems[system_name] = _System(self.names, len(self.gold))
                if place is None:
                    system.unknown_ids.append(id_)
                elif place != LEFT_OUT:
                    if not system.is_waiting[place]:
                        raise InputError(
                            f"{table.name}, row {row.number}: {system_name} answers id '{id_[:60]}' twice; "
                            "name different systems in a 'system' column, and keep an answer's ranked rows together"
                        )
                    system.is_waiting[place] = False
                    system.places.append(place)
                    system.lists.add(self._diagnoses(table, row, columns))
        return systems

    def _diagnoses(self, table: Table, row: Row, columns: Sequence[str]) -> Sequence[Entry | str]:
        try:
            if row.cells.keys().isdisjoint(columns):
                raise InputError(f"'{columns[0]}' is missing")
            if len(columns) == 1:
                return diagnoses_in(row.cells[columns[0]])
            # With a column for each rank, a comma is part of the name.
            cells = (f"- {c}" if isinstance(c, str) and "," in c else c for c in map(row.cells.get, columns))
            return [diagnosis for cell in cells for diagnosis in diagnoses_in(cell)]
        except InputError as error:
            self.problems.append(f"{table.name}, row {row.number}: {error}; the answer counts as empty")
            return []


def near_miss(unknown_ids: Sequence[str], gold_ids: Sequence[str]) -> str:
    """A sentence on an id that would match but for what a spreadsheet does to it; empty if there is none."""

    def loosely(id_: str) -> str:
        return id_.removesuffix(".0").lstrip("0").casefold()

    unknown = {loosely(id_): id_ for id_ in unknown_ids if id_}
    if unknown and (meant := next((id_ for id_ in gold_ids if loosely(id_) in unknown), None)):
        return f"Ids are compared as text, so {unknown[loosely(meant)][:60]!r} is not {meant[:60]!r}: spell them alike."
    return ""


def _identified(table: Table, id_column: str | None, places: dict[str, int]) -> Iterator[tuple[str, Row]]:
    """Without an id column, rows go with the gold's in order."""
    if id_column:
        for row in table.rows:
            yield row.text(id_column), row
        return
    count, gold_ids = 0, list(places)
    for count, row in enumerate(table.rows, 1):
        if count <= len(gold_ids):
            yield gold_ids[count - 1], row
    _require_same_length(table.name, count, len(gold_ids))


def _require_same_length(name: str, answers: int, cases: int) -> None:
    if answers != cases:
        raise InputError(
            f"{name} has no 'id' column, and its {answers:,} rows cannot go in order with the gold's {cases:,}; "
            "choose the column with --id-column"
        )
