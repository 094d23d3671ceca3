"""Narrows an `Encoder` by taking out whole attention heads and inner units.

The one whose loss the others can best make up goes first, and the weights that are left are refitted by least squares
(Hassibi and Stork's Optimal Brain Surgeon, on whole columns).
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ddxkit.training.encoder import Encoder, Layer

_DAMPING = 0.01


@torch.no_grad()
def prune(encoder: Encoder, samples: Sequence[Sequence[int]], *, heads: int, inner_width: int) -> None:
    """In place. `samples` are typical texts, with many times more tokens than a layer has inner units."""

    def inputs_of(linear: nn.Linear) -> Tensor:
        seen, _ = encoder.observe(samples, [linear])
        return seen[linear]

    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        width = layer.attended.in_features
        kept = _drop_inputs(layer.attended, inputs_of(layer.attended), width // layer.heads, heads)
        _keep_outputs(layer.qkv, torch.cat([kept + part * width for part in range(3)]))
        layer.heads = heads
        kept = _drop_inputs(layer.contract, inputs_of(layer.contract), 1, inner_width)
        _keep_outputs(layer.expand, kept)


def _drop_inputs(linear: nn.Linear, inputs: Tensor, size: int, wanted: int) -> Tensor:
    """Keep `wanted` groups of `size` neighbouring inputs, and give their places."""
    covariance, weight = inputs.T.cov().double(), linear.weight.double()
    covariance.diagonal().add_(_DAMPING * covariance.diagonal().mean())
    inverse, groups = covariance.inverse(), torch.arange(linear.in_features).view(-1, size)
    while len(groups) > wanted:
        columns = weight.T[groups]
        shifts = torch.linalg.solve(inverse[groups[:, :, None], groups[:, None, :]], columns)
        cheapest = int((columns * shifts).sum((1, 2)).argmin())
        gone, groups = groups[cheapest], torch.cat([groups[:cheapest], groups[cheapest + 1 :]])
        stand_ins = torch.linalg.solve(inverse[gone][:, gone], inverse[gone])
        weight.addmm_(weight[:, gone], stand_ins, alpha=-1)
        inverse.addmm_(inverse[:, gone], stand_ins, alpha=-1)
    kept = groups.flatten()
    linear.bias.add_((linear.weight - weight.float()) @ inputs.mean(0))
    linear.weight, linear.in_features = nn.Parameter(weight[:, kept].float()), len(kept)
    return kept


def _keep_outputs(linear: nn.Linear, kept: Tensor) -> None:
    linear.weight, linear.bias = nn.Parameter(linear.weight[kept]), nn.Parameter(linear.bias[kept])
    linear.out_features = len(kept)
