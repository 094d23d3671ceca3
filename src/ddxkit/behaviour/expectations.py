"""The tests: a change to the note, and what should hold of the model's answer."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from ddxkit.behaviour import perturbations
from ddxkit.errors import InputError
from ddxkit.models.urgency import LEVELS
from ddxkit.schema import Case, Urgency

_LEAST_OVERLAP = 0.8


@dataclass(frozen=True, slots=True)
class Answer:
    """`leaders` are the first five of the ranking. `members` is a multi-label model's set, and empty for others."""

    leaders: tuple[str, ...]
    members: frozenset[str]
    urgency: Urgency | None


@dataclass(frozen=True)
class Test:
    """`fault` says how the answer after the change breaks the expectation, if it does."""

    name: str
    title: str
    change: Callable[[Case, random.Random], str]
    expectation: str
    fault: Callable[[Answer, Answer], str | None]


def _leader_lost(before: Answer, after: Answer, places: int) -> str | None:
    if before.leaders and not after.leaders:
        return f"{before.leaders[0]} gave way to no answer"
    if after.leaders and not before.leaders:
        return f"no answer became {after.leaders[0]}"
    if before.leaders and before.leaders[0] not in after.leaders[:places]:
        return f"{before.leaders[0]} gave way to {after.leaders[0]}"
    return None


def _not_invariant(before: Answer, after: Answer) -> str | None:
    sizes = len(before.members) + len(after.members)
    if 2 * len(before.members & after.members) < _LEAST_OVERLAP * sizes and before.leaders[:1] == after.leaders[:1]:
        return f"the set lost {len(before.members - after.members)} and gained {len(after.members - before.members)}"
    return _leader_lost(before, after, 1)


def _denial_misread(before: Answer, after: Answer) -> str | None:
    if len(gained := after.members - before.members) > 1:
        return f"the set gained {len(gained)}: {', '.join(sorted(gained)[:4])}"
    if after.urgency == LEVELS[-1] != before.urgency:
        return "it became an emergency"
    return _leader_lost(before, after, 3)


_SAME = "The first diagnosis stays first, and a multi-label set stays nearly the same (F1 of 0.8 with the old one)."
TESTS = (
    Test("typos", "Typos", perturbations.with_typos, _SAME, _not_invariant),
    Test(
        "history",
        "History excluded",
        perturbations.without_history,
        "The first diagnosis stays among the first five.",
        lambda before, after: _leader_lost(before, after, 5),
    ),
    Test(
        "denials",
        "Added denials",
        perturbations.with_denials,
        "The first diagnosis stays among the first three, the set gains one at most, and no emergency arises.",
        _denial_misread,
    ),
    Test("third_person", "Third person", perturbations.in_third_person, _SAME, _not_invariant),
    Test("reordering", "Reordering", perturbations.reordered, _SAME, _not_invariant),
    Test("irrelevant", "Irrelevant sentences", perturbations.with_irrelevant_sentences, _SAME, _not_invariant),
    Test("letter_case", "Letter case", perturbations.in_one_case, _SAME, _not_invariant),
)


def chosen_tests(names: list[str] | None) -> list[Test]:
    known = [test.name for test in TESTS]
    if unknown := [name for name in names or () if name not in known]:
        raise InputError(f"unknown test '{unknown[0]}': choose from {', '.join(known)}")
    return [test for test in TESTS if names is None or test.name in names]
