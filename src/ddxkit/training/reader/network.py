"""The tagger as a torch module: its outputs, its first weights and its export."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from ddxkit.encoder import group_by_length
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.reading import tagger
from ddxkit.training.device import native_bfloat16
from ddxkit.training.encoder import Encoder
from ddxkit.training.encoder_onnx import EncoderGraph
from ddxkit.training.reader.examples import IGNORED, Batch

_VECTOR_WIDTH = 192
_SHARPNESS = 22.0


class Outputs(NamedTuple):
    """Each token's state, and logits. `choices` are those of `Batch.targets`; `features` are for body sites only."""

    states: Tensor
    boundaries: Tensor
    choices: tuple[Tensor, ...]
    features: Tensor


class TaggerNetwork(nn.Module):
    def __init__(self, encoder: Encoder, classes: Sequence[str]) -> None:
        super().__init__()
        self.encoder, self.classes = encoder, list(classes)
        self.head = nn.Linear(encoder.width, tagger.FEATURE.stop + _VECTOR_WIDTH)
        self.class_vectors = nn.Parameter(torch.randn(len(classes), _VECTOR_WIDTH) / _VECTOR_WIDTH**0.5)

    def forward(self, batch: Batch) -> Outputs:
        with native_bfloat16(batch.input_ids.device.type):
            states = self.encoder(batch.input_ids, batch.input_ids != 0).float().flatten(0, 1)
        tokens = self.head(states)
        spans, sites = batch.pooling @ tokens, batch.targets[:, 3] != IGNORED
        classes = functional.normalize(spans[:, tagger.VECTOR]) @ self._scaled_vectors().T
        choices = (classes, spans[:, tagger.POLARITY], spans[:, tagger.SUBJECT], spans[:, tagger.SIDE])
        return Outputs(states, tokens[:, tagger.BOUNDARY], choices, spans[sites, tagger.FEATURE])

    def _scaled_vectors(self) -> Tensor:
        return _SHARPNESS * functional.normalize(self.class_vectors)

    @torch.no_grad()
    def start_from_phrasings(self, tokenizer: Tokenizer, new_projection: bool) -> None:
        """Put each class at the mean of its phrasings, so that training starts from what the encoder knows."""
        pairs = [(index, words) for index, name in enumerate(self.classes) for words in _phrasings(name)[:10]]
        token_ids = [encoding.ids for encoding in tokenizer.encode_batch([words for _, words in pairs])]
        means = torch.empty(len(pairs), self.encoder.width)
        for places in group_by_length(token_ids):
            means[places] = self.encoder(torch.tensor([token_ids[place] for place in places]))[:, 1:-1].mean(1)
        if new_projection:
            axes = torch.linalg.svd(means - means.mean(0), full_matrices=False).Vh[:_VECTOR_WIDTH]
            self.head.weight[tagger.VECTOR], self.head.bias[tagger.VECTOR] = axes, -axes @ means.mean(0)
        vectors = functional.normalize(self.head(means)[:, tagger.VECTOR])
        self.class_vectors.mul_(0.01).index_add_(0, torch.tensor([index for index, _ in pairs]), vectors)
        self.class_vectors.copy_(functional.normalize(self.class_vectors))

    def export(self, folder: Path, tokenizer: Tokenizer, samples: Sequence[str]) -> None:
        graph = EncoderGraph(self.encoder, [encoding.ids for encoding in tokenizer.encode_batch(samples)])
        graph.output("tokens", graph.linear(graph.states, self.head, graph.sample_states))
        graph.save(folder, tokenizer)
        save_file({"classes": self._scaled_vectors().detach().half()}, folder / tagger.VECTORS_FILE)
        (folder / tagger.CLASSES_FILE).write_text(json.dumps(self.classes), encoding="utf-8")


def _phrasings(name: str) -> list[str]:
    if name == tagger.NO_FINDING:
        return ["the", "and then", "with", "she reports"]
    if name.startswith(tagger.SITE):
        return list(vocabulary().sites[name.removeprefix(tagger.SITE)].nouns)
    concept = vocabulary()[name]
    return [concept.name, *(words for form in ("noun", "says", "note", "is") for words in concept.phrasings(form)[:4])]
