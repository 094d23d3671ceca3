"""Aggregate, break down, rank and compare the systems of a study."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from ddxkit.icd.tree import LEVELS, load_tree
from ddxkit.scoring.answers import Answers, near_miss
from ddxkit.scoring.bootstrap import PerCase, intervals, means, p_values, resampled_means
from ddxkit.scoring.flat import calibration_error
from ddxkit.scoring.hierarchical import Overlaps
from ddxkit.scoring.lists import Floats
from ddxkit.scoring.results import Comparison, Leaderboard, Scores, SystemScores
from ddxkit.scoring.study import Study

COMPARED_METRICS = ("hdf1", "top5")


def leaderboard(study: Study) -> Leaderboard:
    scored = [_score_system(study, system) for system in study.systems]
    scored.sort(key=lambda pair: (-(pair[0].hdf1 or 0), -(pair[0].top5 or 0), pair[0].name))
    systems = [system for system, _ in scored]
    _rank(systems)
    unmapped = study.terms.unmapped_names
    return Leaderboard(
        signature=study.signature,
        systems=systems,
        comparisons=_compare(scored),
        unmapped_names=unmapped,
        notes=_notes(study, systems, unmapped),
        problems=study.problems,
    )


def _score_system(study: Study, answers: Answers) -> tuple[SystemScores, dict[str, Floats]]:
    overlaps = study.overlaps(answers)
    per_case = study.per_case(answers, overlaps)
    drawn = resampled_means(per_case, study.rules.resamples) if study.rules.resamples else {}
    uncoded = (study.terms.codes == 0)[answers.lists.items]
    first_right = per_case.get("gtd_top1", per_case.get("top1"))
    scores = SystemScores.model_validate(
        means(per_case)
        | {
            "name": answers.name,
            "n": len(study.gold),
            "answered": np.mean(answers.lists.lengths > 0),
            "unmapped": uncoded.sum() / max(len(uncoded), 1),
            "intervals": dict(zip(drawn, intervals(np.array([*drawn.values()])), strict=True)) if drawn else {},
            "levels": _by_level(overlaps),
            "chapters": _by_chapter(overlaps),
            "groups": _by_group(per_case, study.gold.groups) or None,
            "missing_ids": answers.missing_ids,
            "unknown_ids": answers.unknown_ids,
        }
    )
    if answers.confidences is not None and first_right is not None:
        scores.calibration_error = calibration_error(answers.confidences, first_right)
    return scores, drawn


def _scores(count: int, per_case: PerCase) -> Scores:
    return Scores.model_validate(means(per_case) | {"n": count})


def _by_level(overlaps: Overlaps) -> dict[str, Scores]:
    found = {}
    for place, level in enumerate(LEVELS):
        precision, recall = overlaps.scores(place)
        if count := int(np.sum(~np.isnan(recall))):
            found[str(level)] = _scores(count, {"hdp": precision, "hdr": recall})
    return found


def _by_chapter(overlaps: Overlaps) -> dict[str, Scores]:
    return {
        chapter.id: _scores(int(count), {"hdp": sums[:1] / count, "hdr": sums[1:] / count})
        for chapter, count, sums in zip(
            load_tree().chapters, overlaps.chapter_cases, overlaps.chapter_sums, strict=True
        )
        if count
    }


def _by_group(per_case: PerCase, groups: Sequence[str]) -> dict[str, Scores]:
    members = defaultdict(list)
    for case, group in enumerate(groups):
        members[group].append(case)
    found = {}
    for group in sorted(members):
        cases = np.array(members[group])
        found[group] = _scores(len(cases), {metric: values[cases] for metric, values in per_case.items()})
    return found


def _rank(systems: list[SystemScores]) -> None:
    def rank(system: SystemScores, metric: str) -> int | None:
        """Equal scores share the better rank."""
        value = getattr(system, metric)
        return None if value is None else 1 + sum(getattr(other, metric) > value + 1e-12 for other in systems)

    for system in systems:
        system.rank_top5, system.rank_hdf1 = rank(system, "top5"), rank(system, "hdf1")
        if system.rank_top5 and system.rank_hdf1:
            system.rank_shift = system.rank_top5 - system.rank_hdf1


def _compare(scored: list[tuple[SystemScores, dict[str, Floats]]]) -> list[Comparison]:
    """Each system against all below it at once, since the pairs far outnumber the systems."""
    metrics = [metric for metric in COMPARED_METRICS if metric in scored[0][1]]
    if not metrics:
        return []
    names = [system.name for system, _ in scored]
    observed = np.array([[getattr(system, metric) for metric in metrics] for system, _ in scored])
    resampled = np.array([[drawn[metric] for metric in metrics] for _, drawn in scored])
    comparisons = []
    for place, first in enumerate(names[:-1]):
        differences = (observed[place] - observed[place + 1 :]).ravel()
        drawn = (resampled[place] - resampled[place + 1 :]).reshape(len(differences), -1)
        tests = product(names[place + 1 :], metrics), differences, intervals(drawn), p_values(differences, drawn)
        comparisons += [
            Comparison(first=first, second=second, metric=metric, difference=difference, interval=interval, p=p)
            for (second, metric), difference, interval, p in zip(*tests, strict=True)
        ]
    return comparisons


def _notes(study: Study, systems: list[SystemScores], unmapped: list[str]) -> list[str]:
    gold, notes = study.gold, []
    if alone := int(np.sum((gold.has_differential == 0) & (gold.truths >= 0))):
        notes.append(
            f"The gold has only a final diagnosis for {alone:,} of {len(gold):,} cases. "
            "HDP and HDR are scored against that alone there, so longer lists get a lower HDP."
        )
    if unnamed := int(np.sum((gold.truths < 0) & (gold.accepted.lengths == 0))):
        notes.append(
            f"The gold names no true disease for {unnamed:,} of {len(gold):,} cases: they have no top-k or GTD."
        )
    for system in systems:
        if system.missing_ids:
            notes.append(f"{system.name} has no row for these cases, which score 0: {_some(system.missing_ids)}.")
        if system.unknown_ids:
            notes.append(
                f"{system.name} has ids that the gold lacks, which are not scored: {_some(system.unknown_ids)}."
            )
        if hint := near_miss(system.unknown_ids, system.missing_ids):
            notes.append(hint)
    notes += _lookalike_systems(systems)
    if unmapped:
        notes.append(f"These names have no code, and match only the same name: {_some(unmapped)}.")
    return list(dict.fromkeys(notes))


def _lookalike_systems(systems: list[SystemScores]) -> list[str]:
    """A name typed in two ways splits one system into two."""
    spellings = defaultdict(list)
    for system in systems:
        spellings["".join(filter(str.isalnum, unicodedata.normalize("NFKC", system.name).casefold()))].append(system)
    return [
        f"{_some([system.name for system in alike])} are scored as different systems: spell one system one way."
        for alike in spellings.values()
        if len(alike) > 1 and any(system.missing_ids for system in alike)
    ]


def _some(names: list[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(repr(name[:60]) for name in names[:shown]) + more
