"""Writes an `Encoder` as int8 ONNX, with a head of the caller's making.

    graph = EncoderGraph(encoder, sample_token_ids)
    graph.output("scores", graph.linear(graph.states, head, graph.sample_states))
    graph.save(folder, tokenizer)

Activation scales are fixed here, from the samples: scales chosen at run time would let a text's batch mates change
its result.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper
from tokenizers import Tokenizer
from torch import Tensor, nn

from ddxkit.encoder import MODEL_FILE, TOKENIZER_FILE
from ddxkit.training.encoder import Encoder, Layer

_FUSED = "com.microsoft"
# Processors without VNNI add two uint8 x int8 products in 16 bits, which weights beyond 64 could overflow.
_WEIGHT_LIMIT = 64


class EncoderGraph:
    """A graph from `input_ids` [batch, length] to `states` [batch, length, width]. Values are passed by name.

    A few hundred typical texts are enough as `samples`.
    """

    def __init__(self, encoder: Encoder, samples: Sequence[Sequence[int]]) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        linears = (part for part in encoder.modules() if isinstance(part, nn.Linear))
        self._inputs_seen, self.sample_states = encoder.observe(samples, linears)
        self.states = self._embed(encoder)
        for layer in encoder.layers:
            assert isinstance(layer, Layer)
            self.states = self._layer(self.states, layer)

    def constant(self, value: Tensor | ArrayLike) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Append any operator of ONNX opset 17 that has one output."""
        name = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def linear(self, value: str, layer: nn.Linear, samples: Tensor) -> str:
        """In int8, scaled for `samples` of its input, such as `sample_states` [tokens, width]."""
        bias = self.constant(layer.bias)
        step, zero_point = _activation_range(samples)
        scale, zero = self.constant(step), self.constant(zero_point)
        weights, weight_scales = quantise_rows(layer.weight, _WEIGHT_LIMIT)
        operands = self.node("QuantizeLinear", value, scale, zero), self.constant(weights.T)
        scales = scale, self.constant(weight_scales)
        return self.node("MatMulIntegerToFloat", *operands, *scales, zero, "", bias, domain=_FUSED)

    def output(self, name: str, value: str) -> None:
        """Outputs come back in the order in which they were added. Their first axis must be the batch."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def save(self, folder: Path, tokenizer: Tokenizer) -> None:
        """Write the folder that `ddxkit.encoder.TextEncoder` reads."""
        input_ids = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["batch", "length"])
        graph = helper.make_graph(self._nodes, "encoder", [input_ids], self._outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / MODEL_FILE)
        tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)

    def _embed(self, encoder: Encoder) -> str:
        table, scales = quantise_rows(encoder.words.weight)
        words = self.node("Cast", self.node("Gather", self.constant(table), "input_ids"), to=onnx.TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", self.constant(scales[:, None]), "input_ids"))
        length = self.node("Shape", "input_ids", start=1)
        positions = self.node("Slice", self.constant(encoder.positions.half()), self.constant([0]), length)
        return self._add_and_norm(words, self.node("Cast", positions, to=onnx.TensorProto.FLOAT), encoder.norm)

    def _layer(self, states: str, layer: Layer) -> str:
        def linear(value: str, part: nn.Linear) -> str:
            return self.linear(value, part, self._inputs_seen[part])

        parts = [f"{states}.{part}" for part in ("query", "key", "value")]
        self._nodes.append(helper.make_node("Split", [linear(states, layer.qkv)], parts, axis=-1))
        context = self.node("MultiHeadAttention", *parts, num_heads=layer.heads, domain=_FUSED)
        states = self._add_and_norm(linear(context, layer.attended), states, layer.attended_norm)
        inner = self.node("Gelu", linear(states, layer.expand), domain=_FUSED)
        return self._add_and_norm(linear(inner, layer.contract), states, layer.output_norm)

    def _add_and_norm(self, first: str, second: str, norm: nn.LayerNorm) -> str:
        scale, shift = self.constant(norm.weight), self.constant(norm.bias)
        return self.node("LayerNormalization", self.node("Add", first, second), scale, shift, epsilon=norm.eps)


def quantise_rows(matrix: Tensor, limit: int = 127) -> tuple[Tensor, Tensor]:
    """An int8 matrix, and the scale of each of its rows."""
    scales = matrix.detach().abs().amax(1).clamp_min(1e-8) / limit
    return (matrix.detach() / scales[:, None]).round().to(torch.int8), scales


def _activation_range(samples: Tensor) -> tuple[np.float32, np.uint8]:
    """The uint8 scale and zero point with the least squared error: clipping a rare outlier buys finer steps."""
    samples = samples.detach().flatten(0, -2)
    low, high = min(float(samples.min()), 0.0), max(float(samples.max()), 1e-6)
    rows = samples[:: max(1, len(samples) // 1000)]

    def error(scale: float, zero: int) -> float:
        return float((torch.fake_quantize_per_tensor_affine(rows, scale, zero, 0, 255) - rows).square().sum())

    reaches = (max(high, -low) * share for share in (1.0, 0.85, 0.7, 0.55, 0.4))
    ranges = ((max(low, -reach), min(high, reach)) for reach in reaches)
    options = (((top - bottom) / 255, round(-255 * bottom / (top - bottom))) for bottom, top in ranges)
    scale, zero = min(options, key=lambda option: error(*option))
    return np.float32(scale), np.uint8(zero)
