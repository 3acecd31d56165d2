"""The sense vectors as they would be without each fold's tagged uses.

A checkpoint's vectors hold the centroids of the very words that an encoder is trained on. Against
those, a rare sense would be found by its own label, and there would be little to learn from it.
"""

from __future__ import annotations

from collections.abc import Iterator

import torch
from torch import Tensor

from senseindex.building.gloss import encode_senses
from senseindex.building.space import GLOSS_FILE, stored_usage
from senseindex.inventories.wordnet import WordNet
from senseindex.store.arrays import map_arrays
from senseindex.store.folder import Folder
from senseindex.training.teacher.model import COUNT_BUCKETS
from senseindex.training.teacher.train import TEACHER_FILE, TeacherData
from senseindex.training.teacher.usage import Evidence

_RIDGE = 1e-4


def _solve(x: Tensor, y: Tensor) -> Tensor:
    square = x.T @ x
    return torch.linalg.solve(
        square + _RIDGE * square.diagonal().mean() * torch.eye(len(square)), x.T @ y
    )


def fit_gates(usage: Tensor, centroids: Tensor, others: Tensor, buckets: Tensor) -> Tensor:
    """The gates g in `usage = g[bucket] centroids + others @ W`, by least squares.

    For checkpoints of release 0.1, which keep only the sum.
    """
    count = len(COUNT_BUCKETS) + 1
    parts = torch.cat([usage, *(centroids * (buckets == b)[:, None] for b in range(count))], 1)
    left = (parts - others @ _solve(others, parts)).view(len(usage), 1 + count, -1)
    columns = left.transpose(1, 2).flatten(0, 1).double()
    return _solve(columns[:, 1:], columns[:, 0]).float()


def fold_vectors(
    teacher_data: TeacherData, wordnet: WordNet, base: Folder, folds: int
) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """For each fold: the counts outside it, the senses that it has uses of, and their vectors."""
    weights = map_arrays(base.file(GLOSS_FILE))
    usage, instances = torch.from_numpy(stored_usage(weights)), teacher_data.instances
    skip = torch.tensor(map_arrays(base.file(TEACHER_FILE))["vector.skip.weight"]).float()
    into_space = torch.linalg.pinv(teacher_data.project.matrix.double()).float() @ skip.T

    def own(evidence: Evidence, rows: Tensor) -> tuple[Tensor, Tensor]:
        buckets = torch.bucketize(evidence.uses[rows], COUNT_BUCKETS)
        return evidence.centroids[rows].float() @ into_space, buckets

    everything = teacher_data.usage.evidence(instances.training)
    if "usage_gates" in weights:
        gates = torch.tensor(weights["usage_gates"])
    else:
        rows = everything.uses.nonzero()[:, 0]
        others = torch.cat([teacher_data.usage.defined[rows], everything.neighbours[rows]], 1)
        centroids, buckets = own(everything, rows)
        gates = fit_gates(usage[rows], centroids, others.float(), buckets)
    for fold in range(folds):
        outside = instances.training[instances.fold[instances.training] != fold]
        evidence, changed = teacher_data.usage.evidence(outside), usage.clone()
        rows = (evidence.uses != everything.uses).nonzero()[:, 0]
        for sign, source in ((-1, everything), (1, evidence)):
            centroids, buckets = own(source, rows)
            changed[rows] += sign * gates[buckets, None] * centroids
        vectors, _ = encode_senses(
            weights, wordnet, teacher_data.glosses, changed.numpy(), attend=base.manifest["attend"]
        )
        yield evidence.counts, rows, torch.from_numpy(vectors)[rows]
