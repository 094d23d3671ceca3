"""The questions whose answers are expected to tell the most."""

import numpy as np
from numpy.typing import NDArray

from ddxkit.knowledge.picture import Picture
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.models.general.reasoner import Belief, Reasoner, Vector
from ddxkit.reading.durations import DURATIONS
from ddxkit.reading.reader import Reading
from ddxkit.schema import Question

_CANDIDATES = 12
_QUESTIONS_SHOWN = 3
_LEAST_BITS = 0.04
_SIGN_DISCOUNT = 0.5  # A sign needs an examination, so a question that the patient can answer comes first.


class Interviewer:
    def __init__(self, reasoner: Reasoner) -> None:
        self._findings = reasoner.table.findings
        self._worth_asking = np.ascontiguousarray((reasoner.table.listed >= 0.3).T)
        self._chance = reasoner.likelihoods.chance
        self._ease = np.where(reasoner.table.kinds == "sign", _SIGN_DISCOUNT, 1)

    def questions(
        self, belief: Belief, ranking: NDArray[np.intp], reading: Reading, picture: Picture
    ) -> list[Question]:
        """By the mutual information of the answer and the diagnosis. None are left when no answer would tell much."""
        known, leaders = vocabulary(), ranking[:_CANDIDATES]
        rows = np.flatnonzero(self._worth_asking[leaders].any(axis=0))
        weights = belief.probabilities[leaders] / belief.probabilities[leaders].sum()
        yes = np.clip(self._chance[rows[:, None], leaders].astype(np.float64), 0.03, 0.9)
        gains = (_entropy(yes @ weights) - _entropy(yes) @ weights) * self._ease[rows]
        settled = picture.implied.union(finding.id for finding in reading.findings)
        if not settled.isdisjoint(DURATIONS):
            settled = settled.union(DURATIONS)
        chosen: list[Question] = []
        for place in np.argsort(-gains, kind="stable").tolist():
            if gains[place] < _LEAST_BITS or len(chosen) == _QUESTIONS_SHOWN:
                break
            concept = known[self._findings[rows[place]]]
            fits_age = concept.ages is None or reading.age is None or concept.ages[0] <= reading.age <= concept.ages[1]
            fits_sex = reading.sex is None or concept.sex in (None, reading.sex)
            if fits_age and fits_sex and concept.id not in settled and not picture.is_denied(concept.id):
                chosen.append(Question(finding=concept.id, text=concept.question))
                settled = settled | known.implied(concept.id)
        return chosen


def _entropy(probability: Vector) -> Vector:
    return -probability * np.log2(probability) - (1 - probability) * np.log2(1 - probability)
