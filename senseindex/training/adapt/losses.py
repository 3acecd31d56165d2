"""The losses of adapting: be right on what is labelled, and stay as before on all else."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from senseindex import scoring
from senseindex.building.recipe import Adapt
from senseindex.scoring import normalise
from senseindex.text import tags as layout
from senseindex.training.adapt.examples import Example, Gold
from senseindex.training.adapt.plan import Window
from senseindex.training.adapt.senses import ABSENT, SenseTable
from senseindex.training.data.tagging import UNKNOWN
from senseindex.training.student.model import Outputs

TEMPERATURE = 2.0
_LOGIT_LOSS = 0.02  # logits are several times the size of the other losses' terms


class Placed(NamedTuple):
    example: Example
    places: dict[int, int]  # for each of its words that was read, the word's number in the batch


def _placed(windows: Sequence[Window], firsts: Sequence[int]) -> Iterator[Placed]:
    for window, first in zip(windows, firsts, strict=True):
        for example, kept in window.parts:
            yield Placed(example, {word: at for at, word in enumerate(kept, first)})
            first += len(kept)


def _tensor(rows: Sequence[object]) -> Tensor:
    return torch.from_numpy(np.array(rows, np.float32))


class Objective:
    def __init__(
        self, config: Adapt, senses: SenseTable, sets: tuple[Tensor, Tensor], scale: float
    ) -> None:
        """`sets` has each set of candidates' rows and relative shares."""
        self.config, self.senses, self.scale = config, senses, scale
        self._rows, self._shares = sets
        self._real = self._shares > ABSENT

    def _candidates(self, sets: Tensor) -> tuple[Tensor, Tensor]:
        width = int(self._real[sets].sum(1).max())
        return self._rows[sets, :width], self._real[sets, :width]

    def gold(self, q: Tensor, golds: Sequence[Gold], balanced: Tensor) -> dict[str, Tensor]:
        """A balanced corpus has each sense equally often, so its logits get less of the shares'
        prior than running text's. The model then need not learn either one's frequencies."""
        sets, right = (
            torch.tensor([x.candidates for x in golds]),
            torch.tensor([x.rows for x in golds]),
        )
        rows, real = self._candidates(sets)
        unique, places = rows.unique(return_inverse=True)
        everything = q @ self.senses(unique).T
        similarity = self.senses.try_again(q, rows, everything.gather(1, places), real)
        weight = torch.where(
            balanced, self.config.balanced_share_weight, self.config.running_share_weight
        )
        prior = self._shares[sets, : rows.shape[1]] * weight[:, None]
        logits = scoring.logits(similarity, self.scale, prior).masked_fill(~real, ABSENT)
        is_right = (rows[:, :, None] == right[:, None]).any(2) & real
        known = is_right.any(1)
        missed = logits.logsumexp(1) - logits.masked_fill(~is_right, ABSENT).logsumexp(1)
        # Against other words' senses too, so that a similarity means something by itself.
        own = everything.gather(1, places).masked_fill(~is_right, -1).amax(1)
        others = everything.scatter(1, places, ABSENT)
        outranked = functional.softplus((self.scale * others).logsumexp(1) - self.scale * own)
        return {"gold": (missed * known).mean(), "batch": (outranked * known).mean()}

    def _senses(self, vectors: Tensor, parts: Sequence[Placed]) -> dict[str, Tensor]:
        members, owners, golds, balanced = [], [], list[Gold](), []
        for example, places in parts:
            for gold in example.golds:
                if all(word in places for word in gold.words):
                    members += [places[word] for word in gold.words]
                    owners += [len(golds)] * len(gold.words)
                    golds.append(gold)
                    balanced.append(example.item.passage.balanced)
        if not golds:
            return {}
        sums = vectors.new_zeros(len(golds), vectors.shape[1])
        q, flags = (
            normalise(sums.index_add(0, torch.tensor(owners), vectors[members])),
            torch.tensor(balanced),
        )
        # Running text has far more labels a word than written sentences, so each is averaged apart.
        losses: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
        for kind in flags.unique():
            chosen = (flags == kind).nonzero()[:, 0]
            weight = 1.0 if kind else self.config.running_weight
            for name, loss in self.gold(
                q[chosen], [golds[i] for i in chosen.tolist()], flags[chosen]
            ).items():
                losses[name] += weight * loss
        return losses

    def _anchors(self, vectors: Tensor, parts: Sequence[Placed]) -> dict[str, Tensor]:
        """The anchor's choices are made with the corrected sense vectors, and so improve with them."""
        at, sets, wanted = [], [], []
        for example, places in parts:
            balanced = example.item.passage.balanced  # where the anchor is often wrong
            labelled = {word for gold in example.golds if balanced for word in gold.words}
            for word, place in places.items():
                if example.vectors is not None and example.sets[word] >= 0 and word not in labelled:
                    at.append(place)
                    sets.append(example.sets[word])
                    wanted.append(example.vectors[word])
        if not at:
            return {}
        q, anchor, (rows, real) = vectors[at], _tensor(wanted), self._candidates(torch.tensor(sets))
        unique, columns = rows.unique(return_inverse=True)
        table = self.senses(unique).detach().T * (self.scale / TEMPERATURE)
        own, target = (
            (x @ table).gather(1, columns).masked_fill(~real, ABSENT).log_softmax(1)
            for x in (q, anchor)
        )
        return {
            "teacher": functional.kl_div(own, target, reduction="batchmean", log_target=True),
            "cosine": 1 - (q * anchor).sum(1).mean(),
        }

    def _tags(self, logits: Tensor, parts: Sequence[Placed]) -> dict[str, Tensor]:
        labels = [x.item.classes[word] for x, places in parts for word in places]
        classes, known = logits[:, layout.HEAD_CLASSES], sum(label != UNKNOWN for label in labels)
        loss = functional.cross_entropy(classes, torch.tensor(labels), reduction="sum") / (
            known + 16
        )
        anchored = [
            (at, x.tags[word])
            for x, places in parts
            if x.tags is not None
            for word, at in places.items()
        ]
        if anchored:
            at, old = [at for at, _ in anchored], _tensor([row for _, row in anchored])
            unlabelled = torch.tensor(labels)[at] == UNKNOWN
            soft = functional.cross_entropy(
                classes[at], old[:, layout.PROBABILITIES : layout.PARTICLE], reduction="none"
            )
            loss += (soft * unlabelled).mean()
            loss += functional.cross_entropy(
                logits[at, : len(layout.UPOS)], old[:, layout.TAG].long()
            )
            loss += _LOGIT_LOSS * functional.mse_loss(
                logits[at, layout.HEAD_PARTICLE :], old[:, layout.PARTICLE :]
            )
        links = [
            (places[a], places[b], y)
            for x, places in parts
            for a, b, y in x.links
            if a in places and b in places
        ]
        if not links:
            return {"tags": loss}
        starts, ends, truth = torch.tensor(links).T
        linked = logits[starts, layout.HEAD_STARTS] + logits[ends, layout.HEAD_ENDS]
        total = functional.binary_cross_entropy_with_logits(linked, truth.float(), reduction="sum")
        return {"tags": loss, "links": total / (len(links) + 8)}

    def __call__(self, outputs: Outputs, windows: Sequence[Window]) -> Tensor:
        parts, vectors = list(_placed(windows, outputs.firsts)), outputs.vectors.cpu()
        losses = self._senses(vectors, parts) | self._anchors(vectors, parts)
        return self.total(losses | self._tags(outputs.tags.cpu(), parts))

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        weights = cast(dict[str, float], self.config.losses)
        return torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
