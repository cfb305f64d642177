"""Rewrites an ONNX graph's linear layers to int8.

Transformers have a few input channels hundreds of times larger than the rest, and one 8-bit scale
for all of them rounds the rest to nothing. So each channel is divided by a factor that the weights
take on instead (SmoothQuant), which needs to know how large each channel gets: its *scales*.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np
import onnx_ir as ir

from geoclue.arrays import Floats

Scales = Mapping[str, Floats]
"""By `Linear.key`: two rows, each input channel's typical peak and its mean."""

_HALVE_TABLES_FROM = 10_000_000
_NUMBERS = count()


@dataclass(frozen=True)
class Linear:
    """`result = source @ weight + bias` as it stands in a graph."""

    nodes: tuple[ir.Node, ...]
    source: ir.Value
    weight: Floats
    bias: Floats

    @property
    def key(self) -> str:
        """Made from the weights, because exporters name nodes differently in each release."""
        return hashlib.sha256(self.weight[:4].tobytes()).hexdigest()[:16]

    @property
    def narrows(self) -> bool:
        """True for an MLP's output layer, where the largest outliers arrive."""
        return bool(self.weight.shape[0] > self.weight.shape[1])


def linear_layers(graph: ir.Graph) -> Iterator[Linear]:
    """The layers worth quantising. One that sees a single row costs too little to gain from it."""
    for node in graph:
        if node.op_type not in ("MatMul", "Gemm"):
            continue
        source, weight = node.inputs[0], _constant(node.inputs[1])
        if source is None or weight is None or weight.ndim != 2:
            continue
        if source.shape is not None and all(size == 1 for size in source.shape[:-1]):
            continue
        nodes, bias = [node], None
        if node.op_type == "Gemm":
            options = {name: value.value for name, value in node.attributes.items()}
            if options.get("transA") or options.get("alpha", 1) != 1 or options.get("beta", 1) != 1:
                continue
            weight = weight.T if options.get("transB") else weight
            if len(node.inputs) > 2 and (bias := _constant(node.inputs[2])) is None:
                continue
        elif len(after := node.outputs[0].consumers()) == 1 and after[0].op_type == "Add":
            added = _constant(after[0].inputs[1])
            if added is not None and added.shape == weight.shape[1:]:
                nodes, bias = [node, after[0]], added
        bias = np.zeros(weight.shape[1], np.float32) if bias is None else bias
        yield Linear(tuple(nodes), source, weight, bias)


def quantize(model: ir.Model, layers: list[Linear], scales: Scales) -> None:
    """Replace `layers` of the model by int8 ones."""
    graph = model.graph
    graph.opset_imports["com.microsoft"] = 1
    for layer in layers:
        peak, mean = scales[layer.key].astype(np.float32)
        weight_size = np.sqrt(np.mean(layer.weight**2, axis=1))
        factor = np.sqrt(np.maximum(peak, 1e-3) / np.maximum(weight_size, 1e-5))
        smoothed = layer.weight * factor[:, None]
        codes, step = round_weights(smoothed)
        # Rounding shifts each output by a known amount on average; the bias takes it back.
        bias = layer.bias + (mean / factor) @ (smoothed - codes * step)

        first = layer.nodes[0]
        divide = ir.node("Mul", [first.inputs[0], _add_constant(graph, 1 / factor)])
        weights = [_add_constant(graph, codes), _add_constant(graph, step)]
        product = ir.node(
            "DynamicQuantizeMatMul",
            [divide.outputs[0], *weights, None, _add_constant(graph, bias)],
            domain="com.microsoft",
        )
        _replace(graph, layer.nodes, [divide, product])


def round_weights(weight: Floats) -> tuple[np.typing.NDArray[np.int8], Floats]:
    """Codes and each column's step, such that no processor can overflow on them.

    x86 without VNNI adds the products of two neighbouring rows in 16 bits. With inputs up to 255
    that is safe while the two codes sum to at most 128, which costs less than dropping to 7 bits.
    """
    pair_sums = weight[:-1:2] + weight[1::2]
    reach = np.maximum(np.abs(weight).max(axis=0), np.abs(pair_sums).max(axis=0, initial=0))
    step = np.maximum(reach, 1e-12) / 127
    return np.round(weight / step).astype(np.int8), step


def halve_vocabulary(model: ir.Model) -> None:
    """Keep a large token table in fp16: it can be most of a text tower's file."""
    for node in list(model.graph):
        table = _constant(node.inputs[0]) if node.op_type == "Gather" else None
        if table is not None and table.size >= _HALVE_TABLES_FROM:
            halved = _add_constant(model.graph, table.astype(np.float16))
            lookup = ir.node("Gather", [halved, node.inputs[1]], node.attributes)
            widen = ir.node("Cast", lookup.outputs, {"to": ir.DataType.FLOAT})
            _replace(model.graph, (node,), [lookup, widen])


def _constant(value: ir.Value | None) -> Floats | None:
    return None if value is None or value.const_value is None else value.const_value.numpy()


def _add_constant(graph: ir.Graph, array: np.typing.NDArray[np.generic]) -> ir.Value:
    name = f"quantized_{next(_NUMBERS)}"
    value = ir.val(name, const_value=ir.tensor(np.ascontiguousarray(array), name=name))
    graph.register_initializer(value)
    return value


def _replace(graph: ir.Graph, old: tuple[ir.Node, ...], new: list[ir.Node]) -> None:
    ir.convenience.replace_nodes_and_values(
        graph, old[-1], old, new, old[-1].outputs, new[-1].outputs
    )
