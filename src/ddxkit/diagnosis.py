"""Diagnosing one note, or a file of them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from ddxkit.batches import batches
from ddxkit.errors import InputError
from ddxkit.files.cases import CaseRecord, make_case
from ddxkit.models import DEFAULT_MODEL, load
from ddxkit.models.protocol import Model
from ddxkit.schema import Assessment

_CASES_A_BATCH = 512
_CHARACTERS_A_BATCH = 1_000_000

_loaded = lru_cache(maxsize=4)(load)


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
    return batches(records, _CASES_A_BATCH, _CHARACTERS_A_BATCH, lambda each: len(each.case.text) if each.case else 0)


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
