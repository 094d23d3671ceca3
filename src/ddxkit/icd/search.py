"""Finds the nearest int8 vectors by cosine: a rough pass over them all, then exact cosines for the few in reach."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ddxkit.encoder import open_session
from ddxkit.icd.ragged import best
from ddxkit.icd.tables import Floats, Integers

PRODUCTS_FILE = "products.onnx"  # One operator: NumPy has no quick product of bytes.
QUERY_LIMIT = 63  # Processors without VNNI add two uint8 x int8 products in 16 bits, which more could overflow.
_STRIPE = 32
_ROUNDING = 0.01  # Far more than float32 can lose in a score.


class Space:
    """Its answers are those of comparing exactly with every vector, so they do not vary with the batch."""

    def __init__(self, vectors: NDArray[np.int8], folder: Path) -> None:
        self._products = open_session(folder / PRODUCTS_FILE)
        self._vectors, self._norms = vectors, _norms(vectors)
        padding = (0, -len(vectors) % _STRIPE)
        self._operands = {
            "columns": np.ascontiguousarray(np.pad(vectors, (padding, (0, 0))).T),
            "scales": np.pad(1 / self._norms, padding),
        }

    def cosines(self, queries: NDArray[np.int8], owners: Integers, places: Integers) -> Floats:
        """Of the query at each of `owners` with the vector at each of `places`."""
        cosines: Floats = _dots(queries[owners], self._vectors[places]) / self._norms[places] / _norms(queries)[owners]
        return cosines

    def nearest(self, queries: NDArray[np.int8], count: int) -> tuple[Integers, Floats]:
        """The places and the cosines, a row for each query, nearest first. Ties go to the earlier place."""
        owners, places = self._within_reach(queries, count)
        cosines = self.cosines(queries, owners, places)
        chosen = best(owners, cosines, count).reshape(len(queries), count)
        return places[chosen], cosines[chosen]

    def _within_reach(self, queries: NDArray[np.int8], count: int) -> tuple[Integers, Integers]:
        """Sorted pairs of query and place, sure to include each query's nearest."""
        wanted = queries * (QUERY_LIMIT / 127)
        rounded = np.rint(wanted)
        (scores,) = self._products.run(None, {"rows": (rounded + QUERY_LIMIT).astype(np.uint8), **self._operands})
        scores[:, len(self._vectors) :] = -np.inf
        # Any `count` scores bound the cut-off from below, and the maxima of stripes are far quicker to rank than all.
        maxima = scores.reshape(len(queries), _STRIPE, -1).max(1)
        # A score is a product with a unit vector, so rounding the query moves it by no more than it moves the query.
        error = np.linalg.norm(wanted - rounded, axis=1) + _ROUNDING
        floors = (np.partition(maxima, -count, axis=1)[:, -count] - 2 * error).astype(np.float32)
        owners, stripes = np.divmod(np.flatnonzero(maxima >= floors[:, None]), maxima.shape[1])
        members = (owners * scores.shape[1] + stripes)[:, None] + np.arange(_STRIPE) * maxima.shape[1]
        return np.divmod(np.sort(members[scores.take(members) >= floors[owners, None]]), scores.shape[1])


def _dots(first: NDArray[np.int8], second: NDArray[np.int8]) -> Floats:
    """Row by row. The sums are whole numbers under 2**24, which float32 holds exactly."""
    dots: Floats = np.vecdot(first.astype(np.float32), second.astype(np.float32))
    return dots


def _norms(vectors: NDArray[np.int8]) -> Floats:
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32)
    norms: Floats = np.maximum(np.sqrt(squares), 1e-9)
    return norms
