"""Runs the network, explains its answers and notices a case that lies outside its labels."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ddxkit.ddxplus.catalogue import labels
from ddxkit.ddxplus.seen import SeenPatients
from ddxkit.knowledge.picture import Picture
from ddxkit.models.ddxplus.features import finding_features, person_features
from ddxkit.models.from_findings import FindingsModel, Opinion
from ddxkit.models.general.model import bundled_reasoner
from ddxkit.models.protocol import shown_labels
from ddxkit.models.reasons import strongest
from ddxkit.models.urgency import LEVELS
from ddxkit.reading.reader import Reading
from ddxkit.schema import Diagnosis

WEIGHTS = Path(__file__).parents[2] / "weights" / "ddxplus"
NETWORK_FILE, FEATURES_FILE = "network.safetensors", "features.json"
BLOCKS = 3

Array = NDArray[np.float64]

_LEAST_REASON = 0.05
_SCOPE = "This model knows only 49 conditions, and"


class DdxplusModel(FindingsModel):
    name = "ddxplus"

    def __init__(self, folder: Path = WEIGHTS) -> None:
        super().__init__()
        self._labels = labels()
        self.labels = [entry.label for entry in self._labels]
        # In double precision, the rounded outputs do not depend on how the batch is blocked.
        self._weights = {name: array.astype(np.float64) for name, array in load_file(folder / NETWORK_FILE).items()}
        self._columns = {name: i for i, name in enumerate(json.loads((folder / FEATURES_FILE).read_text("utf-8")))}
        self._columns_of = lru_cache(maxsize=4096)(self._known_columns)
        self._seen = SeenPatients(folder)
        self._levels = np.array([LEVELS.index(entry.urgency) for entry in self._labels])
        self._general = bundled_reasoner()
        categories = {category for entry in self._labels for category in entry.categories}
        self._within_labels = np.array([condition.icd10[:3] in categories for condition in self._general.conditions])
        self._general_levels = np.array([LEVELS.index(condition.urgency) for condition in self._general.conditions])

    def has_seen(self, fingerprint: int) -> bool:
        """Whether a DDXPlus patient was among those trained on."""
        return fingerprint in self._seen

    def opinions(self, patients: Sequence[tuple[Reading, Picture]], top: int | None, threshold: float) -> list[Opinion]:
        inputs = np.zeros((len(patients), len(self._columns)))
        for row, (reading, _) in enumerate(patients):
            columns = self._columns_of(person_features, reading.age, reading.sex).copy()
            for finding in reading.findings:
                columns += self._columns_of(finding_features, finding.id, finding.status, finding.side, finding.value)
            inputs[row, columns] = 1
        return [
            self._opinion(*patient, memberships, probabilities, top, threshold)
            for patient, memberships, probabilities in zip(patients, *self._forward(inputs), strict=True)
        ]

    def _known_columns(self, features: Callable[..., Iterable[str]], *facts: object) -> list[int]:
        return [self._columns[name] for name in features(*facts) if name in self._columns]

    def _forward(self, inputs: Array) -> tuple[Array, Array]:
        def linear(name: str, values: Array) -> Array:
            return values @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

        def normalised(values: Array) -> Array:
            scaled: Array = values / np.sqrt(np.square(values).mean(axis=1, keepdims=True) + 1e-6)
            return scaled

        state = linear("embed", inputs)
        for block in range(BLOCKS):
            state += linear(f"contract.{block}", np.maximum(linear(f"expand.{block}", normalised(state)), 0))
        state = normalised(state)
        truth = linear("truth", state)
        odds = np.exp(truth - truth.max(axis=1, keepdims=True))
        return 0.5 + np.tanh(linear("membership", state) / 2) / 2, odds / odds.sum(axis=1, keepdims=True)

    def _opinion(
        self,
        reading: Reading,
        picture: Picture,
        memberships: Array,
        probabilities: Array,
        top: int | None,
        threshold: float,
    ) -> Opinion:
        ranking = np.argsort(-probabilities, kind="stable").tolist()
        chances, members = probabilities.tolist(), memberships.round(4).tolist()
        shown = shown_labels(ranking, members, top, threshold)
        supporting, against = self._reasons(picture, shown)
        differential = [
            Diagnosis(
                name=entry.name,
                icd10=entry.icd10,
                probability=round(chances[index], 4),
                urgency=entry.urgency,
                supporting=pro,
                against=con,
                label=entry.label,
                membership=members[index],
            )
            for index, pro, con in zip(shown, supporting, against, strict=True)
            for entry in [self._labels[index]]
        ]
        wider = cache(lambda: self._general.weigh(picture, reading.age, reading.sex).probabilities)
        doubt = self._doubt(picture, ranking[0], probabilities, wider)
        # Where the labels do not fit, they say nothing about the urgency either.
        levels, shares = (self._general_levels, wider()) if doubt else (self._levels, probabilities)
        return Opinion(differential, np.bincount(levels, shares, len(LEVELS)).tolist(), doubt)

    def _reasons(self, picture: Picture, shown: list[int]) -> tuple[list[list[str]], list[list[str]]]:
        """From how often each disease's training patients have a finding."""
        findings = [finding for finding in (*picture.present, *picture.absent) if finding in self._columns]
        frequencies = self._weights["frequencies"][:, [self._columns[finding] for finding in findings]]
        own, usual = frequencies[shown], frequencies.mean(axis=0)
        is_present = np.array([finding in picture.present for finding in findings], bool)
        supporting = own * np.log((own + 0.01) / (usual + 0.01)) * (is_present & (own > 0.1))
        against = np.where(is_present, (own < 0.01) * frequencies.max(axis=0) * (1 - usual), own * (own > 0.4))
        return strongest(findings, supporting, _LEAST_REASON), strongest(findings, against, _LEAST_REASON)

    def _doubt(self, picture: Picture, leader: int, probabilities: Array, wider: Callable[[], Array]) -> str | None:
        """`wider` gives the general model's probabilities, which a plain case does not need."""
        frequencies, complaints = self._weights["frequencies"][leader], picture.complaints
        fitting = sum(finding in self._columns and frequencies[self._columns[finding]] > 0.01 for finding in complaints)
        share = fitting / max(len(complaints), 1)
        if share < 0.5 or ((share < 0.8 or len(complaints) < 4) and wider()[self._within_labels].sum() < 0.2):
            best = int(wider().argmax())
            hint = f" The general model's first choice is {self._general.conditions[best].name}."
            return f"{_SCOPE} the findings fit none of them well.{'' if self._within_labels[best] else hint}"
        return f"{_SCOPE} the findings do not single out any of them." if probabilities[leader] < 0.25 else None
