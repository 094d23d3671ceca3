"""Case files: each row as a `Case` with its gold answer, or the reason why it is not one."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from pydantic import ValidationError

from ddxkit.errors import InputError
from ddxkit.files.demographics import age_cell, parse_age, parse_sex
from ddxkit.files.differentials import Entry, parse_codes, parse_differential
from ddxkit.files.folders import checked, read_all_rows
from ddxkit.files.rows import Row, cell_text, column_key
from ddxkit.files.sources import Source
from ddxkit.files.tables import read_rows, require_column
from ddxkit.schema import MAX_NOTE_CHARACTERS, Assessment, Case

if TYPE_CHECKING:
    from ddxkit.ddxplus.patients import Patient


@dataclass(frozen=True, slots=True)
class Columns:
    """The file's names for the columns that we read."""

    text: str = "text"
    id: str = "id"
    age: str = "age"
    sex: str = "sex"
    diagnosis: str = "diagnosis"
    differential: str = "differential"
    code: str = "accepted_codes"

    def names(self) -> list[str]:
        return [getattr(self, column.name) for column in fields(self)]

    def require_chosen(self, head: list[Row], name: str) -> None:
        """A column that the user named must exist, though the default one is optional."""
        for column in fields(self):
            if (chosen := getattr(self, column.name)) != column.default:
                require_column(head, [chosen], name, f"--{column.name}-column")


@dataclass(frozen=True, slots=True)
class Gold:
    """What is known to be right for a case. Any part may be missing."""

    diagnosis: str | None = None
    differential: tuple[Entry, ...] = ()
    accepted_codes: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        """The names in the differential."""
        return tuple(entry.name for entry in self.differential)


@dataclass(slots=True)
class CaseRecord:
    """Either `case` or `error` is set. `fingerprint` identifies a DDXPlus patient."""

    id: str
    row: Row
    case: Case | None = None
    gold: Gold = Gold()
    fingerprint: int | None = None
    error: str | None = None

    def failure(self, model: str) -> Assessment:
        """What stands in the output in place of a bad row."""
        return Assessment(id=self.id, model=model, status="error", reason=self.error)


def make_case(text: str, age: object = None, sex: object = None, id_: str = "1") -> Case:
    """A case from what a person typed."""
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"the note has {len(text):,} characters; the limit is {MAX_NOTE_CHARACTERS:,}")
    try:
        return Case(id=id_, text=text, age=parse_age(age), sex=parse_sex(sex))
    except ValidationError:  # Its own message would quote the note.
        raise InputError("the note is not valid Unicode text") from None


def read_cases(
    source: Source,
    *,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    with_gold: bool = True,
    needs_gold: bool = False,
    or_folder: bool = False,
) -> Iterator[CaseRecord]:
    """Stream a case file or a DDXPlus patient file. A row without an id gets its place among the rows, from 1.

    Gold is left unread unless `with_gold`. With `needs_gold`, a file that has no column of it is refused.
    With `or_folder`, a folder's tables are read as one.
    """
    columns = columns or Columns()
    read = read_all_rows if or_folder else read_rows
    rows = read(source, [columns.text, "evidences"], encoding=encoding, option="--text-column")

    def check(head: list[Row], name: str) -> None:
        columns.require_chosen(head, name)
        if needs_gold:
            golds = [columns.diagnosis, columns.differential, columns.code]
            if any(is_patient(row, columns) for row in head):
                golds += ["pathology", "differential_diagnosis"]
            require_column(head, golds, name, "--diagnosis-column or --differential-column")

    for place, row in enumerate(checked(rows, source, check), 1):
        record = CaseRecord(row.text(columns.id) or str(place), row)
        try:
            _fill(record, columns, with_gold)
        except InputError as error:
            record.error = f"{row.place}: {error}"
        yield record


def read_gold(row: Row, columns: Columns) -> Gold:
    """The gold of a case file's or a DDXPlus file's row."""
    if is_patient(row, columns):
        return _gold_of(read_patient(row, columns))
    return Gold(
        row.text(columns.diagnosis) or None,
        parse_differential(row.get(columns.differential)),
        parse_codes(row.get(columns.code)),
    )


def is_patient(row: Row, columns: Columns) -> bool:
    return "evidences" in row.cells and column_key(columns.text) not in row.cells


def read_patient(row: Row, columns: Columns, with_gold: bool = True) -> "Patient":
    """A chosen column stands in for DDXPlus's own."""
    from ddxkit.ddxplus.patients import parse_patient

    cells = {"age": age_cell(row, columns.age), "sex": _sex_cell(row, columns), "evidences": row.get("evidences")}
    if with_gold:
        cells["pathology"] = row.get("pathology" if columns.diagnosis == "diagnosis" else columns.diagnosis)
        listed = "differential_diagnosis" if columns.differential == "differential" else columns.differential
        cells["differential_diagnosis"] = row.get(listed)
    return parse_patient(cells)


def _gold_of(patient: "Patient") -> Gold:
    return Gold(patient.pathology, tuple(map(Entry, patient.differential)))


def _sex_cell(row: Row, columns: Columns) -> object:
    cell = row.get(columns.sex)
    return row.get("gender") if cell in (None, "") else cell


def _fill(record: CaseRecord, columns: Columns, with_gold: bool) -> None:
    row = record.row
    if row.error:
        raise InputError(row.error)
    if is_patient(row, columns):
        from ddxkit.ddxplus.reports import render

        patient = read_patient(row, columns, with_gold)
        record.gold, record.fingerprint = _gold_of(patient), patient.fingerprint
        record.case = Case(id=record.id, text=render(patient))  # The reader finds age and sex in the report.
        return
    if with_gold:
        record.gold = read_gold(row, columns)
    if fingerprint := row.text("fingerprint").removesuffix(".0"):
        record.fingerprint = int(fingerprint) if fingerprint.isdecimal() and len(fingerprint) <= 20 else None
    if column_key(columns.text) not in row.cells:
        raise InputError(f"'{columns.text}' is missing")
    if isinstance(cell := row.get(columns.text), (list, dict, bytes)):
        raise InputError(f"'{columns.text}' is not text")
    record.case = make_case(cell_text(cell), age_cell(row, columns.age), _sex_cell(row, columns), record.id)
