"""The method "deepen": a second head for the teacher, on its model's top layers.

Those layers err on other words than the middle ones do, so the mean of two heads that were trained
apart is better than either, and than one head on all the layers.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from senseindex import scoring
from senseindex.building.recipe import Recipe, Teacher, Upper
from senseindex.building.space import GLOSS_FILE, embed_senses
from senseindex.encoders.export.graph import UPPER
from senseindex.encoders.pretrained import PretrainedEncoder
from senseindex.errors import InputError
from senseindex.scoring import normalise
from senseindex.store.arrays import map_arrays
from senseindex.store.folder import Folder
from senseindex.training.calibration import calibrate_encoder
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache
from senseindex.training.data.instances import Instances
from senseindex.training.loop import CheapDropout, Head, fit
from senseindex.training.stage import stage
from senseindex.training.teacher.folds import fold_vectors
from senseindex.training.teacher.model import batches_by_fold, in_batch_loss
from senseindex.training.teacher.train import TEACHER_FILE, TeacherData, save_heads
from senseindex.training.teacher.usage import Projection, pooled_features

UPPER_FILE = "upper.safetensors"
_SAMPLE = 60_000
_LENGTH = 12.0  # of the head's first outputs; Adam's steps would swamp unit vectors


def _start(head: Head, x: Tensor, wanted: Tensor) -> None:
    """Begin as the linear map that best gives the vectors `wanted`, which saves most of an epoch."""
    mean = wanted.mean(0)
    weight = torch.linalg.solve(x.T @ x + 10 * torch.eye(x.shape[1]), x.T @ (wanted - mean))
    with torch.no_grad():
        head.skip.weight.copy_(weight.T * _LENGTH)
        head.skip.bias.copy_(mean * _LENGTH)
        head.out.weight.mul_(0.2)


def _train(
    recipe: Recipe,
    head: Head,
    x: Tensor,
    instances: Instances,
    folds: list[tuple[Tensor, Tensor]],
    state: Path,
) -> None:
    """`folds` has the counts and the sense vectors that leave out each fold."""
    config, teacher = recipe.table(Upper), recipe.table(Teacher)
    batches = batches_by_fold(instances, instances.training, config.batch, config.epochs)
    dropout = CheapDropout(teacher.dropout)

    def loss_at(step: int) -> Tensor:
        batch = batches[step]
        (counts, senses), choices = folds[int(instances.fold[batch[0]])], instances.choices(batch)
        rows, places = choices.rows.unique(return_inverse=True)
        logits = normalise(head(dropout(x[batch].float()))) @ senses[rows].T * teacher.scale
        prior = scoring.prior(counts[choices.slots], choices.ranks, config.count_weight, 0)
        loss = choices.loss(logits.gather(1, places) + prior * instances.has_prior[batch, None])
        return loss + teacher.batch_loss * in_batch_loss(logits, places, choices)

    optimizer = torch.optim.AdamW(
        head.parameters(), config.learning_rate, weight_decay=teacher.weight_decay, fused=True
    )
    fit(head, [optimizer], len(batches), loss_at, state, "Upper head")


def deepen(recipe: Recipe, data: Dataset, base: Folder) -> Path:
    """Return a folder in the cache with UPPER_FILE, and the scores of the two heads together."""
    if TEACHER_FILE not in base:
        raise InputError(f"{base.path} has no teacher to deepen. Train the recipe en-small first.")
    tables = (recipe.table(Teacher), recipe.table(Upper))
    inputs = (recipe.seed, data.digest(), base.manifest["files"], tables)
    return stage("deepen", inputs, partial(_deepen, recipe, data, base))


def _deepen(recipe: Recipe, data: Dataset, base: Folder, out: Path) -> dict[str, Any]:
    config, teacher, about = recipe.table(Upper), recipe.table(Teacher), base.manifest
    gloss, lower = base.file(GLOSS_FILE), map_arrays(base.file(TEACHER_FILE))
    stored, _ = embed_senses(gloss, data.wordnet, about["gloss_model"], attend=about["attend"])
    vectors, teacher_data = torch.from_numpy(stored.all()), TeacherData(teacher, data)
    instances = teacher_data.instances
    folds = [
        (counts, vectors.index_copy(0, rows, changed))
        for counts, rows, changed in fold_vectors(teacher_data, data.wordnet, base, teacher.folds)
    ]
    features = FeatureCache(teacher.model, config.layers, data.sample())
    x = pooled_features(data, features)[0]
    project = Projection.fit(x[instances.training], teacher.components, teacher.whitening)
    x = project(x)

    torch.manual_seed(recipe.seed)
    head = Head(x.shape[1], config.hidden, stored.width)
    some = instances.training[:: len(instances.training) // _SAMPLE + 1]
    with torch.no_grad():
        first = Head.of(lower, "vector")(
            pooled_features(data, teacher_data.features)[0][some].float()
        )
    _start(head, x[some].float(), normalise(first))
    _train(recipe, head, x, instances, folds, out / "upper.state")

    weights = {f"{UPPER}.{name}": value for name, value in head.state_dict().items()}
    project.fold_into(weights, [f"{UPPER}.skip", f"{UPPER}.hidden"])
    weights[f"{UPPER}.share"] = torch.tensor([config.share])
    save_heads(out / UPPER_FILE, weights, features)
    heads = {**map_arrays(out / UPPER_FILE), **lower}
    graph = features.base.encoder_graph([*teacher.layers, *config.layers], heads)
    encoder = PretrainedEncoder(graph, features.tokenizer, None, "cpu")
    counts = torch.tensor(map_arrays(gloss)["counts"]).float()
    settings, scores = calibrate_encoder(encoder, data, vectors, counts)
    return {"settings": settings, "development": scores}
