"""Scores every condition for one patient: a prior, plus one term for each finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ddxkit.knowledge.conditions import Condition
from ddxkit.knowledge.picture import Picture
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.models.general.settings import Settings
from ddxkit.models.general.tables import Frequencies, Likelihoods, Matrix
from ddxkit.reading.durations import DURATIONS
from ddxkit.schema import Sex

Vector = NDArray[np.float64]

_BAND_CENTRES = np.array([0.5, 3, 10, 22, 40, 60, 78])
_BAND_SHARES = np.array([0.02, 0.06, 0.12, 0.19, 0.26, 0.23, 0.12])
_IMPOSSIBLE = 1e-5
_DENIAL_TRUST = 0.9
_UNCERTAIN_WEIGHT = 0.4
_ALREADY_KNOWN, _NEED_UNMENTIONED, _NEED_DENIED = -3.0, -2.0, -6.0
_TYPICAL_NOTE = 12
# The settings are fitted on vignettes, where rare diseases are common. Given only "cough", common ones are common.
_PREVALENCE_IN_FEW_WORDS = 0.35


@dataclass(frozen=True, slots=True)
class Belief:
    """`terms` has a row for each of `findings`, the present ones first; `scores` adds them to the prior."""

    findings: list[str]
    present_count: int
    terms: Matrix
    scores: Vector
    sharpness: float
    probabilities: Vector


class Reasoner:
    def __init__(self, conditions: Sequence[Condition], settings: Settings, table: Frequencies | None = None) -> None:
        self.conditions, self.settings = conditions, settings
        self.table = table or Frequencies(conditions)
        self.likelihoods = Likelihoods(self.table, settings)
        rates = np.array([condition.age_rates for condition in conditions])
        self._age_rates = (rates / (rates @ _BAND_SHARES)[:, None]).T
        self._prevalence = np.log([max(condition.prevalence, _IMPOSSIBLE) for condition in conditions])
        self._prominence = np.array([condition.prominence for condition in conditions])
        self._female = np.array([condition.female for condition in conditions])
        self._known_as = _columns_by_finding([condition.known_as for condition in conditions])
        self._needs = _columns_by_finding([condition.needs for condition in conditions])
        self._has_needs = np.array([bool(condition.needs) for condition in conditions])
        self._durations = np.array([self.table.frequency[self.table.rows[band]] for band in DURATIONS])
        self._rows_of: dict[str, list[int]] = {}
        self._prior = lru_cache(maxsize=512)(self._demographic_prior)

    def weigh(self, picture: Picture, age: float | None, sex: Sex | None) -> Belief:
        settings, likelihoods = self.settings, self.likelihoods
        present = [f for f in (*picture.present, *picture.uncertain) if f not in DURATIONS and self.rows_of(f)]
        durations = [finding for finding in picture.present if finding in DURATIONS]
        denied = sorted((picture.denied & self.table.rows.keys()).difference(DURATIONS))
        absent = [finding for finding in picture.absent if finding in denied]
        thoroughness = min((len(present) + len(denied) / 2) / _TYPICAL_NOTE, 2) ** 0.5
        terms = np.concatenate(
            [
                self._present_terms(present, picture, thoroughness),
                self._duration_terms(durations),
                settings.absent * self._denial_terms(absent, denied),
            ]
        )
        scores = self._prior(age, sex) + self._context(picture) + terms.sum(axis=0)
        scores += (settings.prevalence + _PREVALENCE_IN_FEW_WORDS / max(len(present), 1) ** 1.5) * self._prevalence
        scores -= thoroughness * likelihoods.expected_total
        sharpness = settings.sharpness / (1 + len(present)) ** settings.softening
        odds = np.exp(sharpness * (scores - scores.max()))
        probabilities = odds * ((1 - settings.unknown) / odds.sum())
        return Belief(
            present + durations + absent, len(present) + len(durations), terms, scores, sharpness, probabilities
        )

    def rows_of(self, finding: str) -> list[int]:
        """The rows of a finding and of all that it implies, the narrowest last."""
        if finding not in self._rows_of:
            rows = self.table.rows
            self._rows_of[finding] = sorted(rows[wider] for wider in vocabulary().implied(finding) if wider in rows)
        return self._rows_of[finding]

    def _present_terms(self, present: list[str], picture: Picture, thoroughness: float) -> Matrix:
        settings, table, likelihoods = self.settings, self.table, self.likelihoods
        rows = sorted({row for finding in present for row in self.rows_of(finding)})
        places = {row: place for place, row in enumerate(rows)}
        # A row that several findings imply is shared between them.
        shares = np.zeros((len(present), len(rows)), np.float32)
        for index, finding in enumerate(present):
            shares[index, [places[row] for row in self.rows_of(finding)]] = 1
        shares /= shares.sum(axis=0)

        narrowest = table.unit_rows[[self.rows_of(finding)[-1] for finding in present]]
        overlap = np.square(narrowest @ narrowest.T).sum(axis=1) - 1
        weights = 1 / (1 + settings.correlation * np.maximum(overlap, 0))
        weights[[finding not in picture.present for finding in present]] *= _UNCERTAIN_WEIGHT
        symptoms = [index for index, finding in enumerate(present) if vocabulary()[finding].kind == "symptom"]
        weights[symptoms[:1]] *= 1 + settings.first_complaint

        row_weights = likelihoods.weights[rows] * np.array(
            [settings.detail if table.parents[row] else 1 for row in rows], np.float32
        )
        terms: Matrix = (weights[:, None] * shares * row_weights) @ likelihoods.present[rows]
        terms += (thoroughness * shares) @ likelihoods.expected[rows]
        for index, finding in enumerate(present):
            if side := picture.sides.get(finding):
                sided = [
                    table.sides[key]
                    for row in self.rows_of(finding)
                    if (key := f"{table.findings[row]}@{side}") in table.sides
                ]
                if sided:
                    terms[index] += settings.side * np.clip(sum(sided), -1.6, 1.1)
        return terms

    def _denial_terms(self, widest: list[str], denied: list[str]) -> Matrix:
        """A wide denial stands for the narrower ones under it, so it weighs at least what they do together."""
        implied, frequency = vocabulary().implied, self.table.frequency
        terms: Matrix = np.log1p(-_DENIAL_TRUST * frequency[[self.table.rows[finding] for finding in widest]])
        for place, wide in enumerate(widest if len(denied) > len(widest) else ()):
            if under := [finding for finding in denied if finding != wide and wide in implied(finding)]:
                next_widest = [finding for finding in under if len(implied(finding).intersection(under)) == 1]
                terms[place] = np.minimum(terms[place], self._denial_terms(next_widest, under).sum(axis=0))
        return terms

    def _duration_terms(self, durations: list[str]) -> Matrix:
        """Several durations describe one course, so they share one term. Neighbouring bands blur into each other."""
        if not durations:
            return np.zeros((0, len(self.conditions)), np.float32)
        distances = np.abs(np.arange(len(DURATIONS)) - np.array([DURATIONS.index(band) for band in durations])[:, None])
        chances = (0.15**distances @ self._durations + 0.02) / (self._durations.sum(axis=0) + 0.1)
        terms: Matrix = np.log(chances / chances.mean(axis=1, keepdims=True)).astype(np.float32)
        return terms * np.float32(self.settings.duration / len(durations))

    def _context(self, picture: Picture) -> Vector:
        """A known illness is history, and some conditions cannot be without, say, a pregnancy."""
        context: Vector = _NEED_UNMENTIONED * self._has_needs
        for finding in picture.denied & self._needs.keys():
            context[[c for c in self._needs[finding] if all(map(picture.is_denied, self.conditions[c].needs))]] = (
                _NEED_DENIED
            )
        for finding in picture.implied & self._needs.keys():
            context[self._needs[finding]] = 0
        for finding in picture.implied & self._known_as.keys():
            context[self._known_as[finding]] += _ALREADY_KNOWN
        return context

    def _demographic_prior(self, age: float | None, sex: Sex | None) -> Vector:
        prior: Vector = self.settings.prominence * self._prominence
        if age is not None:
            nearness = np.array([np.interp(age, _BAND_CENTRES, band) for band in np.eye(len(_BAND_CENTRES))])
            prior += self.settings.age * np.log(nearness @ self._age_rates + 0.002)
        if sex:
            share = self._female if sex == "F" else 1 - self._female
            prior += np.where(share > 0, np.log(2 * share + _IMPOSSIBLE), -50)
        return prior


def _columns_by_finding(findings: Sequence[Sequence[str]]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, keys in enumerate(findings):
        for key in keys:
            columns.setdefault(key.partition("@")[0], []).append(column)
    return columns
