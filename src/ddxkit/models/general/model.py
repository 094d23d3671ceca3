"""The general model's differential, with its reasons, its dangers and its doubts."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ddxkit.knowledge.conditions import bundled_conditions, with_own_conditions
from ddxkit.knowledge.picture import Picture
from ddxkit.models.from_findings import FindingsModel, Opinion
from ddxkit.models.general.questions import Interviewer
from ddxkit.models.general.reasoner import Belief, Reasoner
from ddxkit.models.general.settings import fitted
from ddxkit.models.reasons import strongest
from ddxkit.models.urgency import LEVELS
from ddxkit.reading.reader import Reading
from ddxkit.schema import Diagnosis

DEFAULT_TOP = 10
_LEAST_MOVE = 0.15
_NOT_EXCLUDED = 0.001
_DANGERS_SHOWN = 3
_LEAST_PROBABILITY, _LEAST_EXPLAINED = 0.12, 0.4


@cache
def bundled_reasoner() -> Reasoner:
    return Reasoner(bundled_conditions(), fitted())


class GeneralModel(FindingsModel):
    name = "general"
    labels = None

    def __init__(self, conditions: Path | None = None) -> None:
        """`conditions` is a file of the user's own, which adds to or overrides the bundled ones."""
        super().__init__()
        self.reasoner = Reasoner(with_own_conditions(conditions), fitted()) if conditions else bundled_reasoner()
        self._interviewer = Interviewer(self.reasoner)
        self._levels = np.array([LEVELS.index(condition.urgency) for condition in self.reasoner.conditions])

    def opinions(self, patients: Sequence[tuple[Reading, Picture]], top: int | None, threshold: float) -> list[Opinion]:
        return [self._opinion(reading, picture, top or DEFAULT_TOP) for reading, picture in patients]

    def _opinion(self, reading: Reading, picture: Picture, top: int) -> Opinion:
        belief = self.reasoner.weigh(picture, reading.age, reading.sex)
        probabilities = belief.probabilities
        ranking = np.argsort(-belief.scores)
        rest = ranking[top:]
        dangers = rest[(self._levels[rest] == LEVELS.index("emergency")) & (probabilities[rest] >= _NOT_EXCLUDED)]
        explained = self._explained(belief, [*ranking[:top].tolist(), *dangers[:_DANGERS_SHOWN].tolist()])
        return Opinion(
            differential=explained[:top],
            urgency_shares=np.bincount(self._levels, probabilities / probabilities.sum(), len(LEVELS)).tolist(),
            doubt=self._doubt(belief, int(ranking[0]), picture),
            do_not_miss=explained[top:],
            questions=self._interviewer.questions(belief, ranking, reading, picture),
        )

    def _explained(self, belief: Belief, columns: list[int]) -> list[Diagnosis]:
        """Reasons are terms of the score, in order of how far leaving each out would move the probability."""
        reasoner, terms = self.reasoner, belief.sharpness * belief.terms
        without = np.exp(-terms) @ (belief.probabilities / belief.probabilities.sum())
        own = terms[:, columns]
        moved = own + np.log(without)[:, None]
        is_present = (np.arange(len(belief.findings)) < belief.present_count)[:, None]
        rows = np.array([reasoner.rows_of(finding)[-1] for finding in belief.findings], np.intp)
        is_listed = reasoner.table.frequency[rows[:, None], columns] > 0
        supporting = np.exp(moved) * (
            is_present & (own > _LEAST_MOVE) & (moved > -_LEAST_MOVE) & (is_listed | (moved > _LEAST_MOVE))
        )
        against = -moved * ((own < -_LEAST_MOVE) & (moved < 0) & (is_listed != is_present))
        by_name = sorted(range(len(belief.findings)), key=belief.findings.__getitem__)
        reasons = strongest(sorted(belief.findings), np.concatenate([supporting, against], axis=1)[by_name].T)
        probabilities = belief.probabilities[columns].tolist()
        return [
            Diagnosis(
                name=condition.name,
                icd10=condition.icd10,
                probability=round(probabilities[place], 4),
                urgency=condition.urgency,
                supporting=reasons[place],
                against=reasons[len(columns) + place],
            )
            for place, condition in enumerate(map(reasoner.conditions.__getitem__, columns))
        ]

    def _doubt(self, belief: Belief, leader: int, picture: Picture) -> str | None:
        complaints = picture.complaints
        rows = [own[-1] for finding in complaints if (own := self.reasoner.rows_of(finding))]
        if (self.reasoner.likelihoods.chance[rows, leader] > 0.08).sum() < _LEAST_EXPLAINED * len(complaints):
            return "No known condition explains most of the findings."
        if belief.probabilities[leader] < _LEAST_PROBABILITY:
            return "The findings fit many conditions about equally well."
        return None
