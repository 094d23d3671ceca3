"""The neural part of reading: where a sentence mentions findings, which they are, and how they are meant.

The encoder marks the tokens that begin or continue a mention. The mean of a mention's token outputs then gives its
polarity, its subject, its side and features if it is a body site, and a vector to compare with each class's.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ddxkit.encoder import TextEncoder
from ddxkit.knowledge.vocabulary import FEATURES, vocabulary
from ddxkit.reading.mention import UNREAD, Mention, Polarity
from ddxkit.schema import Side

CLASSES_FILE = "classes.json"
VECTORS_FILE = "vectors.safetensors"

OUTSIDE, BEGIN, INSIDE = range(3)
POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
SIDES: tuple[Side | None, ...] = (None, *get_args(Side))
NO_FINDING = "none"
SITE = "site:"

# The columns of a token's output.
BOUNDARY, POLARITY, SUBJECT, SIDE = slice(0, 3), slice(3, 7), slice(7, 9), slice(9, 14)
FEATURE = slice(14, 14 + len(FEATURES))
VECTOR = slice(FEATURE.stop, None)

_FEATURE_NAMES = tuple(FEATURES)
_SURE = 0.4
_MENTION_BIAS = 2.0  # Towards marking a token: the classes can still turn a mention down.
_SPLIT_BIAS = 0.7  # Towards two mentions: one that swallows its neighbour loses a finding.


class Tagger:
    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = TextEncoder(folder, threads)
        self._classes: list[str] = json.loads((folder / CLASSES_FILE).read_text(encoding="utf-8"))
        self._vectors = np.ascontiguousarray(load_file(folder / VECTORS_FILE)["classes"].T, dtype=np.float32)
        self._vocabulary = vocabulary()
        pieces = self._encoder.tokenizer.get_vocab()
        self.whole_words = [piece for piece in pieces if piece.isalpha()]
        self._continues_word = np.zeros(len(pieces), dtype=bool)
        self._continues_word[[index for piece, index in pieces.items() if piece.startswith("##")]] = True

    def tag(self, sentences: Sequence[str]) -> list[list[Mention]]:
        encodings = self._encoder.tokenizer.encode_batch(sentences)
        token_ids = [encoding.ids[:512] for encoding in encodings]
        mentions: list[list[Mention]] = [[] for _ in sentences]
        for places, (outputs,) in self._encoder.batches(token_ids):
            length = outputs.shape[1]
            firsts, lasts = self._spans(outputs[..., BOUNDARY], np.array([token_ids[place] for place in places]))
            if not len(firsts):
                continue
            edges = np.stack([firsts, lasts + 1], axis=1).ravel()
            sums = np.add.reduceat(outputs.reshape(-1, outputs.shape[2]), edges)[::2]
            described = self._describe(np.divide(sums, (lasts - firsts + 1)[:, None], dtype=np.float32))
            for first, last, found in zip(firsts.tolist(), lasts.tolist(), described, strict=True):
                place = places[first // length]
                start = encodings[place].token_to_chars(first % length)[0]
                end = encodings[place].token_to_chars(last % length)[1]
                mentions[place] += (
                    Mention(f, start, end, polarity, side, None, other) for f, polarity, side, other in found
                )
        return mentions

    def _spans(
        self, boundary: NDArray[np.float32], ids: NDArray[np.int64]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The first and last token of each mention, counted through the batch. A word goes with its first piece."""
        marked = np.logaddexp(boundary[..., BEGIN], boundary[..., INSIDE]) + _MENTION_BIAS > boundary[..., OUTSIDE]
        marked[:, 0] = marked[:, -1] = False
        word_starts = ~self._continues_word[ids.ravel()]
        inside = marked.ravel()[word_starts][np.cumsum(word_starts) - 1]
        begins = inside & word_starts & (boundary[..., BEGIN] + _SPLIT_BIAS > boundary[..., INSIDE]).ravel()
        begins[1:] |= inside[1:] & ~inside[:-1]
        return np.flatnonzero(begins), np.flatnonzero(inside[:-1] & (begins[1:] | ~inside[1:]))

    def _describe(self, spans: NDArray[np.float32]) -> list[list[tuple[str, Polarity, Side | None, bool]]]:
        vectors = spans[:, VECTOR]
        odds = np.exp((vectors / np.linalg.norm(vectors, axis=1, keepdims=True)) @ self._vectors)
        best, totals = odds.argmax(axis=1), odds.sum(axis=1)
        sure = odds[np.arange(len(spans)), best] >= _SURE * totals
        columns = (best, sure, *(spans[:, part].argmax(axis=1) for part in (POLARITY, SUBJECT, SIDE)))
        described: list[list[tuple[str, Polarity, Side | None, bool]]] = []
        for row, (index, is_sure, polarity, subject, side) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        ):
            name = self._classes[index] if is_sure else self._common_ground(odds[row] / totals[row])
            if name == UNREAD:
                described.append([(UNREAD, POLARITIES[polarity], None, False)])
                continue
            findings = self._at_site(name, spans[row, FEATURE].tolist()) if name.startswith(SITE) else [name]
            described.append(
                [
                    (f, POLARITIES[polarity], SIDES[side] if self._vocabulary.has_sides(f) else None, bool(subject))
                    for f in findings
                    if f in self._vocabulary.concepts
                ]
            )
        return described

    def _at_site(self, name: str, logits: list[float]) -> list[str]:
        least = min(0.0, max(*logits, -1.5))
        features = (feature for feature, logit in zip(_FEATURE_NAMES, logits, strict=True) if logit >= least)
        site = name.removeprefix(SITE)
        return [finding for feature in features for finding in self._vocabulary.at_site(site, feature)[:1] or [feature]]

    def _common_ground(self, probabilities: NDArray[np.float32]) -> str:
        """When no class stands out, the narrowest one that the likely classes imply."""
        shares: dict[str, float] = {}
        for index in np.flatnonzero(probabilities > 0.03).tolist():
            name = self._classes[index]
            if name.startswith(SITE):
                wider: Sequence[str] = [
                    name,
                    *(SITE + site for site in self._vocabulary.sites[name[len(SITE) :]].parents),
                ]
            else:
                wider = sorted(self._vocabulary.implied(name)) if name in self._vocabulary.concepts else []
            for implied in wider:
                shares[implied] = shares.get(implied, 0) + float(probabilities[index])
        return min((name for name in shares if shares[name] >= _SURE), key=shares.__getitem__, default=UNREAD)
