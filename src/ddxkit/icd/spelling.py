"""Mends typing slips, by the words of the common names."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

_SHORTEST = 5
_LONG = 9  # From this length a word may hold two slips.


class Speller:
    def __init__(self, wordings: Iterable[str], is_known: Callable[[str], bool]) -> None:
        self._words = dict.fromkeys(word for wording in wordings for word in wording.split())
        self._choices, self._is_known = sorted(self._words), is_known
        self._mended = lru_cache(4096)(self._mend_word)

    def mend(self, wording: str) -> str:
        return " ".join(map(self._mended, wording.split()))

    def _mend_word(self, word: str) -> str:
        if len(word) < _SHORTEST or word in self._words or not word.isalpha() or self._is_known(word):
            return word
        found = process.extractOne(word, self._choices, scorer=OSA.distance, score_cutoff=1 + (len(word) >= _LONG))
        if found is None or {word[:4], found[0][:4]} == {"hypo", "hype"}:  # Two letters apart, and opposites.
            return word
        return found[0]
