"""Scores out of ten: of pain, unless the words around the number name something else."""

import re
from collections.abc import Iterator

from ddxkit.reading.mention import Mention, from_number
from ddxkit.reading.numerals import NUMBER, number

# For each scale, the finding of every score from 0 to 10. A leading minus marks it as absent.
SCALES = {
    "pain": ("-pain",) + ("mild_pain",) * 3 + ("moderate_pain",) * 3 + ("severe_pain",) * 4,
    "precision": ("diffuse_pain",) * 6 + ("pinpoint_pain",) * 5,
    "onset": ("gradual_onset",) * 4 + ("fairly_quick_onset",) * 3 + ("sudden_onset",) * 4,
    "raised": ("flat_rash",) + ("raised_rash",) * 10,
    "rash_pain": ("-painful_rash",) + ("painful_rash",) * 10,
    "itch": ("-itch",) + ("mild_itch",) * 6 + ("severe_itch",) * 4,
}

_RANGE = r"(?:0|1|zero|one) ?(?:-|–|to) ?(?:10|ten)\b"
_SCORE = re.compile(
    rf"(?<![\w/.])(?P<a>{NUMBER})(?: ?(?:-|to|or) ?{NUMBER})? ?(?:[/\\] ?10\b(?!/)|out of (?:10|ten)\b|of 10\b)"
    rf"|\b(?P<b>{NUMBER}) on (?:a|the) (?:{_RANGE} |pain |ten-point |10-point )?scale(?: (?:of|from) {_RANGE})?"
    rf"|(?:{_RANGE}|out of (?:10|ten)\b)[^0-9]{{0,110}}?\b(?P<c>(?!one\b){NUMBER})"
    r"(?! ?(?:/|out of|days?|weeks?|hours?))"
    rf"|\b(?:rate[sd]?|rating|score[sd]?|intensity|severity)"
    rf"(?: (?:it|the pain|is|of|as|at|about|an?))*:? (?P<d>{NUMBER})(?=[,.;)]|$)"
    rf"|\b(?:about|like|maybe|around|now|it's|its|is) an? (?P<e>[0-9]|10)(?=[,.;)]|$| and| now)"
)
_CUE = re.compile(r"10|ten\b|scale|rat[ei]|score|intensity|severity|an? [0-9]")  # Quicker, and in every score.
_RASH = re.compile(r"rash|lesion|skin|spots|sores|patch")
_SUBJECTS = (
    ("precision", re.compile(r"prec[ie]s|pinpoint|locali[sz]|locat[ei](?!d (?:in|on|at|over))|exact|point to")),
    ("onset", re.compile(r"\bpace\b|speed|\bhow (?:fast|quick|sudden|rapid|abrupt)"
                         r"|suddenness|rapidity|abruptness|quickness|onset (?:is|was|rat|scor)")),
    ("itch", re.compile(r"itch|prurit")),
    ("raised", re.compile(r"raised|swollen|swelling|elevat|puff")),
)  # fmt: skip
_PAIN = re.compile(r"pain|ache|aching|hurt|sore|discomfort|\bcp\b|tender")


def scores(sentence: str) -> Iterator[Mention]:
    """Read a lower-case sentence."""
    if not _CUE.search(sentence):
        return
    previous = 0
    for found in _SCORE.finditer(sentence):
        group = found.lastgroup or 0
        score = number(found[group])
        if score <= 10:
            scale = _scale(sentence[previous : found.end()], sentence[found.end() : found.end() + 40])
            yield from_number(SCALES[scale][round(score)], found.span(group if group == "c" else 0), score)
        previous = found.end()


def _scale(before: str, after: str) -> str:
    after = re.split(r"[,;.]| and | but ", after)[0]
    clauses = re.split(r"[;]|, | and | but ", before)
    for words in (clauses[-1] + after, *reversed(clauses[:-1])):
        for scale, pattern in _SUBJECTS:
            if pattern.search(words) and (
                scale != "raised" or (_RASH.search(before + after) and not _PAIN.search(words))
            ):
                return scale
        if _PAIN.search(words):
            return "rash_pain" if _RASH.search(words) else "pain"
    return "pain"
