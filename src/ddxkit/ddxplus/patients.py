"""A row of a DDXPlus patient file, in any of the releases' spellings."""

import ast
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from ddxkit.ddxplus.catalogue import evidences, labels
from ddxkit.errors import InputError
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
    codes = _evidence_codes()
    try:
        found = tuple(codes[str(code)] for code in _list(row.get("evidences"), "EVIDENCES"))
    except KeyError as error:
        raise InputError(f"unknown evidence {error.args[0][:60]}") from None
    pathology = str(row.get("pathology") or "").strip()
    differential = _differential(_list(row.get("differential_diagnosis") or [], "DIFFERENTIAL_DIAGNOSIS"))
    return Patient(
        _age(row.get("age")), _sex(row.get("sex")), found, _label(pathology) if pathology else None, differential
    )


def _list(cell: object, column: str) -> list[object]:
    if isinstance(cell, str) and len(cell) <= MAX_CELL_CHARACTERS:
        # Nearly every cell is a flat list of plain quoted words, which splits 30 times faster than it evaluates.
        if cell.startswith("['") and cell.endswith("']") and "\\" not in cell:
            items: list[object] = [*cell[2:-2].split("', '")]
            if cell.count("'") == 2 * len(items):
                return items
        try:
            cell = ast.literal_eval(cell.strip())
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            cell = None
    if not isinstance(cell, list):
        raise InputError(f"{column} is not a list such as ['a', 'b']")
    return cell


def _differential(entries: list[object]) -> tuple[str, ...]:
    ranked = []
    for entry in entries:
        match entry:
            case str():
                ranked.append((0.0, _label(entry)))
            case [str(name), int(probability) | float(probability)]:
                ranked.append((-probability, _label(name)))
            case _:
                raise InputError("DIFFERENTIAL_DIAGNOSIS must hold names, or pairs of a name and a probability")
    return tuple(name for _, name in sorted(ranked, key=lambda pair: pair[0]))


def _age(cell: object) -> int:
    try:
        age = float(str(cell))
    except ValueError:
        age = -1
    if not 0 <= age <= MAX_AGE:
        raise InputError(f"AGE must be a number from 0 to {MAX_AGE}")
    return int(age)


def _sex(cell: object) -> Sex:
    match str(cell).strip().upper():
        case "F" | "FEMALE":
            return "F"
        case "M" | "MALE":
            return "M"
    raise InputError("SEX must be F or M")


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
