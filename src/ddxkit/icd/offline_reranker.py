"""The second stage: a small network weighs the evidence for each candidate, and for none of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from ddxkit.icd.retrieval import Retrieved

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

    def __init__(self, folder: Path, codes: list[str]) -> None:
        self._weights, self._codes = load_file(folder / RERANKER_FILE), codes

    def rank(self, retrieved: Retrieved) -> Ranking:
        weights = self._weights
        features = (retrieved.features - weights["mean"]) / weights["spread"]
        hidden = np.maximum(features @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
        scores = np.hstack([features, hidden]) @ weights["score.weight"][0]
        neither = weights["neither.weight"] @ hidden.max(0) + weights["neither.bias"]
        chances = np.exp(np.concatenate([scores, neither]) - max(scores.max(), neither.max()))
        chances /= chances.sum()
        # The network learned on short names. An equal say for the retriever steadies it on long ones.
        scores = (scores + retrieved.logits) / 2
        shares = np.exp(scores - scores.max())
        chances[:-2] = chances[:-2].sum() * shares / shares.sum()
        order = np.argsort(-scores, kind="stable")
        codes = (self._codes[label] for label in retrieved.labels[order].tolist())
        return Ranking(
            dict(zip(codes, chances[order].tolist(), strict=True)),
            float(chances[-1]),
            float(retrieved.explained[order[0]]),
            bool(retrieved.listed[order[0]] > 0),
        )
