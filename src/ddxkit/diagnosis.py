"""Diagnosing one note, or a file of them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from pydantic import ValidationError

from ddxkit.batches import batches
from ddxkit.errors import InputError
from ddxkit.files.cases import CaseRecord
from ddxkit.files.demographics import parse_age, parse_sex
from ddxkit.models import DEFAULT_MODEL, load
from ddxkit.models.protocol import Model
from ddxkit.schema import MAX_NOTE_CHARACTERS, Assessment, Case

CASES_A_BATCH = 512
_CHARACTERS_A_BATCH = 1_000_000

_loaded = lru_cache(maxsize=4)(load)


def make_case(text: str, age: float | str | None = None, sex: str | None = None) -> Case:
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"the note is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters")
    try:
        return Case(text=text, age=parse_age(age), sex=parse_sex(sex))
    except ValidationError:  # Its own message would quote the note.
        raise InputError("the note is not valid Unicode text") from None


def diagnose(
    text: str,
    *,
    age: float | str | None = None,
    sex: str | None = None,
    model: Model | str = DEFAULT_MODEL,
    top: int | None = None,
    threshold: float = 0.5,
) -> Assessment:
    """Assess one note. `age` and `sex` overrule the text. For many notes, `load(...).assess(cases)` is faster."""
    if top is not None and top < 1:
        raise InputError("top must be at least 1")
    chosen = _loaded(model) if isinstance(model, str) else model
    [assessment] = chosen.assess([make_case(text, age, sex)], top=top, threshold=threshold)
    if assessment.status == "error":
        raise InputError(assessment.reason)
    return assessment


def record_batches(records: Iterable[CaseRecord]) -> Iterator[list[CaseRecord]]:
    return batches(records, CASES_A_BATCH, _CHARACTERS_A_BATCH, lambda each: len(each.case.text) if each.case else 0)


def assess_records(
    records: list[CaseRecord], model: Model, *, top: int | None = None, threshold: float = 0.5
) -> list[Assessment]:
    """One assessment a row, in order. A bad row gives an `error` in its place."""
    cases = [record.case for record in records if record.case]
    answers = iter(model.assess(cases, top=top, threshold=threshold))
    assessments = []
    for record in records:
        assessments.append(assessment := next(answers) if record.case else record.failure(model.name))
        if record.case and assessment.status == "error":
            assessment.reason = f"{record.row.place}: {assessment.reason}"
    return assessments
