"""A model's whole rankings for a set of cases, scored at any threshold by the rules of `ddx evaluate`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ddxkit.files.cases import CaseRecord
from ddxkit.icd.coder import bundled_coder
from ddxkit.icd.coding import Coding
from ddxkit.scoring.answers import Answers
from ddxkit.scoring.bootstrap import means
from ddxkit.scoring.flat import Match, hit_ranks, set_scores, within
from ddxkit.scoring.gold import GoldBuilder
from ddxkit.scoring.lists import Floats, Lists, Names
from ddxkit.scoring.study import Rules, Study

THRESHOLDS = [step / 20 for step in range(1, 20)]
GTD_THRESHOLDS = (0.2, 0.5, 0.95)


class Rankings(NamedTuple):
    """A ranking for each case, and the membership of each of its diagnoses."""

    lists: Lists
    memberships: Floats

    def replaced(self, places: list[int], others: "Rankings") -> "Rankings":
        """These rankings, with `others` at the rising `places`."""
        lengths, is_replaced = self.lists.lengths, np.zeros(len(self.lists), bool)
        lengths[places], is_replaced[places] = others.lists.lengths, True
        is_kept, is_new = np.repeat(~is_replaced, self.lists.lengths), np.repeat(is_replaced, lengths)

        def merged(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
            values = np.empty(len(is_new), old.dtype)
            values[~is_new], values[is_new] = old[is_kept], new
            return values

        items = merged(self.lists.items, others.lists.items)
        return Rankings(Lists.of_lengths(items, lengths), merged(self.memberships, others.memberships))


class Scorer:
    """Scores any number of rankings against one gold. `labels` is a multi-label model's label set."""

    def __init__(self, records: Sequence[CaseRecord], labels: Sequence[str] | None, threshold: float) -> None:
        self.names, self._labels, self._coder = Names(), labels, _RememberingCoder()
        self._rules = Rules(resamples=0, threshold=threshold if labels else None)
        gold = GoldBuilder(self.names)
        for place, record in enumerate(records):
            gold.add(str(place), record.gold)
        self._gold = gold.build()

    def score(self, rankings: Rankings) -> "Scored":
        systems = [Answers("", rankings.lists)]
        study = Study.of(self._gold, systems, self.names, self._rules, [], self._coder, self._labels)
        return Scored(study, rankings.memberships)


class _RememberingCoder:
    """The bundled coder, loaded on first need. Every test has the same gold, whose names it codes once."""

    def __init__(self) -> None:
        self._codings: dict[str, Coding] = {}

    @property
    def name(self) -> str:
        return bundled_coder().name

    def overrules(self, text: str) -> bool:
        return False

    def code(self, terms: list[str]) -> list[Coding]:
        new = [term for term in terms if term not in self._codings]
        self._codings.update(zip(new, bundled_coder().code(new), strict=True))
        return [self._codings[term] for term in terms]


class Scored:
    def __init__(self, study: Study, memberships: Floats) -> None:
        self.study, self._ranking = study, study.systems[0].lists
        self._memberships = np.where(self._ranking.ranks == 0, np.inf, memberships)  # The first is always in the set.
        self._match: Match = "label" if study.terms.label_count else "category"
        self.ranks = self._ranks(self._ranking)
        self._curve = {level: self._at(level) for level in THRESHOLDS if study.rules.threshold is not None}

    def scores(self) -> dict[str, float]:
        threshold = self.study.rules.threshold
        scores = self._at(threshold)
        if threshold is not None and "gtd" in scores:
            scores |= {f"gtd_{level}": self._curve[level]["gtd"] for level in GTD_THRESHOLDS}
        return scores | means({f"top{top}": within(self.ranks, top) for top in (1, 5)})

    def curves(self) -> dict[str, list[float]]:
        points = list(self._curve.values())
        return {metric: [point[metric] for point in points] for metric in (points[0] if points else ())}

    def _at(self, threshold: float | None) -> dict[str, float]:
        gold, terms, lists = self.study.gold, self.study.terms, self._ranking
        if threshold is not None:
            kept = np.flatnonzero(self._memberships >= threshold)
            lists = Lists(lists.items[kept], np.searchsorted(kept, lists.starts))
        flat = set_scores(gold, lists, terms) if gold.has_differential.any() else {}
        return means({"gtd": within(self._ranks(lists))} | flat)

    def _ranks(self, lists: Lists) -> Floats:
        return hit_ranks(self.study.gold, lists, self.study.terms, self._match)
