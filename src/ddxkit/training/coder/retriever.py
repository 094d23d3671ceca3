"""Trains an encoder so that a name lands beside the learned vector of its code."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from ddxkit.icd.retrieval import SCALE
from ddxkit.training.coder.augment import reword
from ddxkit.training.coder.labels import Labels
from ddxkit.training.coder.terms import Term
from ddxkit.training.device import native_bfloat16
from ddxkit.training.encoder import Encoder

LAYERS = 4
WIDTH = 192
_BATCH = 256
_MAX_TOKENS = 26
# How far a source's exact code is trusted, against its category alone. CIEL's codes are the WHO's.
_TRUST = {"ciel": 0.25, "ontology": 0.5, "conditions": 0.4}


class Retriever(nn.Module):
    """A code's vector is its own plus those of its category and first subcategory, so that rare codes borrow."""

    ancestors: Tensor

    def __init__(self, labels: Labels) -> None:
        super().__init__()
        self.encoder = Encoder(layers=LAYERS)
        self.projection = nn.Linear(self.encoder.width, WIDTH)
        groups: dict[tuple[int, str], int] = {}
        rows = [[groups.setdefault((end, code[:end]), len(groups)) for end in (3, 5)] for code in labels.codes]
        self.register_buffer("ancestors", torch.tensor(rows))
        self.own = nn.Parameter(torch.zeros(len(labels.codes), WIDTH))
        self.shared = nn.Parameter(torch.zeros(len(groups), WIDTH))

    def code_vectors(self) -> Tensor:
        return functional.normalize(self.own + functional.embedding_bag(self.ancestors, self.shared, mode="sum"))

    def forward(self, input_ids: Tensor) -> Tensor:
        return functional.normalize(self.projection(self.encoder(input_ids).mean(1)).float())


def batches(texts: list[str], tokenizer: Tokenizer) -> Iterator[tuple[list[int], Tensor]]:
    """Places and token ids of texts of one length, so that no time goes on padding."""
    ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts)]
    by_length = defaultdict(list)
    for place, tokens in enumerate(ids):
        by_length[len(tokens)].append(place)
    for length, places in by_length.items():
        count = -(-len(places) // _BATCH)
        for start in range(count if length <= _MAX_TOKENS else 0):
            yield places[start::count], torch.tensor([ids[place] for place in places[start::count]])


@torch.no_grad()
def initialise(model: Retriever, terms: list[Term], labels: Labels, tokenizer: Tokenizer) -> None:
    """Start the projection at the terms' principal components, and each code at the mean of its shortest terms."""
    wordings = defaultdict(list)
    for term in terms:
        start, end = labels.span(term.code)
        if end - start == 1 and term.source not in _TRUST:
            wordings[start].append(term.wordings[0])
    pairs = [(label, text) for label, texts in wordings.items() for text in sorted(set(texts), key=len)[:2]]
    states = torch.zeros(len(pairs), model.encoder.width)
    for places, input_ids in batches([" ".join(text.split()[:9]) for _, text in pairs], tokenizer):
        with native_bfloat16():
            states[places] = model.encoder(input_ids).mean(1).float()
    variances, axes = torch.linalg.eigh(torch.cov(states.T))
    model.projection.weight.copy_((axes[:, -WIDTH:] / variances[-WIDTH:] ** 0.25).T)
    model.projection.bias.copy_(-model.projection.weight @ states.mean(0))
    model.own.index_add_(0, torch.tensor([label for label, _ in pairs]), functional.normalize(model.projection(states)))
    model.own.copy_(functional.normalize(model.own + 1e-3 * torch.randn_like(model.own)))


def fit(model: Retriever, terms: list[Term], labels: Labels, tokenizer: Tokenizer, examples: int, rate: float) -> None:
    random = Random(examples)
    groups = [
        {"params": [*model.encoder.dense_parameters(), *model.projection.parameters()], "peak": rate},
        {"params": [model.own], "peak": 8 * rate},
        {"params": [model.shared], "peak": 4 * rate},
    ]
    optimisers = [
        torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True),
        torch.optim.SparseAdam([{"params": [model.encoder.words.weight], "peak": 4 * rate}]),
    ]
    seen, reported, losses, started = 0, 0, [], time.monotonic()
    for batch, input_ids in _draw(terms, tokenizer, random):
        seen += len(batch)
        if seen >= examples:
            return
        with native_bfloat16():
            similarities = (SCALE * model(input_ids)) @ model.code_vectors().T
        loss = _loss(similarities.float().log_softmax(1), batch, labels)
        (loss / _BATCH).backward()  # type: ignore[no-untyped-call]
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(seen / 8000, 1.0, 1.6 * (1 - seen / examples))
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.item())
        if seen - reported >= 20_000:
            mean, seconds = sum(losses) / (seen - reported), time.monotonic() - started
            print(f"{seen:,} of {examples:,} examples, loss {mean:.3f}, {seconds:.0f} s", file=sys.stderr)
            reported, losses = seen, []


def _draw(terms: list[Term], tokenizer: Tokenizer, random: Random) -> Iterator[tuple[list[Term], Tensor]]:
    """Endless reworded batches. Terms are drawn at even steps through their weights, so that few are missed."""
    causes = [wording for term in terms if term.source == "own" for wording in term.wordings]
    while True:
        ends = [int(total) for total in accumulate((term.weight for term in terms), initial=random.random())]
        drawn = [term for term, start, end in zip(terms, ends, ends[1:], strict=False) for _ in range(end - start)]
        random.shuffle(drawn)
        epoch = list(batches([reword(term, causes, random) for term in drawn], tokenizer))
        random.shuffle(epoch)
        yield from (([drawn[place] for place in places], input_ids) for places, input_ids in epoch)


def _loss(log_probabilities: Tensor, batch: list[Term], labels: Labels) -> Tensor:
    """Summed cross-entropy of the labels under each term's code, mixed with that of the labels in its category."""
    spans = torch.tensor([[labels.span(term.code), labels.span(term.code[:3])] for term in batch])
    starts, ends = spans[..., :1], spans[..., 1:]
    columns = starts + torch.arange(int((ends - starts).max()))
    inside = log_probabilities.gather(1, torch.minimum(columns, ends - 1).flatten(1)).view(columns.shape)
    code, category = inside.masked_fill(columns >= ends, -torch.inf).logsumexp(2).T
    trust = torch.tensor([_TRUST.get(term.source, 0.8) for term in batch])
    return -torch.lerp(category, code, trust).sum()
