"""A small BERT in plain torch, lean enough to fine-tune on a CPU."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from ddxkit.encoder import group_by_length

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Layer(nn.Module):
    """One post-norm transformer layer, with query, key and value in a single matrix."""

    def __init__(self, width: int, inner_width: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.attended = nn.Linear(width, width)
        self.attended_norm = nn.LayerNorm(width, epsilon)
        self.expand = nn.Linear(width, inner_width)
        self.contract = nn.Linear(inner_width, width)
        self.output_norm = nn.LayerNorm(width, epsilon)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        batch, length, _ = states.shape
        # On a CPU, attention over short texts is quicker in float32 than in bfloat16.
        query, key, value = self.qkv(states).float().view(batch, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        with torch.autocast("cpu", enabled=False):
            context = functional.scaled_dot_product_attention(query, key, value, mask)
        states = self.attended_norm(states + self.attended(context.transpose(1, 2).flatten(2)))
        output: Tensor = self.output_norm(states + self.contract(functional.gelu(self.expand(states))))
        return output


class Encoder(nn.Module):
    """The first layers of a pretrained BERT-type model: token ids in, one state a token out.

    The word embeddings have sparse gradients: give `words.weight` to `torch.optim.SparseAdam`, and
    `dense_parameters()` to any other optimiser.
    """

    def __init__(self, name: str = BASE_MODEL, *, layers: int) -> None:
        super().__init__()
        source = AutoModel.from_pretrained(name)
        embeddings = source.embeddings
        self.width: int = source.config.hidden_size
        self.words = nn.Embedding(source.config.vocab_size, self.width, sparse=True)
        self.words.load_state_dict(embeddings.word_embeddings.state_dict())
        # There is only ever one segment, so its embedding is folded into the positions.
        positions = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        self.positions = nn.Parameter(positions.detach())
        self.norm: nn.LayerNorm = embeddings.LayerNorm
        self.layers = nn.ModuleList()
        for index in range(layers):
            original, config = source.encoder.layer[index], source.config
            layer = Layer(self.width, config.intermediate_size, config.num_attention_heads, config.layer_norm_eps)
            parts = [getattr(original.attention.self, part).state_dict() for part in ("query", "key", "value")]
            layer.qkv.load_state_dict({key: torch.cat([part[key] for part in parts]) for key in parts[0]})
            layer.attended, layer.attended_norm = original.attention.output.dense, original.attention.output.LayerNorm
            layer.expand = original.intermediate.dense
            layer.contract, layer.output_norm = original.output.dense, original.output.LayerNorm
            self.layers.append(layer)

    def dense_parameters(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter is not self.words.weight]

    def forward(self, input_ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` is [batch, length], true for real tokens; leave it out when nothing is padded."""
        states: Tensor = self.norm(self.words(input_ids) + self.positions[: input_ids.shape[1]])
        keys = None if mask is None else mask.bool()[:, None, None, :]
        for layer in self.layers:
            states = layer(states, keys)
        return states

    @torch.no_grad()
    def observe(
        self, samples: Sequence[Sequence[int]], parts: Iterable[nn.Module]
    ) -> tuple[dict[nn.Module, Tensor], Tensor]:
        """What each of the `parts` is given for the samples, and the final states: a row a token."""
        seen = defaultdict(list)
        hooks = [
            part.register_forward_pre_hook(lambda part, inputs: seen[part].append(inputs[0].flatten(0, 1)))
            for part in parts
        ]
        batches = (torch.tensor([samples[place] for place in places]) for places in group_by_length(samples))
        states = torch.cat([self(batch).flatten(0, 1) for batch in batches])
        for hook in hooks:
            hook.remove()
        return {part: torch.cat(inputs) for part, inputs in seen.items()}, states


def load_tokenizer(name: str = BASE_MODEL) -> Tokenizer:
    """The model's tokenizer, without the padding and truncation that it may have been saved with."""
    tokenizer: Tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
