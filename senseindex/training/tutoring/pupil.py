"""Teach the student all that the fine-tuned teacher says of a text: vectors, tags and links."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import parametrize
from tqdm import tqdm

from senseindex.recipe import Recipe, Student, Teacher, Tutor
from senseindex.scoring import normalise
from senseindex.text.tags import HEAD_CLASSES, HEAD_PARTICLE, HEAD_WIDTH, UPOS
from senseindex.training.loop import device, fit
from senseindex.training.student import StudentModel, link_loss, parameter_groups, summary_layers
from senseindex.training.tutoring.adapt import AdaptedTeacher
from senseindex.training.tutoring.batches import LONGEST, Windows, link_logits, on_device, pool
from senseindex.training.tutoring.reader import SOURCES
from senseindex.types import Array

_OPEN = 0.05  # the chance of having a sense from which a word's senses are taught
_CLOSED_WEIGHT = 0.1  # other words' vectors matter only if a caller asks for them


@torch.no_grad()
def answers(
    teacher: AdaptedTeacher, text: Mapping[str, Array], pieces: int
) -> tuple[Tensor, Tensor]:
    """The teacher's vector and tags for every word. They stay on the device: 0.6 GB a million."""
    windows = Windows(text, "teacher")
    shape, width = int(windows.words.sum()), teacher.own.vector.out.out_features
    vectors, tags = (
        torch.zeros(shape, x, dtype=torch.half, device=device()) for x in (width, HEAD_WIDTH)
    )
    # The few long windows come last, where they widen no others' rows.
    order = np.argsort(windows.pieces > LONGEST, kind="stable")
    with parametrize.cached():
        for numbers in tqdm(windows.divide(order, pieces), desc="Teacher's answers"):
            batch = windows.batch(numbers)
            vectors[batch.words], tags[batch.words] = (x.half() for x in teacher(batch))
    return vectors, tags


def plan(config: Tutor, text: Mapping[str, Array], windows: Windows, seed: int) -> list[Array]:
    """Batches of windows, with each source's passes spread evenly over training."""
    rng = np.random.default_rng(seed)
    passes = np.array([config.passes.get(source, 0) for source in SOURCES], float)[text["source"]]
    counts = (passes + rng.random(len(passes))).astype(int) * (windows.pieces <= LONGEST)
    numbers = np.repeat(np.arange(len(counts)), counts)
    turn = np.arange(len(numbers)) - (counts.cumsum() - counts)[numbers]
    when = (turn + rng.random(len(numbers))) / counts[numbers]
    return windows.divide(numbers[np.argsort(when)], config.batch_pieces)


def _soft_tag_loss(own: Tensor, taught: Tensor) -> Tensor:
    parts = [
        functional.cross_entropy(own[:, part], taught[:, part].softmax(1))
        for part in (slice(len(UPOS)), HEAD_CLASSES)
    ]
    particle = own[:, HEAD_PARTICLE], taught[:, HEAD_PARTICLE].sigmoid()
    return torch.stack([*parts, functional.binary_cross_entropy_with_logits(*particle)]).sum()


class Imitation:
    """The student's losses against the teacher's stored answers."""

    def __init__(
        self,
        recipe: Recipe,
        text: Mapping[str, Array],
        taught: tuple[Tensor, Tensor],
        senses: Array,
    ) -> None:
        self.sharpness = recipe.table(Teacher).scale / recipe.table(Student).temperature
        self.windows, self.defines = Windows(text, "student"), text["defines"]
        (self.vectors, self.tags), self.senses = taught, on_device(senses)
        self.form, self.links, self.candidates = (
            on_device(text[name]) for name in ("form", "links", "candidates")
        )

    def _choice_loss(self, q: Tensor, taught: Tensor, candidates: Tensor) -> Tensor:
        logits = self.senses[candidates] @ torch.stack([q, taught], 2) * self.sharpness
        own, target = logits.masked_fill(candidates[:, :, None] < 0, -1e4).log_softmax(1).unbind(2)
        return functional.kl_div(own, target.detach(), reduction="sum", log_target=True) / max(
            1, len(q)
        )

    def __call__(self, model: StudentModel, numbers: Array) -> dict[str, Tensor]:
        batch = self.windows.batch(numbers)
        wanted, said = self.vectors[batch.words].float(), self.tags[batch.words].float()
        lengths, candidates = (
            self.links[batch.words].long(),
            self.candidates[self.form[batch.words]],
        )
        linked = link_logits(said, lengths).sigmoid()
        # A word matters if it may have a sense, be a name, or be an end of an expression.
        is_open = said[:, HEAD_CLASSES].softmax(1)[:, 0] < 1 - _OPEN
        is_open |= said[:, : len(UPOS)].argmax(1) == UPOS.index("PROPN")
        first, which = ((lengths > 0) & (linked > _OPEN)).nonzero().T
        matters = (is_open & (candidates[:, 0] >= 0)) | (said[:, HEAD_PARTICLE] > 0)
        matters[first] = matters[first + lengths[first, which]] = True
        weights = torch.where(matters, 1.0, _CLOSED_WEIGHT)
        # Taken before the model runs, since each makes the host wait for the device.
        choosing = (is_open & (candidates[:, 1] >= 0)).nonzero()[:, 0]
        links = lengths.flatten().nonzero()[:, 0]
        defines = self.defines[numbers]
        bare, rows = on_device(np.stack([np.arange(len(numbers)), defines])[:, defines >= 0])

        states = batch.states(model.body)
        features = pool(torch.cat(states[-2:], -1), *batch.word_places)
        q, tags = normalise(model.vector(features)), model.tags(features)
        losses = {
            "teacher": self._choice_loss(
                q.index_select(0, choosing), wanted[choosing], candidates[choosing]
            ),
            "cosine": ((1 - (q * wanted).sum(1)) * weights).sum() / weights.sum(),
            "tags": _soft_tag_loss(tags, said),
            "links": link_loss(
                link_logits(tags, lengths).flatten()[links], linked.flatten()[links]
            ),
        }
        if len(bare):
            places = [part[bare] for part in batch.window_places]
            summaries = torch.cat(
                [pool(states[i], *places) for i in summary_layers(len(states) - 1)], 1
            )
            losses["phrase"] = (
                1 - (normalise(model.phrase(summaries)) * self.senses[rows]).sum(1).mean()
            )
        return losses


def teach(
    recipe: Recipe,
    model: StudentModel,
    imitation: Imitation,
    text: Mapping[str, Array],
    state: Path,
) -> None:
    config = recipe.table(Tutor)
    steps = plan(config, text, imitation.windows, recipe.seed)
    model.to(device())
    embeddings = model.body.embeddings.word_embeddings
    embeddings.sparse = False  # a large batch has most of the common pieces
    groups: list[dict[str, Any]] = [
        *parameter_groups(model, config.head_learning_rate),
        {"params": [embeddings.weight], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(
        groups, config.learning_rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True
    )

    def loss_at(step: int) -> Tensor:
        losses = imitation(model, steps[step])
        return torch.stack([config.losses[name] * loss for name, loss in losses.items()]).sum()

    fit(model, [optimizer], len(steps), loss_at, state, "Student")
