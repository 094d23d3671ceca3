"""Runs a small text encoder from a folder holding `model.onnx` and `tokenizer.json`, without torch."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ddxkit.cores import core_count, start_each

# ONNX Runtime reports its use to its maker unless this is set before it loads. Import it only from here.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
_TOKENS_A_BATCH = 512  # Small enough for the activations to stay in the processor's cache.

Batch = tuple[list[int], list[NDArray[Any]]]


def open_session(path: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on cores that the Python between two calls needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])


def group_by_length(token_ids: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Batches of places in `token_ids`, each holding texts of one length."""
    by_length = defaultdict(list)
    for place, ids in enumerate(token_ids):
        by_length[len(ids)].append(place)
    for length, places in by_length.items():
        size = max(1, _TOKENS_A_BATCH // length)
        yield from (places[start : start + size] for start in range(0, len(places), size))


class TextEncoder:
    """A tokenizer and a model. Nothing is padded, so a text's result never depends on its batch. Thread-safe.

    Nothing is truncated either: callers keep each text within the model's 512 positions.
    A small model gives each core batches of its own. The cores share each batch of a `large` one.
    """

    def __init__(self, folder: Path, *, large: bool = False) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._large = large
        self._session = open_session(folder / MODEL_FILE, core_count() if large else 1)

    def batches(self, token_ids: Sequence[Sequence[int]]) -> Iterator[Batch]:
        """For each batch, its places in `token_ids` and the model's outputs, with a row for each place.

        The work starts at once, and goes on while the caller does something else.
        """
        groups = sorted(group_by_length(token_ids), key=lambda places: -len(places) * len(token_ids[places[0]]))
        inputs = [{"input_ids": np.array([token_ids[place] for place in places], np.int64)} for places in groups]
        run = partial(self._session.run, None)
        return zip(groups, map(run, inputs) if self._large else start_each(run, inputs), strict=True)

    def run(self, token_ids: Sequence[Sequence[int]]) -> list[tuple[NDArray[Any], ...]]:
        """For each text, in order, its row of each of the model's outputs."""
        rows = {
            place: row
            for places, outputs in self.batches(token_ids)
            for place, row in zip(places, zip(*outputs, strict=True), strict=True)
        }
        return [rows[place] for place in range(len(token_ids))]
