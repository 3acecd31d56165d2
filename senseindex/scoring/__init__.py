"""SACE's scoring equations (Wang and Wang 2021, 5-10).

They use only operators that numpy and torch share, so training and serving run the same lines.
`q` is a word's unit vector, `v` a sense's, and a similarity is their inner product.
"""

from __future__ import annotations

from typing import Any

import numpy as np

Tensor = Any  # a numpy array or a torch tensor


def _math(x: Tensor) -> Any:
    if isinstance(x, np.ndarray | float | int):
        return np
    import torch

    return torch


def normalise(x: Tensor) -> Tensor:
    return x / ((x * x).sum(-1)[..., None] + 1e-12) ** 0.5


def prior(count: Tensor, rank: Tensor, count_weight: Tensor, rank_weight: Tensor) -> Tensor:
    """What a sense's count for this lemma, and its place (from 0) in WordNet's order, are worth."""
    log1p = _math(count).log1p
    return count_weight * log1p(count) - rank_weight * log1p(rank)


def logits(similarity: Tensor, scale: Tensor, prior: Tensor) -> Tensor:
    """The softmax of these over a word's candidates gives their probabilities (equation 3)."""
    return scale * similarity + prior


def attention_keys(v: Tensor, gloss_words: Tensor, w_gloss: Tensor, w_words: Tensor) -> Tensor:
    """Keys whose inner product is equation 7: the gloss-level term plus the gloss-word term.

    The mean over all pairs of two glosses' projected words is the product of their two means, so
    `gloss_words` [..., width] is each gloss's mean word vector.
    """
    parts = [normalise(v @ w_gloss), normalise(gloss_words @ w_words)]
    return _math(v).concatenate(parts, axis=-1)


def attention(own: Tensor, affinity: Tensor, allowed: Tensor, sharpness: Tensor) -> Tensor:
    """α(s, p) [..., others]: a softmax over the `allowed` other senses and s itself.

    `own` [...] is key(s)·key(s), and `affinity` [..., others] is key(s)·key(p).
    """
    weights = _math(own).exp(sharpness * (affinity - own[..., None])) * allowed
    return weights / (1 + weights.sum(-1)[..., None])


def in_context(similarity: Tensor, alpha: Tensor, to_others: Tensor, gate: Tensor) -> Tensor:
    """q·v̄(s) for v̄(s) = v(s) + gate Σp α(s,p) v(p) (equation 5), given each q·v(p)."""
    return similarity + gate * (alpha * to_others).sum(-1)


def try_again(similarity: Tensor, best_in_cluster: Tensor, beta: float) -> Tensor:
    """Equation 10: mix in the best similarity among the senses that share a cluster with s."""
    return (1 - beta) * similarity + beta * best_in_cluster
