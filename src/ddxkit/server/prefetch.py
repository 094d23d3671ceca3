"""A case from the FHIR resources that a CDS Hooks client sends. Nothing is fetched from the client's server."""

from base64 import b64decode
from datetime import UTC, date, datetime
from email.message import Message
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from ddxkit.schema import MAX_AGE, MAX_NOTE_CHARACTERS, Case, Sex
from ddxkit.server.problems import Refusal

TEMPLATES = {
    "patient": "Patient/{{context.patientId}}",
    "note": "DocumentReference?patient={{context.patientId}}&category=clinical-note&status=current"
    "&_sort=-date&_count=1",
}
NOTE_FIELD = "prefetch.note"
_SEXES: dict[str | None, Sex] = {"female": "F", "male": "M"}
# Pydantic would take a number for a Unix time, which FHIR does not have.
Instant = Annotated[datetime, BeforeValidator(lambda value: value if isinstance(value, str) else "")]


class CamelCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Attachment(CamelCase):
    content_type: str = ""
    data: str | None = None


class Content(CamelCase):
    attachment: Attachment


class Reference(CamelCase):
    reference: str = ""


class Resource(CamelCase):
    """The parts that are read of a Patient, a DocumentReference or a Bundle's entry."""

    resource_type: str
    id: str | None = None
    gender: Literal["female", "male", "other", "unknown"] | None = None
    birth_date: str | None = Field(default=None, pattern=r"^[0-9]{4}(-[0-9]{2}){0,2}$")
    status: str = "current"
    doc_status: str | None = None
    date: Instant | None = None
    subject: Reference | None = None
    content: list[Content] = []


class Entry(CamelCase):
    resource: Resource | None = None


class Notes(Resource):
    """A search's Bundle, or one DocumentReference."""

    entry: list[Entry] = []


class Prefetch(CamelCase):
    """A null says that there is no such data; a missing key, that the client did not fetch it."""

    patient: Resource | None = None
    note: Notes | None = None


def read_case(prefetch: Prefetch, patient_id: str) -> tuple[Case, date | None] | None:
    """The newest note, with the age on the day that it was written, and that day. None if there is no note."""
    for key, kinds in (("patient", ["Patient"]), ("note", ["Bundle", "DocumentReference"])):
        resource = getattr(prefetch, key)
        if key not in prefetch.model_fields_set or (resource and resource.resource_type not in kinds):
            raise Refusal(412, f"send the result of {TEMPLATES[key]}", f"prefetch.{key}")
    patient, note = prefetch.patient, prefetch.note and _newest(prefetch.note)
    if note is None:
        return None
    patient_id = _patient_id(patient_id)
    if patient and patient.id not in (None, patient_id):
        raise Refusal(422, "not the patient of context.patientId", "prefetch.patient.id")
    if note.subject and "Patient/" in note.subject.reference and _patient_id(note.subject.reference) != patient_id:
        raise Refusal(422, "the note is about another patient than context.patientId", NOTE_FIELD)
    written, case = note.date and note.date.date(), Case(text=_text(note))
    if patient:
        case.sex = _SEXES.get(patient.gender)
        case.age = _age(patient.birth_date, written or datetime.now(UTC).date()) if patient.birth_date else None
    return case, written


def _patient_id(reference: str) -> str:
    return reference.rpartition("Patient/")[2].partition("/")[0]


def _newest(notes: Notes) -> Resource | None:
    found = [each for each in (notes, *(entry.resource for entry in notes.entry)) if each]
    usable = [
        each
        for each in found
        if (each.resource_type, each.status) == ("DocumentReference", "current")
        and each.doc_status != "entered-in-error"
    ]
    never = datetime.min.replace(tzinfo=UTC)
    return max(
        usable, key=lambda note: note.date.replace(tzinfo=note.date.tzinfo or UTC) if note.date else never, default=None
    )


def _text(note: Resource) -> str:
    for content in note.content:
        kind = Message()
        kind["Content-Type"] = content.attachment.content_type.replace("\n", " ").replace("\r", " ")
        if content.attachment.data is None or kind.get_content_type() != "text/plain":
            continue
        try:
            data = b64decode("".join(content.attachment.data.split()), validate=True)
            text = data.decode(kind.get_content_charset("utf-8"))
            text.encode()  # Some codecs give lone surrogates.
        except (ValueError, LookupError):
            raise Refusal(422, "the data is not base64 of text in the contentType's charset", NOTE_FIELD) from None
        if len(text) > MAX_NOTE_CHARACTERS:
            raise Refusal(413, f"over the limit of {MAX_NOTE_CHARACTERS:,} characters", NOTE_FIELD)
        return text
    raise Refusal(412, "send the note as a text/plain attachment with its data inline", NOTE_FIELD)


def _age(birth_date: str, day: date) -> float:
    """A date that is only a year or a month counts from its middle."""
    field = "prefetch.patient.birthDate"
    earliest, middle = {4: ("-01-01", "-07-01"), 7: ("-01", "-15")}.get(len(birth_date), ("", ""))
    try:
        first, born = date.fromisoformat(birth_date + earliest), date.fromisoformat(birth_date + middle)
    except ValueError:
        raise Refusal(422, "not a date", field) from None
    years = max((day - born).days, 0) / 365.25
    if first > day or years > MAX_AGE:
        raise Refusal(422, f"gives no age from 0 to {MAX_AGE} on the note's date", field)
    return round(years, 3)
