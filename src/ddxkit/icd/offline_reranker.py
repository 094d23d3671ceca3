"""The second stage: a small network weighs the evidence for each candidate, and for none of them."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from ddxkit.icd.evidence import gather
from ddxkit.icd.ragged import best_first, softmax
from ddxkit.icd.retrieval import SCALE, Retrieved
from ddxkit.icd.tables import Floats, Integers, Tables

RERANKER_FILE = "reranker.safetensors"
LIKELY = 0.5
EXPLAINED = 0.9


class Ranking(NamedTuple):
    """What one wording may mean. `chances` is best first; `explained` and `is_listed` describe the best code."""

    chances: dict[str, float]
    nonsense: float
    explained: float
    is_listed: bool

    @property
    def code(self) -> str:
        return next(iter(self.chances))

    @property
    def confidence(self) -> float:
        return self.chances[self.code]

    @property
    def is_sound(self) -> bool:
        return self.is_listed or (self.confidence > LIKELY and self.explained > EXPLAINED)


class OfflineReranker:
    """One softmax over the candidates and two more outcomes: the right code was not retrieved, or there is none."""

    def __init__(self, folder: Path, tables: Tables) -> None:
        self._weights = {name: value.astype(float) for name, value in load_file(folder / RERANKER_FILE).items()}
        self._tables = tables

    def rank(self, found: Retrieved) -> list[Ranking]:
        """A ranking for each wording."""
        evidence, owners, bounds = gather(self._tables, found), found.owners, found.bounds
        starts = bounds[:-1]
        scores, neither = self._network(evidence.features, starts)
        top = np.maximum(np.maximum.reduceat(scores, starts), neither.max(1)).astype(float)
        among = np.add.reduceat(np.exp(scores - top[owners]), starts)
        missed, nonsense = np.exp(neither - top[:, None]).T
        total = among + missed + nonsense
        # The network learned on short names. An equal say for the retriever steadies it on long ones.
        blended = (scores + SCALE * found.cosines) / 2
        order = best_first(owners, blended)
        chances = ((among / total)[owners] * softmax(owners, starts, blended))[order].tolist()
        codes = list(map(self._tables.codes.__getitem__, found.labels[order].tolist()))
        lists = (dict(zip(codes[a:b], chances[a:b], strict=True)) for a, b in pairwise(bounds.tolist()))
        explained, is_listed = evidence.explained[order[starts]], evidence.is_listed[order[starts]]
        return list(map(Ranking, lists, (nonsense / total).tolist(), explained.tolist(), is_listed.tolist()))

    def _network(self, features: Floats, starts: Integers) -> tuple[Floats, Floats]:
        """A score for each candidate, and two for each wording.

        How a matrix product rounds depends on its shape. In float64 that is far below the float32 that is kept.
        """
        weights, width = self._weights, features.shape[1]
        inputs = (features.T - weights["mean"][:, None]) / weights["spread"][:, None]
        hidden = weights["hidden.weight"] @ inputs
        hidden += weights["hidden.bias"][:, None]
        np.maximum(hidden, 0, out=hidden)
        scores = weights["score.weight"][0, :width] @ inputs + weights["score.weight"][0, width:] @ hidden
        neither = np.maximum.reduceat(hidden, starts, axis=1).T @ weights["neither.weight"].T + weights["neither.bias"]
        return scores.astype(np.float32), neither.astype(np.float32)
