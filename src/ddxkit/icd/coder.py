"""Gives any diagnosis name its ICD-10-CM code, offline."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ddxkit.blas import one_blas_thread
from ddxkit.cores import spread
from ddxkit.errors import InputError
from ddxkit.files.differentials import text_entry
from ddxkit.icd.coding import CANDIDATES, Coding, Reranker
from ddxkit.icd.conventions import Conventions
from ddxkit.icd.matcher import Matcher
from ddxkit.icd.tree import load_tree, spell_code
from ddxkit.icd.wording import fingerprint, plain

WEIGHTS = Path(__file__).parents[1] / "weights" / "coder"
MAX_NAME_CHARACTERS = 1000
_LEAST_CONFIDENCE = 0.08
_LEAST_A_CORE = 24
# Among words, a code needs its dot or brackets: C50 may be a code, but B12 is a vitamin.
_DOTTED_CODE = re.compile(r"\b[A-Za-z]\d\w\.\w{1,4}\b")


class Coder:
    """Thread-safe, and the same answer for a name whatever comes with it.

    `overrides` maps names, in any case or punctuation, to a code or to None. `retriever` names a sentence-transformers
    model to use in place of the bundled one. `reranker` has the last word among the top 15 candidates.
    """

    def __init__(
        self,
        *,
        overrides: Mapping[str, str | None] | None = None,
        retriever: str | None = None,
        reranker: Reranker | None = None,
    ) -> None:
        self._tree, self.reranker = load_tree(), reranker
        self._overrides = {plain(name): code and self._tree.require(code) for name, code in (overrides or {}).items()}
        self.retriever_name, self.matcher = retriever or "bundled", Matcher(WEIGHTS, retriever)
        self._title = cache(self._tree.title)
        self._conventions = Conventions(self._tree)

    @property
    def name(self) -> str:
        """All that would change the answers, for a score's signature."""
        parts = [self.retriever_name]
        if self.reranker:
            parts.append(self.reranker.name)
        if self._overrides:
            parts.append(f"overrides-{fingerprint(repr(sorted(self._overrides.items()))) % 16**8:08x}")
        return "+".join(parts)

    @one_blas_thread()
    def code(self, terms: Iterable[str], *, offline: bool = False) -> list[Coding]:
        """One coding for each term, in order. `offline` leaves out the `reranker`."""
        terms = [terms] if isinstance(terms, str) else list(terms)
        for number, term in enumerate(terms, 1):
            if not isinstance(term, str):
                raise InputError(f"term {number} is {type(term).__name__}, not text")
        found = {term: coding for term in dict.fromkeys(terms) if (coding := self._settled(term))}
        waiting = [term for term in dict.fromkeys(terms) if term not in found]
        found.update(zip(waiting, spread(self._search, waiting, least=_LEAST_A_CORE), strict=True))
        if self.reranker and not offline:
            asked = [term for term in waiting if found[term].candidates]
            found.update(zip(asked, self.reranker.rerank([found[term] for term in asked]), strict=True))
        return [found[term] for term in terms]

    def overrules(self, text: str) -> bool:
        """Whether the user's overrides have this name."""
        return bool(self._overrides) and plain(text) in self._overrides

    def _settled(self, text: str) -> Coding | None:
        """The answer where no search is needed."""
        if len(text) > MAX_NAME_CHARACTERS:
            return Coding(text=text, reason=f"over {MAX_NAME_CHARACTERS:,} characters: give one diagnosis at a time")
        if self.overrules(text):
            code = self._overrides[plain(text)]
            return self._certain(text, code) if code else Coding(text=text, reason="unmapped by an override")
        written = [text, text_entry(text).code or "", *_DOTTED_CODE.findall(text)]
        if code := next(filter(None, map(self._tree.normalise, written)), None):
            return self._certain(text, code)
        return Coding(text=text, reason=self._tree.why_invalid(text)) if spell_code(text) else None

    def _certain(self, text: str, code: str) -> Coding:
        return Coding(text=text, code=code, title=self._title(code), confidence=1.0)

    def _search(self, texts: Sequence[str]) -> list[Coding]:
        return list(map(self._coding, texts, self.matcher.match(texts)))

    def _coding(self, text: str, chances: dict[str, float]) -> Coding:
        if not chances:
            return Coding(text=text, reason="not recognised as a diagnosis")
        merged: defaultdict[str, float] = defaultdict(float)
        for code, chance in self._conventions.as_stated(islice(chances.items(), 2 * CANDIDATES), text):
            merged[code] += chance
        # Pydantic builds the candidates from dicts in one call, which is quicker than a call for each.
        candidates: list[Any] = [
            {"code": code, "title": self._title(code), "confidence": round(chance, 3)}
            for code, chance in islice(merged.items(), CANDIDATES)
        ]
        if candidates[0]["confidence"] < _LEAST_CONFIDENCE:
            return Coding(text=text, alternatives=candidates, reason="no code fits")
        return Coding(text=text, alternatives=candidates[1:], **candidates[0])


@cache
def bundled_coder() -> Coder:
    return Coder()


def code(terms: Iterable[str], *, overrides: Mapping[str, str | None] | None = None) -> list[Coding]:
    """The ICD-10-CM code of each diagnosis name, in order, with a confidence and alternatives."""
    return (Coder(overrides=overrides) if overrides else bundled_coder()).code(terms)
