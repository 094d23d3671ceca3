"""A patient as questions and answers (Sadi et al., Figure 2), in the words of the user's own download."""

import json
from pathlib import Path

from ddxkit.ddxplus.catalogue import evidences
from ddxkit.ddxplus.patients import Patient
from ddxkit.ddxplus.reports import lay_out
from ddxkit.errors import InputError

EVIDENCES_FILE = "release_evidences.json"


class Questionnaire:
    """Reads the English or the French release's file, both of which have English questions."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / EVIDENCES_FILE
        self._answers: dict[str, tuple[str, str]] = {}
        try:
            described = json.loads(self._path.read_bytes())
            for code, evidence in evidences().items():
                for spelling in (code, evidence.french):
                    name, _, value = spelling.partition("_@_")
                    if entry := described.get(name):
                        meaning = (entry.get("value_meaning") or {}).get(value, {}).get("en")
                        self._answers[code] = entry["question_en"], meaning or value or "Yes"
        except FileNotFoundError:
            raise InputError(f"--form qa needs DDXPlus's {EVIDENCES_FILE} in {folder}") from None
        except (ValueError, KeyError, AttributeError):
            raise InputError(f"{self._path} is damaged: download it again") from None

    def render(self, patient: Patient) -> str:
        sections: dict[bool, dict[str, list[str]]] = {True: {}, False: {}}
        for code in patient.evidences:
            if code not in self._answers:
                raise InputError(f"{self._path} has no question for {code}: download it again")
            question, answer = self._answers[code]
            sections[evidences()[code].is_history].setdefault(question, []).append(answer)
        history, symptoms = (
            [f"Q: {question} A: {', '.join(answers)}" for question, answers in section.items()]
            for section in sections.values()
        )
        return lay_out(patient, history, symptoms)
