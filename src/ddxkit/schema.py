"""What goes into a model and what comes out: the same types in Python, in files and over HTTP."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

DISCLAIMER = "For research and education. Not clinically validated; not a medical device."
MAX_NOTE_CHARACTERS = 200_000
MAX_AGE = 120

Sex = Literal["F", "M"]
Side = Literal["left", "right", "both", "one"]
Presence = Literal["present", "absent", "uncertain"]
Status = Literal["ok", "uncertain", "insufficient", "error"]
Urgency = Literal["self_care", "routine", "same_day", "emergency"]


def optional() -> Any:
    """A field that only some entries have, and that is left out of the others."""
    return Field(default=None, exclude_if=lambda value: value is None)


class Finding(BaseModel):
    """A symptom, sign or item of history. `start` and `end` index the note, and are null for a given answer."""

    id: str
    name: str = ""
    status: Presence = "present"
    start: int | None = None
    end: int | None = None
    side: Side | None = optional()
    value: float | None = optional()


class Case(BaseModel):
    """One patient. `findings` overrule the text, as do `age` and `sex`; `ignore` drops findings read from it."""

    id: str = "1"
    text: str = Field(default="", max_length=MAX_NOTE_CHARACTERS)
    age: float | None = Field(default=None, ge=0, le=MAX_AGE)
    sex: Sex | None = None
    findings: list[Finding] = Field(default_factory=list)
    ignore: list[str] = Field(default_factory=list)


class Diagnosis(BaseModel):
    """A candidate. `label` and `membership` come from multi-label models only."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: str
    icd10: str | None = None
    probability: float | None = None
    urgency: Urgency | None = None
    supporting: list[str] = Field(default_factory=list, validation_alias="for", serialization_alias="for")
    against: list[str] = Field(default_factory=list)
    label: str | None = optional()
    membership: float | None = optional()


class Question(BaseModel):
    """What to ask next. `finding` is a finding's id, or `age` or `sex`."""

    finding: str
    text: str


class Assessment(BaseModel):
    """A model's answer for one case."""

    id: str
    model: str
    status: Status
    age: float | None = None
    sex: Sex | None = None
    urgency: Urgency | None = None
    findings: list[Finding] = Field(default_factory=list)
    differential: list[Diagnosis] = Field(default_factory=list)
    do_not_miss: list[Diagnosis] = Field(default_factory=list)
    red_flags: list[str] = Field(default_factory=list)
    unread: list[str] = Field(default_factory=list)
    reason: str | None = None
    questions: list[Question] = Field(default_factory=list)
