"""The encoder that the coder and the note reader share, against the transformers library on a tiny model."""

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models
from transformers import BertConfig, BertModel

from ddxkit.encoder import TextEncoder
from ddxkit.training.coder.terms import index_wordings
from ddxkit.training.encoder import Encoder
from ddxkit.training.encoder_onnx import EncoderGraph


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
    original = BertModel(BertConfig(vocab_size=50, initializer_range=0.2, **sizes)).eval()
    folder = tmp_path_factory.mktemp("bert")
    original.save_pretrained(folder)
    return original, Encoder(str(folder), layers=2)


def test_states_equal_the_original_models_with_padding(pair):
    original, encoder = pair
    ids, mask = torch.randint(50, (3, 7)), torch.arange(7) < torch.tensor([[7], [4], [1]])
    torch.testing.assert_close(encoder(ids, mask)[mask], original(ids, mask).last_hidden_state[mask], atol=1e-4, rtol=0)


def test_the_int8_export_is_close_and_ignores_batch_mates(pair, tmp_path):
    original, encoder = pair
    rng = np.random.default_rng(0)
    texts = [rng.integers(50, size=rng.integers(1, 9)).tolist() for _ in range(80)]
    graph = EncoderGraph(encoder, texts[:60])
    graph.output("states", graph.states)
    graph.save(tmp_path, Tokenizer(models.WordPiece()))
    runtime = TextEncoder(tmp_path)
    for ids, (states,) in zip(texts[60:], runtime.run(texts[60:]), strict=True):
        expected = original(torch.tensor([ids])).last_hidden_state[0]
        assert torch.cosine_similarity(torch.from_numpy(states), expected).min() > 0.99
        assert np.array_equal(states, runtime.run([ids])[0][0])


def test_index_entries_are_read_in_spoken_order():
    assert index_wordings("Sprain, sprained | wrist | with | swelling NEC") == [
        "wrist Sprain with swelling",
        "wrist sprained with swelling",
    ]
