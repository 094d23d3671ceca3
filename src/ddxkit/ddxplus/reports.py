"""A patient as a first-person report, in the layout of Sadi et al.'s Figure 3."""

from collections.abc import Iterable
from functools import cache

from ddxkit.ddxplus.catalogue import evidences
from ddxkit.ddxplus.patients import Patient

HISTORY_HEADING = "Medical History:"
SYMPTOMS_HEADING = "Symptoms:"


def render(patient: Patient) -> str:
    history, symptoms = _sentences()
    codes = patient.evidences
    return lay_out(patient, filter(None, map(history.get, codes)), filter(None, map(symptoms.get, codes)))


def lay_out(patient: Patient, history: Iterable[str], symptoms: Iterable[str]) -> str:
    return "\n".join(
        [
            "A patient lists their medical history and symptoms below.",
            f"Sex: {'Female' if patient.sex == 'F' else 'Male'}, Age: {patient.age}",
            "\n- ".join([HISTORY_HEADING, *history]),
            "\n- ".join([SYMPTOMS_HEADING, *symptoms]),
        ]
    )


@cache
def _sentences() -> tuple[dict[str, str], dict[str, str]]:
    """Those of the history and those of the symptoms, by evidence code."""
    history, symptoms = dict[str, str](), dict[str, str]()
    for code, evidence in evidences().items():
        (history if evidence.is_history else symptoms)[code] = evidence.sentence
    return history, symptoms
