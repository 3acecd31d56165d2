"""The first stage of training: the teacher, the gloss encoder and sense attention."""

from __future__ import annotations

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from senseindex import scoring
from senseindex.building import gloss
from senseindex.building.recipe import Attention, Recipe, Teacher
from senseindex.building.space import GLOSS_FILE, embed_senses, save_gloss_encoder
from senseindex.encoders.export.base_model import BaseModel
from senseindex.store.arrays import save_arrays
from senseindex.training.calibration import calibrate
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache
from senseindex.training.data.instances import Instances
from senseindex.training.stage import stage
from senseindex.training.teacher.attention import partners, train_attention
from senseindex.training.teacher.model import TeacherModel, train_teacher
from senseindex.training.teacher.usage import Evidence, Projection, Usage, pooled_features

log = logging.getLogger(__name__)
TEACHER_FILE = "teacher.safetensors"


def save_heads(path: Path, weights: dict[str, torch.Tensor], features: FeatureCache) -> None:
    """An encoder's heads, with the activation ranges of the base model that they were trained on."""
    arrays = {
        name: value.detach().cpu().numpy().astype(np.float16 if value.dim() > 1 else np.float32)
        for name, value in weights.items()
    }
    arrays |= {f"ranges.{name}": value for name, value in features.ranges.items()}
    save_arrays(path, {**arrays, "fingerprint": features.base.fingerprint()})


class TeacherData:
    """All that the teacher's heads are trained on, in memory."""

    def __init__(self, config: Teacher, data: Dataset) -> None:
        self.features = FeatureCache(config.model, config.layers, data.sample())
        self.instances = Instances(data, config.folds)
        x, lemmas, rows = pooled_features(data, self.features)
        self.project = Projection.fit(
            x[self.instances.training], config.components, config.whitening
        )
        self.usage = Usage(data, self.instances, self.project(x), self.project(lemmas), rows)
        self.glosses = gloss.embed_glosses(config.gloss_model, gloss.gloss_texts(data.wordnet))
        self._inputs = torch.from_numpy(gloss.gloss_inputs(data.wordnet, self.glosses)).half()
        self._lexfiles = torch.tensor([synset.lexfile for synset in data.wordnet.synsets])
        self._folds = config.folds

    def folds(self, numbers: torch.Tensor) -> list[Evidence]:
        """For each fold, the evidence of the instances `numbers` that lie outside it."""
        fold = self.instances.fold[numbers]
        return [self.usage.evidence(numbers[fold != k]) for k in range(self._folds)]

    def teach(
        self, config: Teacher, numbers: torch.Tensor, folds: list[Evidence], state: Path
    ) -> TeacherModel:
        model = TeacherModel(config, self.usage, self._inputs, self._lexfiles)
        train_teacher(model, self.instances, numbers, self.usage, folds, state)
        return model


def train_space(recipe: Recipe, data: Dataset) -> Path:
    """Return a folder in the cache with the gloss encoder, the teacher's heads and their scores."""
    config, attention = recipe.table(Teacher), recipe.table(Attention)
    models = [BaseModel.find(name).identity() for name in (config.model, config.gloss_model)]
    inputs = (recipe.seed, data.digest(), config, attention, models)
    return stage("teacher", inputs, partial(_train, recipe, data))


def _train(recipe: Recipe, data: Dataset, out: Path) -> dict[str, Any]:
    config, attention = recipe.table(Teacher), recipe.table(Attention)
    torch.manual_seed(recipe.seed)
    teacher_data = TeacherData(config, data)
    instances, usage, glosses = teacher_data.instances, teacher_data.usage, teacher_data.glosses
    training = instances.training
    folds = teacher_data.folds(training)
    model = teacher_data.teach(config, training, folds, out / "teacher.state")

    running = training[instances.counted[training]]
    largest = int(instances.fold[running].mode().values)
    numbers, pairs = running[instances.fold[running] == largest], partners(instances)
    near = gloss.attention_neighbours(data.wordnet, pairs, attention.neighbours)
    everything = usage.evidence(training)
    with torch.no_grad():
        priors = scoring.prior(folds[largest].counts, torch.zeros(()), model.count_weight.cpu(), 0)
        q = model.query(usage.x[numbers]).cpu()
        parts = [
            model.usage(everything, part).cpu() for part in torch.arange(len(near)).split(8192)
        ]
    tables = (
        model.all_senses(folds[largest]),
        priors,
        torch.from_numpy(glosses),
        torch.from_numpy(near),
    )
    attend = train_attention(
        attention, instances, numbers, q, tables, config.scale, out / "attention.state"
    )

    weights = {
        k: v.detach().cpu().numpy() for k, v in (model.weights() | attend.state_dict()).items()
    }
    weights = {k: v.astype(np.float16) if v.ndim > 1 else v for k, v in weights.items()}
    weights["usage_gates"] = model.usage_gates().numpy()
    weights["counts"] = everything.counts.numpy().astype(np.int32)
    weights["uses"] = everything.uses.numpy().astype(np.int32)
    weights |= {"partners": pairs, "neighbours": np.array([attention.neighbours], np.int32)}
    save_gloss_encoder(out / GLOSS_FILE, weights, torch.cat(parts).numpy())
    heads = {f"vector.{name}": value.cpu() for name, value in model.vector.state_dict().items()}
    teacher_data.project.fold_into(heads, ["vector.skip", "vector.hidden"])
    save_heads(out / TEACHER_FILE, heads, teacher_data.features)

    results = {}
    for at_build in (not attention.at_build, attention.at_build):
        log.info("The teacher, %s attention to neighbours:", "with" if at_build else "without")
        vectors, _ = embed_senses(
            out / GLOSS_FILE, data.wordnet, config.gloss_model, attend=at_build
        )
        table = torch.from_numpy(vectors.all())
        results[at_build] = calibrate(
            instances, lambda n: model.query(usage.x[n]), table, everything.counts
        )
    settings, scores = results[attention.at_build]
    return {"settings": settings, "development": scores}
