"""A model's whole rankings for a set of cases, scored at any threshold by the rules of `ddx evaluate`."""

from array import array
from collections.abc import Sequence

import numpy as np

from ddxkit.files.cases import CaseRecord
from ddxkit.files.differentials import Entry
from ddxkit.schema import Diagnosis
from ddxkit.scoring.answers import Answers
from ddxkit.scoring.bootstrap import means
from ddxkit.scoring.flat import Match, hit_ranks, set_scores, within
from ddxkit.scoring.gold import GoldBuilder
from ddxkit.scoring.lists import Floats, Lists, ListsBuilder, Names
from ddxkit.scoring.study import Rules, Study

THRESHOLDS = [step / 20 for step in range(1, 20)]
GTD_THRESHOLDS = (0.2, 0.5, 0.95)


class Rankings:
    """Takes one ranking for each record, in order. `labels` is a multi-label model's label set."""

    def __init__(self, records: Sequence[CaseRecord], labels: Sequence[str] | None, threshold: float) -> None:
        self._labels, self._threshold, self._names = labels, threshold, Names()
        self._gold, self._lists, self._memberships = GoldBuilder(self._names), ListsBuilder(self._names), array("d")
        for place, record in enumerate(records):
            self._gold.add(str(place), record.gold)

    def add(self, ranking: Sequence[Diagnosis]) -> None:
        self._lists.add(Entry(diagnosis.label or diagnosis.name, diagnosis.icd10) for diagnosis in ranking)
        self._memberships.extend(diagnosis.membership or 0 for diagnosis in ranking)

    def finish(self) -> "Scored":
        rules = Rules(resamples=0, threshold=self._threshold if self._labels else None)
        answers = Answers("", self._lists.build())
        study = Study.of(self._gold.build(), [answers], self._names, rules, [], None, self._labels)
        return Scored(study, np.array(self._memberships))


class Scored:
    def __init__(self, study: Study, memberships: Floats) -> None:
        self.study, self._ranking, self._memberships = study, study.systems[0].lists, memberships
        self._match: Match = "label" if study.terms.label_count else "category"
        self.ranks = self._ranks(self._ranking)

    def scores(self) -> dict[str, float]:
        threshold = self.study.rules.threshold
        scores = self._at(threshold)
        if threshold is not None and "gtd" in scores:
            scores |= {f"gtd_{level}": self._at(level)["gtd"] for level in GTD_THRESHOLDS}
        return scores | means({f"top{top}": within(self.ranks, top) for top in (1, 5)})

    def curves(self) -> dict[str, list[float]]:
        points = [self._at(level) for level in THRESHOLDS if self.study.rules.threshold is not None]
        return {metric: [point[metric] for point in points] for metric in (points[0] if points else ())}

    def _at(self, threshold: float | None) -> dict[str, float]:
        gold, terms, lists = self.study.gold, self.study.terms, self._ranking
        if threshold is not None:
            kept = (self._memberships >= threshold) | (lists.ranks == 0)
            lists = Lists.of_lengths(lists.items[kept], np.bincount(lists.owners[kept], minlength=len(lists)))
        per_case = {"gtd": within(self._ranks(lists), np.finfo(float).max)}
        if gold.has_differential.any():
            flat = set_scores(gold.lists, lists, terms.identities, terms.label_count)
            per_case |= {metric: np.where(gold.has_differential, values, np.nan) for metric, values in flat.items()}
        return means(per_case)

    def _ranks(self, lists: Lists) -> Floats:
        if not len(lists.items):
            gold = self.study.gold
            return np.where((gold.truths >= 0) | (gold.accepted.lengths > 0), np.inf, np.nan)
        return hit_ranks(self.study.gold, lists, self.study.terms, self._match)
