"""Retrieval with any sentence-transformers model, by the nearest code titles, as the H-DDx paper compares them."""

from collections.abc import Sequence

from ddxkit.errors import needs_extra
from ddxkit.icd.coding import CANDIDATES
from ddxkit.icd.retrieval import Space, nearest
from ddxkit.icd.tables import Integers
from ddxkit.icd.tree import load_tree

_BATCH = 256


class NamedRetriever:
    def __init__(self, name: str) -> None:
        with needs_extra("train"):
            from ddxkit.training.coder.sentence_model import SentenceModel
        self.name, self._model = name, SentenceModel(name)
        self._titles: Space | None = None

    def nearest(self, texts: Sequence[str], codes: list[str]) -> list[Integers]:
        """For each text, the places in `codes` of the 15 nearest titles."""
        if self._titles is None:
            self._titles = Space(self._model.embed_once([load_tree().title(code) for code in codes]))
        batches = (Space(self._model.embed(texts[start : start + _BATCH])) for start in range(0, len(texts), _BATCH))
        return [nearest(row, CANDIDATES) for queries in batches for row in self._titles.cosines(queries)]
