"""A checklist as terminal tables, or as one self-contained HTML page."""

import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal, TextIO

from rich.text import Text

from ddxkit.behaviour.results import Checklist, Failure, Result
from ddxkit.behaviour.scores import GTD_THRESHOLDS
from ddxkit.files.output import printable
from ddxkit.schema import DISCLAIMER
from ddxkit.scoring.formats import TITLES, Grid, console_for, percent, print_grids
from ddxkit.scoring.report import write_html

Piece = tuple[Literal["same", "removed", "added"], str]

_DIGITS = 2  # as in the paper
_SET_TITLES = {metric: TITLES[metric] for metric in ("hamming_loss", "f1", "precision", "recall")}
_CURVE_TITLES = {"gtd": "True disease in the set (GTD)", "f1": "F1", "precision": "Precision", "recall": "Recall"}
_COLOURS = ("#1c2530", "#14599c", "#a94a00", "#1b6e45", "#8a3fa0", "#b8860b", "#0f8f9c", "#7a8594", "#c2185b")
_WORDS_COMPARED, _CHARACTERS_SHOWN = 2000, 400


def grids(checklist: Checklist) -> list[Grid]:
    """The paper's two tables with the drop from clean text, and the expectations."""
    tests = checklist.tests
    by_threshold = {f"gtd_{level}": f"GTD@{level}" for level in GTD_THRESHOLDS}
    gtd_titles = (by_threshold if checklist.thresholds else {"gtd": "GTD"}) | {"top1": "Top-1", "top5": "Top-5"}
    found = [_scores(tests, _SET_TITLES, "f1"), _scores(tests, gtd_titles, "top5")]
    failures = [
        [t.title, f"{t.tested:,}", f"{t.failed:,}", percent(t.failed / t.tested, _DIGITS)] for t in tests if t.tested
    ]
    return [grid for grid in (*found, [["Test", "Tested", "Failed", "%"], *failures]) if len(grid) > 1]


def _scores(tests: list[Result], titles: dict[str, str], dropping: str) -> Grid:
    shown = [metric for metric in titles if any(metric in test.scores for test in tests)]
    figures = {test.title: [*map(test.scores.get, shown), test.drop.get(dropping)] for test in tests if shown}
    rows = [[title, *(percent(figure, _DIGITS) for figure in row)] for title, row in figures.items()]
    return [["Test", *(titles[metric] for metric in shown), f"{titles[dropping]} drop"], *rows]


def pieces(failure: Failure) -> list[Piece]:
    """The changed note, with the words that the test removed and added."""
    before, after = (re.findall(r"\s*\S+", text or "") for text in (failure.original, failure.text))
    if failure.original is None or len(after) > _WORDS_COMPARED or failure.original.lower() == failure.text.lower():
        return [("same", failure.text)]
    found: list[Piece] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        old, new = "".join(before[start:end]), "".join(after[new_start:new_end])
        found += [("same", new)] if kind == "equal" else [("removed", old), ("added", new)]
    return [piece for piece in found if piece[1]]


def write_tables(checklist: Checklist, stream: TextIO) -> None:
    console = console_for(stream)
    print_grids(console, grids(checklist))
    for test in checklist.tests[1:]:
        console.print(Text.assemble((f"{test.title}. ", "bold"), test.expectation or ""))
        for failure in test.examples:
            console.print(Text(printable(f"  case {failure.id}: {failure.fault}")))
            console.print(Text(f"    {_excerpt(failure)}", "dim"), soft_wrap=True)
    size = f"{checklist.tests[0].n:,} cases"
    stream.write(f"\nPercentages for {printable(checklist.model)} over {size}. Signature: {checklist.signature}\n")
    stream.write(DISCLAIMER + "\n")


def _excerpt(failure: Failure) -> str:
    """The changes as `[-removed-]` and `{+added+}`, with a little of what lies around them."""
    found, shown = pieces(failure), []
    for kind, text in found:
        short = f"{text[:20]} … {text[-20:]}" if len(text) > 50 and len(found) > 1 else text
        shown.append({"same": short, "removed": f" [-{text.strip()}-]", "added": f" {{+{text.strip()}+}}"}[kind])
    line = " ".join(printable("".join(shown)).split())
    return line if len(line) <= _CHARACTERS_SHOWN else f"{line[:_CHARACTERS_SHOWN]} …"


def write_page(checklist: Checklist, path: Path) -> None:
    """The page holds the text of the failing examples."""
    tests = checklist.tests
    charts = [
        {"title": title, "metric": metric, "floor": min(int(10 * min(values)), 9) * 10}
        for metric, title in _CURVE_TITLES.items()
        if (values := [value for test in tests for value in test.curves.get(metric, ())])
    ]
    write_html(
        Path(__file__).parent / "report.html",
        path,
        checklist=checklist,
        grids=grids(checklist),
        charts=charts,
        colours=dict(zip((test.name for test in tests), _COLOURS, strict=False)),
        pieces=pieces,
    )
