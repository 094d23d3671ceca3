"""A row of a DDXPlus patient file, in any of the releases' spellings."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import itemgetter
from typing import Any

from ddxkit.ddxplus.catalogue import evidences, labels
from ddxkit.errors import InputError
from ddxkit.files.demographics import parse_age, parse_sex
from ddxkit.files.literals import parse_literal
from ddxkit.files.rows import cell_text
from ddxkit.schema import MAX_AGE, Sex

MAX_CELL_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class Patient:
    """Codes and labels are the English release's. The differential has the most probable first, where known."""

    age: int
    sex: Sex
    evidences: tuple[str, ...]
    pathology: str | None = None
    differential: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> int:
        """40 bits of a hash of age, sex and sorted evidences: the same patient in any file gives the same number."""
        identity = f"{self.age} {self.sex} {' '.join(sorted(self.evidences))}"
        return int.from_bytes(hashlib.blake2b(identity.encode(), digest_size=5).digest())


def parse_patient(row: Mapping[str, object]) -> Patient:
    """Read a row whose column names are in lower case."""
    found = _evidences(_list(row.get("evidences"), "EVIDENCES"))
    pathology = str(row.get("pathology") or "").strip()
    differential = _differential(_list(row.get("differential_diagnosis") or [], "DIFFERENTIAL_DIAGNOSIS"))
    age, sex = _person(cell_text(row.get("age")), cell_text(row.get("sex")))
    return Patient(age, sex, found, _label(pathology) if pathology else None, differential)


def _list(cell: object, column: str) -> list[Any]:
    if isinstance(cell, str):
        if len(cell) > MAX_CELL_CHARACTERS:
            raise InputError(f"{column} is over {MAX_CELL_CHARACTERS:,} characters")
        cell = parse_literal(cell)
    if not isinstance(cell, list):
        raise InputError(f"{column} is not a list such as ['a', 'b']")
    return cell


def _evidences(codes: list[Any]) -> tuple[str, ...]:
    try:
        return tuple(map(_evidence_codes().__getitem__, codes))
    except KeyError as error:
        raise InputError(f"unknown evidence {cell_text(error.args[0])[:60]}") from None
    except TypeError:
        raise InputError("EVIDENCES must hold codes such as 'E_91'") from None


def _differential(entries: list[Any]) -> tuple[str, ...]:
    if set(map(type, entries)) == {str}:
        return tuple(map(_label, entries))
    return tuple(map(itemgetter(0), sorted(map(_with_probability, entries), key=itemgetter(1), reverse=True)))


def _with_probability(entry: Any) -> tuple[str, float]:
    """An Arrow list has one type, so Parquet holds a pair as a struct or as two strings."""
    if isinstance(entry, str):
        return _label(entry), 0
    try:
        name, share = entry.values() if isinstance(entry, dict) else entry
        name, probability = (name, float(share)) if isinstance(name, str) else (share, float(name))
    except (TypeError, ValueError, OverflowError):
        name, probability = None, math.nan
    if not (isinstance(name, str) and math.isfinite(probability)):
        raise InputError("DIFFERENTIAL_DIAGNOSIS must hold names, or pairs of a name and a probability")
    return _label(name), probability


@lru_cache(maxsize=1024)
def _person(age_cell: str, sex_cell: str) -> tuple[int, Sex]:
    age, sex = parse_age(age_cell), parse_sex(sex_cell)
    if age is None:
        raise InputError(f"AGE must be a number from 0 to {MAX_AGE}")
    if sex is None:
        raise InputError("SEX must be F or M")
    return int(age), sex


@lru_cache(maxsize=1024)
def _label(name: str) -> str:
    try:
        return _label_spellings()[name.casefold()]
    except KeyError:
        raise InputError(f"'{name[:60]}' is not one of DDXPlus's 49 conditions") from None


@cache
def _evidence_codes() -> dict[str, str]:
    return {spelling: code for code, evidence in evidences().items() for spelling in (code, evidence.french)}


@cache
def _label_spellings() -> dict[str, str]:
    return {name.casefold(): entry.label for entry in labels() for name in (entry.label, entry.french, entry.name)}
