"""The neural part of reading: where a sentence mentions findings, which they are, and how they are meant.

The encoder marks the tokens that begin or continue a mention. The mean of a mention's token outputs then gives its
polarity, its subject, its side and features if it is a body site, and a vector to compare with each class's.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Encoding

from ddxkit.encoder import Batch, TextEncoder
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
_SPANS_AT_ONCE = 256
_SURE = 0.4
_MENTION_BIAS = 2.0  # Towards marking a token: the classes can still turn a mention down.
_SPLIT_BIAS = 0.7  # Towards two mentions: one that swallows its neighbour loses a finding.


class Tagger:
    def __init__(self, folder: Path) -> None:
        self._encoder = TextEncoder(folder)
        self._classes: list[str] = json.loads((folder / CLASSES_FILE).read_text(encoding="utf-8"))
        # In double precision, the rounding that varies with the size of the batch is too small to change a class.
        self._vectors = np.ascontiguousarray(load_file(folder / VECTORS_FILE)["classes"].T, dtype=np.float64)
        self._vocabulary = vocabulary()
        pieces = self._encoder.tokenizer.get_vocab()
        self.whole_words = [piece for piece in pieces if piece.isalpha()]
        self._continues_word = np.zeros(len(pieces), dtype=bool)
        self._continues_word[[index for piece, index in pieces.items() if piece.startswith("##")]] = True

    def start(self, sentences: Sequence[str]) -> Callable[[], list[list[Mention]]]:
        """Set the encoder to work. The function that is returned waits for it, and gives each sentence's mentions."""
        encodings = [self._encoder.tokenizer.encode(sentence) for sentence in sentences]
        token_ids = [encoding.ids[:512] for encoding in encodings]
        return partial(self._mentions, encodings, token_ids, self._encoder.batches(token_ids))

    def _mentions(
        self, encodings: list[Encoding], token_ids: list[list[int]], batches: Iterator[Batch]
    ) -> list[list[Mention]]:
        mentions: list[list[Mention]] = [[] for _ in encodings]
        order, blocks = [], []
        for places, (block,) in batches:
            order += places
            blocks.append(block.reshape(-1, block.shape[2]))
        if not order:
            return mentions
        outputs, ids = np.concatenate(blocks), np.concatenate([token_ids[place] for place in order])
        bounds = np.cumsum([0, *(len(token_ids[place]) for place in order)])
        firsts, lasts = self._spans(outputs[:, BOUNDARY], ids, bounds)
        if not len(firsts):
            return mentions
        means = _means(outputs, firsts, lasts - firsts + 1)
        parts = (self._describe(means[at : at + _SPANS_AT_ONCE]) for at in range(0, len(means), _SPANS_AT_ONCE))
        ranks = bounds.searchsorted(firsts, "right") - 1
        spans = np.stack([ranks, firsts - bounds[ranks], lasts - bounds[ranks]], axis=1).tolist()
        for (rank, first, last), found in zip(spans, chain.from_iterable(parts), strict=True):
            encoding = encodings[order[rank]]
            start, end = encoding.token_to_chars(first)[0], encoding.token_to_chars(last)[1]
            for finding, polarity, side, someone_else in found:
                mentions[order[rank]].append(Mention(finding, start, end, polarity, side, None, someone_else))
        return mentions

    def _spans(
        self, boundary: NDArray[np.float32], ids: NDArray[np.int64], bounds: NDArray[np.intp]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The first and last token of each mention, counted through all sentences. A word goes with its first piece."""
        marked = np.logaddexp(boundary[:, BEGIN], boundary[:, INSIDE]) + _MENTION_BIAS > boundary[:, OUTSIDE]
        marked[bounds[:-1]] = marked[bounds[1:] - 1] = False
        word_starts = ~self._continues_word[ids]
        inside = marked[word_starts][np.cumsum(word_starts) - 1]
        begins = inside & word_starts & (boundary[:, BEGIN] + _SPLIT_BIAS > boundary[:, INSIDE])
        begins[1:] |= inside[1:] & ~inside[:-1]
        return np.flatnonzero(begins), np.flatnonzero(inside[:-1] & (begins[1:] | ~inside[1:]))

    def _describe(self, spans: NDArray[np.float32]) -> list[list[tuple[str, Polarity, Side | None, bool]]]:
        vectors = spans[:, VECTOR].astype(np.float64)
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

    def _common_ground(self, probabilities: NDArray[np.float64]) -> str:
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


def _means(rows: NDArray[np.float32], firsts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.float32]:
    """Of each run of rows. Most runs are short, so this is far quicker than `np.add.reduceat`."""
    sums = rows[firsts]
    for offset in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > offset)
        sums[longer] += rows[firsts[longer] + offset]
    return np.divide(sums, lengths[:, None], dtype=np.float32)
