"""The second stage of training: the student, from the teacher's finished space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace
from torch import Tensor

from senseindex._util import cache
from senseindex.building.lexicon import write_lexicon
from senseindex.building.recipe import Attention, Recipe, Student, Teacher
from senseindex.building.space import GLOSS_FILE, embed_senses
from senseindex.candidates.english import English
from senseindex.encoders.export.base_model import BaseModel
from senseindex.encoders.student import StudentEncoder
from senseindex.errors import InputError
from senseindex.settings import Settings
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.folder import Folder, checksum
from senseindex.store.lexicon import Lexicon
from senseindex.store.senses import ENCODER
from senseindex.training.calibration import calibrate_encoder
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache
from senseindex.training.data.tagging import label_passages
from senseindex.training.loop import device, fit
from senseindex.training.stage import digest, result, stage
from senseindex.training.student.examples import (
    Example,
    make_examples,
    plan,
)
from senseindex.training.student.losses import Objective
from senseindex.training.student.model import StudentModel
from senseindex.training.student.phrase import held_out_definitions, train_phrase_head
from senseindex.training.teacher.train import TEACHER_FILE

STUDENT_FILES = ("encoder.onnx", "tokenizer.json", "phrase.safetensors")


@dataclass
class DistillationData:
    """What any encoder needs in order to be trained into a finished space."""

    vectors: Tensor
    counts: Tensor
    examples: list[Example]
    sets: tuple[Tensor, Tensor]
    scale: float
    lexicon: Lexicon


def prepare(
    recipe: Recipe, data: Dataset, gloss: Path, heads: Path, fitted: dict[str, float]
) -> DistillationData:
    """`gloss` and `heads` are the teacher's files, and `fitted` its calibrated settings."""
    teacher, student = recipe.table(Teacher), recipe.table(Student)
    stored, attend = map_arrays(gloss), recipe.table(Attention).at_build
    vectors, _ = embed_senses(gloss, data.wordnet, teacher.gloss_model, attend=attend)
    path = cache.home() / "training" / f"{digest(checksum(gloss), len(vectors))}.lexicon"
    cache.cached(path, lambda to: write_lexicon(to, data.wordnet, stored["counts"], stored["uses"]))
    lexicon = Lexicon(path)
    # WordNet's order of senses comes from SemCor's own tags, so training goes without it.
    english = English(lexicon.words, Settings(count_weight=fitted["count_weight"], rank_weight=0))
    passages = [passage for group in data.groups.values() for passage in group]
    items = label_passages(passages, student.tagger, student.tagged_share)
    features = FeatureCache(teacher.model, teacher.layers, data.sample())
    examples, sets = make_examples(
        data,
        items,
        features,
        map_arrays(heads),
        english,
        lexicon.pos,
        learn_names=student.names,
        whole_forms=student.whole_forms,
    )
    counts = torch.tensor(stored["counts"]).float()
    return DistillationData(
        torch.from_numpy(vectors.all()), counts, examples, sets.tables(), teacher.scale, lexicon
    )


def distil(recipe: Recipe, data: Dataset, space: Path) -> Path:
    """Return a folder in the cache with STUDENT_FILES and their scores."""
    config = recipe.table(Student)

    def run(out: Path) -> dict[str, Any]:
        fitted = result(space)["settings"]
        prepared = prepare(recipe, data, space / GLOSS_FILE, space / TEACHER_FILE, fitted)
        return _teach(recipe, data, prepared, out)

    inputs = (space.name, config, recipe.passes({}), BaseModel.find(config.model).identity())
    return stage("student", inputs, run)


def refine(recipe: Recipe, data: Dataset, base: Folder) -> Path:
    """The same, going on from the student of the checkpoint `base`."""
    if "student" not in base.manifest["encoders"]:
        raise InputError(f"{base.path} has no student to refine. Train the recipe en-small first.")

    def run(out: Path) -> dict[str, Any]:
        fitted = base.manifest["encoders"]["teacher"]["settings"]
        prepared = prepare(recipe, data, base.file(GLOSS_FILE), base.file(TEACHER_FILE), fitted)
        return _teach(recipe, data, prepared, out, base.file(ENCODER))

    tables = (recipe.table(Teacher), recipe.table(Attention), recipe.table(Student))
    inputs = (recipe.seed, data.digest(), base.manifest["checksum"], tables, recipe.passes({}))
    return stage("refine", inputs, run)


def _teach(
    recipe: Recipe,
    data: Dataset,
    prepared: DistillationData,
    out: Path,
    start: Path | None = None,
) -> dict[str, Any]:
    config = recipe.table(Student)
    config = replace(config, passes=recipe.passes(config.passes))
    hidden = held_out_definitions(len(prepared.vectors), config.held_out_definitions, recipe.seed)
    unseen = set(hidden)
    taught = [
        x
        for x in prepared.examples
        if x.item.words and not x.split and x.item.passage.defines not in unseen
    ]
    torch.manual_seed(recipe.seed)
    model = StudentModel(config, prepared.vectors.shape[1])
    if start:
        model.resume(start)
    objective = Objective(config, prepared.vectors, prepared.sets, prepared.scale)
    train_student(model, objective, taught, recipe.seed, out / "student.state")

    encoder, tokenizer, phrase = (out / name for name in STUDENT_FILES)
    encoder.write_bytes(model.export([x.item.words for x in taught[:: len(taught) // 200 + 1]]))
    tokenizer.write_text(model.base.tokenizer().to_str(), encoding="utf-8")
    student = StudentEncoder(encoder, tokenizer, threads=1, device="cpu")
    settings, scores = calibrate_encoder(student, data, prepared.vectors, prepared.counts)
    definitions = [synset.definition for synset in data.wordnet.synsets]
    weights, found = train_phrase_head(student, definitions, prepared.vectors, hidden, config, out)
    save_arrays(phrase, {name: value.half().numpy() for name, value in weights.items()})
    return {"settings": settings, "development": scores | {"definitions in the top ten": found}}


def train_student(
    model: StudentModel, objective: Objective, examples: Sequence[Example], seed: int, state: Path
) -> None:
    config = objective.config
    rows = plan(examples, config, model.pieces, seed)
    model.to(device())
    embeddings = model.body.embeddings
    words, shapes = embeddings.word_embeddings.weight, embeddings.token_type_embeddings.weight
    body = [p for p in model.body.parameters() if p is not words and p is not shapes]
    heads = [shapes, *(p for name, p in model.named_parameters() if not name.startswith("body."))]
    groups: list[dict[str, Any]] = [
        {"params": body},
        {"params": heads, "lr": config.head_learning_rate},
    ]
    optimizers = [
        torch.optim.AdamW(
            groups, config.learning_rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True
        ),
        torch.optim.SparseAdam([words], config.learning_rate),
    ]
    size = config.batch_rows
    steps = -(-len(rows) // size)
    fit(
        model,
        optimizers,
        steps,
        lambda i: objective(model, rows[i * size : (i + 1) * size]),
        state,
        "Student",
    )
