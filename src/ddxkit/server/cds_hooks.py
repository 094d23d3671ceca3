"""The CDS Hooks service: a card with the differential for the patient's newest note."""

import re
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from ddxkit.formats.terminal import chance
from ddxkit.schema import DISCLAIMER, Assessment, Diagnosis
from ddxkit.server.diagnosing import unless_failed
from ddxkit.server.prefetch import NOTE_FIELD, TEMPLATES, CamelCase, Prefetch, read_case
from ddxkit.server.problems import documented
from ddxkit.server.service import Served, json_router

router = json_router("CDS Hooks")

Indicator = Literal["info", "warning", "critical"]
_INDICATORS: dict[str | None, Indicator] = {"emergency": "critical", "same_day": "warning"}
_SUMMARY_CHARACTERS = 139


class CdsService(BaseModel):
    id: str
    hook: str
    title: str
    description: str
    prefetch: dict[str, str]


class Discovery(BaseModel):
    services: list[CdsService]


class Context(CamelCase):
    patient_id: str


class Call(CamelCase):
    """`fhirServer` and `fhirAuthorization` are ignored."""

    hook: Literal["patient-view"]
    hook_instance: str
    context: Context
    prefetch: Prefetch | None = None


class Source(BaseModel):
    label: str


class Card(BaseModel):
    summary: str = Field(max_length=_SUMMARY_CHARACTERS)
    indicator: Indicator
    detail: str
    source: Source


class Cards(BaseModel):
    cards: list[Card]


@router.get("/cds-services")
async def discovery() -> Discovery:
    """The services on offer, and what each needs prefetched."""
    service = CdsService(
        id="differential",
        hook="patient-view",
        title="Differential diagnosis",
        description=f"A ranked differential for the patient's newest clinical note. {DISCLAIMER}",
        prefetch=TEMPLATES,
    )
    return Discovery(services=[service])


@router.post("/cds-services/differential", responses=documented(412, 502))
async def differential(call: Call, service: Served) -> Cards:
    """A card from the default model, or none when there is no note or nothing to say about it."""
    found = read_case(call.prefetch or Prefetch(), call.context.patient_id)
    if found is None:
        return Cards(cards=[])
    case, written = found
    [assessment] = await service.batcher(None).assess([case], top=5)
    unless_failed(assessment, NOTE_FIELD)
    return Cards(cards=[_card(assessment, written)] if assessment.differential or assessment.red_flags else [])


def _card(assessment: Assessment, written: date | None) -> Card:
    names = "; ".join(each.name for each in assessment.differential[:3])
    opening = "Uncertain differential" if assessment.status == "uncertain" else "Consider"
    summary = f"{opening}: {names}" if names else assessment.red_flags[0]
    if assessment.urgency in ("emergency", "same_day"):
        summary = f"{assessment.urgency.replace('_', ' ').capitalize()}. {summary}"
    sections = {
        "Red flags": assessment.red_flags,
        "Differential": [_line(each) for each in assessment.differential],
        "Do not miss": [_line(each) for each in assessment.do_not_miss],
        "Ask next": [question.text for question in assessment.questions],
        "Read from the note": [
            f"{status.capitalize()}: {names}"
            for status in ("present", "absent", "uncertain")
            if (names := ", ".join(each.name for each in assessment.findings if each.status == status))
        ],
    }
    blocks = [
        f"From the note of {written}." if written else "From an undated note.",
        _escaped(assessment.reason or ""),
        *(
            f"**{title}**\n\n" + "\n".join(f"- {_escaped(line)}" for line in lines)
            for title, lines in sections.items()
            if lines
        ),
        DISCLAIMER,
    ]
    return Card(
        summary=summary if len(summary) <= _SUMMARY_CHARACTERS else summary[: _SUMMARY_CHARACTERS - 1] + "…",
        indicator=_INDICATORS.get(assessment.urgency, "info"),
        detail="\n\n".join(filter(None, blocks)),
        source=Source(label=f"ddxkit ({assessment.model})"),
    )


def _line(diagnosis: Diagnosis) -> str:
    details = filter(None, (diagnosis.icd10, chance(diagnosis), (diagnosis.urgency or "").replace("_", " ")))
    return ", ".join([diagnosis.name, *details])


def _escaped(text: str) -> str:
    """Names may come from an LLM or a user's file, and must not become Markdown's links, images or HTML."""
    return re.sub(r"([\\`*_\[\]<>&#|~!]|:(?=//))", r"\\\1", " ".join(text.split()))
