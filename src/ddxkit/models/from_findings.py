"""What the two bundled models share: read the note, refuse what cannot be assessed, and set the urgency."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from ddxkit.blas import one_blas_thread
from ddxkit.knowledge.picture import Picture
from ddxkit.knowledge.red_flags import raised_flags
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.models.urgency import case_urgency
from ddxkit.reading.reader import Reading, bundled_reader
from ddxkit.schema import Assessment, Case, Diagnosis, Question


@dataclass(slots=True)
class Opinion:
    """A model's view of one reading. `doubt` says why nothing fits well, if so."""

    differential: list[Diagnosis] = field(default_factory=list)
    urgency_shares: Sequence[float] = (0, 0, 0, 0)
    doubt: str | None = None
    do_not_miss: list[Diagnosis] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


class FindingsModel(ABC):
    name: str

    def __init__(self) -> None:
        self.reader = bundled_reader()

    @abstractmethod
    def opinions(self, patients: Sequence[tuple[Reading, Picture]], top: int | None, threshold: float) -> list[Opinion]:
        """One for each patient, in order."""

    @one_blas_thread()
    def assess(self, cases: Sequence[Case], *, top: int | None = None, threshold: float = 0.5) -> list[Assessment]:
        steps = self.reader.read_in_steps(cases)
        return [assessment for step in steps for assessment in self._assess_step(step, top, threshold)]

    def _assess_step(self, step: list[tuple[Case, Reading]], top: int | None, threshold: float) -> list[Assessment]:
        cases = [case for case, _ in step]
        patients = [(reading, Picture(reading.findings)) for _, reading in step]
        refusals = [_refusal(case, *patient) for case, patient in zip(cases, patients, strict=True)]
        usable = [patient for patient, refusal in zip(patients, refusals, strict=True) if refusal is None]
        opinions = iter(self.opinions(usable, top, threshold) if usable else ())
        return [
            self._assessment(case, *patient, Opinion() if refusal else next(opinions), refusal)
            for case, patient, refusal in zip(cases, patients, refusals, strict=True)
        ]

    def _assessment(
        self, case: Case, reading: Reading, picture: Picture, opinion: Opinion, refusal: str | None
    ) -> Assessment:
        flags = raised_flags(picture, reading.age, reading.sex)
        basics = (("age", "How old is the patient?", reading.age), ("sex", "What is the patient's sex?", reading.sex))
        unknown = [
            Question(finding=name, text=text) for name, text, value in basics if value is None and not reading.error
        ]
        return Assessment(
            id=case.id,
            model=self.name,
            status="error" if reading.error else "insufficient" if refusal else "uncertain" if opinion.doubt else "ok",
            age=reading.age,
            sex=reading.sex,
            urgency=case_urgency(opinion.urgency_shares, flags, not (refusal or opinion.doubt), len(reading.findings)),
            findings=reading.findings,
            differential=opinion.differential,
            do_not_miss=opinion.do_not_miss,
            red_flags=[flag.text for flag in flags],
            unread=reading.unread,
            reason=refusal or opinion.doubt,
            questions=unknown + opinion.questions,
        )


# Events that are a reason to see a doctor before there is any symptom.
_EVENTS = frozenset(("injury", "overdose", "snake_bite", "animal_bite", "tick_bite", "insect_sting"))


def _refusal(case: Case, reading: Reading, picture: Picture) -> str | None:
    if reading.error:
        return reading.error
    doubted = any(vocabulary()[finding].kind == "symptom" for finding in picture.uncertain)
    if picture.complaints or doubted or not _EVENTS.isdisjoint(picture.implied) or "pain" in picture.implied:
        return None
    # "It is worse on exertion", with some history, is a complaint though it names no symptom.
    if len(picture.present) >= 3 and any(finding.startswith(("worse_", "better_")) for finding in picture.present):
        return None
    if reading.foreign:
        return "The note does not seem to be in English, the only language that can be read."
    if not case.text.strip() and not case.findings:
        return "The note is empty."
    return "No present symptom or sign was found in the note."
