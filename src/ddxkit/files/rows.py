"""One row of a table, whatever the file's format."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

CODE_FENCE = r"```\w*"  # around a table that was copied from a chat
USUAL_UNIT = r"years?|yrs?|y|f/m|m/f"  # Any other, such as months, changes what the column means.


@lru_cache(maxsize=1024)
def column_key(header: str) -> str:
    """`Accepted Codes`, `accepted-codes` and `acceptedCodes` are all `accepted_codes`, and `Age (years)` is `age`."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", header))
    words = re.sub(rf"(?i)(?<=.)[(\[]({USUAL_UNIT})[)\]]$", "", words.strip())
    return "_".join(re.split(r"[\s_-]+", words.strip())).lower()


@lru_cache(maxsize=64)
def _keyed(headers: tuple[str, ...]) -> tuple[tuple[str, ...] | None, Mapping[str, str]]:
    """The keys are None where the headers are keys already."""
    keys = tuple(column_key(str(header)) for header in headers)
    return None if keys == headers else keys, dict(zip(keys, map(str, headers), strict=True))


def cell_text(value: object) -> str:
    """A cell as it was typed: spreadsheets store the id 7 as 7.0, and data frames store nothing as NaN."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


@dataclass(slots=True)
class Row:
    """`number` is what an editor or a spreadsheet shows beside the row. A row with an `error` may lack cells."""

    number: int
    cells: dict[str, object]
    error: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)  # column key -> the file's own spelling
    file: str = ""  # within a folder of tables

    @classmethod
    def from_record(cls, number: int, record: Mapping[str, object]) -> "Row":
        keys, headers = _keyed(tuple(record))
        return cls(number, dict(zip(keys, record.values(), strict=True) if keys else record), None, headers)

    @property
    def place(self) -> str:
        return f"{self.file}, row {self.number}" if self.file else f"row {self.number}"

    def get(self, column: str) -> object:
        return self.cells.get(column_key(column))

    def text(self, column: str) -> str:
        """The cell without surrounding space; empty if the row has no such column."""
        cell = self.cells.get(column_key(column), "")
        return (cell if isinstance(cell, str) else cell_text(cell)).strip()
