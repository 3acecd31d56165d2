"""The student's losses: senses, tags, links and phrases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor
from torch.nn import functional

from senseindex import scoring
from senseindex.building.recipe import Student
from senseindex.scoring import normalise
from senseindex.text import tags as layout
from senseindex.training.data.tagging import UNKNOWN
from senseindex.training.loop import device
from senseindex.training.student.examples import View, unit_labels, word_labels
from senseindex.training.student.model import Outputs, StudentModel


def unit_vectors(outputs: Outputs, views: Sequence[View]) -> tuple[Tensor, Tensor]:
    """The vector of every unit that was shown, and which of the examples' units those are."""
    members, owners, shown = [], [], []
    count = 0
    for view, first in zip(views, outputs.firsts, strict=True):
        for words in view.example.units:
            shown.append(words[0] >= view.skip)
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


class Objective:
    """The student's losses, by name."""

    def __init__(
        self, config: Student, vectors: Tensor, sets: tuple[Tensor, Tensor], scale: float
    ) -> None:
        self.config, self.scale = config, scale
        self.vectors, self.rows, self.priors = (x.to(device()) for x in (vectors, *sets))

    def senses(self, outputs: Outputs, views: Sequence[View]) -> dict[str, Tensor]:
        q, shown = unit_vectors(outputs, views)
        if not len(q):
            return {}
        return self.sense_losses(
            q, *(part[shown] for part in unit_labels([s.example for s in views]))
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

    def tags(self, outputs: Outputs, views: Sequence[View]) -> dict[str, Tensor]:
        labels = torch.cat([word_labels(s.example)[:, s.skip :] for s in views], 1)
        losses = {"tags": tag_loss(outputs.tags, *labels)}
        links = [
            (first + a, first + b, label)
            for view, first in zip(views, outputs.firsts, strict=True)
            for a, b, label in view.example.links
            if a >= view.skip
        ]
        if links:
            starts, ends, truth = torch.tensor(links, device=outputs.tags.device).T
            logits = outputs.tags[starts, layout.HEAD_STARTS] + outputs.tags[ends, layout.HEAD_ENDS]
            total = functional.binary_cross_entropy_with_logits(
                logits, truth.float(), reduction="sum"
            )
            losses["links"] = total / (len(links) + 8)
        return losses

    def __call__(self, model: StudentModel, rows: Sequence[Sequence[View]]) -> Tensor:
        views, outputs = [view for row in rows for view in row], model(rows)
        losses = self.senses(outputs, views) | self.tags(outputs, views)
        if bare := [i for i, view in enumerate(views) if view.skip]:
            wanted = self.vectors[[views[i].example.item.passage.defines for i in bare]]
            losses["phrase"] = (
                1 - (normalise(model.phrase(outputs.summaries[bare])) * wanted).sum(1).mean()
            )
        return self.total(losses)

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        weights = cast(dict[str, float], self.config.losses)
        return torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()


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
