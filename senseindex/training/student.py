"""Distil the teacher into a small encoder that also tags words and links expressions."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from senseindex import scoring
from senseindex.encoders.context import SHAPES, WordPieces
from senseindex.encoders.graph import Graph
from senseindex.encoders.pretrained import BaseModel, measure_ranges
from senseindex.errors import InputError
from senseindex.recipe import Student
from senseindex.scoring import normalise
from senseindex.text import tags as layout
from senseindex.training.exported import read_student
from senseindex.training.lessons import Lesson, unit_labels, word_labels
from senseindex.training.loop import Head, device, fit, load_body
from senseindex.training.tagging import UNKNOWN

ROW = 128  # pieces; short passages share a row, and a mask keeps them apart
_RECASE = (str.upper, str.lower, str.title)


class Showing(NamedTuple):
    """One appearance of a lesson in training."""

    lesson: Lesson
    skip: int = 0  # words left out at the start: "lemma :" before a definition
    recase: int = -1

    def words(self) -> list[str]:
        words = self.lesson.item.words[self.skip :]
        return words if self.recase < 0 else list(map(_RECASE[self.recase], words))


@dataclass
class Outputs:
    vectors: Tensor  # [words, width]
    tags: Tensor  # [words, tags]
    summaries: Tensor  # [showings, 3 × hidden size]
    firsts: list[int]  # for each showing, the number that its lesson's word 0 would have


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

    def forward(self, rows: Sequence[Sequence[Showing]]) -> Outputs:
        # For each piece: id, shape, position, showing, word. Padding belongs to neither.
        tables, firsts, words = [], list[int](), 0
        for row in rows:
            columns: list[list[int]] = [[], [], [], [], []]
            for showing in row:
                ids, shapes, owners = self.pieces.inputs(showing.words())
                owned = [words + owner if owner >= 0 else -1 for owner in owners]
                parts = (ids, shapes, range(len(ids)), [len(firsts)] * len(ids), owned)
                for column, part in zip(columns, parts, strict=True):
                    column += part
                firsts.append(words - showing.skip)
                words += owners[-2] + 1
            tables.append(np.array(columns))
        table = np.zeros((5, len(rows), max(t.shape[1] for t in tables)), np.int64)
        table[3:] = -1
        for number, part_table in enumerate(tables):
            table[:, number, : part_table.shape[1]] = part_table
        piece, shape, position, owner_showing, word = torch.from_numpy(table).to(
            self.tags.weight.device
        )
        mask = torch.where(
            owner_showing[:, None, :, None] == owner_showing[:, None, None, :], 0.0, -1e4
        )
        states = [
            self.body.embeddings(input_ids=piece, token_type_ids=shape, position_ids=position)
        ]
        for layer in self.body.encoder.layer:
            state = layer(states[-1], mask)
            states.append(state[0] if isinstance(state, tuple) else state)
        features = _mean_by(torch.cat(states[-2:], -1), word, words)
        summed = torch.cat([states[i] for i in summary_layers(len(states) - 1)], -1)
        summaries = _mean_by(summed, owner_showing, len(firsts))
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


def unit_vectors(outputs: Outputs, showings: Sequence[Showing]) -> tuple[Tensor, Tensor]:
    """The vector of every unit that was shown, and which of the lessons' units those are."""
    members, owners, shown = [], [], []
    count = 0
    for showing, first in zip(showings, outputs.firsts, strict=True):
        for words in showing.lesson.units:
            shown.append(words[0] >= showing.skip)
            if shown[-1]:
                members += [first + word for word in words]
                owners += [count] * len(words)
                count += 1
    where = outputs.vectors.device
    sums = outputs.vectors.new_zeros(count, outputs.vectors.shape[1])
    places = torch.tensor(owners, dtype=torch.long, device=where)
    return normalise(sums.index_add(0, places, outputs.vectors[members])), torch.tensor(
        shown, dtype=torch.bool
    )


def plan(
    lessons: Sequence[Lesson], config: Student, pieces: WordPieces, seed: int
) -> list[list[Showing]]:
    """All of training as rows of showings, with each source's passes spread evenly over it."""
    rng, timed = random.Random(seed), []
    for lesson in lessons:
        passage, words = lesson.item.passage, lesson.item.words
        passes, bare = config.passes.get(passage.source, 1), rng.random() < 0.5
        for number in range(int(passes + rng.random())):
            skip = (
                words.index(":") + 1
                if passage.defines >= 0 and bare == number % 2 and ":" in words[:-1]
                else 0
            )
            recase = rng.randrange(len(_RECASE)) if rng.random() < config.recased_share else -1
            when = (number + rng.random()) / passes % 1
            timed.append((when, Showing(lesson, skip, recase)))
    rows: list[list[Showing]] = []
    room: list[int] = []
    for _, showing in sorted(timed, key=lambda pair: pair[0]):
        size = len(pieces.inputs(showing.words())[0])
        if size > ROW and rng.random() < 0.8 and len(lessons) > 1000:
            continue  # one long row pads its whole batch, so few of them are shown
        at = next(
            (i for i in range(max(0, len(rows) - 24), len(rows)) if room[i] >= size), len(rows)
        )
        if at == len(rows):
            rows.append([])
            room.append(ROW)
        rows[at].append(showing)
        room[at] -= size
    return rows


class Objective:
    """The student's losses, by name."""

    def __init__(
        self, config: Student, vectors: Tensor, sets: tuple[Tensor, Tensor], scale: float
    ) -> None:
        self.config, self.scale = config, scale
        self.vectors, self.rows, self.priors = (x.to(device()) for x in (vectors, *sets))

    def senses(self, outputs: Outputs, showings: Sequence[Showing]) -> dict[str, Tensor]:
        q, shown = unit_vectors(outputs, showings)
        if not len(q):
            return {}
        return self.sense_losses(
            q, *(part[shown] for part in unit_labels([s.lesson for s in showings]))
        )

    def sense_losses(
        self, q: Tensor, teacher: Tensor, about: Tensor, running: Tensor
    ) -> dict[str, Tensor]:
        """For vectors `q` [units, width], and the units' `unit_labels`."""
        teacher, about = teacher.to(q), about.to(q.device).long()
        candidates, priors = self.rows[about[:, 0]], self.priors[about[:, 0]]
        priors = torch.where(running[:, None].to(q.device) | (priors < -1e3), priors, 0)
        rows, places = candidates.unique(return_inverse=True)
        table = self.vectors[rows].T
        own, taught = (
            scoring.logits((x @ table).gather(1, places), self.scale, priors) for x in (q, teacher)
        )
        soft, target = ((x / self.config.temperature).log_softmax(1) for x in (own, taught))
        gold = (candidates[:, :, None] == about[:, None, 1:]).any(2) & (priors > -1e3)
        missed = (own.logsumexp(1) - own.masked_fill(~gold, -1e4).logsumexp(1))[gold.any(1)]
        return {
            "gold": missed.sum() / max(1, len(missed)),
            "teacher": functional.kl_div(soft, target, reduction="batchmean", log_target=True),
            "cosine": 1 - (q * teacher).sum(1).mean(),
        }

    def tags(self, outputs: Outputs, showings: Sequence[Showing]) -> dict[str, Tensor]:
        labels = torch.cat([word_labels(s.lesson)[:, s.skip :] for s in showings], 1)
        losses = {"tags": tag_loss(outputs.tags, *labels)}
        links = [
            (first + a, first + b, label)
            for showing, first in zip(showings, outputs.firsts, strict=True)
            for a, b, label in showing.lesson.links
            if a >= showing.skip
        ]
        if links:
            starts, ends, truth = torch.tensor(links, device=outputs.tags.device).T
            logits = outputs.tags[starts, layout.HEAD_STARTS] + outputs.tags[ends, layout.HEAD_ENDS]
            total = functional.binary_cross_entropy_with_logits(
                logits, truth.float(), reduction="sum"
            )
            losses["links"] = total / (len(links) + 8)
        return losses

    def __call__(self, model: StudentModel, rows: Sequence[Sequence[Showing]]) -> Tensor:
        showings, outputs = [showing for row in rows for showing in row], model(rows)
        losses = self.senses(outputs, showings) | self.tags(outputs, showings)
        if bare := [i for i, showing in enumerate(showings) if showing.skip]:
            wanted = self.vectors[[showings[i].lesson.item.passage.defines for i in bare]]
            losses["phrase"] = (
                1 - (normalise(model.phrase(outputs.summaries[bare])) * wanted).sum(1).mean()
            )
        return self.total(losses)

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        return torch.stack([self.config.losses[name] * loss for name, loss in losses.items()]).sum()


def tag_loss(logits: Tensor, upos: Tensor, classes: Tensor, particles: Tensor) -> Tensor:
    """The loss of a tag head's `logits` [words, tags], over the labels that are known."""
    particle = logits[:, layout.HEAD_PARTICLE]
    parts = [
        (logits[:, : len(layout.UPOS)], upos),
        (logits[:, layout.HEAD_CLASSES], classes),
        (torch.stack([torch.zeros_like(particle), particle], 1), particles),
    ]
    losses = [
        functional.cross_entropy(x, y.to(x.device), reduction="sum")
        / (int((y != UNKNOWN).sum()) + 16)
        for x, y in parts
    ]
    return torch.stack(losses).sum()


def train_student(
    model: StudentModel, objective: Objective, lessons: Sequence[Lesson], seed: int, state: Path
) -> None:
    config = objective.config
    rows = plan(lessons, config, model.pieces, seed)
    model.to(device())
    embeddings = model.body.embeddings
    words, shapes = embeddings.word_embeddings.weight, embeddings.token_type_embeddings.weight
    body = [p for p in model.body.parameters() if p is not words and p is not shapes]
    heads = [shapes, *(p for name, p in model.named_parameters() if not name.startswith("body."))]
    groups: list[dict[str, Any]] = [
        {"params": body},
        {"params": heads, "lr": config.head_learning_rate},
    ]
    optimizers = [
        torch.optim.AdamW(
            groups, config.learning_rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True
        ),
        torch.optim.SparseAdam([words], config.learning_rate),
    ]
    size = config.batch_rows
    steps = -(-len(rows) // size)
    fit(
        model,
        optimizers,
        steps,
        lambda i: objective(model, rows[i * size : (i + 1) * size]),
        state,
        "Student",
    )
