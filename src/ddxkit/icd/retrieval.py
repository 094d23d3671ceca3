"""The first stage: embeds a wording and gathers the codes near it, with the evidence for each."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddxkit.encoder import TextEncoder
from ddxkit.icd.tables import Floats, Integers, Tables, find, hashes, quantised
from ddxkit.icd.wording import loose_key, roots

SCALE = 24.0  # Turns a cosine into a logit, here and in training.
SOURCE_KINDS = {"tabular": 0, "index": 0, "ontology": 1, "conditions": 1, "ciel": 2}
_NEAREST_CODES = 20
_NEAREST_NAMES = 6
_LABELS_A_TERM = 6
_UNKNOWN_WORD_WEIGHT = 10.0
_MAX_TOKENS = 64
_BATCH = 64
_STRIPE = 32


class Retrieved(NamedTuple):
    """Candidate labels, nearest first. `explained` is the share of the wording that each one's terms account for."""

    labels: Integers
    logits: Floats
    features: Floats
    explained: Floats
    listed: Floats  # 1 where the Index or the tabular list has this very wording for the code.


class Space:
    """Vectors to compare with by cosine."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors.astype(np.float32)
        self._norms = np.maximum(np.sqrt(np.einsum("ij,ij->i", self._vectors, self._vectors)), 1e-9)

    def cosines(self, queries: "Space") -> Floats:
        products: Floats = queries._vectors @ self._vectors.T
        products /= self._norms
        products /= queries._norms[:, None]
        return products


def nearest(scores: Floats, count: int) -> Integers:
    """The places of the highest scores. Ties go to the earlier place."""
    # Any `count` scores bound the cut-off from below, and the maxima of stripes are far quicker to sort than all.
    maxima = scores[: len(scores) // _STRIPE * _STRIPE].reshape(_STRIPE, -1).max(0)
    places = np.flatnonzero(scores >= (np.sort(maxima)[-count] if len(maxima) >= count else -np.inf))
    return places[np.argsort(-scores[places], kind="stable")][:count]


def embed(encoder: TextEncoder, wordings: Sequence[str]) -> Floats:
    token_ids = [encoding.ids[:_MAX_TOKENS] for encoding in encoder.tokenizer.encode_batch_fast(list(wordings))]
    return np.stack([vector for (vector,) in encoder.run(token_ids)])


class Retriever:
    def __init__(self, folder: Path, threads: int = 0) -> None:
        self.encoder, self.tables = TextEncoder(folder, threads), Tables.load(folder)
        self._codes, self._names = Space(self.tables.code_vectors), Space(self.tables.name_vectors)
        self._categories = np.unique([code[:3] for code in self.tables.codes], return_inverse=True)[1]

    def retrieve(self, wordings: Sequence[str], only: Sequence[Integers] | None = None) -> Iterator[Retrieved]:
        """`only` gives each wording's candidates, where another retriever has chosen them."""
        if not wordings:
            return
        vectors = quantised(embed(self.encoder, wordings))
        for start in range(0, len(wordings), _BATCH):
            queries = Space(vectors[start : start + _BATCH])
            rows = zip(self._codes.cosines(queries), self._names.cosines(queries), strict=True)
            for place, (to_codes, to_names) in enumerate(rows, start):
                yield self._describe(wordings[place], to_codes, to_names, only[place] if only else None)

    def explained(self, wording: str, code: str) -> float:
        """The share of the wording that the code's terms account for."""
        return float(self._overlap(wording, np.array([bisect_left(self.tables.codes, code)]))[0][0])

    def _describe(self, wording: str, to_codes: Floats, to_names: Floats, labels: Integers | None) -> Retrieved:
        tables = self.tables
        key = hashes([loose_key(wording)])[0]
        spans = tables.term_spans[tables.term_keys.searchsorted(key) : tables.term_keys.searchsorted(key, "right")]
        near_names = nearest(to_names, _NEAREST_NAMES * 5)
        name_labels, name_cosines = tables.name_labels[near_names], to_names[near_names]
        if labels is None:
            listed = [start + np.argsort(-to_codes[start:end])[:_LABELS_A_TERM] for start, end, _ in spans.tolist()]
            labels = np.unique(
                np.concatenate([nearest(to_codes, _NEAREST_CODES), name_labels[:_NEAREST_NAMES], *listed])
            )
            labels = labels[np.argsort(-to_codes[labels], kind="stable")]

        cosines, best = to_codes[labels], to_codes.max()
        categories = self._categories[labels][:, None]
        shares = np.exp(SCALE * (cosines - best))
        shares /= shares.sum()
        category_shares = ((categories == categories.T) * shares).sum(1)
        by_name = np.where(labels[:, None] == name_labels, name_cosines, name_cosines[-1]).max(1)
        by_kin = np.where(categories == self._categories[name_labels], name_cosines, name_cosines[-1]).max(1)
        matches = np.zeros((3, 3, len(labels)))
        for start, end, kind in spans.tolist():
            inside = ((start <= labels) & (labels < end)) / (end - start) ** 0.5
            in_category = categories[:, 0] == self._categories[start]
            matches[kind] = np.maximum(matches[kind], [inside, in_category, np.ones(len(labels))])
        overlap = self._overlap(wording, labels)
        columns = [
            *(SCALE * (cosines - best), cosines, shares, category_shares, np.log(category_shares + 1e-4)),
            *(by_name, by_name - name_cosines[0], by_kin - name_cosines[0]),
            *matches.reshape(9, -1),
            *overlap,
            *tables.code_traits[labels].T,
        ]
        features = np.array(columns, np.float32).T
        return Retrieved(labels, SCALE * cosines, features, overlap[0], matches[0, 0].astype(np.float32))

    def _overlap(self, wording: str, labels: Integers) -> list[Floats]:
        """How much of the wording each code's words explain, and what more its title claims, by word rarity."""
        tables = self.tables
        words, known = tables.find_words(roots(wording) or [wording])
        weights = np.where(known, tables.word_weights[words], _UNKNOWN_WORD_WEIGHT).astype(np.float32)
        pairs = (words * len(tables.codes) + labels[:, None]).astype(np.uint32)
        in_terms = ((find(tables.term_pairs, pairs)[1] & known) * weights).sum(1)
        in_title = ((find(tables.title_pairs, pairs)[1] & known) * weights).sum(1)
        total, title = weights.sum(), tables.title_weights[labels].astype(np.float32)
        ones = np.ones_like(title)
        return [
            *(in_terms / total, (in_terms - in_terms.max()) / total, np.log1p(np.abs(total - in_terms))),
            *(in_title / total, in_title / title, np.log1p(np.abs(title - in_title))),
            *(ones * np.log(total), ones * weights[~known].sum() / total),
        ]
