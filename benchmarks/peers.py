"""What others would use for the same jobs. Each peer is a count of items, and a call for each batch size."""

import ast
import csv
import logging
import warnings
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import transformers
from hiclass import metrics
from inputs import BERT
from sentence_transformers import SentenceTransformer
from timing import Peers

import ddxkit
from ddxkit.cores import core_count
from ddxkit.encoder import open_session
from ddxkit.icd.tree import load_tree

_BATCH_SIZES = (1, 4, 16)
_DEEPEST_PATH = 7


def bert(notes: list[str], folder: Path) -> Peers:
    """The published classifier's network, as it is and with ONNX Runtime's int8 quantisation."""
    from onnxruntime.quantization import quantize_dynamic  # After ddxkit.encoder has turned its telemetry off.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(BERT, num_labels=49).eval()

    def ways(run) -> tuple[int, list]:
        def work(size: int) -> None:
            for start in range(0, len(notes), size):
                run(tokenizer(notes[start : start + size], return_tensors="pt", padding=True))

        return len(notes), [partial(work, size) for size in _BATCH_SIZES]

    in_pytorch = ways(torch.inference_mode()(lambda batch: model(**batch)))
    keys, sample = ["input_ids", "attention_mask"], tokenizer(notes[:2], return_tensors="pt", padding=True)
    model.set_attn_implementation("eager")
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        axes = {key: {0: "batch", 1: "tokens"} for key in keys}
        torch.onnx.export(
            model, tuple(map(sample.get, keys)), folder / "bert.onnx", input_names=keys, dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(folder / "bert.onnx", folder / "int8.onnx")
    model.set_attn_implementation("sdpa")
    session = open_session(folder / "int8.onnx", core_count())
    as_int8 = ways(lambda batch: session.run(None, {key: batch[key].numpy() for key in keys}))
    return {"BERT-base, PyTorch": in_pytorch, "BERT-base, int8 ONNX": as_int8}


def retrieval(names: list[str]) -> Peers:
    """The 15 nearest codes by all-MiniLM-L6-v2. The titles' vectors would be made once, so random ones stand in."""
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    titles = torch.nn.functional.normalize(torch.randn(len(load_tree().codes), 384))

    def work(size: int) -> None:
        for vectors in model.encode(names, batch_size=size, convert_to_tensor=True, normalize_embeddings=True).split(
            256
        ):
            (vectors @ titles.T).topk(15)

    return {"sentence-transformers": (len(names), [partial(work, 32), partial(work, 128)])}


def hiclass(gold: list[list[str]], answers: list[list[str]]) -> Peers:
    """HDP and HDR alone, from paths that are ready. They must equal ours."""
    tree = load_tree()
    paths = {
        code: [f"{node.level[:2]}{node.id}" for node in tree.path(code)] for each in gold + answers for code in each
    }
    padded = {code: path + [""] * (_DEEPEST_PATH - len(path)) for code, path in paths.items()}
    truth, answer = (np.array([[padded[code] for code in each] for each in lists]) for lists in (gold, answers))

    def work() -> list[float]:
        return [metric(truth, answer, "macro") for metric in (metrics.precision, metrics.recall)]

    [ours] = ddxkit.score(gold, answers).systems
    np.testing.assert_allclose([ours.hdp, ours.hdr], work())
    return {"hiclass": (len(gold), [work])}


def parsing(patients: Path, count: int) -> Peers:
    """Only reading the rows, with no report written."""

    def work() -> None:
        with patients.open(encoding="utf-8", newline="") as file:
            for row in islice(csv.DictReader(file), count):
                ast.literal_eval(row["EVIDENCES"]), ast.literal_eval(row["DIFFERENTIAL_DIAGNOSIS"])

    return {"csv and ast": (count, [work])}
