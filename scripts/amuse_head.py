"""AMuSE-WSD's model (Orlando et al. 2021), trained on the teacher's cached features."""

from __future__ import annotations

from pathlib import Path

import torch
from torch import Tensor, nn

from senseindex.training.data.instances import Instances
from senseindex.training.loop import CheapDropout, fit, shuffled_batches

_HIDDEN, _BATCH, _EPOCHS = 512, 512, 3


class AmuseHead(nn.Module):
    """Batch norm, a Swish layer, and one output for every synset."""

    def __init__(self, inputs: int, synsets: int) -> None:
        super().__init__()
        layers = (nn.BatchNorm1d(inputs), CheapDropout(0.2), nn.Linear(inputs, _HIDDEN), nn.SiLU())
        self.body = nn.Sequential(*layers)
        self.outputs = nn.Embedding.from_pretrained(
            torch.zeros(synsets, _HIDDEN), False, sparse=True
        )

    def forward(self, x: Tensor, rows: Tensor) -> Tensor:
        """Only the outputs `rows` [instances, n] are worked out, since no others enter the loss."""
        unique, places = rows.unique(return_inverse=True)
        return (self.body(x.float()) @ self.outputs(unique).T).gather(1, places)


def train_amuse(
    x: Tensor, instances: Instances, numbers: Tensor, related: Tensor, state: Path
) -> AmuseHead:
    """`x` is the mean of the last four layers. The loss is binary: the right senses and those
    `related` [synsets, n] to them are positive, and the other candidates negative."""
    model, batches = AmuseHead(x.shape[1], len(related)), shuffled_batches(numbers, _BATCH, _EPOCHS)

    def loss_at(step: int) -> Tensor:
        batch = batches[step]
        choices, near = instances.choices(batch), related[instances.gold[batch, 0]]
        logits = model(x[batch], torch.cat([choices.rows, near.clamp(min=0)], 1))
        counted = torch.cat([choices.real, near >= 0], 1)
        positive = torch.cat([choices.gold, near >= 0], 1).float()
        losses = nn.functional.binary_cross_entropy_with_logits(logits, positive, reduction="none")
        return (losses * counted).sum() / len(batch)

    optimizers = [
        torch.optim.AdamW(model.body.parameters(), 1e-3),
        torch.optim.SparseAdam(model.outputs.parameters(), 3e-3),
    ]
    fit(model, optimizers, len(batches), loss_at, state, "AMuSE-WSD's head")
    return model
