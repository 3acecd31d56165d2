"""Fit the scale and the prior's weights on development data, which calibrates the probabilities."""

from __future__ import annotations

import logging
from collections.abc import Callable

import torch
from torch import Tensor

from senseindex import scoring
from senseindex.encoders import Encoder
from senseindex.text.tokens import spacing
from senseindex.training.data.dataset import HELD_OUT, Dataset
from senseindex.training.data.instances import Instances
from senseindex.training.data.tagging import label_passages
from senseindex.training.data.written import HELD_OUT_WRITTEN

log = logging.getLogger(__name__)


def calibrate(
    instances: Instances, query: Callable[[Tensor], Tensor], vectors: Tensor, counts: Tensor
) -> tuple[dict[str, float], dict[str, float]]:
    """The settings that make the right senses likeliest, and each development set's F1 with them.

    WordNet's order of senses was taken from SemCor, so the held-out documents go without it.
    The held-out written sentences are balanced, so they are scored and not fitted to.
    """
    sets = []
    for name, numbers in instances.development().items():
        choices = instances.choices(numbers)
        with torch.no_grad():
            q = query(numbers).cpu()
        parts = zip(q.split(1024), choices.rows.split(1024), strict=True)
        similarity = torch.cat([(vectors[rows] @ part[:, :, None])[..., 0] for part, rows in parts])
        sets.append((name, choices, similarity, counts[choices.slots]))
    start = torch.tensor([2.0, 0.5, 0.0, 0.0])
    fitted = start.clone().requires_grad_()

    def logits(number: int) -> Tensor:
        name, choices, similarity, count = sets[number]
        prior = scoring.prior(count, choices.ranks, fitted[1], fitted[2] * (name != HELD_OUT))
        prior = prior + fitted[3] * instances.slot_shares[choices.slots]
        return scoring.logits(similarity, 10 * fitted[0], prior)

    def closure() -> Tensor:
        fitted.grad = None
        losses = [
            choices.loss(logits(i))
            for i, (name, choices, _, _) in enumerate(sets)
            if name != HELD_OUT_WRITTEN
        ]
        loss = torch.stack(losses).mean() + 1e-3 * ((fitted - start) ** 2).sum()
        loss.backward()
        return loss

    running = any(name != HELD_OUT_WRITTEN for name, *_ in sets)
    if running:
        torch.optim.LBFGS([fitted], max_iter=40, line_search_fn="strong_wolfe").step(closure)
    scale, count_weight, rank_weight, share_weight = (round(value, 3) for value in fitted.tolist())
    settings = {
        "scale": round(10 * scale, 2),
        "count_weight": count_weight,
        "rank_weight": rank_weight,
        "share_weight": share_weight,
    }
    scores = {
        name: round(100 * float(choices.right(logits(i)).float().mean()), 2)
        for i, (name, choices, _, _) in enumerate(sets)
    }
    log.info(
        "Development F1 %s, loss %.4f, with %s",
        scores,
        closure().item() if running else 0,
        settings,
    )
    return settings, scores


def calibrate_encoder(
    encoder: Encoder, data: Dataset, vectors: Tensor, counts: Tensor
) -> tuple[dict[str, float], dict[str, float]]:
    """`calibrate` for a finished encoder, which is run over the development passages."""
    q: dict[int, Tensor] = {}
    number = 0
    for name, group in data.groups.items():
        for passage in group:
            if passage.tags and data.split(name, passage):
                item = label_passages([passage], "", {})[0]
                own = torch.from_numpy(encoder.encode(item.words, spacing(item.spans))[0])
                for at, tag in enumerate(passage.tags, number):
                    q[at] = scoring.normalise(own[list(item.covering(tag.spans) or (0,))].sum(0))
            number += len(passage.tags)
    return calibrate(
        Instances(data),
        lambda numbers: torch.stack([q[i] for i in numbers.tolist()]),
        vectors,
        counts,
    )
