"""Coded gold and answers, and the per-case records from which every figure is derived."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ddxkit import __version__
from ddxkit.errors import InputError
from ddxkit.icd.tree import load_tree
from ddxkit.scoring.answers import Answers
from ddxkit.scoring.flat import hit_ranks, set_scores, within
from ddxkit.scoring.gold import GoldSet
from ddxkit.scoring.hierarchical import Overlaps, count_overlaps
from ddxkit.scoring.lists import Floats, Names
from ddxkit.scoring.overlap import Paths
from ddxkit.scoring.paths import tree_paths
from ddxkit.scoring.terms import NameCoder, Terms, resolve_terms

TOPS = (1, 3, 5)
MAX_RESAMPLES = 20_000


@dataclass(frozen=True)
class Rules:
    """The choices that change a score. `top` and `gold_top` cut the lists, and `depth` cuts the paths."""

    top: int | None = None
    gold_top: int | None = None
    depth: int | None = None
    match: Literal["category", "code"] = "category"
    resamples: int = 1000
    threshold: float | None = None  # recorded only: the model has applied it

    def __post_init__(self) -> None:
        for name in ("top", "gold_top", "depth"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise InputError(f"{name} must be 1 or more")
        if self.match not in ("category", "code"):
            raise InputError("match must be 'category' or 'code'")
        if not 0 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"resamples must be from 0 to {MAX_RESAMPLES:,}")


@dataclass(frozen=True)
class Study:
    """Everything that is scored, after the lists are cut and their names coded."""

    gold: GoldSet
    systems: list[Answers]
    terms: Terms
    rules: Rules
    problems: list[str]

    @classmethod
    def of(
        cls,
        gold: GoldSet,
        systems: Sequence[Answers],
        names: Names,
        rules: Rules,
        problems: Sequence[str],
        coder: NameCoder | None,
        labels: Sequence[str] | None = None,
    ) -> "Study":
        gold = replace(gold, lists=gold.lists.cut(rules.gold_top))
        systems = [replace(system, lists=system.lists.cut(rules.top)) for system in systems]
        in_gold, in_answers = np.zeros((2, len(names)), bool)
        in_gold[gold.lists.items] = in_gold[gold.truths[gold.truths >= 0]] = True
        for system in systems:
            in_answers[system.lists.items] = in_answers[(system.ranking or system.lists).items] = True
        terms = resolve_terms(names, in_gold, in_answers, coder, labels)
        return cls(gold, systems, terms, rules, [*problems, *terms.problems])

    @property
    def signature(self) -> str:
        rules = self.rules
        parts = {
            "edition": load_tree().edition.replace(" ", "-"),
            "depth": rules.depth or "full",
            "top": rules.top or "all",
            "gold-top": rules.gold_top or "all",
            "threshold": rules.threshold,
            "match": rules.match,
            "labels": self.terms.label_count,
            "coder": self.terms.coder,
            "resamples": rules.resamples,
            "version": __version__,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)

    @cached_property
    def _paths(self) -> Paths:
        return tree_paths(load_tree(), self.terms.distinct, self.rules.depth)

    def overlaps(self, system: Answers) -> Overlaps:
        return count_overlaps(self.gold.lists, system.lists, self._paths, len(load_tree().chapters))

    def per_case(self, system: Answers, overlaps: Overlaps) -> dict[str, Floats]:
        """Each metric for each case; NaN where the case's gold does not allow it."""
        gold, terms, ranking = self.gold, self.terms, system.ranking or system.lists
        scores = set_scores(gold, system.lists, terms)
        scores["hdp"], scores["hdr"] = overlaps.scores()
        if (gold.truths < 0).all() and not len(gold.accepted.items):
            return scores
        ranks = hit_ranks(gold, ranking, terms, self.rules.match)
        scores |= {f"top{top}": within(ranks, top) for top in TOPS}
        if terms.label_count:
            ranks = hit_ranks(gold, ranking, terms, "label")
            scores |= {f"gtd_top{top}": within(ranks, top) for top in TOPS}
        if system.ranking:
            ranks = hit_ranks(gold, system.lists, terms, "label" if terms.label_count else self.rules.match)
        return scores | {"gtd": within(ranks)}
