"""Train the `ddxplus` model's network and write its folder."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.nn import functional

from ddxkit.ddxplus.catalogue import labels
from ddxkit.ddxplus.patients import Patient, parse_patient
from ddxkit.ddxplus.seen import save_seen
from ddxkit.files.tables import read_rows
from ddxkit.models.ddxplus.model import BLOCKS, FEATURES_FILE, NETWORK_FILE, WEIGHTS
from ddxkit.training.ddxplus.views import REPORT, Views
from ddxkit.training.device import native_bfloat16

_WIDTH, _INNER_WIDTH, _BATCH = 320, 512, 512
_UNKNOWN = -100


class Network(nn.Module):
    """A residual network with two heads: each label's membership of the differential, and the true disease."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, _WIDTH)
        self.expand = nn.ModuleList(nn.Linear(_WIDTH, _INNER_WIDTH) for _ in range(BLOCKS))
        self.contract = nn.ModuleList(nn.Linear(_INNER_WIDTH, _WIDTH) for _ in range(BLOCKS))
        self.membership, self.truth = nn.Linear(_WIDTH, len(labels())), nn.Linear(_WIDTH, len(labels()))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        with native_bfloat16():
            state = self.embed(inputs).float()
            for expand, contract in zip(self.expand, self.contract, strict=True):
                state = state + contract(expand(functional.rms_norm(state, [_WIDTH], eps=1e-6)).relu())
        state = functional.rms_norm(state, [_WIDTH], eps=1e-6)
        return self.membership(state), self.truth(state)


def train(patient_file: Path, out: Path = WEIGHTS, epochs: int = 120) -> None:
    """Train on a DDXPlus patient file."""
    torch.manual_seed(0)
    patients = [parse_patient(row.cells) for row in read_rows(patient_file, ["evidences"])]
    views, rng = Views(patients, seed=0), np.random.default_rng(0)
    members, truths = _targets(patients)
    # Rare diseases are drawn more often, since a user's patients do not follow the dataset's frequencies.
    weights = np.maximum(np.bincount(np.maximum(truths + 1, 0))[np.maximum(truths + 1, 0)], 300) ** -0.5
    steps = epochs * max(len(patients) // _BATCH, 1)
    network = Network(len(views.features))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2.5e-3, steps, pct_start=0.05, anneal_strategy="linear")
    for step, rows in enumerate(rng.choice(len(patients), (steps, _BATCH), p=weights / weights.sum())):
        membership, truth = network(torch.from_numpy(views.draw(rows)))
        set_loss = functional.binary_cross_entropy_with_logits(membership, torch.from_numpy(members[rows]))
        rank_loss = functional.cross_entropy(truth, torch.from_numpy(truths[rows]))
        torch.autograd.backward(set_loss + 0.04 * rank_loss)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 1000 == 0:
            print(f"step {step}/{steps}  losses {set_loss.item():.4f} {rank_loss.item():.4f}", file=sys.stderr)

    arrays = {name: tensor.half().numpy() for name, tensor in network.state_dict().items()}
    cohorts = [np.flatnonzero(truths == label)[:1000] for label in range(len(labels()))]
    arrays["frequencies"] = np.array(
        [views.draw(rows, REPORT).sum(0) / max(len(rows), 1) for rows in cohorts], np.float16
    )
    out.mkdir(parents=True, exist_ok=True)
    save_file(arrays, out / NETWORK_FILE)
    save_seen((patient.fingerprint for patient in patients), out)
    (out / FEATURES_FILE).write_text(json.dumps(views.features), encoding="utf-8")


def _targets(patients: Sequence[Patient]) -> tuple[np.ndarray, np.ndarray]:
    places = {entry.label: place for place, entry in enumerate(labels())}
    members = np.zeros((len(patients), len(places)), np.float32)
    for row, patient in enumerate(patients):
        members[row, [places[label] for label in patient.differential]] = 1
    return members, np.array([places.get(patient.pathology or "", _UNKNOWN) for patient in patients])


if __name__ == "__main__":
    typer.run(train)
