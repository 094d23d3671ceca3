"""`/v1/diagnose`."""

from typing import Annotated, Any

from fastapi import Body, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from ddxkit.formats import fhir
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.schema import Assessment, Case, Finding
from ddxkit.server import limits
from ddxkit.server.problems import Refusal, documented
from ddxkit.server.service import Served, json_router

router = json_router("Diagnosis")

# A misspelt key would otherwise be dropped in silence, and `{"id": "fever", "absent": true}` read as a fever.
STRICT = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class GivenFinding(Finding):
    """An answer or a correction. `id` is one of /v1/findings; `uncertain` means "don't know"."""

    model_config = STRICT


class GivenCase(Case):
    """One patient. `findings` overrule the text, as do `age` and `sex`; `ignore` drops findings read from it."""

    model_config = STRICT

    id: str = Field(default="1", max_length=limits.ID_CHARACTERS)
    findings: list[GivenFinding] = Field(default=[], max_length=limits.FINDINGS)  # type: ignore[assignment]
    ignore: list[str] = Field(default=[], max_length=limits.FINDINGS)


class _Options(BaseModel):
    model_config = STRICT

    model: str | None = Field(default=None, description="One of /v1/models; by default, the first.")
    top: int | None = Field(default=None, ge=1, le=100, description="How many diagnoses to give.")
    threshold: float = Field(default=0.5, ge=0, le=1, description="Membership that puts a label in a multi-label set.")


class OneCase(_Options, GivenCase):
    """A case with `text`, `findings` or both."""

    model_config = ConfigDict(json_schema_extra={"anyOf": [{"required": ["text"]}, {"required": ["findings"]}]})


class Batch(_Options):
    """Cases without an `id` are numbered from 1."""

    cases: list[GivenCase] = Field(min_length=1, max_length=limits.CASES)


def _shape(body: Any) -> str:
    return "[batch]" if isinstance(body, dict) and "cases" in body else "[one]"


_EXAMPLES = {
    "A note": {"text": "58F, crushing chest pain for two hours, sweating. No fever."},
    "A note and answers": {
        "text": "Cough for three days",
        "age": 40,
        "findings": [{"id": "fever", "status": "absent"}],
    },
    "A batch": {"cases": [{"id": "a", "text": "Itchy eyes and sneezing"}, {"findings": [{"id": "fever"}]}], "top": 3},
}
Cases = Annotated[
    Annotated[Annotated[OneCase, Tag("[one]")] | Annotated[Batch, Tag("[batch]")], Discriminator(_shape)],
    Body(openapi_examples={name: {"value": value} for name, value in _EXAMPLES.items()}),
]
_FHIR_JSON = "application/fhir+json"
_BUNDLE: dict[int | str, dict[str, Any]] = {200: {"content": {_FHIR_JSON: {"schema": {"type": "object"}}}}}


@router.post("/v1/diagnose", responses=documented(502))
async def diagnose(body: Cases, service: Served) -> Assessment | list[Assessment]:
    """One assessment for a case, or a list for a batch, where a failed case has the status `error` in its place.

    Nothing is kept between calls. To run an interview, send the case again with each answer added to `findings`.
    """
    batcher = service.batcher(body.model)
    if isinstance(body, Batch):
        for number, case in enumerate(body.cases, 1):
            case.id = case.id if "id" in case.model_fields_set else str(number)
        return await batcher.assess(body.cases, body.top, body.threshold)
    _check(body)
    [assessment] = await batcher.assess([body], body.top, body.threshold)
    return unless_failed(assessment, "text")


@router.post("/v1/diagnose/fhir", responses=documented(502) | _BUNDLE, response_class=Response)
async def diagnose_as_fhir(body: Cases, service: Served) -> Response:
    """As /v1/diagnose, but a FHIR R4 Bundle. A batch gives a Bundle of Bundles."""
    answer = await diagnose(body, service)
    bundle = fhir.bundle_of_bundles(answer) if isinstance(answer, list) else fhir.bundle(answer)
    return JSONResponse(bundle, media_type=_FHIR_JSON)


def unless_failed(assessment: Assessment, note_field: str) -> Assessment:
    if assessment.status != "error":
        return assessment
    reason = assessment.reason or "the case cannot be assessed"
    raise Refusal(502, reason) if assessment.model.startswith("llm:") else Refusal(422, reason, note_field)


def _check(case: OneCase) -> None:
    if case.model_fields_set.isdisjoint(("text", "findings")):
        raise Refusal(422, "give a note, or findings, or a batch of cases", "text")
    known = vocabulary()
    for place, finding in enumerate(case.findings):
        if finding.id not in known.concepts:
            raise Refusal(422, "not one of /v1/findings", f"findings.{place}.id")
        if finding.side and not known.has_sides(finding.id):
            raise Refusal(422, "this finding has no sides", f"findings.{place}.side")
