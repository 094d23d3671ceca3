"""Labelled text, written as `No [rigors|-chills]`.

A label is a finding key (several are joined by `+`) after an optional `^` (someone else's) and an optional
`-` (absent), `?` (uncertain) or `!` (hypothetical).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

NOTES = Path(__file__).parent / "notes"
MARK = re.compile(r"\[([^\[\]|]+)\|(\^?)([-?!]?)([^\[\]|]+)\]")
POLARITY_OF_PREFIX = {"": "present", "-": "absent", "?": "uncertain", "!": "hypothetical"}


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    keys: tuple[str, ...]
    polarity: str
    someone_else: bool


@dataclass(frozen=True, slots=True)
class LabelledNote:
    diagnosis: str
    urgency: str
    marked: str


def parse(marked: str) -> tuple[str, list[Span]]:
    """The plain text, and its labelled spans."""
    text, spans, done = "", [], 0
    for mark in MARK.finditer(marked):
        words, other, prefix, keys = mark.groups()
        text += marked[done : mark.start()]
        end = len(text) + len(words)
        spans.append(Span(len(text), end, tuple(keys.split("+")), POLARITY_OF_PREFIX[prefix], bool(other)))
        text += words
        done = mark.end()
    return text + marked[done:], spans


def read_notes(path: Path) -> Iterator[LabelledNote]:
    """Notes, each under a `# diagnosis | urgency` line."""
    for section in re.split(r"^# ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        header, _, marked = section.partition("\n")
        diagnosis, _, urgency = header.partition(" | ")
        if marked.strip():
            yield LabelledNote(diagnosis.strip(), urgency.strip(), marked.strip())
