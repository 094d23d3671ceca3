"""The model-written names in `names/`: what differentials commonly say, each with its default code."""

from collections.abc import Iterator, Mapping
from pathlib import Path

# Abbreviations that count only in capitals and on their own.
EVERYDAY_WORDS = frozenset({"add", "all", "cap", "dish", "dress", "gist", "hit", "odd", "pad", "pan", "pots", "ten"})
_SHORTHAND = {
    "abd": "abdominal", "ac": "acute", "ca": "cancer", "chr": "chronic", "dis": "disease", "dm": "diabetes mellitus",
    "dz": "disease", "fx": "fracture", "gi": "gastrointestinal", "hge": "hemorrhage", "htn": "hypertension",
    "inf": "infection", "lt": "left", "mets": "metastases", "rt": "right", "synd": "syndrome", "tb": "tuberculosis",
}  # fmt: skip


def common_names() -> Iterator[tuple[str, str]]:
    """Pairs of name and code."""
    for path in sorted((Path(__file__).parent / "names").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                code, _, names = line.partition(" ")
                yield from ((name.strip(), code) for name in names.split(";"))


def abbreviations(codes: Mapping[str, str]) -> dict[str, str]:
    """Given plain names and their codes: ward shorthand, and each name that is the initials of another."""
    first_last = reversed(list(codes.items()))  # So that the first name with those initials wins.
    spelt_out = {("".join(word[0] for word in name.split()), code): name for name, code in first_last if " " in name}
    return _SHORTHAND | {
        short: name
        for (short, code), name in spelt_out.items()
        if codes.get(short) == code and short not in EVERYDAY_WORDS
    }
