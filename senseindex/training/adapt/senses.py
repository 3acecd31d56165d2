"""The sense vectors while they are being corrected, scored as they are at query time."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from senseindex import scoring
from senseindex._util.types import Array
from senseindex.scoring import normalise
from senseindex.scoring.scorer import RETRIED
from senseindex.store.clusters import Clusters

ABSENT = -1e4  # the logit of padding


class SenseTable(nn.Module):
    """v̄ = normalise(v + gate Σ α v(neighbour) + correction). The gate and corrections are trained."""

    def __init__(self, base: Array, attended: Array, gate: Array, corrections: Array) -> None:
        super().__init__()
        self._base, self._attended = torch.from_numpy(base), torch.from_numpy(attended)
        self.gate = nn.Parameter(torch.tensor(gate))
        self.corrections = nn.Embedding.from_pretrained(
            torch.tensor(corrections), freeze=False, sparse=True
        )
        self._mates, self._beta = torch.arange(len(base))[:, None], 0.0

    def forward(self, rows: Tensor) -> Tensor:
        return normalise(
            self._base[rows] + self.gate * self._attended[rows] + self.corrections(rows)
        )

    @torch.no_grad()
    def all(self) -> Tensor:
        return self(torch.arange(len(self._base)))

    def use_try_again(self, clusters: Clusters, beta: float) -> None:
        mates = clusters.nearest_mates(np.arange(len(self._base))).astype(np.int64)
        self._mates, self._beta = torch.from_numpy(mates), beta

    def try_again(self, q: Tensor, rows: Tensor, similarity: Tensor, real: Tensor) -> Tensor:
        """`similarity` [words, candidates], with each word's best few candidates tried again."""
        best = similarity.masked_fill(~real, ABSENT).topk(min(RETRIED, rows.shape[1])).indices
        with torch.no_grad():
            mates = self(self._mates[rows.gather(1, best)])
        own = similarity.gather(1, best)
        nearest = torch.einsum("wbmd,wd->wbm", mates, q).amax(2).maximum(own)
        return similarity.scatter(1, best, scoring.try_again(own, nearest, self._beta))
