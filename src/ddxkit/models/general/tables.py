"""The knowledge as matrices, with a row for each finding and a column for each condition."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ddxkit.knowledge.conditions import Condition
from ddxkit.knowledge.lookalikes import lookalikes
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.models.general.settings import Settings

Matrix = NDArray[np.float32]

_SIDE_SHARES = {"left": 0.3, "right": 0.3, "one": 0.6, "both": 0.4}
_NEIGHBOURS = 12


class Frequencies:
    """What the conditions' files say, completed along the hierarchy. Parents' rows come before their children's."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        known = vocabulary()
        keys = {key for c in conditions for key in (*c.findings, *c.against)}
        ids = {implied for key in keys.union(lookalikes()) for implied in known.implied(known[key].id)}
        self.findings = sorted(ids, key=lambda finding: (len(known.implied(finding)), finding))
        self.rows = {finding: row for row, finding in enumerate(self.findings)}
        self.parents = [[self.rows[parent] for parent in known.parents(finding)] for finding in self.findings]
        self.kinds = np.array([known[finding].kind for finding in self.findings])

        shape = (len(self.findings), len(conditions))
        self.listed, self.against = np.zeros(shape, np.float32), np.zeros(shape, np.bool_)
        self.sides: dict[str, Matrix] = {}
        for column, condition in enumerate(conditions):
            plain = {key: share for key, share in condition.findings.items() if "@" not in key}
            sided = {key: share for key, share in condition.findings.items() if "@" in key}
            self.listed[[self.rows[key] for key in plain], column] = list(plain.values())
            self.against[[self.rows[key] for key in condition.against if "@" not in key], column] = True
            self._add_sides(column, plain, sided, [key for key in condition.against if "@" in key])

        # A finding is at least as frequent as its most frequent child, and a little more if there are several.
        self.frequency, from_children = self.listed.copy(), np.zeros(shape, np.float32)
        for row in reversed(range(len(self.findings))):
            np.maximum(self.frequency[row], from_children[row], out=self.frequency[row])
            for parent in self.parents[row]:
                own, others = self.frequency[row], from_children[parent]
                from_children[parent] = np.minimum(np.maximum(own, others) + 0.3 * np.minimum(own, others), 0.99)
        self.own = np.maximum(self.frequency - 0.9 * from_children, 0) * (self.listed > 0)
        self.mean = self.frequency.mean(axis=1, keepdims=True)
        self.unit_rows = self.frequency / np.maximum(np.linalg.norm(self.frequency, axis=1, keepdims=True), 1e-6)
        self.in_similar_conditions = self._in_similar_conditions()
        self.in_lookalikes = np.zeros(shape, np.float32)
        for row, finding in reversed(list(enumerate(self.findings))):
            if others := [self.rows[other] for other in lookalikes().get(finding, ()) if other in self.rows]:
                self.in_lookalikes[row] = np.maximum(self.in_lookalikes[row], self.frequency[others].max(axis=0))
            for parent in self.parents[row]:
                np.maximum(self.in_lookalikes[parent], self.in_lookalikes[row], out=self.in_lookalikes[parent])

    def _add_sides(self, column: int, plain: dict[str, float], sided: dict[str, float], against: list[str]) -> None:
        """For each side of a finding, the log of how much likelier it is than usual."""
        for finding in sorted({key.partition("@")[0] for key in (*sided, *against)}):
            given = {side: sided.get(f"{finding}@{side}", 0.0) for side in _SIDE_SHARES}
            one = max(given["one"], given["left"] + given["right"])
            total = max(plain.get(finding, 0), min(one + given["both"], 0.99))
            self.listed[self.rows[finding], column] = total
            if total:
                both = given["both"] / total if given["both"] else (1 - one / total) / 2
                both = min(max(both, 0.1), 0.85)
                spare = max(total - given["left"] - given["right"] - given["both"], 0.05) / 2
                left = min(max((given["left"] + spare) / (given["left"] + given["right"] + 2 * spare), 0.07), 0.93)
                shares = {"left": (1 - both) * left, "right": (1 - both) * (1 - left), "one": 1 - both, "both": both}
            else:
                shares = {
                    side: usual * (0.3 if f"{finding}@{side}" in against else 1) for side, usual in _SIDE_SHARES.items()
                }
            for side, share in shares.items():
                row = self.sides.setdefault(f"{finding}@{side}", np.zeros(self.listed.shape[1], np.float32))
                row[column] = np.log(share / _SIDE_SHARES[side])

    def _in_similar_conditions(self) -> Matrix:
        telling = self.frequency * np.sqrt(np.log(1 / np.maximum(self.mean, 1e-3)))
        telling /= np.linalg.norm(telling, axis=0)
        similarity = telling.T @ telling
        np.fill_diagonal(similarity, 0)
        least = np.partition(similarity, -_NEIGHBOURS, axis=0)[-_NEIGHBOURS]
        weights = np.where(similarity >= least, similarity**2 + 1e-6, 0)
        borrowed: Matrix = self.frequency @ (weights / weights.sum(axis=0))
        return borrowed


class Likelihoods:
    """The log-likelihood terms that the reasoner adds up."""

    def __init__(self, table: Frequencies, settings: Settings) -> None:
        is_history = np.isin(table.kinds, ("illness", "medicine", "exposure"))[:, None]
        incidental = np.where(is_history, settings.incidental_history, settings.incidental).astype(np.float32)
        unlisted = incidental * table.mean + settings.borrowed * table.in_similar_conditions
        floors = np.where(table.kinds == "course", settings.floor_course, settings.floor)[:, None]
        unlisted += np.where(is_history, settings.floor_history, floors).astype(np.float32)
        chance = np.maximum(table.frequency, min(settings.lookalike, 1) * table.in_lookalikes)
        chance += (1 - chance) * np.minimum(unlisted, 0.5)

        # Each row is conditional on its parent, so a finding and those it implies are counted once between them.
        given_parent = chance.copy()
        for row, parents in enumerate(table.parents):
            if parents:
                wider = chance[parents].min(axis=0)
                usual = settings.inherited * table.mean[row, 0] / max(table.mean[parents].min(), 1e-6)
                inherited = table.frequency[parents].min(axis=0) * min(usual, 0.9) * (table.frequency[row] == 0)
                chance[row] = np.minimum(chance[row] + inherited, wider)
                given_parent[row] = chance[row] / wider
        self.chance = chance
        self.present: Matrix = np.log(given_parent) - np.log(given_parent.mean(axis=1, keepdims=True))
        self.present -= settings.against * table.against

        is_symptom = (table.kinds == "symptom")[:, None]
        mentioned = np.where(is_symptom, settings.unmentioned_symptom, settings.unmentioned_other).astype(np.float32)
        self.expected: Matrix = mentioned * table.own * (1 + settings.cardinal * table.frequency**4)
        self.expected_total = self.expected.sum(axis=0)
        kinds = {"symptom": settings.symptom, "sign": settings.sign, "course": settings.course}
        self.weights = np.array([kinds.get(kind, settings.history) for kind in table.kinds.tolist()], np.float32)
