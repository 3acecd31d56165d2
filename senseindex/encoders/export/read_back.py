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
from senseindex.encoders.export.graph import POSITIONS, TYPES, WORDS


def read_student(path: Path) -> dict[str, Array]:
    """The weights that `StudentModel.export` wrote, by their names in the model, as rounded there."""
    graph = onnx.load(path).graph
    values = {x.name: numpy_helper.to_array(x) for x in graph.initializer}
    if WORDS not in values:
        values = {name: values[number] for name, number in _names_by_order(graph).items()}
    weights = {name: value for name, value in values.items() if "." in name and ":" not in name}
    weights[WORDS] = values[WORDS] * values[f"{WORDS}:scale"]
    for joined in (name.removesuffix(":matrix") for name in values if name.endswith(":matrix")):
        matrix = values[f"{joined}:matrix"] * values.get(f"{joined}:scale", 1)
        tables = {
            "weight": matrix.T * values.get(f"{joined}:shrink", 1),
            "bias": values[f"{joined}:bias"],
        }
        for kind, table in tables.items():
            parts = zip(names := joined.split("+"), np.split(table, len(names)), strict=True)
            weights.update({f"{name}.{kind}": part for name, part in parts})
    heads = ("vector.", "tags.")
    return {k if k.startswith(heads) else f"body.{k}": v for k, v in weights.items()}


def _names_by_order(graph: Any) -> dict[str, str]:
    """Which constant is which weight in an encoder of release 0.1, whose constants have numbers."""
    makers = {node.output[0]: node for node in graph.node}
    nodes: dict[str, list[Any]] = defaultdict(list)
    for node in graph.node:
        nodes[node.op_type].append(node)
    layers = [f"encoder.layer.{i}." for i in range(len(nodes["MultiHeadAttention"]))]
    tables = zip(
        (WORDS, f"{WORDS}:scale", TYPES, POSITIONS), nodes["Gather"] + nodes["Slice"], strict=True
    )
    names = {name: node.input[0] for name, node in tables}
    norms = [f"{at}{part}" for at in layers for part in ("attention.output", "output")]
    for name, node in zip(["embeddings", *norms], nodes["LayerNormalization"], strict=True):
        names[f"{name}.LayerNorm.weight"], names[f"{name}.LayerNorm.bias"] = node.input[1:]
    products = []
    for at in layers:
        products.append("+".join(f"{at}attention.self.{x}" for x in ("query", "key", "value")))
        products += [f"{at}{x}.dense" for x in ("attention.output", "intermediate", "output")]
    products += [f"vector.{part}" for part in ("hidden", "skip", "out")]
    for name, node in zip(products, nodes["DynamicQuantizeMatMul"], strict=True):
        x, names[f"{name}:matrix"], names[f"{name}:scale"], _, names[f"{name}:bias"] = node.input
        if makers[x].op_type == "Mul":
            names[f"{name}:shrink"] = makers[x].input[1]
    tags = nodes["MatMul"][-1]
    added = next(node for node in nodes["Add"] if node.input[0] == tags.output[0])
    return {**names, "tags:matrix": tags.input[1], "tags:bias": added.input[1]}
