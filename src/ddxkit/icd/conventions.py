"""Coding conventions that can be read off the tabular list: default codes, and left and right."""

import re
from bisect import bisect_left

from ddxkit.icd.tree import Tree

_NO_DETAIL = re.compile(r"unspecified|without|uncomplicated|not intractable|accidental|not elsewhere classified", re.I)
SIDE = re.compile(r"\b(?:right|left|bilateral)\b", re.I)
_SIDE_WORDS = re.compile(r"\b(?:right|left|bilateral|unspecified|side|eye|ear|limb|of|the)s?\b|s\b|\W", re.I)


class Conventions:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._codes = sorted(tree.codes)

    def children(self, code: str) -> list[str]:
        below = self._codes[bisect_left(self._codes, code) + 1 : bisect_left(self._codes, code + "~")]
        return [each for each in below if self._tree.nearest(each[:-1]) == code]

    def default(self, code: str) -> str:
        """The most specific code that claims no more than this one: J18 gives J18.9."""
        while children := self.children(code):
            best = max(children, key=self._plainness)
            if len(children) > 1 and self._plainness(best)[0] <= self._plainness(code)[0]:
                break
            code = best
        return code

    def without_side(self, code: str) -> str:
        """The code's twin for an unspecified side, where it names a side and has one."""
        if not SIDE.search(self._tree.title(code)):
            return code
        return next((twin for twin in self._twins(code) if not SIDE.search(self._tree.title(twin))), code)

    def with_side(self, code: str, side: str) -> str:
        """The code's twin for `right`, `left` or `bilateral`, where it has one."""
        return next((twin for twin in self._twins(code) if SIDE.findall(self._tree.title(twin)) == [side]), code)

    def _twins(self, code: str) -> list[str]:
        parent = self._tree.nearest(code[:-1])
        siblings = self.children(parent) if parent else []
        return [each for each in siblings if self._sideless_title(each) == self._sideless_title(code)]

    def _sideless_title(self, code: str) -> str:
        return _SIDE_WORDS.sub("", self._tree.title(code)).lower()

    def _plainness(self, code: str) -> tuple[int, bool, bool, int]:
        title = self._tree.title(code)
        return len(_NO_DETAIL.findall(title)), not title.startswith("Other"), code.endswith("9"), -len(title)
