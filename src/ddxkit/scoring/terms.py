"""Give every distinct diagnosis its ICD-10-CM code, so that a name means the same as gold and as prediction."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ddxkit.ddxplus.catalogue import Label, labels
from ddxkit.files.differentials import Entry
from ddxkit.icd.coder import Coder, bundled_coder
from ddxkit.icd.tree import load_tree, spell_code
from ddxkit.scoring.lists import Integers


@dataclass(slots=True)
class Term:
    """`given` is the author's own valid code. An `unused` term was cut from every list."""

    name: str
    key: str
    source: Literal["unused", "given", "invalid", "label", "coder", "override", "gold"] = "unused"
    code: str | None = None
    given: str | None = None
    confidence: float | None = None
    alternatives: Sequence[str] = ()


@dataclass
class Terms:
    """`label_count` is set when the gold and the answers all come from one closed label set."""

    all: list[Term]
    label_count: int | None = None
    coder: str = "none"
    problems: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> Integers:
        """A number for each term, equal where the names are."""
        return _numbered(term.key for term in self.all)

    def keys(self, length: int | None = None) -> Integers:
        """A number for each term, equal where the codes' first `length` characters are, or else the names."""
        return _numbered(term.code[:length] if term.code else (term.key,) for term in self.all)

    @cached_property
    def identities(self) -> Integers:
        """What makes two diagnoses the same one in a set."""
        return self.names if self.label_count else self.keys()

    @property
    def unmapped_names(self) -> list[str]:
        return list(dict.fromkeys(term.name for term in self.all if term.code is None and term.source != "unused"))


def resolve_terms(
    entries: Sequence[Entry],
    in_gold: NDArray[np.bool_],
    in_answers: NDArray[np.bool_],
    coder: Coder | None,
    model_labels: Sequence[str] | None,
) -> Terms:
    terms = Terms([Term(entry.name, _key(entry.name)) for entry in entries])
    gold = [terms.all[number] for number in np.flatnonzero(in_gold).tolist()]
    used = np.flatnonzero(in_gold | in_answers).tolist()
    for number in used:
        if coder and coder.overrules(entries[number].name):
            terms.all[number].source = "override"
        else:
            _take_given_code(terms.all[number], entries[number], terms.problems)

    is_ddxplus = bool(gold) and all(term.key in _ddxplus_labels() for term in gold)
    label_keys = {_key(label) for label in model_labels or ([entry.label for entry in labels()] if is_ddxplus else ())}
    if label_keys and all(terms.all[number].key in label_keys for number in used):
        terms.label_count = len(label_keys)

    # The gold's reading of a name stands for everyone, unless gold and answer each give their own code.
    in_gold_by_name = {term.key: term for term in reversed(gold)}
    followers = [
        (term, leader)
        for term in map(terms.all.__getitem__, used)
        if (leader := in_gold_by_name.get(term.key, term)) is not term and not (term.given and leader.given)
    ]
    for term, _ in followers:
        term.source = "gold"
    _code_names(terms, coder, is_ddxplus)
    for term, leader in followers:
        term.code, term.confidence, term.alternatives = leader.code, leader.confidence, leader.alternatives
        term.source = leader.source if not term.given else "given" if term.given == leader.code else "gold"
    return terms


def _take_given_code(term: Term, entry: Entry, problems: list[str]) -> None:
    tree, is_bare = load_tree(), entry.code in (None, entry.name)
    written = entry.code or entry.name
    code = written if written in tree else spell_code(written)
    if code is not None and code in tree:
        term.source, term.code, term.given = "given", code, code
        term.key = code if is_bare else term.key
    elif code is None and entry.code is None:
        term.source = "coder"
    else:
        term.source = "invalid" if is_bare else "coder"
        outcome = "It matches only itself" if is_bare else f"{entry.name[:60]!r} is coded by its name"
        problems.append(f"{tree.why_invalid(written)}. {outcome}")


def _code_names(terms: Terms, coder: Coder | None, is_ddxplus: bool) -> None:
    """Lists of codes or of DDXPlus labels are scored without loading a coder."""
    for term in terms.all:
        if term.source == "coder" and is_ddxplus and (label := _ddxplus_labels().get(term.key)):
            term.source, term.code = "label", label.icd10
    waiting = [term for term in terms.all if term.source in ("coder", "override")]
    used = ["ddxplus-labels"] if is_ddxplus else []
    if waiting:
        coder = coder or bundled_coder()
        used.append(coder.name)
        codings = coder.code([term.name for term in waiting])
        for term, coding in zip(waiting, codings, strict=True):
            term.code, term.confidence = coding.code, coding.confidence
            term.alternatives = [alternative.code for alternative in coding.alternatives]
        if kept := [coding.reason for coding in codings if coding.code and coding.reason]:
            terms.problems.append(f"{len(kept):,} names keep their offline code ({kept[0]})")
    terms.coder = "+".join(used) or "none"


def _key(name: str) -> str:
    key = " ".join(name.casefold().split())
    label = _ddxplus_labels().get(key)
    return label.label.casefold() if label else key


@cache
def _ddxplus_labels() -> dict[str, Label]:
    return {name.casefold(): entry for entry in labels() for name in (entry.label, entry.name, entry.french)}


def _numbered(keys: Iterable[Hashable]) -> Integers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
