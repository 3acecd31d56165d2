"""How likely it is that any of a word's candidates is what it means."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates import Candidates
from senseindex.scoring import Tensor
from senseindex.settings import Settings
from senseindex.store.senses import SenseStore

GUESSES_RIGHT = 0.35  # on the development sets; a search's guess is near by construction
SHARPNESS = 20.0  # of the soft maximum over a word's candidates


def fit_features(store: SenseStore, q: Array, candidates: Sequence[Candidates]) -> Array:
    """[mentions, 3] how near the best candidate is, how often it was seen, and how many there are.

    A rare sense's vector lies further from its uses, and of many candidates one is near by chance.
    """
    sizes = np.array([len(own.rows) for own in candidates])
    rows = np.array([row for own in candidates for row in own.rows])
    starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    similarity = store.vectors.similarities(rows, q, owners).astype(np.float64)
    weights = np.exp(SHARPNESS * similarity)
    totals, uses = np.add.reduceat(weights, starts), np.log1p(store.lexicon.uses[rows], dtype=float)
    seen = np.add.reduceat(weights * uses, starts) / totals
    return np.stack([np.log(totals) / SHARPNESS, seen, np.log(sizes)], axis=1)


def fit_logits(features: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
    return (features * weights).sum(-1) + bias


def fits(
    store: SenseStore, settings: Settings, q: Array, candidates: Sequence[Candidates]
) -> Array:
    weights = np.array([settings.fit_similarity, settings.fit_uses, settings.fit_candidates])
    logits = fit_logits(fit_features(store, q, candidates), weights, settings.fit_bias)
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))
