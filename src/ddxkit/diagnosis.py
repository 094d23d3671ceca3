"""Diagnosing one note, or a file of them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from pydantic import ValidationError

from ddxkit.errors import InputError
from ddxkit.files.cases import CaseRecord
from ddxkit.files.demographics import parse_age, parse_sex
from ddxkit.models import DEFAULT_MODEL, load
from ddxkit.models.protocol import Model
from ddxkit.schema import MAX_NOTE_CHARACTERS, Assessment, Case

_CASES_A_BATCH = 256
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


def diagnose_records(
    records: Iterable[CaseRecord], model: Model, *, top: int | None = None, threshold: float = 0.5
) -> Iterator[Assessment]:
    """One assessment a row, in order and in bounded memory. A bad row gives an `error` in its place."""
    for batch in _batches(iter(records)):
        assessments = iter(model.assess([record.case for record in batch if record.case], top=top, threshold=threshold))
        for record in batch:
            assessment = next(assessments) if record.case else record.failure(model.name)
            if record.case and assessment.status == "error":
                assessment.reason = f"row {record.row.number}: {assessment.reason}"
            yield assessment


def _batches(records: Iterator[CaseRecord]) -> Iterator[list[CaseRecord]]:
    while True:
        batch, characters = [], 0
        for record in islice(records, _CASES_A_BATCH):
            batch.append(record)
            characters += len(record.case.text) if record.case else 0
            if characters > _CHARACTERS_A_BATCH:
                break
        if not batch:
            return
        yield batch
