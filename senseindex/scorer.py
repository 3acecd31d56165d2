"""Score all the mentions of a window as arrays, by the equations in `scoring`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np

from senseindex import scoring
from senseindex.candidates import Candidates
from senseindex.settings import Settings
from senseindex.store.inventory import Inventory
from senseindex.types import Array

RETRIED = 3  # try-again looks at a word's best candidates only, as SACE's authors do
_LONGEST = 1.05  # no stored vector, rounded to four bits, has an inner product with q above this


class Scorer:
    def __init__(self, inventory: Inventory, settings: Settings) -> None:
        self._inventory, self._settings = inventory, settings

    def probabilities(self, q: Array, candidates: Sequence[Candidates]) -> Array:
        """[mentions, most candidates] for unit vectors `q` [mentions, width]; padding is zero."""
        settings = self._settings
        sizes = np.array([len(own.rows) for own in candidates])
        real = np.arange(sizes.max()) < sizes[:, None]
        owners = real.nonzero()[0]
        flat_rows = np.fromiter(chain.from_iterable(own.rows for own in candidates), np.int64)
        priors = np.fromiter(chain.from_iterable(own.priors for own in candidates), np.float32)
        v = self._inventory.vectors.rows(flat_rows)
        plain = similarity = np.einsum("cw,cw->c", v, q[owners])
        logits = np.full(real.shape, -np.inf, np.float32)
        logits[real] = scoring.logits(similarity, settings.scale, priors)
        firsts = sizes.cumsum() - sizes
        if settings.attention and len(q) > 1:
            chosen = firsts + logits.argmax(axis=1)
            similarity = self._attend(q, v, flat_rows, owners, chosen, similarity)
            logits[real] = scoring.logits(similarity, settings.scale, priors)
        if settings.try_again != "off" and settings.beta and real.shape[1] > 1:
            alone = scoring.try_again(similarity, plain, settings.beta)
            logits[real] = scoring.logits(alone, settings.scale, priors)
            retried = self._contested(logits, real, firsts, plain)
            if len(retried):
                best = plain.copy()  # a sense that is not tried again stands for itself
                mates = self._best_mates(q[owners[retried]], flat_rows[retried])
                best[retried] = np.maximum(mates, plain[retried])
                similarity = scoring.try_again(similarity, best, settings.beta)
                logits[real] = scoring.logits(similarity, settings.scale, priors)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def _attend(
        self, q: Array, v: Array, rows: Array, owners: Array, chosen: Array, similarity: Array
    ) -> Array:
        """Sense-level context, over the senses that a first pass chose for the other mentions."""
        trained = self._inventory.attention
        keys, allowed = trained.rows(rows), owners[:, None] != np.arange(len(q))
        affinity = np.einsum("ck,mk->cm", keys, keys[chosen])
        alpha = scoring.attention((keys * keys).sum(axis=1), affinity, allowed, trained.sharpness)
        to_others = np.einsum("mw,pw->mp", q, v[chosen])[owners]
        return np.asarray(scoring.in_context(similarity, alpha, to_others, trained.gate))

    def _contested(self, logits: Array, real: Array, firsts: Array, similarity: Array) -> Array:
        """The best candidates of each mention whose choice try-again might change.

        It never lowers a score, and raises one by less than β (longest - q·v).
        """
        settings = self._settings
        order = np.argsort(-logits, axis=1, kind="stable")[:, :RETRIED]
        mentions = np.arange(len(order))[:, None]
        best, present = logits[mentions, order], real[mentions, order]
        places = (firsts[:, None] + order) * present
        if settings.try_again == "bounded":
            reach = best + settings.scale * settings.beta * (_LONGEST - similarity[places])
            present &= (reach[:, 1:] > best[:, :1]).any(axis=1, keepdims=True)
        return np.asarray(places[present & real[:, 1:2]])

    def _best_mates(self, q: Array, rows: Array) -> Array:
        """For each q and sense, the highest q·v(r) over the senses r that share a cluster."""
        clusters, vectors = self._inventory.clusters, self._inventory.vectors
        if self._settings.try_again == "exact":
            mates = map(clusters.mates, rows.tolist())
            pairs = zip(mates, q, strict=True)
            return np.array([np.einsum("rw,w->r", vectors.rows(own), x).max() for own, x in pairs])
        nearest = clusters.nearest_mates(rows)
        table = vectors.rows(nearest.ravel()).reshape(*nearest.shape, -1)
        return np.asarray(np.einsum("crw,cw->cr", table, q).max(axis=1))
