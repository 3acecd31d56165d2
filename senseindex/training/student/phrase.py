"""Fit the phrase head on the finished int8 student, over a sample of the definitions."""

from __future__ import annotations

import logging
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from senseindex._util import cache
from senseindex._util.cpus import usable_cpus
from senseindex.building.recipe import Student
from senseindex.encoders.phrase import phrase_vectors, phrase_words
from senseindex.encoders.student import StudentEncoder
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.training.loop import fit, shuffled_batches

log = logging.getLogger(__name__)
_HIDDEN, _BATCH, _NEGATIVES, _SCALE, _RATE = 768, 512, 4096, 25.0, 1.5e-3


def held_out_definitions(synsets: int, count: int, seed: int) -> list[int]:
    """The synsets whose definitions the student never sees, on which `search` is measured."""
    return sorted(random.Random(seed).sample(range(synsets), min(count, synsets // 2)))


def train_phrase_head(
    student: StudentEncoder,
    definitions: Sequence[str],
    vectors: Tensor,
    held_out: list[int],
    config: Student,
    work: Path,
) -> tuple[dict[str, Tensor], float]:
    """The head's weights, and the share of held-out definitions whose sense is in the top ten."""
    rest = torch.from_numpy(np.setdiff1d(np.arange(len(definitions)), held_out))
    rest = rest[torch.randperm(len(rest), generator=torch.Generator().manual_seed(0))]
    senses = torch.cat(
        [torch.tensor(held_out, dtype=torch.long), rest[: config.phrase_definitions]]
    )
    texts = [definitions[row] for row in senses.tolist()]

    def summarise(path: Path) -> None:
        with ThreadPoolExecutor(usable_cpus()) as pool:
            parts = pool.map(lambda text: student.summary(phrase_words(text) or ["?"]), texts)
            table = np.array(list(tqdm(parts, desc="Definitions", total=len(texts))), np.float16)
        save_arrays(path, {"summaries": table})

    x = torch.tensor(map_arrays(cache.cached(work / "summaries", summarise))["summaries"]).float()
    size, width = x.shape[1], vectors.shape[1]
    fixed = {"mean": x.mean(0), "deviation": x.std(0) * 4 + 1e-3}
    model = nn.ParameterDict(
        {
            "skip": torch.zeros(size, width),
            "hidden": torch.randn(size, _HIDDEN) / size**0.5,
            "hidden_bias": torch.zeros(_HIDDEN),
            "out": torch.randn(_HIDDEN, width) * 0.02,
            "bias": torch.zeros(width),
        }
    )
    batches = shuffled_batches(torch.arange(len(held_out), len(x)), _BATCH, config.phrase_epochs)

    def loss_at(step: int) -> Tensor:
        rows = batches[step]
        q = phrase_vectors({**fixed, **model}, x[rows])
        similarity = (
            q @ vectors[torch.cat([senses[rows], torch.randint(len(vectors), (_NEGATIVES,))])].T
        )
        ranking = nn.functional.cross_entropy(_SCALE * similarity, torch.arange(len(rows)))
        return ranking + 4 * (1 - similarity.diagonal().mean())

    optimizer = torch.optim.AdamW(model.parameters(), _RATE, weight_decay=0.05, fused=True)
    fit(model, [optimizer], len(batches), loss_at, work / "phrase.state", "Phrase head")
    weights = {name: value.detach() for name, value in {**fixed, **model}.items()}
    found = 0
    for rows in torch.arange(len(held_out)).split(256):
        best = (phrase_vectors(weights, x[rows]) @ vectors.T).topk(min(10, len(vectors))).indices
        found += int((best == senses[rows, None]).sum())
    log.info("Held-out definitions found in the top ten: %d of %d", found, len(held_out))
    return weights, round(100 * found / max(1, len(held_out)), 1)
