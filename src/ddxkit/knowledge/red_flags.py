"""Combinations of findings that make a case urgent whatever its differential."""

from dataclasses import dataclass
from functools import cache
from typing import cast

from ddxkit.knowledge.blocks import FOLDER, read_blocks
from ddxkit.knowledge.picture import Picture
from ddxkit.schema import Sex, Urgency


@dataclass(frozen=True, slots=True)
class RedFlag:
    text: str
    urgency: Urgency
    groups: tuple[frozenset[str], ...]
    unless: frozenset[str]
    sex: str | None
    ages: tuple[float, float] | None


@cache
def red_flags() -> tuple[RedFlag, ...]:
    keys = ("when", "and", "also", "unless", "sex", "ages", "urgency")
    return tuple(
        RedFlag(
            block.title,
            cast(Urgency, block.required("urgency")),
            tuple(frozenset(block.items(key)) for key in keys[:3] if key in block.fields),
            frozenset(block.items("unless")),
            block.fields.get("sex"),
            block.range("ages"),
        )
        for block in read_blocks(FOLDER / "red_flags.txt", keys)
    )


def raised_flags(picture: Picture, age: float | None, sex: Sex | None) -> list[RedFlag]:
    """An unknown age or sex rules nothing out, except a flag that is for infants alone."""
    return [
        flag
        for flag in red_flags()
        if not flag.groups[0].isdisjoint(picture.implied)  # Only for speed: it rules out most flags.
        and not any(group.isdisjoint(picture.implied) for group in flag.groups)
        and flag.unless.isdisjoint(picture.implied)
        and (sex is None or flag.sex in (None, sex))
        and (flag.ages is None or (flag.ages[1] > 1 if age is None else flag.ages[0] <= age <= flag.ages[1]))
    ]
