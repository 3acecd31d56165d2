"""Read a student's weights back from its ONNX encoder, so that its training can go on.

A checkpoint has no float copy of them, which would be four times the size.
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from senseindex._util.types import Array


def read_student(path: Path) -> dict[str, Array]:
    """The weights that `StudentModel.export` wrote, by their names in the model, as rounded there."""
    graph = onnx.load(path).graph
    values = {x.name: numpy_helper.to_array(x) for x in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    nodes: dict[str, list[Any]] = defaultdict(list)
    for node in graph.node:
        nodes[node.op_type].append(node)
    layers = [f"body.encoder.layer.{i}." for i in range(len(nodes["MultiHeadAttention"]))]

    codes, scales, shapes = (values[node.input[0]] for node in nodes["Gather"])
    weights = {
        "body.embeddings.word_embeddings.weight": codes * scales,
        "body.embeddings.token_type_embeddings.weight": shapes,
        "body.embeddings.position_embeddings.weight": values[nodes["Slice"][0].input[0]],
    }
    norms = [f"{at}{part}" for at in layers for part in ("attention.output", "output")]
    for name, node in zip(["body.embeddings", *norms], nodes["LayerNormalization"], strict=True):
        weights[f"{name}.LayerNorm.weight"] = values[node.input[1]]
        weights[f"{name}.LayerNorm.bias"] = values[node.input[2]]

    def put(names: list[str], weight: Array, bias: Array) -> None:
        for kind, table in (("weight", weight.T), ("bias", bias)):
            parts = zip(names, np.split(table, len(names)), strict=True)
            weights.update({f"{name}.{kind}": part for name, part in parts})

    products = []
    for at in layers:
        products.append([f"{at}attention.self.{part}" for part in ("query", "key", "value")])
        products += [[f"{at}{x}.dense"] for x in ("attention.output", "intermediate", "output")]
    products += [[f"vector.{part}"] for part in ("hidden", "skip", "out")]
    for names, node in zip(products, nodes["DynamicQuantizeMatMul"], strict=True):
        x, codes_name, scale, _, bias = node.input
        shrink = values[makers[x].input[1]] if makers[x].op_type == "Mul" else np.ones(1, "f")
        put(names, values[codes_name] * values[scale] * shrink[:, None], values[bias])
    tags = nodes["MatMul"][-1]
    added = next(node for node in nodes["Add"] if node.input[0] == tags.output[0])
    put(["tags"], values[tags.input[1]], values[added.input[1]])
    return weights
