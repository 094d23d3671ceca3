"""Give every distinct diagnosis its ICD-10-CM code, so that a name means the same as gold and as prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import compress
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from ddxkit.ddxplus.catalogue import Label, labels
from ddxkit.files.differentials import Entry, text_entry
from ddxkit.icd.coding import Coding
from ddxkit.icd.tree import load_tree, spell_code
from ddxkit.scoring.lists import Integers, Names
from ddxkit.scoring.overlap import Distinct, Paths
from ddxkit.scoring.paths import CATEGORY_LENGTH, pack, pack_valid, start_of, unpack


class NameCoder(Protocol):
    """What scoring asks of a `Coder`."""

    @property
    def name(self) -> str: ...
    def overrules(self, text: str) -> bool: ...
    def code(self, terms: list[str]) -> list[Coding]: ...


@dataclass(slots=True, eq=False)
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
    """Diagnoses by their number in `Names`. One that is just a valid code is held as that alone, for speed.

    `label_count` is set when the gold and the answers all come from one closed label set.
    """

    codes: Integers  # packed; 0 where there is none
    named: dict[int, Term]  # all that are not just a valid code
    label_count: int | None = None
    coder: str = "none"
    problems: list[str] = field(default_factory=list)

    def __getitem__(self, number: int) -> Term:
        code = self._spelled[number]
        return self.named.get(number) or Term(code, code, "given", code, code)

    @cached_property
    def _spelled(self) -> list[str]:
        return unpack(self.codes)

    @cached_property
    def names(self) -> Integers:
        """A number for each term, equal where the names are."""
        numbers, firsts = self.codes.copy(), dict[str, int]()
        for number, term in self.named.items():
            if term.key != term.code:
                numbers[number] = firsts.setdefault(term.key, number)
        return numbers

    @cached_property
    def keys(self) -> Integers:
        """A number for each term, equal where the codes are, or else the names."""
        return np.where(self.codes, self.codes, self.names)

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(self.keys)

    @cached_property
    def categories(self) -> Integers:
        """As `keys`, by the codes' categories."""
        return np.where(self.codes, start_of(self.codes, CATEGORY_LENGTH), self.names)

    @cached_property
    def identities(self) -> Paths:
        """What makes two diagnoses the same one in a set."""
        return (Distinct.of(self.names) if self.label_count else self.distinct).as_paths()

    @cached_property
    def undotted(self) -> list[str]:
        """What is compared with accepted codes: the author's own code comes first."""
        given = {number: term.given for number, term in self.named.items()}
        return [(given.get(number) or code).replace(".", "") for number, code in enumerate(self._spelled)]

    @property
    def unmapped_names(self) -> list[str]:
        unmapped = (term for term in self.named.values() if term.code is None and term.source != "unused")
        return list(dict.fromkeys(term.name for term in unmapped))


def resolve_terms(
    names: Names,
    in_gold: NDArray[np.bool_],
    in_answers: NDArray[np.bool_],
    coder: NameCoder | None,
    model_labels: Sequence[str] | None,
) -> Terms:
    codes = pack_valid(load_tree(), names)
    if coder:
        codes[np.fromiter(map(coder.overrules, unpack(codes)), bool)] = 0
    terms, is_code, by_entry = Terms(codes, {}), codes != 0, dict[Entry, Term]()
    for number, written in zip(np.flatnonzero(~is_code).tolist(), compress(names, (~is_code).tolist()), strict=False):
        entry = text_entry(written.strip()) if isinstance(written, str) else written
        terms.named[number] = by_entry.setdefault(entry, Term(entry.name, _key(entry.name)))

    def among(chosen: NDArray[np.bool_]) -> dict[Entry, Term]:
        members = {terms.named[number] for number in np.flatnonzero(chosen & ~is_code).tolist()}
        return {entry: term for entry, term in by_entry.items() if term in members}

    is_used = in_gold | in_answers
    gold, used = list(among(in_gold).values()), among(is_used)
    for entry, term in used.items():
        if coder and coder.overrules(entry.name):
            term.source = "override"
        else:
            _take_given_code(term, entry, terms.problems)

    is_ddxplus = bool(gold) and not is_code[in_gold].any() and all(term.key in _ddxplus_labels() for term in gold)
    label_keys = {_key(label) for label in model_labels or ([entry.label for entry in labels()] if is_ddxplus else ())}
    if label_keys and not is_code[is_used].any() and all(term.key in label_keys for term in used.values()):
        terms.label_count = len(label_keys)

    # The gold's reading of a name stands for everyone, unless gold and answer each give their own code.
    in_gold_by_name = {term.key: term for term in reversed(gold)}
    followers = [
        (term, leader)
        for term in used.values()
        if (leader := in_gold_by_name.get(term.key, term)) is not term and not (term.given and leader.given)
    ]
    for term, _ in followers:
        term.source = "gold"
    terms.coder = _code_names(list(used.values()), coder, is_ddxplus, terms.problems)
    for term, leader in followers:
        term.code, term.confidence, term.alternatives = leader.code, leader.confidence, leader.alternatives
        term.source = leader.source if not term.given else "given" if term.given == leader.code else "gold"
    codes[~is_code] = pack([term.code or "" for term in terms.named.values()])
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


def _code_names(terms: list[Term], coder: NameCoder | None, is_ddxplus: bool, problems: list[str]) -> str:
    """Give the name of what coded them. Lists of codes or of DDXPlus labels are scored without loading a coder."""
    for term in terms:
        if term.source == "coder" and is_ddxplus and (label := _ddxplus_labels().get(term.key)):
            term.source, term.code = "label", label.icd10
    waiting = [term for term in terms if term.source in ("coder", "override")]
    used = ["ddxplus-labels"] if is_ddxplus else []
    if waiting:
        from ddxkit.icd.coder import bundled_coder

        coder = coder or bundled_coder()
        used.append(coder.name)
        codings = coder.code([term.name for term in waiting])
        for term, coding in zip(waiting, codings, strict=True):
            term.code, term.confidence = coding.code, coding.confidence
            term.alternatives = [alternative.code for alternative in coding.alternatives]
        if kept := [coding.reason for coding in codings if coding.code and coding.reason]:
            problems.append(f"{len(kept):,} names keep their offline code ({kept[0]})")
    return "+".join(used) or "none"


def _key(name: str) -> str:
    key = " ".join(name.casefold().split())
    label = _ddxplus_labels().get(key)
    return label.label.casefold() if label else key


@cache
def _ddxplus_labels() -> dict[str, Label]:
    return {name.casefold(): entry for entry in labels() for name in (entry.label, entry.name, entry.french)}
