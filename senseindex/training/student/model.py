"""Distil the teacher into a small encoder that also tags words and links expressions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from senseindex.building.recipe import Student
from senseindex.encoders.export.base_model import BaseModel, measure_ranges
from senseindex.encoders.export.graph import Graph
from senseindex.encoders.export.read_back import read_student
from senseindex.encoders.pieces import SHAPES, WordPieces
from senseindex.errors import InputError
from senseindex.scoring import normalise
from senseindex.text import tags as layout
from senseindex.training.loop import Head, load_body


class Readable(Protocol):
    @property
    def skip(self) -> int: ...

    def words(self) -> list[str]: ...


@dataclass
class Outputs:
    vectors: Tensor  # [words, width]
    tags: Tensor  # [words, tags]
    summaries: Tensor  # [views, 3 × hidden size]
    firsts: list[int]  # for each view, the number that its example's word 0 would have


def summary_layers(depth: int) -> list[int]:
    return [0, depth // 2, depth]


class StudentModel(nn.Module):
    def __init__(self, config: Student, width: int) -> None:
        super().__init__()
        self.base = BaseModel.find(config.model)
        self.pieces = WordPieces(self.base.tokenizer())
        self.body = load_body(self.base, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
        layers, embeddings = self.body.encoder.layer, self.body.embeddings
        kept = np.linspace(0, len(layers) - 1, config.layers).round().astype(int)
        self.body.encoder.layer = nn.ModuleList(layers[i] for i in kept)
        self.body.config.num_hidden_layers = config.layers
        embeddings.word_embeddings.sparse = True
        shapes = embeddings.token_type_embeddings.weight[:1].detach().repeat(SHAPES, 1)
        embeddings.token_type_embeddings = nn.Embedding.from_pretrained(shapes, freeze=False)
        size = self.body.config.hidden_size
        self.vector = Head(2 * size, config.hidden, width)
        self.tags = nn.Linear(2 * size, layout.HEAD_WIDTH)
        self.phrase = nn.Linear(3 * size, width)

    def resume(self, encoder: Path) -> None:
        """Take the weights of an exported student. The phrase layer is not among them."""
        saved = {name: torch.tensor(value) for name, value in read_student(encoder).items()}
        own = {k: v.shape for k, v in self.named_parameters() if not k.startswith("phrase.")}
        if own != {name: value.shape for name, value in saved.items()}:
            raise InputError(
                f"{encoder} has another shape than the recipe's student. Give [student] the model, "
                "layers and hidden that it was trained with."
            )
        self.load_state_dict(saved, strict=False)

    def forward(self, rows: Sequence[Sequence[Readable]]) -> Outputs:
        # For each piece: id, shape, position, view, word. Padding belongs to neither.
        tables, firsts, words = [], list[int](), 0
        for row in rows:
            columns: list[list[int]] = [[], [], [], [], []]
            for view in row:
                ids, shapes, owners = self.pieces.inputs(view.words())
                owned = [words + owner if owner >= 0 else -1 for owner in owners]
                parts = (ids, shapes, range(len(ids)), [len(firsts)] * len(ids), owned)
                for column, part in zip(columns, parts, strict=True):
                    column += part
                firsts.append(words - view.skip)
                words += owners[-2] + 1
            tables.append(np.array(columns))
        table = np.zeros((5, len(rows), max(t.shape[1] for t in tables)), np.int64)
        table[3:] = -1
        for number, part_table in enumerate(tables):
            table[:, number, : part_table.shape[1]] = part_table
        piece, shape, position, owner_view, word = torch.from_numpy(table).to(
            self.tags.weight.device
        )
        mask = torch.where(owner_view[:, None, :, None] == owner_view[:, None, None, :], 0.0, -1e4)
        states = [
            self.body.embeddings(input_ids=piece, token_type_ids=shape, position_ids=position)
        ]
        for layer in self.body.encoder.layer:
            state = layer(states[-1], mask)
            states.append(state[0] if isinstance(state, tuple) else state)
        features = _mean_by(torch.cat(states[-2:], -1), word, words)
        summed = torch.cat([states[i] for i in summary_layers(len(states) - 1)], -1)
        summaries = _mean_by(summed, owner_view, len(firsts))
        return Outputs(normalise(self.vector(features)), self.tags(features), summaries, firsts)

    def export(self, sample: Sequence[Sequence[str]]) -> bytes:
        """The int8 ONNX encoder. `sample` has windows of words to measure activation ranges on."""
        weights = {
            k.removeprefix("body."): v.detach().cpu().numpy() for k, v in self.state_dict().items()
        }
        depth = len(self.body.encoder.layer)

        def write(graph: Graph) -> dict[str, str]:
            ids, shapes = (
                graph.input(name, ["one", "pieces"], integer=True) for name in ("ids", "shapes")
            )
            states = graph.transformer(self.base.config(), depth, ids, shapes)
            member = graph.membership(graph.input("owners", ["pieces"], integer=True))
            features = graph.pool(graph.op("Concat", *states[-2:], axis=-1), member)
            means = [
                graph.op("ReduceMean", states[i], axes=[1], keepdims=0)
                for i in summary_layers(depth)
            ]
            return {**graph.word_outputs(features), "summary": graph.op("Concat", *means, axis=1)}

        plain = Graph(weights, quantize=False)
        write(plain)
        feeds = [dict(zip(("ids", "shapes", "owners"), ([i], [s], o), strict=True))
                 for i, s, o in map(self.pieces.inputs, sample)]  # fmt: skip
        graph = Graph(weights, ranges=measure_ranges(plain, feeds))
        return graph.serialize(write(graph))


def _mean_by(states: Tensor, groups: Tensor, count: int) -> Tensor:
    """[count, width] the mean of the states in each group. Group -1 is left out."""
    groups = groups.flatten() + 1
    sums = states.new_zeros(count + 1, states.shape[-1]).index_add(0, groups, states.flatten(0, 1))
    return (sums / torch.bincount(groups, minlength=count + 1).clamp(min=1)[:, None])[1:]
