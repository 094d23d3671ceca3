"""Age and sex as people type them in a column."""

import re
import unicodedata
from functools import lru_cache

from ddxkit.errors import InputError
from ddxkit.files.rows import Row, cell_text, column_key
from ddxkit.schema import MAX_AGE, Sex

_UNKNOWN = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "unk", "not known", "not stated"}
_SEXES: dict[str, Sex | None] = {
    **dict.fromkeys(("f", "female", "fem", "woman", "w", "girl"), "F"),
    **dict.fromkeys(("m", "male", "man", "boy"), "M"),
    **dict.fromkeys(("u", "x", "o", "other", "intersex", "non-binary", "nonbinary", "prefer not to say"), None),
}
_UNITS_PER_YEAR = {"y": 1, "m": 12, "w": 365.25 / 7, "d": 365.25}
_UNIT = r"y(?:ears?|rs?|/?o|\.o)?|m(?:onths?|ths?|os?)?|w(?:eeks?|ks?)?|d(?:ays?)?"
_AGE_PART = rf"((?:\d+(?:,\d\d?|\.\d*)?|\.\d+)(?:e[+-]?\d\d?)?)\+?[ -]*({_UNIT})?"
_AGE = re.compile(rf"{_AGE_PART}(?:(?<=[a-z]),? ?{_AGE_PART}(?<=[a-z]))?(?:[ -]old)?")
_UNIT_IN_HEADER = re.compile(r"[_(\[](years?|yrs?|months?|mos?|mths?|weeks?|wks?|days?)[)\]]?$")
_AGE_HEADER = re.compile(rf"age(?:_?[(\[]?in)?_?{_UNIT_IN_HEADER.pattern}")


def _plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).lower().split()).removesuffix(".")


def _quoted(text: str) -> str:
    """A long cell may be a note in the wrong column, which a message must not repeat."""
    return f" '{text}'" if len(text) <= 12 else ""


def age_cell(row: Row, column: str) -> object:
    """A header such as `Age (months)` or `age_in_days` gives the unit of its bare numbers."""
    for key, unit in _age_columns(column_key(column), tuple(row.cells)):
        if text := row.text(key):
            return f"{text} {unit}" if unit and text[-1].isdecimal() else text
    return None


@lru_cache(maxsize=64)
def _age_columns(chosen: str, keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """The columns to try, each with its unit. The longest unit comes first."""
    spelled = [key for key in keys if key == chosen or (chosen == "age" and _AGE_HEADER.fullmatch(key))]
    units = {key: found[1][0] if (found := _UNIT_IN_HEADER.search(key)) else "" for key in spelled}
    return sorted(units.items(), key=lambda column: _UNITS_PER_YEAR.get(column[1], 0))


def parse_age(value: object) -> float | None:
    """Years, from `45`, `45.0`, `45 y/o`, `6 months` or `2y 3m`."""
    return _age(cell_text(value))


@lru_cache(maxsize=1024)
def _age(cell: str) -> float | None:
    text = _plain(cell)
    if text in _UNKNOWN:
        return None
    match = _AGE.fullmatch(text) if len(text) < 40 else None
    if match is None:
        raise InputError(f"the age{_quoted(text)} is not a number from 0 to {MAX_AGE} or a time such as '6 months'")
    parts = [match.group(1, 2), match.group(3, 4)]
    years = sum(float(n.replace(",", ".")) / _UNITS_PER_YEAR[(unit or "y")[0]] for n, unit in parts if n)
    if years > MAX_AGE:
        raise InputError(f"the age{_quoted(text)} is over {MAX_AGE} years")
    return round(years, 3)


def parse_sex(value: object) -> Sex | None:
    """`F` or `M` from `f`, `Female`, `Woman` and the like. Digits are refused: data sets disagree on them."""
    return _sex(cell_text(value))


@lru_cache(maxsize=64)
def _sex(cell: str) -> Sex | None:
    text = _plain(cell)
    if text not in _SEXES and text not in _UNKNOWN:
        raise InputError(f"the sex{_quoted(text)} is not F, M, female, male or empty")
    return _SEXES.get(text)
