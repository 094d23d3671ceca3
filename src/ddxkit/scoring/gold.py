"""The gold answers of a set of cases."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ddxkit.errors import InputError
from ddxkit.files.cases import Columns, Gold, read_gold
from ddxkit.files.demographics import age_cell, parse_age, parse_sex
from ddxkit.files.rows import Row, column_key
from ddxkit.files.tables import require_column
from ddxkit.icd.tree import spell_code
from ddxkit.scoring.inputs import Data, is_bare_lists, open_table
from ddxkit.scoring.lists import Integers, Lists, ListsBuilder, Names

DIAGNOSIS_COLUMNS = ("diagnosis", "true_diagnosis", "final_diagnosis", "ground_truth", "gt", "gold", "pathology")
LEFT_OUT = -1
_AGE_GROUPS = ((18, "0-17"), (40, "18-39"), (65, "40-64"), (float("inf"), "65+"))


@dataclass(frozen=True)
class GoldSet:
    """One entry a case in each field. `truths` is -1 where the true disease is not named."""

    ids: Sequence[str]
    lists: Lists  # the differential or, without one, the true disease alone
    has_differential: Integers
    truths: Integers
    accepted: Lists  # numbers in `prefixes`
    prefixes: Names
    groups: Sequence[str] = ()
    places: dict[str, int] | None = None  # every row's id -> its case, or LEFT_OUT; None for bare lists

    def __len__(self) -> int:
        return len(self.lists)


class GoldBuilder:
    def __init__(self, names: Names) -> None:
        self._names, self._prefixes = names, Names()
        self._lists, self._accepted = ListsBuilder(names), ListsBuilder(self._prefixes)
        self._has_differential: list[bool] = []
        self._truths: list[int] = []
        self._groups: list[str] = []
        self._places: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._truths)

    def claim(self, id_: str, where: str) -> None:
        """Note a row's id. Its case is left out unless it is added."""
        if id_ in self._places:
            raise InputError(f"{where}: the id '{id_[:60]}' is used twice")
        self._places[id_] = LEFT_OUT

    def add(self, id_: str, gold: Gold, group: str | None = None) -> None:
        self._places[id_] = len(self)
        self._lists.add(gold.differential or ([gold.diagnosis] if gold.diagnosis else []))
        self._accepted.add(gold.accepted_codes and [code.replace(".", "") for code in gold.accepted_codes])
        self._has_differential.append(bool(gold.differential))
        self._truths.append(self._names[gold.diagnosis] if gold.diagnosis else -1)
        if group is not None:
            self._groups.append(sys.intern(group))

    def build(self) -> GoldSet:
        return GoldSet(
            [id_ for id_, place in self._places.items() if place != LEFT_OUT],
            self._lists.build(),
            np.array(self._has_differential, np.int64),
            np.array(self._truths, np.int64),
            self._accepted.build(),
            self._prefixes,
            self._groups,
            self._places,
        )


def check_gold(gold: Gold) -> Gold:
    if not (gold.diagnosis or gold.differential or gold.accepted_codes):
        raise InputError("no gold diagnosis, differential or accepted code")
    for code in gold.accepted_codes:
        if spell_code(code.ljust(3, "0")) is None:
            raise InputError(f"the accepted code '{code[:20]}' is not the start of an ICD-10-CM code")
    return gold


def group_of(row: Row, by: str, columns: Columns, age: float | None = None, sex: str | None = None) -> str:
    """The row's value in the column `by`, with ages in bands. `age` and `sex` stand in for empty cells."""
    with suppress(InputError):
        if column_key(by) in ("age", column_key(columns.age)):
            years = parse_age(age_cell(row, columns.age) or age)
            return "unknown" if years is None else next(name for limit, name in _AGE_GROUPS if years < limit)
        if column_key(by) in ("sex", column_key(columns.sex)):
            return parse_sex(row.text(columns.sex) or sex) or "unknown"
    return row.text(by)[:60] or "unknown"


def read_gold_set(
    data: Data, names: Names, problems: list[str], columns: Columns, by: str | None, encoding: str
) -> GoldSet:
    """A bad row is left out, and its cause is added to `problems`."""
    if by is None and is_bare_lists(data) and all(data):  # type: ignore[arg-type]
        return _of_bare_lists(cast(Sequence[Any], data), names)
    expect = [columns.diagnosis, columns.differential, columns.code, "evidences", *DIAGNOSIS_COLUMNS]
    table = open_table(data, "the gold", expect, encoding)
    columns.require_chosen(table.head, table.name)
    require_column(table.head, expect, table.name, "--diagnosis-column or --differential-column")
    if by:
        require_column(table.head, [by], table.name, "--by")
    columns = replace(columns, diagnosis=table.first_column([columns.diagnosis, *DIAGNOSIS_COLUMNS]) or "diagnosis")
    builder = GoldBuilder(names)
    for place, row in enumerate(table.rows, 1):
        id_, where = row.text(columns.id) or str(place), f"{table.name}, row {row.number}"
        try:
            if row.error:
                raise InputError(row.error)
            gold = check_gold(read_gold(row, columns))
        except InputError as error:
            problems.append(f"{where}: {error}; the case is left out")
            with suppress(InputError):
                builder.claim(id_, where)
        else:
            builder.claim(id_, where)
            builder.add(id_, gold, by and group_of(row, by, columns))
    if not len(builder):
        raise InputError(f"no case can be scored. {problems[0]}")
    return builder.build()


def _of_bare_lists(cells: Sequence[list[Any]], names: Names) -> GoldSet:
    builder, count = ListsBuilder(names), len(cells)
    builder.add_cells(cells)
    lists, nothing = builder.build(), Lists(np.zeros(0, np.int64), np.zeros(count + 1, np.int64))
    ids = list(map(str, range(1, count + 1)))
    return GoldSet(ids, lists, np.minimum(lists.lengths, 1), np.full(count, -1), nothing, Names())
