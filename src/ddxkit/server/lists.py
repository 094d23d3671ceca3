"""What the server knows: its models, findings and conditions."""

from functools import cache

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ddxkit.ddxplus.catalogue import labels
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.models.general.model import GeneralModel
from ddxkit.schema import Urgency
from ddxkit.server.problems import documented
from ddxkit.server.service import Served

router = APIRouter(tags=["Lists"])


class ServedModel(BaseModel):
    name: str
    labels: int | None = Field(description="How many labels a multi-label model has; null for one that only ranks.")


class KnownFinding(BaseModel):
    id: str
    name: str
    other_names: list[str]
    kind: str
    question: str
    parents: list[str] = Field(description="The findings that this one implies.")
    has_sides: bool


class KnownCondition(BaseModel):
    name: str
    other_names: list[str] = []
    icd10: str | None = None
    urgency: Urgency | None = None


@router.get("/v1/models")
async def models(service: Served) -> list[ServedModel]:
    """The models that a request may pick. The first is the default."""
    return [
        ServedModel(name=name, labels=len(batcher.model.labels or ()) or None)
        for name, batcher in service.batchers.items()
    ]


@router.get("/v1/findings")
async def findings() -> list[KnownFinding]:
    """Every finding that can be read from a note or given as an answer."""
    return _known_findings()


@router.get("/v1/conditions", responses=documented(422))
async def conditions(service: Served, model: str | None = None) -> list[KnownCondition]:
    """What a model can diagnose. An LLM has no such list."""
    chosen = service.batcher(model).model
    if isinstance(chosen, GeneralModel):
        return [
            KnownCondition(name=each.name, other_names=list(each.other_names), icd10=each.icd10, urgency=each.urgency)
            for each in chosen.reasoner.conditions
        ]
    known = {each.label: KnownCondition(name=each.name, icd10=each.icd10, urgency=each.urgency) for each in labels()}
    return [known.get(label) or KnownCondition(name=label) for label in chosen.labels or ()]


@cache
def _known_findings() -> list[KnownFinding]:
    known = vocabulary()
    return [
        KnownFinding(
            id=concept.id,
            name=concept.name,
            other_names=[name for name in concept.phrasings("noun") if name != concept.name],
            kind=concept.kind,
            question=concept.question,
            parents=list(concept.parents),
            has_sides=known.has_sides(concept.id),
        )
        for concept in known.concepts.values()
    ]
