"""Trains the offline reranker on names that the retriever has not met, and on text that names no diagnosis."""

import sys
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ddxkit.icd.evidence import gather
from ddxkit.icd.offline_reranker import RERANKER_FILE
from ddxkit.icd.retrieval import Retriever
from ddxkit.icd.wording import roots
from ddxkit.training.coder.augment import reword
from ddxkit.training.coder.labels import Labels
from ddxkit.training.coder.terms import Term

_HIDDEN = 48
_STEPS = 900
_BATCH = 256
_VAGUE = ("syndrome", "disease", "disorder", "", "", "")


class Network(nn.Module):
    """Mirrors `ddxkit.icd.offline_reranker`."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", features.mean(0))
        self.register_buffer("spread", features.std(0) + 0.05)
        self.hidden = nn.Linear(features.shape[1], _HIDDEN)
        self.score = nn.Linear(features.shape[1] + _HIDDEN, 1, bias=False)
        self.neither = nn.Linear(_HIDDEN, 2)

    def forward(self, features: Tensor, real: Tensor) -> Tensor:
        features = (features - self.mean) / self.spread
        hidden = self.hidden(features).relu() * real[..., None]
        scores = self.score(torch.cat([features, hidden], 2))[..., 0].masked_fill(~real, -1e4)
        return torch.cat([scores, self.neither(hidden.amax(1))], 1).log_softmax(1)


def train_reranker(retriever: Retriever, unseen: list[Term], labels: Labels, folder: Path) -> None:
    random = Random(0)
    causes = [term.wordings[0] for term in unseen]
    worded = {term.wordings[0]: term for term in unseen} | {reword(term, causes, random): term for term in unseen * 2}
    nonsense = _nonsense(retriever, len(worded) // 5, random)
    all_features, all_labels = [], []
    for found in retriever.retrieve([*worded, *nonsense]):
        cuts = found.bounds[1:-1]
        all_features += np.split(gather(retriever.tables, found).features, cuts)
        all_labels += np.split(found.labels, cuts)
    features = pad_sequence(list(map(torch.from_numpy, all_features)), batch_first=True)
    candidates = pad_sequence(list(map(torch.from_numpy, all_labels)), batch_first=True, padding_value=-1)
    spans = torch.tensor([labels.span(term.code) for term in worded.values()] + [(0, 0)] * len(nonsense))
    right = (spans[:, :1] <= candidates) & (candidates < spans[:, 1:])
    is_nonsense = spans[:, 1:] == 0
    right = torch.cat([right, ~right.any(1, keepdim=True) & ~is_nonsense, is_nonsense], 1)
    real = candidates >= 0

    network = Network(features[real])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=_STEPS)
    for batch in torch.randint(len(features), (_STEPS, _BATCH)):
        loss = -network(features[batch], real[batch]).masked_fill(~right[batch], -1e4).logsumexp(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    print(f"reranker: {len(features):,} examples, last loss {loss.item():.3f}", file=sys.stderr)
    save_file(network.state_dict(), folder / RERANKER_FILE)


def _nonsense(retriever: Retriever, count: int, random: Random) -> list[str]:
    """Invented words, and everyday words that no coded term uses, with or without a medical ending."""
    vocabulary = retriever.encoder.tokenizer.get_vocab()
    frequent = [piece for piece in sorted(vocabulary, key=vocabulary.__getitem__)[:6000] if piece.isalpha()]
    strange = [word for word in frequent if not retriever.tables.find_words(roots(word))[1].any()]

    def invented() -> str:
        syllables = (random.choice("bdfgklmnprstvz") + random.choice("aeioulr") for _ in range(random.randint(2, 4)))
        return "".join(syllables) + random.choice(("", "ic", "al", "n", "x", "ian"))

    def text() -> str:
        if random.random() < 0.45:
            return " ".join([*(invented() for _ in range(random.randint(1, 2))), random.choice(_VAGUE)]).strip()
        words = [random.choice(strange), *random.sample(frequent[:1200], random.randint(0, 4))]
        return " ".join(random.sample(words, len(words)))

    return [text() for _ in range(count)]
