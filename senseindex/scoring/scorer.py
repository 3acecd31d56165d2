"""Score all the mentions of a window as arrays, by the equations in `scoring`."""

from __future__ import annotations

from collections.abc import Sequence
from math import exp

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
        self._beta = settings.beta * (settings.try_again != "off")

    def probabilities(self, q: Array, candidates: Sequence[Candidates]) -> list[list[float]]:
        """Each mention's candidates' probabilities, for unit vectors `q` [mentions, width].

        The candidates of all mentions lie end to end. What is done for one mention at a time is
        done on lists: on a few numbers, a call to numpy costs more than the work. A word with one
        candidate needs no vector, unless others attend to it.
        """
        settings, vectors = self._settings, self._store.vectors
        attends = settings.attention and len(q) > 1
        rows, owners, priors, spans = list[int](), list[int](), list[float](), list[Span]()
        for number, own in enumerate(candidates):
            first = len(rows)
            if attends or len(own.rows) > 1:
                rows += own.rows
                priors += own.priors
                owners += [number] * len(own.rows)
            spans.append((first, len(rows)))
        plain = similarity = vectors.similarities(rows, q, owners)
        logits = scoring.logits(plain, settings.scale, prior := np.array(priors))
        if attends:
            chosen = np.array([first + logits[first:last].argmax() for first, last in spans])
            at = np.array(rows)
            similarity = self._attend(q, vectors.rows(at), at, np.array(owners), chosen, plain)
            logits = scoring.logits(
                scoring.try_again(similarity, plain, self._beta), settings.scale, prior
            )
        scores = logits.tolist()
        if self._beta and (retried := self._contested(scores, spans, plain.tolist())):
            best = self._best_mates(q, [rows[i] for i in retried], [owners[i] for i in retried])
            mixed = scoring.try_again(
                similarity[retried], np.maximum(best, plain[retried]), self._beta
            )
            logits[retried] = scoring.logits(mixed, settings.scale, prior[retried])
            scores = logits.tolist()
        return [_softmax(scores[first:last]) for first, last in spans]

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

    def _best_mates(self, q: Array, rows: list[int], owners: list[int]) -> Array:
        """For each sense, the highest q·v(r) over the senses r that share a cluster with it."""
        clusters, vectors = self._store.clusters, self._store.vectors
        if self._settings.try_again == "exact":
            pairs = zip(map(clusters.mates, rows), owners, strict=True)
            return np.array(
                [np.einsum("rw,w->r", vectors.rows(own), q[i]).max() for own, i in pairs]
            )
        nearest = clusters.nearest_mates(np.array(rows))
        found = vectors.similarities(nearest.ravel(), q, np.repeat(owners, nearest.shape[1]))
        return np.asarray(found.reshape(nearest.shape).max(axis=1))


def _softmax(logits: list[float]) -> list[float]:
    if len(logits) < 2:
        return [1.0]
    top = max(logits)
    probabilities = [exp(logit - top) for logit in logits]
    total = sum(probabilities)
    return [probability / total for probability in probabilities]
