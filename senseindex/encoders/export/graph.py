"""Write a BERT-family encoder as a fused ONNX graph, straight from its weights.

Going from the weights, and not through a tracer, means that users need no torch to prepare
`en-large` or `multi`, and that onnxruntime has nothing left to optimise at start-up.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from senseindex._util.types import Array
from senseindex.text.tags import CLASSES, HEAD_PARTICLE, HEAD_WIDTH, UPOS

# Seven bits: AVX2 sums pairs of 8-bit products in 16 bits, and full-range weights saturate there.
WEIGHT_LIMIT = 63
SMOOTHING = 0.7  # how much of an outlying channel's size moves from the input into the weights
WORDS, TYPES, POSITIONS = (
    f"embeddings.{kind}_embeddings.weight" for kind in ("word", "token_type", "position")
)
UPPER = "upper"  # the name of an optional second head, which reads the last of the features
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}


class Graph:
    """An ONNX graph under construction. Each method adds nodes and returns the output's name.

    `ranges` maps a linear layer's name to the largest size seen in each of its input channels.
    Where it is given, outlying channels are scaled down before they are rounded to 8 bits.
    """

    def __init__(
        self,
        weights: Mapping[str, Array],
        *,
        quantize: bool = True,
        ranges: Mapping[str, Array] | None = None,
    ) -> None:
        self.weights = weights
        self.quantize = quantize
        self.ranges = ranges or {}
        self.linear_inputs: dict[str, str] = {}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []

    def input(self, name: str, shape: Sequence[str], *, integer: bool = False) -> str:
        kind = TensorProto.INT64 if integer else TensorProto.FLOAT
        self._inputs.append(helper.make_tensor_value_info(name, kind, list(shape)))
        return name

    def constant(self, value: Any, dtype: Any = np.float32, name: str = "") -> str:
        """Give a weight its `name`, by which `read_back` finds it."""
        name = name or f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.ops(kind, inputs, 1, **attributes)[0]

    def ops(self, kind: str, inputs: Sequence[str], count: int, **attributes: Any) -> list[str]:
        outputs = [f"n{len(self._nodes)}_{i}" for i in range(count)]
        domain = "com.microsoft" if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, inputs, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, x: str, *names: str, quantize: bool = True) -> str:
        """Apply the named linear layers to `x` as one product, their outputs side by side."""
        weight = np.concatenate([self.weights[f"{n}.weight"] for n in names]).astype(np.float32).T
        biases, joined = [self.weights[f"{n}.bias"] for n in names], "+".join(names)
        bias = self.constant(np.concatenate(biases), name=f"{joined}:bias")
        self.linear_inputs[names[0]] = x
        if not (self.quantize and quantize):
            matrix = self.constant(weight, name=f"{joined}:matrix")
            return self.op("Add", self.op("MatMul", x, matrix), bias)
        if names[0] in self.ranges:
            seen = self.ranges[names[0]].astype(np.float32)
            shrink = np.maximum(seen / np.median(seen), 1.0) ** SMOOTHING
            x = self.op("Mul", x, self.constant(1 / shrink, name=f"{joined}:shrink"))
            weight = weight * shrink[:, None]
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_LIMIT
        codes = self.constant(np.rint(weight / scale), np.int8, f"{joined}:matrix")
        scales = self.constant(scale, name=f"{joined}:scale")
        return self.op("DynamicQuantizeMatMul", x, codes, scales, "", bias)

    def lookup(self, ids: str, name: str) -> str:
        """Rows of an embedding table, which is stored at 8 bits when the graph is quantised."""
        table = self.weights[name]
        if not self.quantize:
            return self.op("Gather", self.constant(table, name=name), ids)
        scale = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-12) / 127
        rows = self.op("Gather", self.constant(np.rint(table / scale), np.int8, name), ids)
        rows = self.op("Cast", rows, to=TensorProto.FLOAT)
        return self.op(
            "Mul", rows, self.op("Gather", self.constant(scale, name=f"{name}:scale"), ids)
        )

    def add_and_norm(self, x: str, skip: str, name: str, epsilon: float) -> str:
        gain, bias = (
            self.constant(self.weights[n], name=n) for n in (f"{name}.weight", f"{name}.bias")
        )
        # Two plain operators: onnxruntime's fused SkipLayerNormalization takes four times as long.
        return self.op("LayerNormalization", self.op("Add", x, skip), gain, bias, epsilon=epsilon)

    def transformer(
        self, config: Mapping[str, Any], depth: int, ids: str, types: str | None = None
    ) -> list[str]:
        """The embeddings and the first `depth` layers' states, each [batch, pieces, width].

        There is no padding mask: the sequences of a batch must be of one length.
        """
        epsilon = config["layer_norm_eps"]
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        places = self.weights[POSITIONS][first:]
        type_table = self.weights[TYPES]
        x = self.lookup(ids, WORDS)
        if types is None:
            places = places + type_table[0]
        else:
            x = self.op("Add", x, self.op("Gather", self.constant(type_table, name=TYPES), types))
        length = self.op("Shape", ids, start=1)
        zero = self.constant([0], np.int64)
        position = self.op("Slice", self.constant(places, name=POSITIONS), zero, length, zero)
        states = [self.add_and_norm(x, position, "embeddings.LayerNorm", epsilon)]
        for number in range(depth):
            at, x = f"encoder.layer.{number}.", states[-1]
            packed = self.linear(x, *(f"{at}attention.self.{p}" for p in ("query", "key", "value")))
            parts = self.ops("Split", [packed], 3, axis=-1)
            mixed = self.op("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"])
            mixed = self.linear(mixed, f"{at}attention.output.dense")
            x = self.add_and_norm(mixed, x, f"{at}attention.output.LayerNorm", epsilon)
            wide = self.op("Gelu", self.linear(x, f"{at}intermediate.dense"))
            narrow = self.linear(wide, f"{at}output.dense")
            states.append(self.add_and_norm(narrow, x, f"{at}output.LayerNorm", epsilon))
        return states

    def layer_means(self, states: Sequence[str], groups: Sequence[Sequence[int]]) -> str:
        """The mean of each group of layers, side by side."""
        means = [self.op("Mean", *(states[layer] for layer in group)) for group in groups]
        return self.op("Concat", *means, axis=-1)

    def head(self, x: str, name: str) -> str:
        """`skip(x) + out(gelu(hidden(x)))`, the form of every trained head."""
        hidden = self.op("Gelu", self.linear(x, f"{name}.hidden"))
        return self.op("Add", self.linear(x, f"{name}.skip"), self.linear(hidden, f"{name}.out"))

    def membership(self, owners: str) -> str:
        """[words, pieces] ones and zeros, from `owners` [pieces]: each piece's word, or -1."""
        zero, one = self.constant(0, np.int64), self.constant(1, np.int64)
        count = self.op("Add", self.op("ReduceMax", owners, keepdims=0), one)
        words = self.op(
            "Unsqueeze", self.op("Range", zero, count, one), self.constant([1], np.int64)
        )
        return self.op("Cast", self.op("Equal", words, owners), to=TensorProto.FLOAT)

    def pool(self, states: str, member: str) -> str:
        """Words' features [words, width]: the mean of their pieces' `states` [1, pieces, width]."""
        flat = self.op("Squeeze", states, self.constant([0], np.int64))
        return self.op("MatMul", self.op("LpNormalization", member, p=1), flat)

    def vectors(self, features: str) -> str:
        """Unit vectors from the head "vector", with a share of the upper head's if there is one."""
        if f"{UPPER}.share" not in self.weights:
            return self.op("LpNormalization", self.head(features, "vector"))
        names, share = ("vector", UPPER), self.weights[f"{UPPER}.share"]
        sizes = [self.weights[f"{name}.skip.weight"].shape[1] for name in names]
        parts = self.ops("Split", [features, self.constant(sizes, np.int64)], 2, axis=1)
        shares = [
            self.op("Mul", self.op("LpNormalization", self.head(x, name)), self.constant(weight))
            for x, name, weight in zip(parts, names, (1 - share, share), strict=True)
        ]
        return self.op("LpNormalization", self.op("Add", *shares))

    def word_outputs(self, features: str) -> dict[str, str]:
        """Unit vectors and, if there is a layer "tags", rows of tags."""
        outputs = {"vectors": self.vectors(features)}
        if "tags.weight" in self.weights:
            logits = self.linear(features, "tags", quantize=False)
            sizes = self.constant([len(UPOS), len(CLASSES), HEAD_WIDTH - HEAD_PARTICLE], np.int64)
            tags, classes, rest = self.ops("Split", [logits, sizes], 3, axis=1)
            best = self.op(
                "Concat", *(self.op("ArgMax", x, axis=1) for x in (tags, classes)), axis=1
            )
            best = self.op("Cast", best, to=TensorProto.FLOAT)
            outputs["tags"] = self.op("Concat", best, self.op("Softmax", classes), rest, axis=1)
        return outputs

    def serialize(self, outputs: Mapping[str, str]) -> bytes:
        nodes = self._nodes + [helper.make_node("Identity", [x], [n]) for n, x in outputs.items()]
        declared = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs]
        graph = helper.make_graph(nodes, "senseindex", self._inputs, declared, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
        )
