"""Retrieval with any sentence-transformers model, by the nearest code titles, as the H-DDx paper compares them."""

import threading
from collections.abc import Sequence

import numpy as np

from ddxkit.errors import needs_extra
from ddxkit.icd.coding import CANDIDATES
from ddxkit.icd.tables import Floats, Integers
from ddxkit.icd.tree import load_tree

_BATCH = 256


class NamedRetriever:
    def __init__(self, name: str, codes: list[str]) -> None:
        with needs_extra("train"):
            from ddxkit.training.coder.sentence_model import SentenceModel
        self._model, self._lock = SentenceModel(name), threading.Lock()
        titles = self._model.embed_once([load_tree().title(code) for code in codes])
        self._titles = titles / np.maximum(np.linalg.norm(titles, axis=1, keepdims=True), 1e-9)

    def nearest(self, texts: Sequence[str]) -> Integers:
        """For each text, the places in `codes` of the 15 nearest titles."""
        with self._lock:  # The model's tokenizer is not thread-safe, and torch uses every core already.
            batches = [self._model.embed(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        return np.array([_highest(scores) for queries in batches for scores in queries @ self._titles.T])


def _highest(scores: Floats) -> Integers:
    places = np.flatnonzero(scores >= np.partition(scores, -CANDIDATES)[-CANDIDATES])
    return places[np.argsort(-scores[places], kind="stable")[:CANDIDATES]]
