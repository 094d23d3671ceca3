"""A list of diagnoses from one cell: a real list, a JSON or Python literal, or prose."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from ddxkit.errors import InputError
from ddxkit.files.literals import parse_literal
from ddxkit.files.prose import BRACKETED_CODE, split_prose
from ddxkit.files.rows import cell_text, column_key

MAX_LIST_LENGTH = 1_000
MAX_LIST_CHARACTERS = 200_000
_NAME_KEYS = ("label", "name", "diagnosis", "condition", "disease", "text", "title")
_CODE_KEYS = ("icd10", "code", "icd_10", "icd10_code", "icd_10_code", "icd_code")
_FENCE = re.compile(r"```(?:json|python)?\s*([\[{].*)```", re.DOTALL)


class Entry(NamedTuple):
    """A diagnosis as its author gave it. The name may itself be a code."""

    name: str
    code: str | None = None


def text_entry(text: str) -> Entry:
    """`Pneumonia (J18.9)` is a name with its code, but `Trisomy 21 (T21)` is a name with its short form."""
    match = BRACKETED_CODE.search(text) if text.endswith(")") else None
    if match and match.start() and match[1][1:] not in text[: match.start()] and match.end() == len(text):
        return Entry(text[: match.start()].strip(), match[1])
    return Entry(text)


def parse_differential(cell: object) -> tuple[Entry, ...]:
    """Keep the author's order, except that `[name, probability]` pairs are put most probable first."""
    if isinstance(cell, str):
        cell = _parse_text(cell.strip())
    if isinstance(cell, Mapping):
        cell = _unwrap(cell)
    if not isinstance(cell, list | tuple):
        if cell_text(cell):
            raise InputError("the differential is not a list or text")
        return ()
    if len(cell) > MAX_LIST_LENGTH:
        raise InputError(f"the list has {len(cell):,} diagnoses; the limit is {MAX_LIST_LENGTH:,}")
    if set(map(type, cell)) == {str}:
        return tuple([text_entry(name) for item in cell if (name := item.strip())])
    if all(isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[1], int | float) for item in cell):
        cell = [name for name, _ in sorted(cell, key=lambda pair: _rank(pair[1]))]
    return tuple(entry for entry in map(_entry, cell) if entry.name)


def _rank(probability: float) -> float:
    """NaN, a data frame's missing value, goes last: left in, it would scramble the order of the others."""
    return math.inf if isinstance(probability, float) and math.isnan(probability) else -probability


def parse_codes(cell: object) -> tuple[str, ...]:
    """Codes from a list, or from text with any separator."""
    return tuple(code.upper() for code in re.findall(r"[^\s,;|\[\]()'\"]+", cell_text(cell)))


def _parse_text(text: str) -> object:
    if len(text) > MAX_LIST_CHARACTERS:
        raise InputError(f"the list is over {MAX_LIST_CHARACTERS:,} characters")
    literal = fenced[1].strip() if "```" in text and (fenced := _FENCE.search(text)) else text
    if not re.match(r"\[\s*[\]\[({'\"]|\{", literal):
        return split_prose(text.strip("[]") if text[:1] + text[-1:] == "[]" else text)
    if (value := parse_literal(literal)) is None:
        raise InputError("the list starts like JSON but is damaged or cut short")
    return value


def _unwrap(cell: Mapping[str, object]) -> object:
    """An object is probabilities by name, one diagnosis, or a wrapper around the list."""
    if all(isinstance(value, int | float) for value in cell.values()):
        return list(cell.items())
    lists = [value for value in cell.values() if isinstance(value, list)]
    if len(lists) == 1 and not any(isinstance(cell.get(key), str) for key in _NAME_KEYS):
        return lists[0]
    return cell.get("differential", [cell])


def _entry(item: object) -> Entry:
    if isinstance(item, str) or item is None:
        return text_entry((item or "").strip())
    if not isinstance(item, Mapping):
        raise InputError("a diagnosis in the list is not a name, a code or an object with a 'name'")
    fields = {column_key(str(key)): cell_text(value).strip() for key, value in item.items()}
    code = next((fields[key] for key in _CODE_KEYS if fields.get(key)), None)
    name = next((fields[key] for key in _NAME_KEYS if fields.get(key)), code)
    if name is None:
        raise InputError("a diagnosis in the list has no 'name' or 'icd10'")
    return Entry(name, code)
