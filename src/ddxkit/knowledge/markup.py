"""Labelled text, written as `No [rigors|-chills]`.

A label is a finding key (several are joined by `+`) after an optional `^` (someone else's) and an optional
`-` (absent), `?` (uncertain) or `!` (hypothetical).
"""

import re
from dataclasses import dataclass

MARK = re.compile(r"\[([^\[\]|]+)\|(\^?)([-?!]?)([^\[\]|]+)\]")
PREFIXES = {"present": "", "absent": "-", "uncertain": "?", "hypothetical": "!"}
_POLARITIES = {prefix: polarity for polarity, prefix in PREFIXES.items()}


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    keys: tuple[str, ...]
    polarity: str
    someone_else: bool

    @property
    def label(self) -> str:
        return "^" * self.someone_else + PREFIXES[self.polarity] + "+".join(self.keys)


def parse(marked: str) -> tuple[str, list[Span]]:
    """The plain text, and its labelled spans."""
    text, spans, done = "", [], 0
    for mark in MARK.finditer(marked):
        words, other, prefix, keys = mark.groups()
        text += marked[done : mark.start()]
        end = len(text) + len(words)
        spans.append(Span(len(text), end, tuple(keys.split("+")), _POLARITIES[prefix], bool(other)))
        text += words
        done = mark.end()
    return text + marked[done:], spans
