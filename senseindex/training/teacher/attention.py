"""Train sense attention over fixed sense vectors: to neighbours, and to the senses in context."""

from __future__ import annotations

from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from senseindex import scoring
from senseindex._util.types import Array
from senseindex.building.gloss import neighbour_sum
from senseindex.building.recipe import Attention
from senseindex.training.data.instances import Instances
from senseindex.training.loop import fit

_BATCH = 256
_LEAST_TOGETHER = 3


class SenseAttention(nn.Module):
    def __init__(
        self, width: int, gloss_width: int, key_width: int, *, gloss_words: bool = True
    ) -> None:
        super().__init__()
        words = torch.randn(gloss_width, key_width) / gloss_width**0.5
        self.key_gloss = nn.Parameter(torch.randn(width, key_width) / width**0.5)
        self.key_words = nn.Parameter(words * gloss_words, requires_grad=gloss_words)
        self.sharpness = nn.Parameter(torch.tensor([1.0]))
        self.neighbour_gate = nn.Parameter(torch.tensor([0.05]))
        self.context_gate = nn.Parameter(torch.tensor([0.05]))

    def keys(self, v: Tensor, gloss_words: Tensor) -> Tensor:
        return scoring.attention_keys(v, gloss_words, self.key_gloss, self.key_words)

    def in_context(
        self, q: Tensor, v: Tensor, keys: Tensor, places: Tensor, chosen: Tensor, allowed: Tensor
    ) -> Tensor:
        """q·v̄ [words, candidates]. `places` and `chosen` [words] index `v` and `keys`;
        `allowed` [words, words] says whose chosen sense each word may attend to."""
        everything, own = q @ v.T, keys[places]
        alpha = scoring.attention(
            (own * own).sum(-1), own @ keys[chosen].T, allowed[:, None], self.sharpness
        )
        others = everything[:, None, chosen]
        return scoring.in_context(everything.gather(1, places), alpha, others, self.context_gate)


def partners(instances: Instances) -> Array:
    """[pairs, 2] for each sense, the two that most often share a window with it beyond chance."""
    numbers = instances.training[instances.counted[instances.training]]
    rows, passages = instances.gold[numbers, 0].numpy(), instances.passage[numbers].numpy()
    windows = [set(part.tolist()) for part in np.split(rows, np.flatnonzero(np.diff(passages)) + 1)]
    alone = Counter(row for window in windows for row in window)
    windows = [{row for row in window if alone[row] >= _LEAST_TOGETHER} for window in windows]
    pairs = Counter(pair for window in windows for pair in permutations(window, 2))
    ranked = sorted((a, -n / alone[b], b) for (a, b), n in pairs.items() if n >= _LEAST_TOGETHER)
    best = [(a, b) for i, (a, _, b) in enumerate(ranked) if i < 2 or ranked[i - 2][0] != a]
    return np.array(best, np.int32).reshape(-1, 2)


def train_attention(
    config: Attention,
    instances: Instances,
    numbers: Tensor,
    q: Tensor,
    tables: tuple[Tensor, Tensor, Tensor, Tensor],
    scale: float,
    state: Path,
) -> SenseAttention:
    """Train on the instances `numbers`, whose vectors are `q`. `tables` holds the sense vectors and
    priors, both made without those instances, then the mean gloss words and the neighbours."""
    vectors, priors, glosses, neighbours = tables
    model = SenseAttention(
        vectors.shape[1], glosses.shape[1], config.width, gloss_words=config.gloss_words
    )

    def loss_at(step: int) -> Tensor:
        first = int(torch.randint(max(1, len(numbers) - _BATCH), ()))
        batch, query = numbers[first : first + _BATCH], q[first : first + _BATCH]
        choices, passage = instances.choices(batch), instances.passage[batch]
        rows, places = choices.rows.unique(return_inverse=True)
        v, near, prior = vectors[rows], neighbours[rows], priors[choices.slots]
        keys, others = model.keys(v, glosses[rows]), vectors[near]
        attended = neighbour_sum(
            model.sharpness, keys, others, model.keys(others, glosses[near]), near >= 0
        )
        built = scoring.normalise(v + model.neighbour_gate * attended)
        loss = choices.loss(scoring.logits((query @ built.T).gather(1, places), scale, prior))
        v = built if config.at_build else v
        first_pass = scoring.logits((query @ v.T).gather(1, places), scale, prior)
        chosen = places.gather(1, first_pass.masked_fill(~choices.real, -1e4).argmax(1, True))[:, 0]
        allowed = (passage[:, None] == passage) & ~torch.eye(len(batch), dtype=torch.bool)
        similarity = model.in_context(query, v, keys, places, chosen, allowed)
        return loss + choices.loss(scoring.logits(similarity, scale, prior))

    optimizer = torch.optim.Adam(model.parameters(), config.learning_rate)
    fit(model, [optimizer], config.steps, loss_at, state, "Sense attention")
    return model
