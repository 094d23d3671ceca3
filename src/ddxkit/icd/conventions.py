"""Coding conventions that can be read off the tabular list: default codes, left and right, and intent."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache

from ddxkit.icd.tree import Tree

_NO_DETAIL = re.compile(r"unspecified|without|uncomplicated|not intractable|accidental|not elsewhere classified", re.I)
_SIDE = re.compile(r"\b(?:right|left|bilateral)\b", re.I)
_INTENT = re.compile(r", (?:intentional self-harm|assault|undetermined)$")
_STATED_INTENT = re.compile(r"intent|suicid|deliberate|self|assault|undetermined", re.I)
_SIDE_WORDS = re.compile(r"\b(?:right|left|bilateral|unspecified|side|eye|ear|limb|of|the)s?\b|s\b|\W", re.I)


class Conventions:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._codes = sorted(tree.codes)
        self._twins = cache(self._find_twins)

    def children(self, code: str) -> list[str]:
        below = self._codes[bisect_left(self._codes, code) + 1 : bisect_left(self._codes, code + "~")]
        return [each for each in below if self._tree.nearest(each[:-1]) == code]

    def default(self, code: str) -> str:
        """The most specific code that claims no more than this one: J18 gives J18.9."""
        while children := self.children(code):
            best, *others = sorted(children, key=self._plainness, reverse=True)
            marks, parents_marks = self._plainness(best)[0], self._plainness(code)[0]
            stands_out = best.endswith("9") or all(marks > self._plainness(other)[0] for other in others)
            if others and not (marks > parents_marks or (marks == parents_marks > 0 and stands_out)):
                break
            code = best
        return code

    def without_side(self, code: str) -> str:
        """The code's twin for an unspecified side, where it names a side and has one."""
        if not _SIDE.search(self._tree.title(code)):
            return code
        return next((twin for twin in self._twins(code) if not _SIDE.search(self._tree.title(twin))), code)

    def with_side(self, code: str, side: str) -> str:
        """The code's twin for `right`, `left` or `bilateral`, where it has one."""
        return next((twin for twin in self._twins(code) if _SIDE.findall(self._tree.title(twin)) == [side]), code)

    def as_stated(self, chances: Iterable[tuple[str, float]], text: str) -> Iterator[tuple[str, float]]:
        """Each code with the side that the text states. A poisoning is accidental unless it states an intent."""
        sides, has_intent = set(_SIDE.findall(text.lower())), _STATED_INTENT.search(text)
        for code, chance in chances:
            if code[0] == "T" and not has_intent and _INTENT.search(self._tree.title(code)):
                code = code[:-1] + "1"
            yield self.with_side(code, *sides) if len(sides) == 1 else code, chance

    def _find_twins(self, code: str) -> list[str]:
        parent = self._tree.nearest(code[:-1])
        siblings = self.children(parent) if parent else []
        title = self._sideless_title(code)
        return [each for each in siblings if self._sideless_title(each) == title]

    def _sideless_title(self, code: str) -> str:
        return _SIDE_WORDS.sub("", self._tree.title(code)).lower()

    def _plainness(self, code: str) -> tuple[int, bool, bool, int]:
        title = self._tree.title(code)
        return len(_NO_DETAIL.findall(title)), not title.startswith("Other"), code.endswith("9"), -len(title)
