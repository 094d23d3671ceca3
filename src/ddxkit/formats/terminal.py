"""An assessment as a table for a person."""

import io
import sys
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ddxkit.files.output import printable
from ddxkit.schema import Assessment, Diagnosis

_URGENCY_STYLES = {"emergency": "bold red", "same_day": "yellow"}
_REASONS_SHOWN = 4
_UNREAD_SHOWN = 8


def rendered(parts: Iterable[RenderableType], on_terminal: bool) -> str:
    """With the width and the colours of the terminal on standard output, or else as plain text."""
    file, width = (sys.stdout, None) if on_terminal else (io.StringIO(), 120)
    # With markup off, a note's own brackets stay text.
    console = Console(file=file, markup=False, highlight=False, emoji=False, width=width)
    with console.capture() as capture:
        for part in parts:
            console.print(part)
    return capture.get()


def tables(assessments: Iterable[Assessment], *, with_ids: bool, on_terminal: bool) -> str:
    return rendered((part for assessment in assessments for part in _parts(assessment, with_ids)), on_terminal)


def _parts(assessment: Assessment, with_id: bool) -> Iterator[RenderableType]:
    if with_id:
        yield Rule(Text(f"Case {_printable_lines(assessment.id)}"), align="left")
    read = [("Patient", _patient(assessment))] if assessment.status != "error" else []
    for status in ("present", "absent", "uncertain"):
        read.append((status.capitalize(), ", ".join(f.name for f in assessment.findings if f.status == status)))
    more = len(assessment.unread) - _UNREAD_SHOWN
    read.append(("Not read", " | ".join(assessment.unread[:_UNREAD_SHOWN]) + f" | and {more} more" * (more > 0)))
    yield from _lines(read)
    if assessment.differential:
        yield _differential(assessment)
    dangers = (f"{entry.name} ({entry.icd10}, {chance(entry)})" for entry in assessment.do_not_miss)
    verdict = [
        (assessment.status.capitalize(), assessment.reason or ""),
        ("Urgency", (assessment.urgency or ("not known" if assessment.differential else "")).replace("_", " ")),
        ("Red flags", "\n".join(assessment.red_flags)),
        ("Do not miss", ", ".join(dangers)),
        ("Ask next", "\n".join(question.text for question in assessment.questions)),
    ]
    if assessment.model == "ddxplus" and assessment.status == "ok":
        verdict.append(("Scope", "This model knows only the 49 conditions of DDXPlus."))
    yield from _lines(verdict)
    yield ""


def _lines(lines: list[tuple[str, str]]) -> Iterator[Table]:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="bold", min_width=12)
    grid.add_column()
    for title, text in lines:
        if text:
            style = _URGENCY_STYLES.get("emergency" if title == "Red flags" else text.replace(" ", "_"), "")
            grid.add_row(title, Text(_printable_lines(text), style=style))
    if grid.rows:
        yield grid


def _differential(assessment: Assessment) -> Table:
    findings = {finding.id: finding for finding in sorted(assessment.findings, key=lambda f: f.status == "present")}

    def reasons(ids: list[str]) -> str:
        shown = (findings[finding] for finding in ids[:_REASONS_SHOWN])
        return ", ".join(("no " if finding.status == "absent" else "") + finding.name for finding in shown)

    table = Table(
        "#",
        "Diagnosis",
        "ICD-10",
        "Chance",
        "Urgency",
        "For",
        "Against",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for column in (table.columns[0], table.columns[3]):
        column.justify = "right"
    for column in (table.columns[0], *table.columns[2:5]):
        column.no_wrap = True
    for rank, entry in enumerate(assessment.differential, 1):
        urgency = Text((entry.urgency or "").replace("_", " "), style=_URGENCY_STYLES.get(entry.urgency or "", ""))
        name = Text(_printable_lines(entry.name))
        table.add_row(
            str(rank), name, entry.icd10, chance(entry), urgency, reasons(entry.supporting), reasons(entry.against)
        )
    return table


def chance(entry: Diagnosis) -> str:
    if entry.probability is None:
        return ""
    return "<1%" if entry.probability < 0.005 else ">99%" if entry.probability > 0.99 else f"{entry.probability:.0%}"


def _patient(assessment: Assessment) -> str:
    age = assessment.age
    if age is None:
        told = "age not given"
    else:
        told = f"{age:.0f} years" if age >= 2 else f"{age * 12:.0f} months" if age >= 0.16 else f"{age * 365:.0f} days"
    return f"{told}, " + {"F": "female", "M": "male", None: "sex not given"}[assessment.sex]


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
