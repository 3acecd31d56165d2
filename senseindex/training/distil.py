"""The second stage of training: the student, from the teacher's finished space."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from senseindex import cache
from senseindex.building.lexicon import write_lexicon
from senseindex.building.space import GLOSS_FILE, embed_senses
from senseindex.encoders import context
from senseindex.errors import InputError
from senseindex.languages.english import English
from senseindex.recipe import Attention, Recipe, Student, Teacher
from senseindex.settings import Settings
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.folder import Folder, checksum
from senseindex.store.inventory import ENCODER
from senseindex.store.lexicon import Lexicon
from senseindex.training.calibration import calibrate_encoder
from senseindex.training.dataset import Dataset
from senseindex.training.features import FeatureCache, digest
from senseindex.training.lessons import Lesson, make_lessons
from senseindex.training.phrase import held_out_definitions, train_phrase_head
from senseindex.training.space import RESULT, TEACHER_FILE
from senseindex.training.student import Objective, StudentModel, train_student
from senseindex.training.tagging import label_passages

STUDENT_FILES = ("encoder.onnx", "tokenizer.json", "phrase.safetensors")


@dataclass
class Classroom:
    """What any encoder needs in order to be trained into a finished space."""

    vectors: Tensor
    counts: Tensor
    lessons: list[Lesson]
    sets: tuple[Tensor, Tensor]
    scale: float
    lexicon: Lexicon


def prepare(
    recipe: Recipe, data: Dataset, gloss: Path, heads: Path, fitted: dict[str, float]
) -> Classroom:
    """`gloss` and `heads` are the teacher's files, and `fitted` its calibrated settings."""
    teacher, student = recipe.table(Teacher), recipe.table(Student)
    stored, attend = map_arrays(gloss), recipe.table(Attention).at_build
    vectors, _ = embed_senses(gloss, data.wordnet, teacher.gloss_model, attend=attend)
    path = cache.home() / "training" / f"{digest(stored['counts'].tolist())}.lexicon"
    cache.cached(path, lambda to: write_lexicon(to, data.wordnet, stored["counts"], stored["uses"]))
    lexicon = Lexicon(path)
    # WordNet's order of senses comes from SemCor's own tags, so training goes without it.
    english = English(lexicon.words, Settings(count_weight=fitted["count_weight"], rank_weight=0))
    passages = [passage for group in data.groups.values() for passage in group]
    items = label_passages(passages, student.tagger, student.tagged_share)
    features = FeatureCache(teacher.model, teacher.layers, data.sample())
    lessons, sets = make_lessons(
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
    return Classroom(
        torch.from_numpy(vectors.all()), counts, lessons, sets.tables(), teacher.scale, lexicon
    )


def distil(recipe: Recipe, data: Dataset, space: Path) -> Path:
    """Return a folder in the cache with STUDENT_FILES and their scores."""
    out = space / digest(recipe.table(Student))
    if not (out / RESULT).exists():
        fitted = json.loads((space / RESULT).read_text())["settings"]
        room = prepare(recipe, data, space / GLOSS_FILE, space / TEACHER_FILE, fitted)
        _teach(recipe, data, room, out)
    return out


def refine(recipe: Recipe, data: Dataset, base: Folder) -> Path:
    """The same, going on from the student of the checkpoint `base`."""
    if "student" not in base.manifest["encoders"]:
        raise InputError(f"{base.path} has no student to refine. Train the recipe en-small first.")
    start = base.file(ENCODER)
    about = (recipe.seed, data.digest(), checksum(start), recipe.table(Student))
    out = cache.home() / "training" / digest(*about)
    if not (out / RESULT).exists():
        fitted = base.manifest["encoders"]["teacher"]["settings"]
        room = prepare(recipe, data, base.file(GLOSS_FILE), base.file(TEACHER_FILE), fitted)
        _teach(recipe, data, room, out, start)
    return out


def _teach(
    recipe: Recipe, data: Dataset, room: Classroom, out: Path, start: Path | None = None
) -> None:
    config = recipe.table(Student)
    out.mkdir(parents=True, exist_ok=True)
    hidden = held_out_definitions(len(room.vectors), config.held_out_definitions, recipe.seed)
    unseen = set(hidden)
    taught = [
        x
        for x in room.lessons
        if x.item.words and not x.split and x.item.passage.defines not in unseen
    ]
    torch.manual_seed(recipe.seed)
    model = StudentModel(config, room.vectors.shape[1])
    if start:
        model.resume(start)
    objective = Objective(config, room.vectors, room.sets, room.scale)
    train_student(model, objective, taught, recipe.seed, out / "student.state")

    encoder, tokenizer, phrase = (out / name for name in STUDENT_FILES)
    encoder.write_bytes(model.export([x.item.words for x in taught[:: len(taught) // 200 + 1]]))
    tokenizer.write_text(model.base.tokenizer().to_str(), encoding="utf-8")
    student = context.Student(encoder, tokenizer, threads=1, device="cpu")
    settings, scores = calibrate_encoder(student, data, room.vectors, room.counts)
    definitions = [synset.definition for synset in data.wordnet.synsets]
    weights, found = train_phrase_head(student, definitions, room.vectors, hidden, config, out)
    save_arrays(phrase, {name: value.half().numpy() for name, value in weights.items()})
    result = {"settings": settings, "development": scores | {"definitions in the top ten": found}}
    cache.cached(out / RESULT, lambda path: path.write_text(json.dumps(result)))
