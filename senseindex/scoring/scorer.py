"""Score all the mentions of a window as arrays, by the equations in `scoring`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import exp
from operator import add

import numpy as np

from senseindex import scoring
from senseindex._util.types import Array, Span
from senseindex.candidates import Candidates
from senseindex.settings import Settings
from senseindex.store.senses import SenseStore

RETRIED = 3  # try-again looks at a word's best candidates only, as SACE's authors do
_LONGEST = 1.05  # no stored vector, rounded to four bits, has an inner product with q above this


class Scorer:
    def __init__(self, store: SenseStore, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._is_plain = not settings.attention and settings.try_again == "off"

    def probabilities(self, q: Array, candidates: Sequence[Candidates]) -> list[list[float]]:
        """Each mention's candidates' probabilities, for unit vectors `q` [mentions, width].

        The candidates of all mentions lie end to end in one array. What is done for one mention at
        a time is done on lists: on a few numbers, a call to numpy costs more than the work.
        """
        if self._is_plain:
            return self._plain(q, candidates)
        settings, owned, all_rows, all_priors = self._settings, [], [], []
        for number, own in enumerate(candidates):
            owned += [number] * len(own.rows)
            all_rows += own.rows
            all_priors += own.priors
        spans = list(pairwise(accumulate((len(own.rows) for own in candidates), initial=0)))
        owners, rows, priors = np.array(owned), np.array(all_rows), np.array(all_priors)
        v, queries = self._store.vectors.rows(rows), q.take(owners, axis=0)
        plain = similarity = np.vecdot(v, queries)
        logits = scoring.logits(similarity, settings.scale, priors)
        if settings.attention and len(q) > 1:
            chosen = np.array([first + logits[first:last].argmax() for first, last in spans])
            similarity = self._attend(q, v, rows, owners, chosen, plain)
            beta = settings.beta * (settings.try_again != "off")
            logits = scoring.logits(
                scoring.try_again(similarity, plain, beta), settings.scale, priors
            )
        scores = logits.tolist()
        if settings.try_again != "off" and settings.beta:
            retried = self._contested(scores, spans, plain.tolist())
            if retried:
                at = np.array(retried)
                best = np.maximum(self._best_mates(queries[at], rows[at]), plain[at])
                mixed = scoring.try_again(similarity[at], best, settings.beta)
                logits[at] = scoring.logits(mixed, settings.scale, priors[at])
                scores = logits.tolist()
        return [_softmax(scores[first:last]) for first, last in spans]

    def _plain(self, q: Array, candidates: Sequence[Candidates]) -> list[list[float]]:
        """Without attention and try-again, a word with one candidate needs no vector."""
        rows: list[int] = []
        owners: list[int] = []
        for number, own in enumerate(candidates):
            if len(own.rows) > 1:
                rows += own.rows
                owners += [number] * len(own.rows)
        scores = iter(self._store.vectors.compare(rows, q * self._settings.scale, owners))
        return [
            _softmax(list(map(add, own.priors, scores))) if len(own.rows) > 1 else [1.0]
            for own in candidates
        ]

    def _attend(
        self, q: Array, v: Array, rows: Array, owners: Array, chosen: Array, similarity: Array
    ) -> Array:
        """Sense-level context, over the senses that a first pass chose for the other mentions."""
        trained = self._store.attention
        keys, allowed = trained.rows(rows), owners[:, None] != np.arange(len(q))
        affinity = np.einsum("ck,mk->cm", keys, keys[chosen])
        alpha = scoring.attention((keys * keys).sum(axis=1), affinity, allowed, trained.sharpness)
        to_others = np.einsum("mw,pw->mp", q, v[chosen])[owners]
        return np.asarray(scoring.in_context(similarity, alpha, to_others, trained.gate))

    def _contested(
        self, scores: list[float], spans: Sequence[Span], plain: list[float]
    ) -> list[int]:
        """The best candidates of each mention whose choice try-again might change.

        It never lowers a score, and raises one by less than β (longest - q·v). A sense that is not
        tried again stands for its own cluster, which leaves its score as it is.
        """
        settings, retried = self._settings, []
        weight, always = settings.scale * settings.beta, settings.try_again == "exact"
        for first, last in spans:
            if last - first > 1:
                best = sorted(range(first, last), key=scores.__getitem__, reverse=True)[:RETRIED]
                reach = max([scores[i] + weight * (_LONGEST - plain[i]) for i in best[1:]])
                if always or reach > scores[best[0]]:
                    retried += best
        return retried

    def _best_mates(self, q: Array, rows: Array) -> Array:
        """For each q and sense, the highest q·v(r) over the senses r that share a cluster."""
        clusters, vectors = self._store.clusters, self._store.vectors
        if self._settings.try_again == "exact":
            mates = map(clusters.mates, rows.tolist())
            pairs = zip(mates, q, strict=True)
            return np.array([np.einsum("rw,w->r", vectors.rows(own), x).max() for own, x in pairs])
        nearest = clusters.nearest_mates(rows)
        table = vectors.rows(nearest.ravel()).reshape(*nearest.shape, -1)
        return np.vecdot(table, q[:, None]).max(axis=1)


def _softmax(logits: list[float]) -> list[float]:
    if len(logits) == 1:
        return [1.0]
    top = max(logits)
    probabilities = [exp(logit - top) for logit in logits]
    total = sum(probabilities)
    return [probability / total for probability in probabilities]
