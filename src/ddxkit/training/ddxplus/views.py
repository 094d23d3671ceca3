"""Patients as the reader would give them: from a full report, a reworded one, a natural note or a few words."""

import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ddxkit.ddxplus.catalogue import Evidence, evidences
from ddxkit.ddxplus.paraphrases import paraphrases
from ddxkit.ddxplus.patients import Patient
from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.vocabulary import FAMILY, FEATURES, vocabulary
from ddxkit.models.ddxplus.features import finding_features, person_features
from ddxkit.reading.scales import SCALES
from ddxkit.schema import MAX_AGE

REPORT, REWORDED, NOTE, BRIEF = range(4)
_STYLE_SHARES = (0.55, 0.15, 0.24, 0.06)
_FORGETFUL_SHARE = 0.4
_MOST_DROPPED = np.array([0, 0.08, 0.22, 0.8])
_STRAY_FINDINGS = np.array([0, 0.4, 0.8, 0.4])
_DENIALS = np.array([0, 0.1, 2.0, 2.0])
_VARIANTS, _LEAST_VARIANTS = 48, 7
# How often a note keeps a score at all, and how often as a number.
_SCORES_IN_NOTES = {
    "pain": (0.95, 0.85),
    "onset": (0.8, 0.03),
    "precision": (0.15, 0.03),
    "raised": (0.45, 0.03),
    "rash_pain": (0.4, 0.2),
    "itch": (0.65, 0.15),
}
# Sites that writers use for one another, beyond a site's own parent.
_NEAR_SITES = {
    "pectoral_area": "breast",
    "back_of_chest": "upper_back",
    "front_of_neck": "throat",
    "windpipe": "throat",
    "cervical_spine": "neck",
    "upper_arm": "arm",
    "hip": "pelvis",
    "flank": "abdomen",
    "palate": "throat",
    "under_jaw": "jaw",
    "inner_cheek": "cheek",
    "vulva": "genitals",
}

Stated = tuple[str, str, str | None, float | None]


class Views:
    """Draws each evidence's features from variants that are worked out once."""

    def __init__(self, patients: Sequence[Patient], seed: int) -> None:
        self._random, self._rng = random.Random(seed), np.random.default_rng(seed)
        used = sorted({code for patient in patients for code in patient.evidences})
        variants = [
            [self._variant(evidences()[code], style) for style in range(3) for _ in range(_VARIANTS)] for code in used
        ]
        people = [list(person_features(age, sex)) for age in (*range(MAX_AGE + 1), None) for sex in ("F", "M", None)]
        # A feature that only the odd misreading gives is not worth an input.
        tallies = (Counter(name for features in group for name in features) for group in variants)
        names = {name for tally in tallies for name, count in tally.items() if count >= _LEAST_VARIANTS}
        names.update(name for features in people for name in features)
        deniable = sorted(name[1:] for name in names if name[0] == "=" and name[1:] in names)
        deniable = [finding for finding in deniable if vocabulary()[finding].feature in (None, "pain", "swelling")]
        # Column 0 takes the padding.
        self.features = ["", *sorted(names | {f"-{finding}" for finding in deniable})]
        self._columns = {name: column for column, name in enumerate(self.features)}
        self._variants = self._table([features for group in variants for features in group])
        self._people = self._table(people)
        self._denials = np.array([(self._columns[finding], self._columns[f"-{finding}"]) for finding in deniable])

        places = {code: place for place, code in enumerate(used)}
        self._evidences = np.full((len(patients), max(len(patient.evidences) for patient in patients)), -1)
        for row, patient in enumerate(patients):
            self._evidences[row, : len(patient.evidences)] = [places[code] for code in patient.evidences]
        self._ages = np.array([patient.age for patient in patients])
        self._sexes = np.array([patient.sex == "M" for patient in patients], int)
        self._is_history = np.array([evidences()[code].is_history for code in used])
        self._evidence_count = len(used)
        # Notes mostly deny the common symptoms.
        common = self.draw(np.arange(min(len(patients), 5000)), REPORT).mean(axis=0)[self._denials[:, 0]]
        weights = common * [1 if vocabulary()[finding].kind == "symptom" else 0.1 for finding in deniable] + 0.003
        self._denial_shares = weights.astype(float) / weights.astype(float).sum()

    def draw(self, rows: NDArray[np.intp], style: int | None = None) -> NDArray[np.float32]:
        rng, count = self._rng, len(rows)
        styles = rng.choice(4, count, p=_STYLE_SHARES) if style is None else np.full(count, style)
        held = self._evidences[rows]
        kept = rng.random(held.shape) >= (rng.random(count) * _MOST_DROPPED[styles])[:, None]
        # Some full reports lose half to all of their history.
        forgetful = (styles == REPORT) & (rng.random(count) < _FORGETFUL_SHARE * (style is None))
        forgotten = rng.random(held.shape) < (forgetful * rng.uniform(0.5, 1.25, count))[:, None]
        kept &= ~(forgotten & self._is_history[held])
        strays = np.where(
            rng.random((count, 3)) < _STRAY_FINDINGS[styles, None] / 3,
            rng.integers(self._evidence_count, size=(count, 3)),
            -1,
        )
        held = np.concatenate([np.where(kept, held, -1), strays], axis=1)
        patient, slot = np.nonzero(held >= 0)
        variant = (held[patient, slot] * 3 + np.minimum(styles, NOTE)[patient]) * _VARIANTS + rng.integers(
            _VARIANTS, size=len(slot)
        )
        inputs = np.zeros((count, len(self.features)), np.float32)
        inputs[patient[:, None], self._variants[variant]] = 1

        unknown = rng.random((2, count)) < np.array([0, 0, 0.03, 0.3])[styles]
        person = np.where(unknown[0], MAX_AGE + 1, self._ages[rows]) * 3 + np.where(unknown[1], 2, self._sexes[rows])
        inputs[np.arange(count)[:, None], self._people[person]] = 1
        if style != REPORT:
            patient = np.repeat(np.arange(count), rng.poisson(_DENIALS[styles] * rng.exponential(size=count)))
            present, absent = self._denials[rng.choice(len(self._denials), len(patient), p=self._denial_shares)].T
            # Only what the patient lacks is denied, bar the odd misreading.
            truthful = (self._has(rows, patient, present) == 0) | (rng.random(len(patient)) < 0.03)
            inputs[patient[truthful], absent[truthful]] = 1
        inputs[:, 0] = 0
        return inputs

    def _has(self, rows: NDArray[np.intp], patient: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.bool_]:
        held = self._evidences[rows[patient]]
        matches = self._variants[np.maximum(held, 0) * 3 * _VARIANTS] == columns[:, None, None]
        return np.asarray((matches.any(axis=2) & (held >= 0)).any(axis=1))

    def _table(self, groups: Sequence[Sequence[str]]) -> NDArray[np.int16]:
        table = np.zeros((len(groups), max(map(len, groups))), np.int16)
        for row, names in enumerate(groups):
            table[row, : len(names)] = [self._columns.get(name, 0) for name in names]
        return table

    def _variant(self, evidence: Evidence, style: int) -> list[str]:
        rng = self._random
        if evidence.scale:
            stated = self._scored(*evidence.scale, style)
        else:
            options = [evidence.marked, *(paraphrases(evidence) if style != REPORT else ())]
            stated = _stated(rng.choice(options))
            if style == NOTE and all(status == "absent" for _, status, _, _ in stated) and rng.random() < 0.7:
                stated = []
            if style != REPORT:
                stated = [self._misread(one, 0.08 if style == REWORDED else 0.16) for one in stated]
        return sorted({name for one in stated for name in finding_features(*one)})

    def _scored(self, scale: str, score: int, style: int) -> list[Stated]:
        rng = self._random
        kept, as_number = {REPORT: (1, 1), REWORDED: (0.9, 0.85), NOTE: _SCORES_IN_NOTES[scale]}[style]
        if rng.random() >= kept:
            return []
        exact = rng.random() < as_number
        score = score if exact or score == 0 else min(max(score + rng.choice((-2, -1, -1, 0, 0, 0, 1, 1, 2)), 1), 10)
        finding = SCALES[scale][score]
        if finding == "mild_itch" and not exact and rng.random() < 0.5:
            finding = "itch"
        return [(finding.lstrip("-"), "absent" if finding[0] == "-" else "present", None, score if exact else None)]

    def _misread(self, stated: Stated, rate: float) -> Stated:
        """Now and then a finding comes out vaguer, narrower or as its neighbour, or loses its side."""
        rng, known = self._random, vocabulary()
        finding, status, side, value = stated
        concept = known[finding]
        if status == "present" and finding not in FEATURES and rng.random() < rate:
            others = [*concept.parents[:1] * 3]
            if concept.site in _NEAR_SITES:
                others += known.at_site(_NEAR_SITES[concept.site], concept.feature or "") * 3
            if concept.site:
                others += known.at_site(concept.site, "pain" if concept.feature == "radiation" else "tenderness") * (
                    concept.feature in ("pain", "radiation")
                )
            # A narrower finding that the network has no input for leaves only what it implies.
            children = [child.id for child in known.concepts.values() if finding in child.parents]
            others += rng.sample(children, min(len(children), 2))
            finding = rng.choice(others or [finding])
        return finding, status, side if known.has_sides(finding) and rng.random() > rate else None, value


def _stated(marked: str) -> list[Stated]:
    known, stated = vocabulary(), list[Stated]()
    for span in parse(marked)[1]:
        for key in span.keys:
            finding, _, side = key.partition("@")
            finding = FAMILY + finding if span.someone_else and not finding.startswith(FAMILY) else finding
            if finding in known:
                stated.append((finding, span.polarity, side or None, None))
    # The reader folds a bare feature into the site that it is said of.
    sited = {implied for finding, *_ in stated if known[finding].site for implied in known.implied(finding)}
    return [one for one in stated if not (one[0] in FEATURES and one[0] in sited)]
