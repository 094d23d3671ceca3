"""Pruning and distilling, on a tiny random encoder."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import BertConfig, BertModel

from ddxkit.encoder import TOKENIZER_FILE, TextEncoder
from ddxkit.reading.reader import WEIGHTS
from ddxkit.training.encoder import Encoder
from ddxkit.training.encoder_onnx import EncoderGraph
from ddxkit.training.pruning import prune
from ddxkit.training.reader.examples import Examples, class_names, make_composer
from ddxkit.training.reader.fitting import fit
from ddxkit.training.reader.losses import against_labels, against_teacher
from ddxkit.training.reader.network import TaggerNetwork

TOKENIZER = Tokenizer.from_file(str(WEIGHTS / TOKENIZER_FILE))
IDS = torch.randint(TOKENIZER.get_vocab_size(), (200, 10), generator=torch.Generator().manual_seed(0))


@pytest.fixture
def encoder(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 64}
    BertModel(BertConfig(initializer_range=0.2, **sizes)).save_pretrained(tmp_path / "bert")
    return Encoder(str(tmp_path / "bert"), layers=1)


@torch.no_grad()
def test_a_copy_or_a_constant_goes_at_almost_no_cost(encoder, tmp_path):
    [layer] = encoder.layers
    for rows in (layer.qkv.weight.view(3, 4, 8, 32), layer.qkv.bias.view(3, 4, 8)):
        rows[:, 2] = rows[:, 0]
    layer.expand.weight[:16], layer.expand.bias[:16] = layer.expand.weight[48:], layer.expand.bias[48:]
    layer.expand.weight[20], layer.expand.bias[20] = 0, 3
    before = encoder(IDS)

    prune(encoder, IDS.tolist(), heads=3, inner_width=47)
    assert (layer.qkv.weight.shape, layer.contract.weight.shape) == ((72, 32), (32, 47))
    assert (encoder(IDS) - before).abs().mean() < 0.02

    graph = EncoderGraph(encoder, IDS.tolist())
    graph.output("states", graph.states)
    graph.save(tmp_path, TOKENIZER)
    exported = np.stack([states for (states,) in TextEncoder(tmp_path).run(IDS.tolist())])
    assert np.abs(exported - before.numpy()).mean() < 0.05


def test_training_lowers_each_loss_and_resumes(encoder, tmp_path):
    batch = next(Examples(make_composer(seed=9), TOKENIZER).batches())
    wide = TaggerNetwork(encoder, class_names())
    narrow = deepcopy(wide)
    prune(narrow.encoder, IDS.tolist(), heads=1, inner_width=8)

    def like_wide(network, batch):
        return against_teacher(wide, network, batch)

    for name, network, losses_of in (("narrow", narrow, like_wide), ("wide", wide, against_labels)):
        fresh = deepcopy(network)
        fit(network, losses_of, TOKENIZER, tmp_path / name, 30)
        torch.manual_seed(0)
        after = losses_of(network.cpu(), batch).sum()
        torch.manual_seed(0)
        assert after < losses_of(fresh, batch).sum()
        fit(fresh, losses_of, TOKENIZER, tmp_path / name, 30)
        torch.testing.assert_close(fresh.cpu().state_dict(), network.state_dict())
