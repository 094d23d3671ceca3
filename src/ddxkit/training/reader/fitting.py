"""The training loop of the tagger, with its checkpoints."""

import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from ddxkit.training.device import best_device
from ddxkit.training.reader.examples import Batch, Examples, make_composer
from ddxkit.training.reader.network import TaggerNetwork

_RATES = {"encoder": 2.5e-4, "heads": 1.5e-3, "words": 5e-4}
_WARM_UP = 200
_CHECKPOINT_EVERY = 250


def fit(
    network: TaggerNetwork,
    losses_of: Callable[[TaggerNetwork, Batch], Tensor],
    tokenizer: Tokenizer,
    checkpoint: Path,
    steps: int,
) -> None:
    """Goes on from the checkpoint, if there is one."""
    device = best_device()
    saved = torch.load(checkpoint, map_location="cpu") if checkpoint.exists() else None
    if saved:
        _restore(network, saved, tokenizer)
    network.to(device)
    optimisers = _optimisers(network)
    if saved and saved["classes"] == network.classes:
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)

    done, started, losses = saved["step"] if saved else 0, time.monotonic(), []
    batches = Examples(make_composer(seed=done), tokenizer).batches()
    for step, batch in enumerate(islice(batches, max(steps - done, 0)), done + 1):
        # Level, then falling over the last half: `steps` can be changed until then.
        pace = min((step - done) / _WARM_UP, 1, 2 * (steps - step + 1) / steps)
        loss = losses_of(network, Batch(*(tensor.to(device) for tensor in batch)))
        torch.autograd.backward(loss.sum())
        torch.nn.utils.clip_grad_norm_(network.encoder.dense_parameters(), 5.0)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = _RATES[group["part"]] * pace
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.detach().cpu())
        if step % _CHECKPOINT_EVERY == 0 or step == steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            state = {"step": step, "classes": network.classes, "weights": network.state_dict(), "optimisers": states}
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            torch.save(state, draft := checkpoint.with_suffix(".draft"))
            draft.replace(checkpoint)
            means = " ".join(f"{mean:.3f}" for mean in torch.stack(losses).mean(0))
            print(f"step {step}/{steps}  {time.monotonic() - started:.0f} s  losses {means}", file=sys.stderr)
            losses.clear()


def _optimisers(network: TaggerNetwork) -> list[torch.optim.Optimizer]:
    dense = [
        {"params": network.encoder.dense_parameters(), "part": "encoder"},
        {"params": [*network.head.parameters(), network.class_vectors], "part": "heads"},
    ]
    sparse = [{"params": [network.encoder.words.weight], "part": "words"}]
    return [torch.optim.AdamW(dense, betas=(0.9, 0.98), fused=True), torch.optim.SparseAdam(sparse)]


def _restore(network: TaggerNetwork, saved: dict[str, Any], tokenizer: Tokenizer) -> None:
    """Load a checkpoint by class name, so that findings can be added or removed without starting over."""
    vectors = dict(zip(saved["classes"], saved["weights"].pop("class_vectors"), strict=True))
    network.load_state_dict(saved["weights"], strict=False)
    if not vectors.keys() >= set(network.classes):
        network.start_from_phrasings(tokenizer, new_projection=False)
    typical = torch.stack(list(vectors.values())).norm(dim=1).mean()
    for index, name in enumerate(network.classes):
        network.class_vectors.data[index] = vectors.get(name, network.class_vectors.data[index] * typical)
