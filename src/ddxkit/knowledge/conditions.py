"""Conditions: the bundled ones in `conditions/`, and those of a user's own file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import cast, get_args

from ddxkit.knowledge.blocks import Block, read_blocks, read_folder
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.schema import Urgency

KEYS = (
    "icd10",
    "aka",
    "prevalence",
    "prominence",
    "ages",
    "female",
    "urgency",
    "findings",
    "against",
    "known",
    "needs",
)
AGE_BANDS = ("under 1", "1-4", "5-14", "15-29", "30-49", "50-69", "70+")


@dataclass(frozen=True, slots=True)
class Condition:
    """`prevalence` is presentations per 100,000 people a year; `female` and `findings` hold shares of its patients."""

    name: str
    icd10: str
    other_names: tuple[str, ...]
    prevalence: float
    prominence: float
    age_rates: tuple[float, ...]
    female: float
    urgency: Urgency
    findings: dict[str, float]
    against: tuple[str, ...]
    known_as: tuple[str, ...]
    needs: tuple[str, ...]


def _number(block: Block, text: str, what: str, most: float = 100) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= most:
        raise block.error(f"{what} must be a number from 0 to {most:g}, not '{text}'")
    return number


def _findings(block: Block, keys: Iterable[str]) -> tuple[str, ...]:
    known = vocabulary()
    keys = tuple(map(str.lower, keys))
    for key in keys:
        if key not in known:
            near = get_close_matches(key, known.concepts)
            raise block.error(f"unknown finding '{key}'" + (f"; the nearest are {', '.join(near)}" if near else ""))
    return keys


def parse_condition(block: Block) -> Condition:
    code = block.required("icd10").upper()
    if not re.fullmatch(r"[A-Z]\d\w(\.\w{1,4})?", code):
        raise block.error(f"'{code}' is not written like an ICD-10-CM code (such as K35.80)")
    urgency = block.required("urgency").lower()
    if urgency not in get_args(Urgency):
        raise block.error(f"`urgency:` must be one of {', '.join(get_args(Urgency))}")
    rates = [_number(block, rate, "an age rate") for rate in block.fields.get("ages", "100 " * 7).split()]
    if len(rates) != len(AGE_BANDS) or not any(rates):
        raise block.error(f"`ages:` needs a rate for each of {', '.join(AGE_BANDS)}, and one above 0")
    block.required("findings")
    pairs = [item.partition(" ") for item in block.items("findings")]
    shares = [_number(block, share.strip(), f"the frequency of {key}") / 100 for key, _, share in pairs]
    return Condition(
        name=block.title,
        icd10=code,
        other_names=tuple(block.items("aka")),
        prevalence=_number(block, block.required("prevalence"), "`prevalence:`", 100_000),
        prominence=_number(block, block.fields.get("prominence", "4"), "`prominence:`", 5),
        age_rates=tuple(rate / max(rates) for rate in rates),
        female=_number(block, block.fields.get("female", "50"), "`female:`") / 100,
        urgency=cast(Urgency, urgency),
        findings=dict(zip(_findings(block, (key for key, _, _ in pairs)), shares, strict=True)),
        against=_findings(block, block.items("against")),
        known_as=_findings(block, block.items("known")),
        needs=_findings(block, block.items("needs")),
    )


@cache
def bundled_conditions() -> tuple[Condition, ...]:
    return tuple(map(parse_condition, read_folder("conditions", KEYS)))


def with_own_conditions(path: Path) -> tuple[Condition, ...]:
    """The bundled conditions and a user's. One of the user's replaces the bundled one of the same name."""
    own: dict[str, Condition] = {}
    for block in read_blocks(path, KEYS):
        if block.title.casefold() in own:
            raise block.error("this name is used twice")
        own[block.title.casefold()] = parse_condition(block)
    return (*(c for c in bundled_conditions() if c.name.casefold() not in own), *own.values())
