"""Numbers that stand for a finding: vital signs, judged against the age, and a few counts."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from ddxkit.reading.mention import Mention, from_number
from ddxkit.reading.numerals import DECIMAL, NUMBER, number

# Each limit has one entry for under 1 year, 1-2, 3-5, 6-11, and 12 or over (also used when the age is unknown).
ADULT_RANGES_FROM = 12
_AGE_STEPS = (1, 3, 6, ADULT_RANGES_FROM)
_FAST_PULSE = (160, 150, 135, 120, 100)
_SLOW_PULSE = (90, 80, 70, 60, 55)
_FAST_BREATHING = (55, 40, 32, 26, 21)
_LOW_SYSTOLIC = (65, 72, 78, 85, 95)

_LINK = (
    r"(?:\([a-z°%/]{1,10}\)|[ :=~≈(*|–—-]|\b(?:is|was|of|at|to|up|about|around|only|now|reading|reads|measured"
    r"|recorded|level|rate|has been|as high as|hit|reached|today|max|almost|nearly|approximately|currently|went"
    r"|spiked|this morning|last night)\b){0,12}"
)
_NOT_TIME = (
    r"(?![0-9]|[.,·][0-9]|/[0-9]"
    r"|[ -]?(?:days?|weeks?|hours?|hrs?|months?|years?|mins?\b(?!-1)|minutes?|times(?! (?:a|per) min)|[dh]\b))"
)
_OTHER_DEGREES = re.compile(r"\b(?:flex|extension|angle|rotat|abduct|leg raise|slr\b|curvature|outside|weather)")
_OF_THE_BODY = re.compile(r"temp|fever|febrile|pyrexi")
_OXYGEN_SETTINGS = (40, 45, 50, 55, 60, 100)  # The shares that are commonly given and could pass for a saturation.
_OXYGEN_GIVEN = re.compile(
    r"\b(?:(?<!sat )(?<!sats )(?<!o2 )(?<!saturation )(?<!saturations )on|given|gave|giving|started|administer\w*"
    r"|receiv\w*|requir\w*|need\w*|inspired|humidified|supplemental|flow) $"
)
_OXYGEN_DEVICE = re.compile(
    r"[ (]*(?:via |by |through )?(?:an? )?(?:venturi|(?:face ?)?mask|non-?rebreath|nrb|hfnc|high[ -]flow|cpap|bipap)"
)
_LITRES = re.compile(r" ?(?:l|lpm|lit(?:re|er)s?)\b")

# A judge gives the findings of a reading; a leading minus marks one as absent.
Judge = Callable[[re.Match[str], float, int], list[str]]


def _temperature(found: re.Match[str], degrees: float, band: int) -> list[str]:
    celsius = round((degrees - 32) / 1.8, 1) if degrees > 80 else degrees
    if not 28 <= celsius <= 44 or (celsius < 35 and not found["label"]):
        return []
    if (
        degrees.is_integer()
        and _OTHER_DEGREES.search(found.string)
        and not (found["label"] or _OF_THE_BODY.search(found.string))
    ):
        return []  # An angle, or the weather.
    if celsius < 35.1:
        return ["low_temperature"]
    if celsius < 37.6:
        return ["-fever"]
    return ["high_fever" if celsius >= 39 else "fever" if celsius >= 38 else "low_grade_fever"]


def _pulse(found: re.Match[str], rate: float, band: int) -> list[str]:
    if not 20 <= rate <= 330:
        return []
    if rate > _FAST_PULSE[band]:
        return ["very_fast_pulse" if rate >= _FAST_PULSE[band] + 45 else "fast_pulse"]
    if rate < _SLOW_PULSE[band]:
        return ["slow_pulse"]
    # In "tachycardic at 100" the number does not overrule the word.
    return [] if found[0].startswith(("tachy", "brady")) else ["-fast_pulse", "-slow_pulse"]


def _pressure(found: re.Match[str], systolic: float, band: int) -> list[str]:
    diastolic = float(found["diastolic"])
    if not 20 <= diastolic < systolic <= 320 or systolic < 50 or (not found["label"] and diastolic == 52):
        return []
    if systolic >= 180 or diastolic >= 120:
        return ["very_high_blood_pressure"]
    if systolic >= 140 or diastolic > 90:
        return ["high_blood_pressure"]
    return ["low_blood_pressure"] if systolic < _LOW_SYSTOLIC[band] else ["-low_blood_pressure", "-high_blood_pressure"]


def _breathing(found: re.Match[str], rate: float, band: int) -> list[str]:
    if not 2 <= rate <= 110:
        return []
    return ["fast_breathing" if rate > _FAST_BREATHING[band] else "slow_breathing" if rate < 10 else "-fast_breathing"]


def _oxygen(found: re.Match[str], percent: float, band: int) -> list[str]:
    if not 40 <= percent <= 100 or _is_oxygen_given(found, percent):
        return []
    return ["low_oxygen" if percent < 94 else "-low_oxygen"]


def _is_oxygen_given(found: re.Match[str], percent: float) -> bool:
    """`O2 40% venturi` is what the patient breathes, but `O2 85% via mask` and `SpO2 60% via mask` are saturations."""
    if not found[0].startswith(("o2", "oxygen")):
        return False
    before, after = found.string[: found.start()], found.string[found.end() :]
    if _LITRES.match(after) and not found[0].endswith("%"):
        return True
    return percent in _OXYGEN_SETTINGS and bool(_OXYGEN_GIVEN.search(before) or _OXYGEN_DEVICE.match(after))


def _glucose(found: re.Match[str], level: float, band: int) -> list[str]:
    unit = found["unit"]
    milligrams = level * 18 if unit == "mmol" or (not unit and level < 30) else level
    return ["high_glucose"] if milligrams >= 200 else ["low_glucose"] if milligrams < 70 else ["-low_glucose"]


def _body_mass(found: re.Match[str], index: float, band: int) -> list[str]:
    if band < len(_AGE_STEPS) or not 9 <= index <= 90:
        return []
    return ["obesity" if index >= 30 else "underweight" if index < 18.5 else "-obesity"]


def _hemoglobin(found: re.Match[str], level: float, band: int) -> list[str]:
    return ["low_hemoglobin" if (level / 10 if level > 25 else level) < 11.5 else "-low_hemoglobin"]


def _gestation(found: re.Match[str], weeks: float, band: int) -> list[str]:
    if re.search(r"\b(born|delivered|birth)\b", found.string[: found.start()]):
        return ["premature_birth"] if weeks < 37 else []
    weeks *= 4.35 if "month" in found[0] else 1
    return [] if weeks > 44 else ["late_pregnancy" if weeks >= 20 else "early_pregnancy"]


def _last_period(found: re.Match[str], count: float, band: int) -> list[str]:
    days = count * (1 if found["unit"] in ("d", "/7") else 7 if found["unit"] in ("w", "/52") else 30)
    return ["missed_period" if days >= 35 else "-missed_period"]


def _tablets(found: re.Match[str], count: float, band: int) -> list[str]:
    return ["overdose"] if count >= (2 if found["packs"] else 10) else []


_COUNT = rf"(?P<value>{NUMBER})"
_VALUE = rf"(?<![0-9.])(?P<value>{DECIMAL})"
_NOT_AN_AGE = r"(?<!\bage )(?<!\baged )(?<!\bage: )(?<![0-9]:)"
# A pattern is tried only on a sentence that has one of its cues: a sign, or a word's first four letters.
_CUE = re.compile(r"(?<![a-z])[a-z]{1,4}|[°º˚℃℉/]")
_READINGS: tuple[tuple[str, str, Judge], ...] = (
    ("t tmax temp feve febr pyre ther",
     rf"\b(?P<label>t|tmax|temp\w*|fevers?|febrile|pyrexia\w*|thermometer)\.?"
     rf"{_LINK}{_VALUE}{_NOT_TIME}(?: ?[°º˚]? ?[cf]\b| ?[℃℉])?", _temperature),
    ("° º ˚ ℃ ℉ deg degs degc degf degr c cels fahr f feve",
     rf"(?=[0-9]){_NOT_AN_AGE}(?P<label>){_VALUE} ?"
     r"(?:(?:[°º˚]|deg(?:rees?|s)?(?=[cf]?\b)) ?(?:[cf]\b)?|[℃℉]|celsius|fahrenheit"
     r"|c\b(?![/.][ow]\b|[ -](?:section|diff\b|spine))|(?<=[.,][0-9])f\b|(?<=[.,][0-9] )f\b|(?<=1[01][0-9])f(?= fever)"
     r"|(?= fever))", _temperature),
    ("hr pr p puls hear tach brad",
     rf"\b(?:hr|pr|p|pulse|heart[ -]?(?:rate|beat)|tachy\w*|brady\w*){_LINK}{_VALUE}{_NOT_TIME}", _pulse),
    ("rr resp brea",
     rf"\b(?:rr|resps?|respirations?(?: are)?|respiratory rate|breathing rate){_LINK}{_VALUE}{_NOT_TIME}", _breathing),
    ("bpm bpms beat", rf"{_VALUE} ?(?:bpms?\b|beats)", _pulse),
    ("brea", rf"{_VALUE} breaths", _breathing),
    ("/ over",
     rf"(?:\b(?P<label>bp|pressure){_LINK})?"
     rf"(?<![0-9/.])(?P<value>[0-9]{{2,3}}) ?(?:/|over) ?(?P<diastolic>[0-9]{{2,3}})(?![0-9/])", _pressure),
    ("sp spo sao o sat sats satu oxyg oxim",
     r"\b(?:sp[o0]2|sao2|o2|sats?|saturations?|saturating|oxygen|oximetry)(?: on (?:room )?air)?"
     rf"(?: shows| dropped| fell)?{_LINK}{_VALUE}{_NOT_TIME}%?", _oxygen),
    ("gluc suga bgl bsl cbg bg rbs",
     rf"\b(?:glucose|blood sugars?|bgl|bsl|cbg|bg|rbs){_LINK}{_VALUE}{_NOT_TIME} ?(?P<unit>mmol|mg)?", _glucose),
    ("bmi mass", rf"\b(?:bmi|body mass index){_LINK}{_VALUE}", _body_mass),
    ("hb hgb hemo haem", rf"\b(?:hb|hgb|ha?emoglobin){_LINK}{_VALUE}{_NOT_TIME}", _hemoglobin),
    ("preg gest alon /",
     rf"{_VALUE}(?:[ -]?(?:weeks?|wks?|w|months?|/52)['’]?(?: of)?"
     r" (?:pregnan\w+|gestation\w*|along\b)|/40\b)", _gestation),
    ("at gest ga preg", rf"\b(?:at|gestation|ga|pregnant)[ :]+{_VALUE}(?:w\b|\+[0-6]\b)", _gestation),
    ("lmp peri mens",
     rf"\b(?:lmp|last (?:normal )?(?:menstrual )?period|last menses){_LINK}{_COUNT}"
     r" ?(?P<unit>d(?!ec)|w|m(?!a[ry])|/52|/7|/12)\w*\b(?![/.][0-9])", _last_period),
    ("took take swal inge ate",
     rf"\b(?:took|taken|swallowed|ingested|ate)(?: about| around| over)? {_COUNT}"
     r"(?! (?:mg|mcg|milligram|microgram|iu|unit|day|week|month)s?\b)(?: [a-z0-9]+){0,3}?"
     r" (?:tablets|pills|capsules|tabs|(?P<packs>packs|packets|boxes|strips) of \w+)\b"
     r"(?! (?:over|a |per|in the (?:last|past)))", _tablets),
)  # fmt: skip
_PATTERNS = [(frozenset(cues.split()), re.compile(pattern), judge) for cues, pattern, judge in _READINGS]


def vital_signs(sentence: str, age: float | None) -> Iterator[Mention]:
    """Read a lower-case sentence."""
    band = len(_AGE_STEPS) if age is None else bisect_right(_AGE_STEPS, age)
    taken, present = set(), set(_CUE.findall(sentence))
    for cues, pattern, judge in _PATTERNS:
        if cues.isdisjoint(present):
            continue
        for found in pattern.finditer(sentence):
            value = number(found["value"])
            if found.start("value") in taken:
                continue
            for finding in judge(found, value, band):
                taken.add(found.start("value"))
                yield from_number(finding, found.span(), value)
