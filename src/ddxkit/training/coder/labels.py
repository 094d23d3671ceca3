"""The codes that the coder chooses among, and which of them a term's code allows."""

from bisect import bisect_left
from functools import cache

from ddxkit.icd.conventions import Conventions
from ddxkit.icd.tree import Tree
from ddxkit.training.coder.terms import Term

# These sources often stop at a category when the term is more specific, so their codes do not imply the default.
_COARSE_SOURCES = ("ontology", "ciel")
# Injuries and their causes fill half of the tabular list but little of any differential.
_CHAPTER_WEIGHTS = {"S": 0.4, "T": 0.4, "V": 0.1, "W": 0.15, "X": 0.15, "Y": 0.15, "Z": 0.5, "O": 0.6}


class Labels:
    """Leaves of the tabular list, in sorted order. Left and right are folded away, since a rule restores them."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        conventions = Conventions(tree)
        self._default, self._without_side = cache(conventions.default), cache(conventions.without_side)
        leaves = (code for code in tree.codes if not conventions.children(code))
        self.codes = sorted({self._without_side(code) for code in leaves})

    def span(self, prefix: str) -> tuple[int, int]:
        return bisect_left(self.codes, prefix), bisect_left(self.codes, prefix + "~")

    def settle(self, terms: list[Term]) -> list[Term]:
        """The terms with each code moved to its label, or left above several labels when the term does not say."""
        settled = []
        for term in terms:
            code = self._tree.listed(term.code)
            if code is None or (term.source == "tabular" and self._without_side(code) != code):
                continue
            code = self._without_side(code if term.source in _COARSE_SOURCES else self._default(code))
            share = 1.0 if term.source == "own" else _CHAPTER_WEIGHTS.get(code[0], 1.0)
            settled.append(term._replace(code=code, weight=term.weight * share))
        return settled
