"""Train the teacher's head and the gloss encoder together. This fixes the sense space."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from senseindex import scoring
from senseindex.building.gloss import sense_vectors
from senseindex.building.recipe import Teacher
from senseindex.scoring import normalise
from senseindex.training.data.instances import Choices, Instances
from senseindex.training.loop import CheapDropout, Head, device, fit, shuffled_batches
from senseindex.training.teacher.usage import Evidence, Usage

COUNT_BUCKETS = torch.tensor([0, 1, 2, 4, 8, 20, 60])


class TeacherModel(nn.Module):
    def __init__(self, config: Teacher, usage: Usage, glosses: Tensor, lexfiles: Tensor) -> None:
        super().__init__()
        self.config, self.defined, self.glosses, self.lexfiles = (
            config,
            usage.defined,
            glosses,
            lexfiles,
        )
        inputs, width = usage.x.shape[1], config.width
        self.dropout = CheapDropout(config.dropout)
        self.vector = Head(inputs, config.hidden, width)
        self.from_definition = nn.Linear(usage.defined.shape[1], width, bias=False)
        self.from_neighbours = nn.Linear(usage.defined.shape[1] // 2 * 2, width, bias=False)
        self.gate = nn.Parameter(torch.linspace(0.4, 1.2, len(COUNT_BUCKETS) + 1))
        self.count_weight = nn.Parameter(torch.tensor(0.5))
        self.heads = nn.ParameterDict(
            {
                "gloss": torch.randn(glosses.shape[1], width) * 0.005,
                "lexfile": torch.randn(64, width) * 0.02,
                "hidden": torch.randn(width, 2 * width) / width**0.5,
                "hidden_bias": torch.zeros(2 * width),
                "out": torch.zeros(2 * width, width),
            }
        )
        # Start as a nearest-centroid classifier on the leading components, which is already good.
        with torch.no_grad():
            for layer, gain in ((self.vector.skip, 1.0), (self.from_definition, 0.6)):
                layer.weight.copy_(torch.eye(*layer.weight.shape) * gain * 0.5)
            self.from_neighbours.weight.mul_(0.2)
            self.vector.out.weight.mul_(0.2)

    def _take(self, table: Tensor, rows: Tensor) -> Tensor:
        """Rows of a table of unit vectors, scaled like the features."""
        taken = table.index_select(0, rows).to(self.gate.device, torch.float32)
        return self.dropout(taken)

    def query(self, x: Tensor) -> Tensor:
        return normalise(self.vector(self.dropout(x.to(self.gate.device, torch.float32))))

    def usage(self, evidence: Evidence, rows: Tensor) -> Tensor:
        """All of a sense's vector that needs the teacher, already projected into the space."""
        defined = self.from_definition(self._take(self.defined, rows))
        if self.training:  # most synsets of unambiguous words have no such feature
            defined = defined * (torch.rand(len(rows), 1) > 0.1).to(defined.device)
        total = defined + self.from_neighbours(self._take(evidence.neighbours, rows))
        if self.config.centroids:
            gate = self.gate[torch.bucketize(evidence.uses[rows], COUNT_BUCKETS), None]
            total = total + gate * (
                self._take(evidence.centroids, rows) @ self.vector.skip.weight.T
            )
        return total * _GAIN

    def senses(self, evidence: Evidence, rows: Tensor) -> Tensor:
        glosses = self._take(self.glosses, rows)
        return sense_vectors(
            self.weights(), glosses, self.lexfiles[rows], self.usage(evidence, rows)
        )

    def usage_gates(self) -> Tensor:
        """The weight of a sense's own centroid, for each of COUNT_BUCKETS."""
        return self.gate.detach().cpu() * _GAIN * self.config.centroids

    def weights(self) -> dict[str, Tensor]:
        return {**self.heads, "gloss": self.heads["gloss"] * _GAIN}

    @torch.no_grad()
    def all_senses(self, evidence: Evidence) -> Tensor:
        rows = torch.arange(len(self.lexfiles))
        return torch.cat([self.senses(evidence, part).cpu() for part in rows.split(8192)])


_GAIN = 20.0  # brings a map of unit vectors to the size of a map of standardised features


def in_batch_loss(logits: Tensor, places: Tensor, choices: Choices) -> Tensor:
    """Rank the right sense above every candidate of the batch's other words as well.

    Without this, only differences among one word's senses would mean anything, and `search`,
    `similar` and guessed candidates compare senses of different words.
    """
    right = logits.gather(1, places).masked_fill(~choices.gold, -1e4).logsumexp(1)
    return (logits.logsumexp(1) - right).mean()


def related_loss(logits: Tensor, rows: Tensor, gold: Tensor, related: Tensor) -> Tensor:
    """AMuSE-WSD's multi-label loss: the right sense and those related to it are all positive."""
    positive = (rows[None, :, None] == torch.cat([gold, related[gold[:, 0]]], 1)[:, None]).any(2)
    centred = logits - logits.logsumexp(1, keepdim=True).detach()
    return nn.functional.binary_cross_entropy_with_logits(centred, positive.float()) * len(rows)


def batches_by_fold(
    instances: Instances, numbers: Tensor, size: int, epochs: float
) -> list[Tensor]:
    """Batches that each lie in one fold, with the folds spread evenly over training."""
    folds = instances.fold[numbers]
    per_fold = [shuffled_batches(numbers[folds == fold], size, epochs) for fold in folds.unique()]
    timed = [(i / len(batches), batch) for batches in per_fold for i, batch in enumerate(batches)]
    return [batch for _, batch in sorted(timed, key=lambda pair: pair[0])]


def train_teacher(
    model: TeacherModel,
    instances: Instances,
    numbers: Tensor,
    usage: Usage,
    folds: list[Evidence],
    state: Path,
) -> None:
    """`folds[k]` leaves out fold k's documents, so that no instance sees its own label."""
    config = model.config
    batches = batches_by_fold(instances, numbers, config.batch, config.epochs)
    related = torch.from_numpy(usage.tables[0][:, :2])

    def loss_at(step: int) -> Tensor:
        batch = batches[step]
        evidence, choices = folds[int(instances.fold[batch[0]])], instances.choices(batch)
        rows, places = choices.rows.unique(return_inverse=True)
        similarity = (model.query(usage.x[batch]) @ model.senses(evidence, rows).T).cpu()
        prior = scoring.prior(
            evidence.counts[choices.slots], choices.ranks, model.count_weight.cpu(), 0
        )
        prior = prior * instances.has_prior[batch, None]
        loss = choices.loss(scoring.logits(similarity.gather(1, places), config.scale, prior))
        loss = loss + config.batch_loss * in_batch_loss(similarity * config.scale, places, choices)
        if config.related_loss:
            extra = related_loss(similarity * config.scale, rows, instances.gold[batch], related)
            loss = loss + config.related_loss * extra
        return loss

    model.to(device())
    matrices = [p for p in model.parameters() if p.dim() > 1]
    scalars = [p for p in model.parameters() if p.dim() <= 1]
    groups: list[dict[str, Any]] = [
        {"params": matrices},
        {"params": scalars, "weight_decay": 0, "lr": config.learning_rate * 3},
    ]
    optimizer = torch.optim.AdamW(
        groups, config.learning_rate, weight_decay=config.weight_decay, fused=True
    )
    fit(model, [optimizer], len(batches), loss_at, state, "Teacher")
