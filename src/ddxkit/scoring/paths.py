"""The ICD-10-CM paths of many diagnoses at once, as arrays.

A code is packed into the integer that its eight characters spell, so its ancestors are found by masking.
"""

from collections.abc import Collection, Sequence
from functools import cache
from typing import cast

import numpy as np

from ddxkit.files.differentials import Entry
from ddxkit.icd.tree import LEVELS, Tree
from ddxkit.scoring.lists import Integers
from ddxkit.scoring.overlap import NO_NODE, Distinct, Paths

CATEGORY_LENGTH = 3
_CODE_LENGTH = 8
_SUBCATEGORY_LENGTHS = (5, 6, 7, 8)
_LEAST_PACKED = ord("A") << 8 * (_CODE_LENGTH - 1)


def pack(codes: Sequence[str]) -> Integers:
    """'' gives 0."""
    return np.array(codes, f"S{_CODE_LENGTH}").view(">i8").astype(np.int64)


def unpack(packed: Integers) -> list[str]:
    return cast(list[str], packed.astype(">i8").view(f"S{_CODE_LENGTH}").astype(str).tolist())


def pack_valid(tree: Tree, diagnoses: Collection[Entry | str]) -> Integers:
    """0 for each diagnosis that is not exactly a code of the tree."""
    return np.fromiter(map(_packed_codes(tree).__getitem__, diagnoses), np.int64, len(diagnoses))


def start_of(packed: Integers, length: int) -> Integers:
    """The codes' first `length` characters."""
    return packed & -1 << 8 * (_CODE_LENGTH - length)


def tree_paths(tree: Tree, distinct: Distinct, depth: int | None) -> Paths:
    """The keys are packed codes, or small numbers for names without one, which get four nodes that nothing else shares.

    The rows are the chapter, as its place in `tree.chapters`, the section, the category and each length of subcategory.
    """
    ending_in_x, categories, groups = _packed_tree(tree)
    names, codes = np.split(distinct.keys, [np.searchsorted(distinct.keys, _LEAST_PACKED)])
    nodes = np.full((3 + len(_SUBCATEGORY_LENGTHS), len(distinct.keys)), NO_NODE, np.int32)
    nodes[: len(LEVELS), : len(names)] = len(categories) + np.arange(len(names))
    coded = nodes[:, len(names) :]
    coded[2] = np.searchsorted(categories, start_of(codes, CATEGORY_LENGTH))
    coded[:2] = groups.take(coded[2], axis=1)
    for row, length in enumerate(_SUBCATEGORY_LENGTHS, 3):
        starts = start_of(codes, length)
        last = codes >> 8 * (_CODE_LENGTH - length) & 0xFF
        is_node = last != 0
        if length < _CODE_LENGTH:  # An X may only hold a place: T78.2XXA is straight under T78.2.
            is_node[last == ord("X")] = np.isin(starts[last == ord("X")], ending_in_x)
        coded[row] = np.where(is_node, np.cumsum(np.diff(starts, prepend=0) != 0), NO_NODE)
    if depth:
        nodes[np.cumsum(nodes != NO_NODE, axis=0) > depth] = NO_NODE
    # A few sections, such as C7A's, lie out of the order of the alphabet.
    order = np.argsort(np.minimum(nodes[1], len(categories)).astype(np.int16), kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return Paths(places[distinct.places], nodes.take(order, axis=1))


class _PackedCodes(dict[Entry | str, int]):
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._add(tree.codes)

    def __missing__(self, diagnosis: Entry | str) -> int:
        if isinstance(diagnosis, Entry):
            return self[diagnosis.name] if diagnosis.code in (None, diagnosis.name) else 0
        if diagnosis in self._tree:
            self._add(list(self._tree.extended_codes))
        return self.get(diagnosis, 0)

    def _add(self, codes: list[str]) -> None:
        self.update(zip(codes, pack(codes).tolist(), strict=True))


_packed_codes = cache(_PackedCodes)


@cache
def _packed_tree(tree: Tree) -> tuple[Integers, Integers, Integers]:
    """The codes that end in X, the sorted categories, and the places of each category's chapter and section."""
    categories = sorted(tree.groups)
    sections = dict.fromkeys(section for _, section in tree.groups.values())
    places = {node: place for nodes in (tree.chapters, sections) for place, node in enumerate(nodes)}
    groups = np.array([[places[node] for node in tree.groups[category]] for category in categories])
    return pack([code for code in tree.codes if code[-1] == "X"]), pack(categories), groups.T
