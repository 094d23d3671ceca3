"""Coded terms to learn from: the tabular list, the Alphabetic Index, public terminologies and our own names."""

import csv
import gzip
import re
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from ddxkit.icd.common_names import common_names
from ddxkit.icd.tree import data_file
from ddxkit.icd.wording import name_key, plain
from ddxkit.knowledge.blocks import read_folder
from ddxkit.knowledge.conditions import KEYS

_CONNECTOR = re.compile(
    r"(with|without|due to|in|of|by|from|following|after|during|complicat\w+|associated|caused|affecting|involving"
    r"|secondary to|resulting|causing|and|for|on|at|to|as|not)\b"
)
_BRACKETED = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
_OTHER = re.compile(r"\bspecified( (type|site|form|cause))?( NEC)?$")
_IDLE = re.compile(r"\b(NEC|NOS|unspecified|not elsewhere classified|meaning)\b", re.I)
_NEOPLASMS = {
    "malignant_primary": (0.6, ["{} cancer", "carcinoma of {}", "malignant {} tumor", "{} malignancy"]),
    "malignant_secondary": (0.1, ["{} metastasis", "secondary malignant neoplasm of {}", "cancer metastatic to {}"]),
    "in_situ": (0.1, ["carcinoma in situ of {}"]),
    "benign": (0.15, ["benign {} tumor", "benign neoplasm of {}"]),
    "uncertain": (0.05, ["neoplasm of uncertain behavior of {}"]),
    "unspecified": (0.15, ["{} tumor", "{} neoplasm"]),
}
_TERMINOLOGIES = {"doid": "ontology", "mondo": "ontology", "ciel_2018": "ciel", "ciel_starter_2025": "ciel"}


class Term(NamedTuple):
    """Wordings of one coded term. `weight` is how often it is drawn; `modifiers` may be added without changing it."""

    wordings: list[str]
    code: str
    source: str
    weight: float = 1.0
    modifiers: tuple[str, ...] = ()


def public_terms(folder: Path) -> list[Term]:
    terms = [*_tabular_terms(), *_index_terms(folder), *_neoplasm_terms(folder)]
    for name, source in _TERMINOLOGIES.items():
        terms += [Term([row["term"]], row["cm2026"], source, 0.8) for row in _rows(folder, f"{name}.tsv.gz")]
    cleaned = (term._replace(wordings=list(dict.fromkeys(filter(None, map(plain, term.wordings))))) for term in terms)
    return [term for term in cleaned if term.wordings]


def own_terms() -> list[Term]:
    """The common names, and the other names of the general model's conditions, which are looser."""
    terms = [Term([plain(name)], code, "own", 6.0) for name, code in common_names()]
    known = {name_key(term.wordings[0]) for term in terms}
    for block in read_folder("conditions", KEYS):
        for wording in map(plain, [block.title, *block.items("aka")]):
            if name_key(wording) not in known:
                known.add(name_key(wording))
                terms.append(Term([wording], block.required("icd10"), "conditions", 2.5))
    return terms


def index_wordings(entry: str) -> list[str]:
    """An Index entry in spoken order: `Hernia | inguinal | with | gangrene` is inguinal hernia with gangrene."""
    levels = [_alternatives(_IDLE.sub("", _OTHER.sub("other", level)).strip()) for level in entry.split(" | ")]
    wordings = []
    for head, *rest in islice(product(*levels), 6):
        split = next((place for place, level in enumerate(rest) if _CONNECTOR.match(level)), len(rest))
        wordings.append(" ".join([*reversed(rest[:split]), head, *rest[split:]]))
    return wordings


def _alternatives(level: str) -> list[str]:
    """Commas part either forms of one word (`Disease, diseased`) or words that belong together."""
    parts = level.split(", ")
    if len({part[:3].lower() for part in parts}) == 1:
        return parts
    return [level if _CONNECTOR.match(parts[-1]) or _CONNECTOR.match(level) else " ".join(reversed(parts))]


def _rows(folder: Path, pattern: str) -> Iterator[dict[str, str]]:
    with gzip.open(max(folder.glob(pattern), default=folder / pattern), "rt", encoding="utf-8") as file:
        yield from (row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["cm2026"])


def _tabular_terms() -> Iterator[Term]:
    for entry in ElementTree.parse(data_file("*tabular*.xml")).iter("diag"):
        notes = [entry.find("desc"), *entry.findall("inclusionTerm/note"), *entry.findall("includes/note")]
        for text in (note.text for note in notes if note is not None and note.text):
            bare = _IDLE.sub("", _BRACKETED.sub("", text))
            wordings = [bare, _BRACKETED.sub("", text), " ".join(_alternatives(bare.strip(" ,")))]
            yield Term(wordings, entry.findtext("name", ""), "tabular", 1.0, _modifiers(text))


def _index_terms(folder: Path) -> Iterator[Term]:
    for row in _rows(folder, "icd10cm_index_*.tsv.gz"):
        # The file resolves every "see Neoplasm, benign, by site" to the code of a lipoma.
        if row["kind"] == "see_resolved" and row["cm2026"] == "D17.9" and not re.search("(?i)lip|fat", row["term"]):
            continue
        weight = 1.5 if row["term"].count("|") < 2 else 0.8
        yield Term(index_wordings(row["term"]), row["cm2026"], "index", weight, _modifiers(row["nonessential"] or ""))


def _neoplasm_terms(folder: Path) -> Iterator[Term]:
    for row in _rows(folder, "icd10cm_neoplasm_*.tsv.gz"):
        weight, patterns = _NEOPLASMS[row["kind"]]
        sites = index_wordings(row["term"].partition(" | ")[2])[:2]
        wordings = [pattern.format(site) for site in sites for pattern in patterns]
        yield Term(wordings, row["cm2026"], "index", weight if "|" in row["term"] else 1.0)


def _modifiers(text: str) -> tuple[str, ...]:
    return tuple(plain(each) for each in _BRACKETED.findall(text) if each[:1].isalpha() and not _CONNECTOR.match(each))
