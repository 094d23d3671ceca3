"""Numbers that stand for a finding: vital signs, judged against the age, and a few counts."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator

from ddxkit.reading.mention import Mention
from ddxkit.reading.numerals import DECIMAL, NUMBER, number

# Each limit has one entry for under 1 year, 1-2, 3-5, 6-11, and 12 or over (also used when the age is unknown).
ADULT_RANGES_FROM = 12
_AGE_STEPS = (1, 3, 6, ADULT_RANGES_FROM)
_FAST_PULSE = (160, 150, 135, 120, 100)
_SLOW_PULSE = (90, 80, 70, 60, 55)
_FAST_BREATHING = (55, 40, 32, 26, 21)
_LOW_SYSTOLIC = (65, 72, 78, 85, 95)

_LINK = (
    r"(?:[ :=~(-]|\b(?:is|was|of|at|to|up|about|around|only|now|reading|reads|measured|recorded|level|rate"
    r"|has been|as high as|hit|reached|today)\b){0,12}"
)
_NOT_TIME = r"(?![0-9]|[.,][0-9]|/[0-9]|[ -]?(?:days?|weeks?|hours?|hrs?|months?|years?|mins?\b|minutes?|times|[dh]\b))"

# A judge gives the findings of a reading; a leading minus marks one as absent.
Judge = Callable[[re.Match[str], float, int], list[str]]


def _temperature(found: re.Match[str], degrees: float, band: int) -> list[str]:
    celsius = round((degrees - 32) / 1.8, 1) if degrees > 80 else degrees
    if not 28 <= celsius <= 44 or (celsius < 35 and not found["label"]):
        return []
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
    return ["slow_pulse"] if rate < _SLOW_PULSE[band] else ["-fast_pulse", "-slow_pulse"]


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
    return ["low_oxygen" if percent < 94 else "-low_oxygen"] if 40 <= percent <= 100 else []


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
_READINGS: tuple[tuple[str, Judge], ...] = (
    (rf"\b(?P<label>t|tmax|temp\w*|fevers?|febrile|pyrexia\w*|thermometer)\.?"
     rf"{_LINK}{_VALUE}{_NOT_TIME}(?: ?[°º˚]? ?[cf]\b)?", _temperature),
    (rf"(?P<label>){_VALUE} ?(?:(?:[°º˚]|deg(?:rees)?) ?(?:[cf]\b)?|c\b|celsius|fahrenheit"
     r"|(?<=[.,][0-9])f\b|(?<=[.,][0-9] )f\b|(?= fever))", _temperature),
    (rf"\b(?:hr|pr|p|pulse|heart ?(?:rate|beat)|tachy\w*|brady\w*){_LINK}{_VALUE}{_NOT_TIME}", _pulse),
    (rf"{_VALUE} ?(?:bpm|beats)", _pulse),
    (rf"(?:\b(?P<label>bp|pressure){_LINK})?"
     rf"(?<![0-9/.])(?P<value>[0-9]{{2,3}}) ?(?:/|over) ?(?P<diastolic>[0-9]{{2,3}})(?![0-9/])", _pressure),
    (rf"\b(?:rr|resps?|respirations?(?: are)?|respiratory rate|breathing rate){_LINK}{_VALUE}{_NOT_TIME}", _breathing),
    (rf"{_VALUE} breaths", _breathing),
    (rf"\b(?:sp[o0]2|sao2|o2|sats?|saturations?|saturating|oxygen|oximetry)(?: on (?:room )?air)?(?: shows)?"
     rf"{_LINK}{_VALUE}{_NOT_TIME}%?", _oxygen),
    (rf"\b(?:glucose|blood sugars?|bgl|bsl|cbg|bg|rbs){_LINK}{_VALUE}{_NOT_TIME} ?(?P<unit>mmol|mg)?", _glucose),
    (rf"\b(?:bmi|body mass index){_LINK}{_VALUE}", _body_mass),
    (rf"\b(?:hb|hgb|ha?emoglobin){_LINK}{_VALUE}{_NOT_TIME}", _hemoglobin),
    (rf"{_VALUE}(?:[ -]?(?:weeks?|wks?|w|months?|/52)['’]?(?: of)?"
     r" (?:pregnan\w+|gestation\w*|along\b)|/40\b)", _gestation),
    (rf"\b(?:at|gestation|ga|pregnant)[ :]+{_VALUE}(?:w\b|\+[0-6]\b)", _gestation),
    (rf"\b(?:lmp|last (?:normal )?(?:menstrual )?period|last menses){_LINK}{_COUNT}"
     r" ?(?P<unit>[dwm]|/52|/7|/12)\w*", _last_period),
    (rf"\b(?:took|taken|swallowed|ingested|ate)(?: about| around| over)? {_COUNT}(?: [a-z0-9]+){{0,3}}?"
     r" (?:tablets|pills|capsules|tabs|(?P<packs>packs|packets|boxes|strips) of \w+)\b"
     r"(?! (?:over|a |per|in the (?:last|past)))", _tablets),
)  # fmt: skip
_PATTERNS = [(re.compile(pattern), judge) for pattern, judge in _READINGS]


def vital_signs(sentence: str, age: float | None) -> Iterator[Mention]:
    """Read a lower-case sentence."""
    band = len(_AGE_STEPS) if age is None else bisect_right(_AGE_STEPS, age)
    taken = set()
    for pattern, judge in _PATTERNS:
        for found in pattern.finditer(sentence):
            value = number(found["value"])
            if found.start("value") in taken:
                continue
            for finding in judge(found, value, band):
                taken.add(found.start("value"))
                yield Mention(
                    finding.lstrip("-"), *found.span(), "absent" if finding[0] == "-" else "present", value=value
                )
