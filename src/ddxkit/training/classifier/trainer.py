"""One step of training, and validation, on one process or several."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from numpy.typing import NDArray
from torch.nn import functional

from ddxkit.training.classifier.data import Data, Example
from ddxkit.training.classifier.network import Classifier, Note
from ddxkit.training.classifier.recipes import Recipe, rate_for
from ddxkit.training.device import low_precision

_NO_TRUTH = -100
_WINDOWS_A_PASS = 32


def new_accelerator() -> Accelerator:
    # Precision is the recipe's choice, so a saved accelerate configuration must not set it.
    return Accelerator(cpu=not torch.accelerator.is_available(), mixed_precision="no")


class Trainer:
    """The batch size is that of all processes together, so their number does not change what is learnt."""

    def __init__(self, classifier: Classifier, data: Data, recipe: Recipe, accelerator: Accelerator) -> None:
        self.classifier, self._recipe, self._accelerator = classifier, recipe, accelerator
        self._places = {label: place for place, label in enumerate(data.labels)}
        config, device = classifier.model.config, accelerator.device
        self.rate = recipe.learning_rate or rate_for(config.hidden_size, config.num_hidden_layers)
        self.batch_size = recipe.batch_size or (64 if device.type == "cuda" and len(data.train) > 10_000 else 16)
        self.precision = low_precision(device) if recipe.mixed_precision else None
        if self.precision and device.type == "cpu":  # The fused kernel's 16-bit backward pass is slower there.
            classifier.model.set_attn_implementation("eager")
        if recipe.starts_at_priors:
            counts = np.bincount([self._places[m] for e in data.train for m in e.members], minlength=len(data.labels))
            classifier.start_at(counts / len(data.train))
        if recipe.writes_notes and all(example.patient for example in data.train):
            classifier.without_dropout()  # Fresh wording already regularises, and dropout is slow on a CPU.
        self._network = accelerator.prepare(classifier)
        head = set(classifier.head_parameters())
        groups = [
            {"params": [p for p in classifier.parameters() if (p in head) == is_head], "peak": self.rate * factor}
            for is_head, factor in ((False, 1), (True, recipe.head_rate))
        ]
        self._optimiser = torch.optim.AdamW(groups, self.rate, weight_decay=recipe.weight_decay, fused=True)
        self._scaler = torch.amp.GradScaler(device.type, enabled=self.precision == torch.float16)

    def step(self, batch: Sequence[Example], rate_share: float, seed: str) -> float:
        """Learn from this process's share of the batch, and give its loss."""
        accelerator, recipe, total = self._accelerator, self._recipe, 0.0
        torch.manual_seed(zlib.crc32(f"{seed} {accelerator.process_index}".encode()))  # Dropout repeats on resuming.
        own = batch[accelerator.process_index :: accelerator.num_processes]
        notes = self.classifier.windows.of([example.text for example in own])
        members, truths = (torch.from_numpy(array).to(accelerator.device) for array in self._targets(own))
        self._network.train()
        for part in _passes(notes):
            with nullcontext() if part.stop == len(notes) else accelerator.no_sync(self._network):
                with torch.autocast(accelerator.device.type, self.precision, enabled=self.precision is not None):
                    logits = self._network(notes[part])
                loss = functional.binary_cross_entropy_with_logits(logits, members[part], reduction="sum")
                # The same logits rank, so the standard pipeline lists the true disease first too.
                ranking = functional.cross_entropy(logits, truths[part], ignore_index=_NO_TRUTH, reduction="sum")
                loss = (
                    (loss / len(self._places) + recipe.rank_weight * ranking) * accelerator.num_processes / len(batch)
                )
                torch.autograd.backward(self._scaler.scale(loss))
            total += loss.item()
        if recipe.clip:
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(self.classifier.parameters(), recipe.clip, foreach=True)
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * rate_share
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        return total

    def validate(self, examples: Sequence[Example]) -> dict[str, float]:
        """F1 at 0.5 and, over the cases that name a true disease, how often it is first and in the first five."""
        own = examples[self._accelerator.process_index :: self._accelerator.num_processes]
        shares = gather_object([(self.classifier.predict([example.text for example in own]), *self._targets(own))])
        logits, members, truths = map(np.concatenate, zip(*shares, strict=True))
        ranking = np.argsort(-logits, axis=1, kind="stable")
        chosen = logits >= 0
        chosen[np.arange(len(chosen)), ranking[:, 0]] = True
        scores = {"f1": 2 * (chosen * members).sum(1) / (chosen.sum(1) + members.sum(1))}
        if (known := truths != _NO_TRUTH).any():
            scores |= {f"top{top}": (ranking[known, :top] == truths[known, None]).any(1) for top in (1, 5)}
        return {name: float(values.mean()) for name, values in scores.items()}

    def state(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"weights": self.classifier, "optimiser": self._optimiser, "scaler": self._scaler}

    def _targets(self, examples: Sequence[Example]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        members = np.zeros((len(examples), len(self._places)), np.float32)
        for row, example in enumerate(examples):
            members[row, [self._places[label] for label in example.members]] = 1
        return members, np.array([self._places.get(e.truth or "", _NO_TRUTH) for e in examples], np.int64)


def _passes(notes: Sequence[Note]) -> Iterator[slice]:
    """Runs of whole notes, so that long ones add passes and not memory."""
    start = windows = 0
    for place, note in enumerate(notes):
        if place > start and windows + len(note) > max(_WINDOWS_A_PASS, len(notes)):
            yield slice(start, place)
            start, windows = place, 0
        windows += len(note)
    yield slice(start, len(notes))
