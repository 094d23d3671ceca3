"""Turns a trained retriever and its terms into the folder that the coder reads."""

import json
import math
import re
from collections import Counter
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from torch import nn

from ddxkit.encoder import TextEncoder
from ddxkit.icd.conventions import Conventions
from ddxkit.icd.evidence import SOURCE_KINDS
from ddxkit.icd.retrieval import NAME_KEYS_FILE, embed
from ddxkit.icd.search import PRODUCTS_FILE, QUERY_LIMIT
from ddxkit.icd.tables import Tables, hashes, quantised
from ddxkit.icd.tree import load_tree
from ddxkit.icd.wording import fingerprint, loose_key, plain, roots
from ddxkit.training.coder.labels import Labels
from ddxkit.training.coder.retriever import Retriever
from ddxkit.training.coder.terms import Term
from ddxkit.training.encoder_onnx import EncoderGraph

_SPECIAL_TOKENS = 104  # Kept in place, since the tokenizer's template names them by number.
_FREQUENT_TOKENS = 16_000
_CHAPTER_GROUPS = ("O", "P", "Q", "R", "ST", "VWXY", "Z", "C")
_TITLE_TRAITS = ("unspecified", "^other", "classified elsewhere", " with ", "without")


@torch.no_grad()
def export(model: Retriever, terms: list[Term], labels: Labels, tokenizer: Tokenizer, folder: Path) -> None:
    encoder = deepcopy(model.encoder)
    kept, tokenizer = _prune(tokenizer, terms)
    encoder.words = nn.Embedding.from_pretrained(encoder.words.weight[kept])  # type: ignore[no-untyped-call]
    samples = [tokenizer.encode(term.wordings[0]).ids for term in terms[:: max(1, len(terms) // 400)]]
    graph = EncoderGraph(encoder, samples)
    projected = graph.linear(graph.states, model.projection, graph.sample_states)
    graph.output("vector", graph.node("ReduceMean", projected, axes=[1], keepdims=0))
    graph.save(folder, tokenizer)

    names = sorted((labels.span(term.code)[0], term.wordings[0]) for term in terms if term.source == "own")
    listed = [(wording, term) for term in terms if term.source != "own" for wording in term.wordings]
    keys = hashes([loose_key(wording) for wording, _ in listed])
    spans = [(*labels.span(term.code), SOURCE_KINDS[term.source]) for _, term in listed]
    rows = np.unique(np.column_stack([keys, spans]), axis=0)
    Tables(
        code_letters=np.frombuffer(" ".join(labels.codes).encode(), np.uint8),
        code_vectors=quantised(model.code_vectors().numpy()),
        code_traits=_traits(terms, labels),
        name_vectors=embed(TextEncoder(folder), [wording for _, wording in names]),
        name_labels=np.array([label for label, _ in names], np.uint16),
        term_keys=rows[:, 0].astype(np.uint32),
        term_spans=rows[:, 1:].astype(np.uint16),
        **_word_tables(terms, labels),
    ).save(folder)
    save_file({"keys": np.array([fingerprint(wording) for _, wording in names], np.int64)}, folder / NAME_KEYS_FILE)
    onnx.save(_products_graph(), folder / PRODUCTS_FILE)


def _products_graph() -> onnx.ModelProto:
    """`(rows - QUERY_LIMIT) @ columns * scales`, for `ddxkit.icd.search`."""
    types = {"rows": TensorProto.UINT8, "columns": TensorProto.INT8, "scales": TensorProto.FLOAT}
    constants: dict[str, np.ndarray] = {"one": np.array(1, np.float32), "zero_point": np.array(QUERY_LIMIT, np.uint8)}
    operands = ["rows", "columns", "one", "scales", "zero_point"]
    graph = helper.make_graph(
        [helper.make_node("MatMulIntegerToFloat", operands, ["scores"], domain="com.microsoft")],
        "products",
        [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def _prune(tokenizer: Tokenizer, terms: list[Term]) -> tuple[list[int], Tokenizer]:
    """Drop the rare whole words that no term uses: they are a tenth of the model's size."""
    words = list({word for term in terms for wording in term.wordings for word in wording.split()})
    used = {token for encoding in tokenizer.encode_batch_fast(words) for token in encoding.ids}
    kept = sorted(
        (token, piece)
        for piece, token in tokenizer.get_vocab().items()
        if token < _SPECIAL_TOKENS
        or token in used
        or (re.fullmatch(r"(##)?[a-z\d]+", piece) and (token < _FREQUENT_TOKENS or piece.startswith("##")))
    )
    description = json.loads(tokenizer.to_str())
    description["model"]["vocab"] = {piece: place for place, (_, piece) in enumerate(kept)}
    return [token for token, _ in kept], Tokenizer.from_str(json.dumps(description))


def _word_tables(terms: list[Term], labels: Labels) -> dict[str, np.ndarray]:
    count, tree = len(labels.codes), load_tree()
    titles = [set(roots(plain(tree.title(code)))) for code in labels.codes]
    bags = [set(title) for title in titles]
    for term in terms:
        term_roots = roots(" ".join([*term.wordings, *term.modifiers]))
        for bag in bags[slice(*labels.span(term.code))]:
            bag.update(term_roots)
    categories = Counter(
        word for word, _ in {(w, c[:3]) for c, bag in zip(labels.codes, bags, strict=True) for w in bag}
    )
    category_count = len({code[:3] for code in labels.codes})
    weights = {word: math.log(1 + category_count / seen) for word, seen in categories.items()}
    words, places = np.unique(hashes(list(weights)), return_inverse=True)
    word_weights = np.zeros(len(words), np.float16)
    word_weights[places] = list(weights.values())
    place_of = dict(zip(weights, places.tolist(), strict=True))

    def pairs(sets: list[set[str]]) -> np.ndarray:
        return np.unique([place_of[word] * count + label for label, each in enumerate(sets) for word in each])

    return {
        "words": words,
        "word_weights": word_weights,
        "term_pairs": pairs(bags).astype(np.uint32),
        "title_pairs": pairs(titles).astype(np.uint32),
        "title_weights": np.array([0.1 + sum(sorted(map(weights.__getitem__, each))) for each in titles], np.float16),
    }


def _traits(terms: list[Term], labels: Labels) -> np.ndarray:
    tree = load_tree()
    conventions = Conventions(tree)
    defaults = {conventions.default(category) for category in {code[:3] for code in labels.codes}}
    counts = Counter((term.code, term.source) for term in terms)
    rows = []
    for code in labels.codes:
        title = tree.title(code).lower()
        rows.append(
            [code in defaults, code.endswith("9"), len(code)]
            + [math.log1p(counts[code, source]) for source in ("own", "index", "ontology")]
            + [code[0] in letters for letters in _CHAPTER_GROUPS]
            + [bool(re.search(trait, title)) for trait in _TITLE_TRAITS]
        )
    return np.array(rows, np.float16)
