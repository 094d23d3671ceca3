"""What the tagger learns from: the labels of its sentences, or a wider tagger's outputs for them."""

import torch
from torch import Tensor
from torch.nn import functional

from ddxkit.training.reader.examples import IGNORED, Batch
from ddxkit.training.reader.network import TaggerNetwork

_TOKENS_A_MENTION = 7
_STATE_WEIGHT = 4.0
_SWAPPED_SHARE = 0.05
_FIRST_WORD_ID = 1996  # BERT's special tokens and single characters come before.


def against_labels(network: TaggerNetwork, batch: Batch) -> Tensor:
    """The losses of boundaries, classes, polarity, subject, side and features."""
    outputs, sites = network(batch), batch.targets[:, 3] != IGNORED
    choices = zip(outputs.choices, batch.targets.T, strict=True)
    totals = [
        functional.cross_entropy(outputs.boundaries, batch.boundaries.flatten(), reduction="sum") / 2,
        *(functional.cross_entropy(logits, labels, reduction="sum") for logits, labels in choices),
        functional.binary_cross_entropy_with_logits(outputs.features, batch.features[sites], reduction="sum"),
    ]
    return torch.stack(totals) * _TOKENS_A_MENTION / len(outputs.states)


def against_teacher(teacher: TaggerNetwork, network: TaggerNetwork, batch: Batch) -> Tensor:
    """The same losses, and that of the states.

    Some words are swapped for any others, so that the student also learns what the teacher makes of rare ones.
    """
    ids = batch.input_ids
    swapped = (torch.rand_like(ids, dtype=torch.float) < _SWAPPED_SHARE) & (ids >= _FIRST_WORD_ID)
    others = torch.randint_like(ids, _FIRST_WORD_ID, network.encoder.words.num_embeddings)
    batch, real = batch._replace(input_ids=others.where(swapped, ids)), ids.flatten() != 0
    with torch.no_grad():
        taught = teacher(batch)
    outputs = network(batch)
    choices = zip(outputs.choices, taught.choices, batch.targets.T != IGNORED, strict=True)
    totals = [
        _divergence(outputs.boundaries[real], taught.boundaries[real]) / 2,
        *(_divergence(logits[labelled], wanted[labelled]) for logits, wanted, labelled in choices),
        functional.binary_cross_entropy_with_logits(outputs.features, taught.features.sigmoid(), reduction="sum"),
        _STATE_WEIGHT * ((outputs.states - taught.states)[real].square().mean(1) / taught.states.var()).sum(),
    ]
    return torch.stack(totals) * _TOKENS_A_MENTION / len(outputs.states)


def _divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.kl_div(logits.log_softmax(1), wanted.log_softmax(1), reduction="sum", log_target=True)
