"""What DDXPlus's labels and evidence codes mean, in our own words and findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from ddxkit.knowledge.blocks import Block, read_blocks
from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.schema import Urgency

FOLDER = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class Label:
    label: str
    name: str
    french: str
    icd10: str
    urgency: Urgency
    categories: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Evidence:
    """One evidence with one answer, such as `E_55_@_V_89`. `marked` is empty for an answer that says nothing."""

    code: str
    french: str
    is_history: bool
    marked: str
    sentence: str
    scale: tuple[str, int] | None = None
    site: str | None = None
    term: str | None = None


@cache
def labels() -> tuple[Label, ...]:
    keys = ("name", "french", "icd10", "urgency")
    return tuple(
        Label(block.title, name, french, code, cast(Urgency, urgency), (code[:3], *block.items("covers")))
        for block in read_blocks(FOLDER / "labels.txt", (*keys, "covers"))
        for name, french, code, urgency in [map(block.required, keys)]
    )


@cache
def evidences() -> dict[str, Evidence]:
    """Every evidence and answer, by its English code, in the order of a report."""
    values = {block.title: block.items("value") for block in read_blocks(FOLDER / "values.txt", ("value",))}
    blocks = read_blocks(FOLDER / "evidences.txt", ("french", "section", "report", "answer", "none"))
    return {evidence.code: evidence for block in blocks for evidence in _answers(block, values)}


def _answers(block: Block, values: dict[str, list[str]]) -> Iterator[Evidence]:
    report = block.fields["report"]
    group, _, detail = block.fields.get("answer", "").partition(" ")

    def answered(
        value: str, french: str, marked: str, scale: tuple[str, int] | None = None, site: str = "", term: str = ""
    ) -> Evidence:
        code, french = (f"{block.title}_@_{value}", f"_@_{french}") if value else (block.title, "")
        is_history = block.fields["section"] == "history"
        sentence = parse(marked)[0]
        return Evidence(
            code, block.fields["french"] + french, is_history, marked, sentence, scale, site or None, term or None
        )

    if not group:
        yield answered("", "", report)
    elif group == "scale":
        for score in range(11):
            yield answered(str(score), str(score), report.format(score), scale=(detail, score))
    else:
        for value, french, wording in (item.split(" ", 2) for item in values[group]):
            if wording == "-":
                yield answered(value, french, block.fields.get("none", ""))
            elif group == "site":
                site, term = wording.split(" ", 1)
                term += {"left": "(L)", "right": "(R)", "": ""}[site.partition("@")[2]]
                yield answered(
                    value, french, report.format(f"[{term}|{_site_key(site, detail)}]"), site=site, term=term
                )
            else:
                yield answered(value, french, report.format(wording))


def _site_key(site: str, feature: str) -> str:
    site, at, side = site.partition("@")
    finding = next(iter(vocabulary().at_site(site, feature)), feature)
    return finding + at + side if vocabulary().has_sides(finding) else finding
