"""A patient as a first-person report, in the layout of Sadi et al.'s Figure 3."""

from collections.abc import Iterable

from ddxkit.ddxplus.catalogue import evidences
from ddxkit.ddxplus.patients import Patient

HISTORY_HEADING = "Medical History:"
SYMPTOMS_HEADING = "Symptoms:"


def render(patient: Patient) -> str:
    catalogue = evidences()
    said = [evidence for code in patient.evidences if (evidence := catalogue[code]).sentence]
    history = [evidence.sentence for evidence in said if evidence.is_history]
    symptoms = [evidence.sentence for evidence in said if not evidence.is_history]
    return lay_out(patient, history, symptoms)


def lay_out(patient: Patient, history: Iterable[str], symptoms: Iterable[str]) -> str:
    return "\n".join(
        [
            "A patient lists their medical history and symptoms below.",
            f"Sex: {'Female' if patient.sex == 'F' else 'Male'}, Age: {patient.age}",
            HISTORY_HEADING,
            *(f"- {sentence}" for sentence in history),
            SYMPTOMS_HEADING,
            *(f"- {sentence}" for sentence in symptoms),
        ]
    )
