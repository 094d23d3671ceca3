"""Which of a note's sentences say something about the patient, and which of those are history."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ddxkit.reading.sentences import sentences

_PREAMBLE = re.compile(r"(?i).*medical history and symptoms.*|\W*(?:(?:sex|age)\W+\w+\W*){1,2}")
_HEADING = re.compile(r"\W*([\w /&'()-]{2,40}):\W*")
_HISTORY_HEADING = re.compile(r"(?i)\bhistory\b(?! of present)|\b(?:p?mhx?|[fsd]hx?|background|medications?|meds)\b")
_HISTORY_SENTENCE = re.compile(
    r"(?i)\W*(?:p?mhx?|[fsd]hx?|hx|h/o|background|meds|medications?)\b"
    r"|(?!.*\b(?:hour|day|week|month|year|\d+/\d+)s?\W+(?:history|hx))(?!.*\bpresent)"
    r".*\b(?:(?:medical|family|social|past|her|his|my) history|history (?:of|includes)|known (?:to have|\w+tic))\b"
)


class Part(NamedTuple):
    """`section` counts the headings above it."""

    start: int
    text: str
    section: int
    is_history: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def outline(note: str) -> list[Part]:
    """The sentences and list items, without headings or a report's opening lines."""
    parts, section, under_history = [], 0, False
    for start, text, _ in sentences(note):
        heading = _HEADING.match(text)
        if _PREAMBLE.fullmatch(text) or not any(character.isalnum() for character in text):
            continue
        if heading and heading.end() == len(text):
            section, under_history = section + 1, bool(_HISTORY_HEADING.search(text))
            continue
        if heading and heading[1] != "Q" and note[start - 1 : start] == "\n":  # Such as "Exam: clear chest".
            section, under_history = section + 1, False
        parts.append(Part(start, text, section, under_history or bool(_HISTORY_SENTENCE.match(text))))
    return parts


def rewritten(note: str, changes: Mapping[Part, str]) -> str:
    """The note with other text for some parts. An emptied list item loses its line too."""
    for part in sorted(changes, reverse=True):
        start = part.start
        if not changes[part]:
            line = note.rfind("\n", 0, start)
            has_own_line = not any(map(str.isalnum, note[line + 1 : start])) and note[part.end :][:1] in "\r\n"
            start = max(line, 0) if has_own_line else len(note[:start].rstrip(" "))
        note = note[:start] + changes[part] + note[part.end :]
    return note


def separator(note: str, part: Part) -> str:
    """What goes between this part and one that is added after it: a new list item, or a space."""
    lead = note[note.rfind("\n", 0, part.start) + 1 : part.start]
    if lead.strip() in ("-", "*", "•"):
        return f"\n{lead}"
    return " " if part.text.endswith((".", "!", "?")) else ". "
