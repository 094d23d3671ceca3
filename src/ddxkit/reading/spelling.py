"""Mending single typos, and noticing a note that is not in English."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from itertools import product
from string import ascii_lowercase

WORD = re.compile(r"[^\W\d_]{2,}")
_MENDABLE = re.compile(r"(?<![\w'’])[a-z]{3,24}(?![\w'’])")
_FOREIGN_WORDS = frozenset(
    "el los las una que por con tengo tiene desde dolor muy je le les des du est une avec depuis mal ai et dans "
    "ich und der das ist habe seit nicht mit ein eine ho di che sono della tenho com não dor uma ik het een en heb "
    "jag och har mam jest się ve bir saya dan".split()
)
_ENGLISH_WORDS = frozenset("the and of with my is has have no for in on to it was she he not".split())


class Speller:
    def __init__(self, counts: Mapping[str, int], other_words: Collection[str]) -> None:
        """`counts` has the words that the reader was trained on; `other_words` are left as they are too."""
        self._counts = counts
        self._other_words = other_words

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._counts).union(self._other_words)

    def mend(self, text: str) -> tuple[str, Callable[[int], int] | None]:
        """Lower-case text with unknown words mended and, if any moved, a map from its positions to the original's."""
        unknown = set(_MENDABLE.findall(text)) - self._known
        if not unknown:
            return text, None
        mended, ends, shifts, done = "", [0], [0], 0
        for found in _MENDABLE.finditer(text):
            if found[0] in unknown and (word := self._nearest(found[0])):
                mended += text[done : found.start()] + word
                done = found.end()
                ends.append(len(mended))
                shifts.append(done - len(mended))
        return mended + text[done:], lambda position: position + shifts[bisect_right(ends, position) - 1]

    def is_foreign(self, note: str) -> bool:
        words = WORD.findall(note[:2000])
        unseen = [word for word in words if word not in self._counts]
        if len(unseen) * 4 <= len(words):
            return False
        if sum(word in _FOREIGN_WORDS for word in words) > 1 + sum(word in _ENGLISH_WORDS for word in words):
            return True
        strange = sum(
            not word.isascii() or (word not in self._known and not self._nearest(word[:24])) for word in unseen
        )
        return strange * 5 >= len(words) * 3

    def _nearest(self, word: str) -> str | None:
        """The most frequent known word one keystroke away. A three-letter word is taken for an abbreviation."""
        if len(word) < 4:
            return None
        splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
        edits = [left + right[1:] for left, right in splits]
        edits += [left + right[1] + right[0] + right[2:] for left, right in splits[:-2]]
        for (left, right), letter in product(splits, ascii_lowercase):
            edits += (left + letter + right, left + letter + right[1:])
        return max(sorted(self._counts.keys() & edits), key=self._counts.__getitem__, default=None)
