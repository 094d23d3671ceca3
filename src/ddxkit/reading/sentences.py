"""Cutting a note into the pieces that the tagger reads one at a time."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

LONGEST = 450  # Characters; so never more tokens than the encoder has positions.
_LONG = 120

_SHORT_ANSWERS = "yes|no|nope|none|yeah|never|maybe|unsure|not sure|not really|y|n"
_ANSWER = rf"\W{{0,6}}(?:A(?:nswer)?: ?|Patient: ?)?(?i:{_SHORT_ANSWERS})\b(?! \w)"
_END = re.compile(
    rf"""(?=[.!?\r\n。\u2028•])(?:
      (?<!\bDr)(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bvs)(?<!\bapprox)(?<!\be\.g)(?<!\bi\.e)(?<!\by\.o)(?<!\b[CEH])(?<!\b[Tt]emp)
        \.{{1,8}}["'”)]{{0,3}}(?=\s|$)
    | (?<=[a-z]{{2}})\.(?=[A-Z][a-z])
    | !+ | 。
    | (?<=[\w)])\?+(?=\s|$)(?!{_ANSWER})
    | (?P<line>\r\n|[\r\n\u2028•])
    )""",
    re.VERBOSE,
)
_CONTINUES = re.compile(_ANSWER)
_FRESH_DENIAL = re.compile(r"[,;] ?(?P<word>(?i:no|nil|denies) )")
_LEAD = re.compile(r"[\s•*#>·–—]*(?:-(?=\s)|\d{1,2}[.)](?=\s))?\s*")
_HEADING = re.compile(r"[\w /&'()-]{2,40}:")
_FAMILY_HEADING = re.compile(r"(?i)(?:family(?: medical)? (?:history|hx)|fhx?)\W*$")
_DENIAL_HEADING = re.compile(
    r"(?i)(?:\w+ )?(?:denies|denied|negatives?(?: for| findings| symptoms)?|absent(?: \w+)?)\W*:\W*$"
)

Section = Literal["family", "denied"] | None


class Sentence(NamedTuple):
    start: int
    text: str
    section: Section


def sentences(note: str) -> Iterator[Sentence]:
    """Sentences and list items. Those under a family or a denial heading of its own line carry that section."""
    section: Section = None
    previous_end, in_list = 0, False
    for begin, end in _pieces(note):
        start = _LEAD.match(note, begin, end).end()  # type: ignore[union-attr]
        text = note[start:end].rstrip()
        if not text:
            continue
        if section:
            gap = note[previous_end:start]
            bulleted = bool(gap.strip())
            list_ended = (in_list or section == "denied") and not bulleted and (in_list or text.count(" ") > 3)
            if (gap.count("\n") > 1 and not bulleted) or _HEADING.match(text) or list_ended:
                section = None
            in_list = bulleted
        if len(text) < 40 and (_FAMILY_HEADING.match(text) or _DENIAL_HEADING.match(text)):
            section, in_list = "family" if _FAMILY_HEADING.match(text) else "denied", False
        previous_end = start + len(text)
        while cut := _cut(note, start, previous_end):
            yield Sentence(start, note[start:cut], section)
            start = cut
        yield Sentence(start, note[start:previous_end], section)


def _pieces(note: str) -> Iterator[tuple[int, int]]:
    start = 0
    for found in _END.finditer(note):
        if found["line"] and found[0] != "•" and _is_wrapped(note, start, found.start(), found.end()):
            continue
        yield start, found.start() if found["line"] else found.end()
        start = found.start() if found[0] == "•" else found.end()
    yield start, len(note)


def _is_wrapped(note: str, start: int, line_end: int, next_line: int) -> bool:
    """Whether a line break falls inside a sentence, or between a question and its answer."""
    before = note[max(start, line_end - 80) : line_end].rstrip(" ")
    if before.endswith("?"):
        return bool(_CONTINUES.match(note, next_line))
    long_line = len(before.rpartition("\n")[2]) > 55
    return note[next_line : next_line + 1].islower() and (long_line or before.endswith((",", " or", " and", " no")))


def _cut(note: str, start: int, end: int) -> int | None:
    """Where to break a long sentence: before a fresh denial, or else at the best boundary in what fits."""
    if end - start > _LONG and (denial := _FRESH_DENIAL.search(note, start + _LONG // 2, min(start + LONGEST, end))):
        return denial.start("word")
    if end - start <= LONGEST:
        return None
    for boundary in ("; ", " but ", " and I ", ", ", " "):
        if (at := note.rfind(boundary, start + LONGEST // 2, start + LONGEST)) > 0:
            return at + 1
    return start + LONGEST
