"""The coder's learned arrays. Words and names are held only as hashes."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from ddxkit.icd.wording import fingerprint

TABLES_FILE = "tables.safetensors"
Floats = NDArray[np.float32]
Integers = NDArray[np.intp]


def hashes(texts: list[str]) -> NDArray[np.uint32]:
    return np.array([fingerprint(text) >> 31 for text in texts], np.uint32)


def quantised(vectors: Floats) -> NDArray[np.int8]:
    """Each row's direction. Whole numbers multiply exactly, so similarities do not vary with the batch or the BLAS."""
    rounded: NDArray[np.int8] = np.rint(127 * vectors / np.abs(vectors).max(1, keepdims=True)).astype(np.int8)
    return rounded


@dataclass
class Tables:
    """A label is a place in `codes`. A pair is `word * len(codes) + label`, where a word is a place in `words`."""

    code_letters: NDArray[np.uint8]
    code_vectors: NDArray[np.int8]
    code_traits: NDArray[np.float16]  # What the reranker knows of a code whatever the name.
    name_vectors: NDArray[np.int8]  # The common names, in the order of their labels.
    name_labels: NDArray[np.uint16]
    term_keys: NDArray[np.uint32]  # Sorted hashes of every term learned from.
    term_spans: NDArray[np.uint16]  # For each key: first label, label after the last, kind of source.
    words: NDArray[np.uint32]
    word_weights: NDArray[np.float16]
    term_pairs: NDArray[np.uint32]  # The words of all of a code's terms.
    title_pairs: NDArray[np.uint32]
    title_weights: NDArray[np.float16]  # The summed weight of each title's words.

    @classmethod
    def load(cls, folder: Path) -> "Tables":
        return cls(**load_file(folder / TABLES_FILE))

    def save(self, folder: Path) -> None:
        save_file({key: np.ascontiguousarray(value) for key, value in asdict(self).items()}, folder / TABLES_FILE)

    @cached_property
    def codes(self) -> list[str]:
        return self.code_letters.tobytes().decode().split()

    @cached_property
    def categories(self) -> Integers:
        """For each label, a number that stands for its three-character category."""
        return np.unique(np.array(self.codes, "S3"), return_inverse=True)[1]

    def find_words(self, roots: list[str]) -> tuple[Integers, NDArray[np.bool_]]:
        """Each root's place in `words`, and whether it is there at all."""
        return find(self.words, hashes(roots))


def find(ordered: NDArray[np.uint32], values: NDArray[np.uint32]) -> tuple[Integers, NDArray[np.bool_]]:
    places = np.minimum(ordered.searchsorted(values), len(ordered) - 1)
    return places, ordered[places] == values
