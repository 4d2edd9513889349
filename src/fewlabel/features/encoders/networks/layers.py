"""A stack of transformer layers as an ONNX graph, from plain arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_FUSED = "com.microsoft"
_TINY = np.float32(1e-12)


@dataclass(frozen=True)
class Affine:
    """A linear layer, whose weight has a row for each output, or the parameters of a layer norm."""

    weight: np.ndarray
    bias: np.ndarray


@dataclass(frozen=True)
class Layer:
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    attention_norm: Affine
    widen: Affine
    narrow: Affine
    feed_norm: Affine


@dataclass(frozen=True)
class Stack:
    """With `norm_first`, each block starts with its norm, and `outer_norm` follows all layers.

    Otherwise each block ends with its norm, and `outer_norm` comes before all layers.
    """

    layers: Iterable[Layer]
    outer_norm: Affine
    norm_first: bool
    heads: int
    epsilon: float
    takes_bias: bool


def start_session(network: Any) -> Any:
    """A session for the bytes or the path of an ONNX model."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A batch for each thread is faster than a shared batch.
    # Without this, 8-bit products overflow on x86 processors that lack the VNNI instructions.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])


def build_graph(stack: Stack, quantized: bool) -> bytes:
    """From `tokens` (rows, length, width), and any `bias` of the attention, to as many tokens.

    There is no mask, since the rows of a batch have one length.
    """
    graph = _Graph(quantized)

    def norm(x: str, by: Affine) -> str:
        return graph.add("LayerNormalization", x, by.weight, by.bias, epsilon=stack.epsilon)

    def attend(x: str, layer: Layer) -> str:
        inputs = graph.linear(x, [layer.query, layer.key, layer.value])
        inputs += ["", "", "bias"] if stack.takes_bias else []
        mixed = graph.add("MultiHeadAttention", *inputs, domain=_FUSED, num_heads=stack.heads)
        return graph.linear(mixed, [layer.mix])[0]

    def feed(x: str, layer: Layer) -> str:
        wide = graph.add("Gelu", *graph.linear(x, [layer.widen]), domain=_FUSED)
        return graph.linear(wide, [layer.narrow])[0]

    x = "tokens" if stack.norm_first else norm("tokens", stack.outer_norm)
    for layer in stack.layers:
        for block, by in ((attend, layer.attention_norm), (feed, layer.feed_norm)):
            if stack.norm_first:
                x = graph.add("Add", x, block(norm(x, by), layer))
            else:
                x = norm(graph.add("Add", x, block(x, layer)), by)
    x = norm(x, stack.outer_norm) if stack.norm_first else x
    return graph.finish({"tokens": 3, "bias": 4} if stack.takes_bias else {"tokens": 3}, x)


class _Graph:
    def __init__(self, quantized: bool) -> None:
        import onnx

        self.onnx, self.quantized = onnx, quantized
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **settings: Any) -> str:
        """The name of a new node's output. Its inputs are such names, or arrays."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **settings))
        return output

    def constant(self, array: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def linear(self, x: str, layers: Sequence[Affine]) -> list[str]:
        """The output of each of several layers that read x."""
        products = self._rounded(x, layers) if self.quantized else self._exact(x, layers)
        return [self.add("Add", p, each.bias) for p, each in zip(products, layers, strict=True)]

    def _exact(self, x: str, layers: Sequence[Affine]) -> list[str]:
        return [self.add("MatMul", x, layer.weight.T) for layer in layers]

    def _rounded(self, x: str, layers: Sequence[Affine]) -> list[str]:
        """Products of 8-bit numbers, with a scale for each token and for each output.

        ONNX Runtime's own quantization has one scale for the batch, so that a row's vector would
        depend on the other rows.
        """
        last, step, zero = np.array([-1]), np.float32(1 / 127), np.uint8(128)
        high, low = self.add("ReduceMax", x, last), self.add("ReduceMin", x, last)
        size = self.add("Max", high, self.add("Neg", low), _TINY)
        whole = self.add("QuantizeLinear", self.add("Div", x, size), step, zero)
        products = []
        for layer in layers:
            steps = np.maximum(abs(layer.weight).max(axis=1), _TINY) * step
            inputs = whole, np.rint(layer.weight.T / steps).astype(np.int8), step, steps, zero
            product = self.add("MatMulIntegerToFloat", *inputs, domain=_FUSED)
            products.append(self.add("Mul", product, size))
        return products

    def finish(self, ranks: dict[str, int], output: str) -> bytes:
        helper = self.onnx.helper

        def floats(name: str, rank: int) -> Any:
            return helper.make_tensor_value_info(name, self.onnx.TensorProto.FLOAT, [None] * rank)

        inputs = [floats(name, rank) for name, rank in ranks.items()]
        graph = helper.make_graph(self.nodes, "stack", inputs, [floats(output, 3)], self.constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=versions).SerializeToString()
