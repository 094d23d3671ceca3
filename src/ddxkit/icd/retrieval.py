"""The first stage: embeds a batch of wordings and gathers the codes near each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ddxkit.encoder import TextEncoder
from ddxkit.icd.ragged import best, best_first, bounds, ranges
from ddxkit.icd.search import Space
from ddxkit.icd.tables import Floats, Integers, Tables, hashes, quantised
from ddxkit.icd.wording import fingerprint, loose_key

SCALE = 24.0  # Turns a cosine into a logit, here and in training.
NAME_KEYS_FILE = "name_keys.safetensors"  # The fingerprint of the wording behind each of the tables' `name_vectors`.
_NEAREST_CODES = 20
_NEAREST_NAMES = 30
_NAMES_AS_CANDIDATES = 6
_LABELS_A_TERM = 6
_MAX_TOKENS = 64
_BATCH = 64


class Terms(NamedTuple):
    """The terms learned from that are worded as a wording is: the labels that each allows, and its kind of source."""

    owners: Integers
    starts: Integers
    ends: Integers
    kinds: Integers


class Retrieved(NamedTuple):
    """The candidates of every wording end to end, each wording's nearest first. An owner is a wording's place."""

    wordings: Sequence[str]
    owners: Integers
    labels: Integers
    cosines: Floats
    terms: Terms
    # These have a row for each wording.
    best_cosines: Floats
    name_labels: Integers
    name_cosines: Floats

    @property
    def bounds(self) -> Integers:
        return bounds(self.owners, len(self.wordings))


def embed(encoder: TextEncoder, wordings: Sequence[str]) -> NDArray[np.int8]:
    token_ids = [encoding.ids[:_MAX_TOKENS] for encoding in encoder.tokenizer.encode_batch_fast(list(wordings))]
    return quantised(np.array([vector for (vector,) in encoder.run(token_ids)]))


class Retriever:
    def __init__(self, folder: Path) -> None:
        self.encoder, self.tables = TextEncoder(folder), Tables.load(folder)
        self._codes, self._names = Space(self.tables.code_vectors, folder), Space(self.tables.name_vectors, folder)
        self._name_rows = {key: row for row, key in enumerate(load_file(folder / NAME_KEYS_FILE)["keys"].tolist())}

    def retrieve(self, wordings: Sequence[str], only: Integers | None = None) -> Iterator[Retrieved]:
        """In batches. `only` has a row of candidates for each wording, where another retriever has chosen them."""
        vectors = self._vectors(wordings)
        for start in range(0, len(wordings), _BATCH):
            batch = slice(start, start + _BATCH)
            yield self._retrieve(wordings[batch], vectors[batch], None if only is None else only[batch])

    def _vectors(self, wordings: Sequence[str]) -> NDArray[np.int8]:
        """The encoder is the slowest step, and the tables already hold its answer for the common names."""
        rows = np.array([self._name_rows.get(fingerprint(wording), -1) for wording in wordings], np.intp)
        vectors = self.tables.name_vectors[rows]
        if new := np.flatnonzero(rows < 0).tolist():
            vectors[new] = embed(self.encoder, [wordings[place] for place in new])
        return vectors

    def _retrieve(self, wordings: Sequence[str], vectors: NDArray[np.int8], only: Integers | None) -> Retrieved:
        near_codes, code_cosines = self._codes.nearest(vectors, _NEAREST_CODES)
        near_names, name_cosines = self._names.nearest(vectors, _NEAREST_NAMES)
        name_labels, terms = self.tables.name_labels[near_names].astype(np.intp), self._terms(wordings)
        if only is None:
            near = np.hstack([near_codes, name_labels[:, :_NAMES_AS_CANDIDATES]])
            owners, labels, cosines = self._candidates(vectors, near, terms)
        else:
            owners, labels = np.arange(len(only)).repeat(only.shape[1]), only.ravel()
            cosines = self._codes.cosines(vectors, owners, labels)
        return Retrieved(wordings, owners, labels, cosines, terms, code_cosines[:, 0], name_labels, name_cosines)

    def _terms(self, wordings: Sequence[str]) -> Terms:
        keys, known = hashes([loose_key(wording) for wording in wordings]), self.tables.term_keys
        owners, rows = ranges(known.searchsorted(keys), known.searchsorted(keys, "right"))
        return Terms(owners, *self.tables.term_spans[rows].astype(np.intp).T)

    def _candidates(self, vectors: NDArray[np.int8], near: Integers, terms: Terms) -> tuple[Integers, Integers, Floats]:
        """Owners, labels and cosines: the near labels, and the nearest few that each term allows."""
        term_places, allowed = ranges(terms.starts, terms.ends)
        owners, count = terms.owners[term_places], len(self.tables.codes)
        chosen = best(term_places, self._codes.cosines(vectors, owners, allowed), _LABELS_A_TERM)
        pairs = np.append(np.arange(len(near))[:, None] * count + near, (owners * count + allowed)[chosen])
        pairs.sort()
        owners, labels = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)
        cosines = self._codes.cosines(vectors, owners, labels)
        order = best_first(owners, cosines)
        return owners, labels[order], cosines[order]
