"""Lengths of time: how long the illness has run, or how long each episode lasts."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from ddxkit.reading.mention import Mention
from ddxkit.reading.numerals import GAP, HALF, NUMBER, number

DURATIONS = ("duration_hours", "duration_days", "duration_weeks", "duration_months", "duration_years")
_DURATION_STEPS = (1, 7, 45, 365)

_DAYS = {"s": 1 / 86400, "mi": 1 / 1440, "h": 1 / 24, "d": 1, "n": 1, "w": 7, "f": 14, "m": 30.4, "y": 365}
_FRACTIONS = {"60": 1 / 1440, "24": 1 / 24, "7": 1, "52": 7, "12": 30.4}
_VAGUE = r"(?:a )?couple(?: of)?|(?:a )?few|several|many|half an?|1/2(?: an?)?|½|an?|(?:the )?(?:past|last)"
_LENGTH = re.compile(
    r"(?<![a-wyz])(?=\w)"  # Only for speed: most places are inside a word.
    r"(?:(?:(?<![\w/.])|(?<=\bx))"
    rf"(?:(?:(?P<count>{NUMBER})(?: ?(?:-|–|to|or) ?{NUMBER})?(?:\+| or so| whole| full)?{GAP}|(?P<vague>{_VAGUE}) )"
    r"(?P<unit>sec(?:ond)?s?(?! (?:time|opinion|episode|attack|dose)\b)|min(?:ute)?s?|h(?:ou)?rs?|days?|nights?"
    r"|w(?:ee)?ks?|fortnights?|mo(?:nth)?s?|mths?|y(?:ea)?rs?|(?<=[0-9])[hdwy]|(?<=[0-9] )[hd](?![/.&-]\w))"
    rf"\b(?!/o)(?P<half>{HALF})?"
    r"|(?!24/7)(?P<part>[0-9]{1,2})/(?P<whole>7|52|12|24|60)\b(?![/.][0-9]))"
    r"|\b(?P<recent>yesterday|last night|this morning|overnight)\b)"
)
_NOT_A_LENGTH_BEFORE = re.compile(
    r"(?:\b(?:every|per|each|times|once|twice|aged?:?|pack|within|in|after"
    r"|lmp|period|sleeps?|slept|at|is|am|'m)|/)[ -]$"
)
_NOT_A_LENGTH_AFTER = re.compile(
    rf"\.?{GAP}old\b|[ -]?(?:old|of age|pregnan|gestation|postpartum|post|a (?:day|night|week)|per |/"
    r"|after|later|late\b|apart|(?:fe)?male|[mf]\b|(?:wo)?man\b)"
)
_EACH_EPISODE = re.compile(
    r"\b(?:lasts|each|usually last|(?:episodes?|attacks?|spells?|they)\b.* last(?:ed|ing)?)\b[^,;]{0,22}$"
)
_INTRODUCED = re.compile(r"\b(?:for|past|last|than|about|over|almost|nearly) $")


def durations(sentence: str) -> Iterator[Mention]:
    """Read a lower-case sentence. A mention's value is in days."""
    for found in _LENGTH.finditer(sentence):
        before, after = sentence[max(found.start() - 60, 0) : found.start()], sentence[found.end() :]
        is_past = after.startswith(" ago") or (found["vague"] or "").endswith(("past", "last"))
        if _NOT_A_LENGTH_AFTER.match(after) or (_NOT_A_LENGTH_BEFORE.search(before) and not is_past):
            continue
        if before.endswith(", ") and after.startswith(",") and len(before) < 25:  # "My son, 18 months, has..."
            continue
        if found["vague"] in ("a", "an") and not (is_past or _INTRODUCED.search(before) or "hist" in after[:9]):
            continue
        days = _days(found)
        if (
            not is_past
            and days < 3
            and (_EACH_EPISODE.search(before) or days < 1 / 1440 or after.startswith(" at a time"))
        ):
            finding = "episodes_last_" + ("seconds" if days < 1 / 1440 else "minutes" if days < 1 / 24 else "hours")
        else:
            finding = DURATIONS[bisect_right(_DURATION_STEPS, days)]
        yield Mention(finding, *found.span(), value=round(days, 3))


def _days(found: re.Match[str]) -> float:
    if found["recent"]:
        return 1 if found["recent"] == "yesterday" else 0.4
    if found["part"]:
        return int(found["part"]) * _FRACTIONS[found["whole"]]
    unit, vague = found["unit"], found["vague"]
    if vague:
        is_half = vague.startswith(("half", "1/2", "½"))
        count = 2 if "couple" in vague else 0.5 if is_half else 3 if unit.endswith("s") else 1
    else:
        count = number(found["count"])
    return (count + 0.5 * bool(found["half"])) * _DAYS["mi" if unit.startswith("mi") else unit[0]]
