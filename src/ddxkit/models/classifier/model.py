"""A classifier's scores as assessments.

A classifier scores any text at all, so the general model reads each note too. It gives the findings and red flags,
refuses a note without symptoms, notices a case outside the labels, and can raise the urgency, but never reranks.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ddxkit.ddxplus.catalogue import labels as ddxplus_labels
from ddxkit.ddxplus.seen import SeenPatients
from ddxkit.models.classifier.backends import open_backend
from ddxkit.models.classifier.folder import locate, read_config
from ddxkit.models.classifier.inputs import with_person
from ddxkit.models.general.model import GeneralModel
from ddxkit.models.protocol import shown_labels
from ddxkit.models.urgency import LEVELS, case_urgency
from ddxkit.schema import Assessment, Case, Diagnosis, Urgency

_SECOND_OPINIONS = 5
_LEAST_PROBABILITY = 0.25


class ClassifierModel:
    def __init__(self, name: str | Path) -> None:
        folder = locate(name)
        self.name = str(name)
        self._config = read_config(folder, self.name)
        self.labels = self._config.labels
        self._logits = open_backend(folder, self.name, self._config)
        self._seen = SeenPatients(folder)
        self._entries = _entries(self.labels)
        self._categories = {entry.icd10[:3] for entry in self._entries if entry.icd10}
        self._categories.update(*(entry.categories for entry in ddxplus_labels() if entry.label in self.labels))
        self._general = GeneralModel()
        traits = self._config.ddxkit
        self._ranks = traits.ranks if traits else self._config.problem_type != "multi_label_classification"
        self._readable = traits is None or traits.readable

    def has_seen(self, fingerprint: int) -> bool:
        """Whether a DDXPlus patient was among those trained on."""
        return fingerprint in self._seen

    def assess(self, cases: Sequence[Case], *, top: int | None = None, threshold: float = 0.5) -> list[Assessment]:
        seconds = self._general.assess(cases, top=_SECOND_OPINIONS)
        usable = [place for place, case in enumerate(cases) if self._can_assess(case, seconds[place])]
        texts = [self._text(cases[place], seconds[place]) for place in usable]
        logits = dict(zip(usable, self._logits(texts), strict=True)) if usable else {}
        return [
            second.model_copy(
                update={
                    "model": self.name,
                    "do_not_miss": [],
                    "questions": [question for question in second.questions if question.finding in ("age", "sex")],
                    **(self._verdict(logits[place], second, top, threshold) if place in logits else {}),
                }
            )
            for place, second in enumerate(seconds)
        ]

    def _can_assess(self, case: Case, second: Assessment) -> bool:
        if second.status == "insufficient":
            return not self._readable and any(character.isalpha() for character in case.text)
        return second.status != "error"

    def _text(self, case: Case, second: Assessment) -> str:
        """The note, less the words that the case overrules, and with its given findings in words."""
        text = case.text
        if overruled := {*case.ignore, *(finding.id for finding in case.findings)}:
            for finding in self._general.reader.read([Case(text=text)])[0].findings:
                if finding.id in overruled and finding.start is not None and finding.end is not None:
                    text = text[: finding.start] + " " * (finding.end - finding.start) + text[finding.end :]
        openings = {"present": "Has", "absent": "No"}
        given = [f"{openings[f.status]} {f.name}." for f in second.findings if f.start is None and f.status in openings]
        return with_person("\n".join([text, *given]), case.age, case.sex)

    def _verdict(
        self, logits: NDArray[np.float32], second: Assessment, top: int | None, threshold: float
    ) -> dict[str, object]:
        odds = np.exp(logits.astype(float) - logits.max())
        is_multi_label = self._config.problem_type == "multi_label_classification"
        memberships = np.exp(-np.logaddexp(0, -logits.astype(float))) if is_multi_label else odds / odds.sum()
        # A loss that does not rank says nothing of which member is the true disease.
        weights = odds if self._ranks else memberships
        probabilities, members = weights / weights.sum(), memberships.round(4).tolist()
        ranking = np.argsort(-logits, kind="stable").tolist()
        doubt = self._doubt(second, members[ranking[0]], probabilities[ranking[0]])
        return {
            "status": "uncertain" if doubt else "ok",
            "reason": doubt,
            "urgency": self._urgency(second, probabilities, is_sure=not doubt),
            "differential": [
                self._entries[i].model_copy(
                    update={"probability": round(float(probabilities[i]), 4), "membership": members[i]},
                )
                for i in shown_labels(ranking, members, top, threshold)
            ],
        }

    def _doubt(self, second: Assessment, membership: float, probability: float) -> str | None:
        scope = f"This model knows only {len(self.labels)} labels, and"
        if second.status == "insufficient":
            return f"{scope} scores any text: nothing confirms that this one describes symptoms."
        categories = {(diagnosis.icd10 or "")[:3] for diagnosis in second.differential}
        is_coded = all(entry.icd10 for entry in self._entries)
        if is_coded and second.status == "ok" and categories.isdisjoint(self._categories):
            first = second.differential[0].name
            return f"{scope} the findings point elsewhere. The general model's first choice is {first}."
        if membership < 0.5 or (self._ranks and probability < _LEAST_PROBABILITY):
            return f"{scope} the note does not single out any of them."
        return None

    def _urgency(self, second: Assessment, probabilities: NDArray[np.float64], is_sure: bool) -> Urgency | None:
        """Never below the general model's, and unknown where only that model would reassure."""
        known = [LEVELS.index(entry.urgency) for entry in self._entries if entry.urgency]
        own = None
        if is_sure and len(known) == len(self._entries):
            own = case_urgency(np.bincount(known, probabilities, len(LEVELS)).tolist(), [], True, len(second.findings))
        if own and second.urgency:
            return max(own, second.urgency, key=LEVELS.index)
        raised = [level for level in (own, second.urgency) if level in ("same_day", "emergency")]
        return raised[0] if raised else None


def _entries(labels: Sequence[str]) -> list[Diagnosis]:
    """DDXPlus's labels have their own names, codes and urgencies. Any others go through the coder."""
    known = {
        entry.label: Diagnosis(name=entry.name, icd10=entry.icd10, urgency=entry.urgency, label=entry.label)
        for entry in ddxplus_labels()
    }
    if all(label in known for label in labels):
        return [known[label] for label in labels]
    from ddxkit.icd.coder import bundled_coder

    codings = bundled_coder().code(labels)
    return [Diagnosis(name=label, icd10=c.code, label=label) for label, c in zip(labels, codings, strict=True)]
