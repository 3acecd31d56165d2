"""The method "tutor": fine-tune a checkpoint's teacher, and distil it again on far more text."""

from __future__ import annotations

import json
from pathlib import Path

import torch

from senseindex import cache
from senseindex.building.space import GLOSS_FILE
from senseindex.encoders.context import Pretrained
from senseindex.encoders.pretrained import BaseModel
from senseindex.errors import InputError
from senseindex.recipe import Recipe, Student, Teacher
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.folder import Folder, checksum
from senseindex.store.inventory import ENCODER, VECTORS
from senseindex.store.vectors import Vectors, read_index
from senseindex.training.calibration import calibrate_encoder
from senseindex.training.dataset import Dataset
from senseindex.training.distil import finish_student
from senseindex.training.features import digest
from senseindex.training.space import RESULT, TEACHER_FILE
from senseindex.training.tutoring.adapt import adapted_layers, load_teacher
from senseindex.training.tutoring.course import write_course
from senseindex.training.tutoring.stages import Stages

ADAPTED_FILE = "adapted.safetensors"


def course_folder(recipe: Recipe, data: Dataset, base: Folder) -> Path:
    if not all(name in base for name in (ENCODER, TEACHER_FILE)):
        raise InputError(
            f"{base.path} has no teacher and student. Train the recipe en-small first."
        )
    files = [checksum(base.file(name)) for name in (ENCODER, TEACHER_FILE, GLOSS_FILE)]
    about = (recipe.seed, data.digest(), files, recipe.table(Teacher), recipe.table(Student))
    return cache.home() / "training" / digest(*about)


def _finish_teacher(
    stages: Stages, data: Dataset, tables: tuple[torch.Tensor, torch.Tensor]
) -> Path:
    """Export the teacher, and calibrate it at int8, as an index will run it."""
    recipe, out = stages.recipe, stages.teacher_file.with_suffix("")
    if not (out / RESULT).exists():
        out.mkdir(exist_ok=True)
        base, layers = BaseModel.find(recipe.table(Teacher).model), adapted_layers(recipe)
        heads = load_teacher(recipe, stages.course, stages.teacher()).export()
        ranges = base.measure_ranges(layers, stages.sample(60), heads)
        heads |= {f"ranges.{name}": value for name, value in ranges.items()}
        save_arrays(out / ADAPTED_FILE, {**heads, "fingerprint": base.fingerprint()})
        encoder = Pretrained(base.encoder_graph(layers, heads), base.tokenizer(), None, "cpu")
        settings, scores = calibrate_encoder(encoder, data, *tables)
        result = {"settings": settings, "development": scores}
        cache.cached(out / RESULT, lambda path: path.write_text(json.dumps(result)))
    return out


def tutor(recipe: Recipe, data: Dataset, base: Folder) -> tuple[Path, Path]:
    """Return two folders in the cache: with ADAPTED_FILE, and with the student's files."""
    course = course_folder(recipe, data, base)
    write_course(recipe, data, base, course)
    stages = Stages(recipe, course)
    vectors = torch.from_numpy(Vectors(read_index(course / VECTORS)).all())
    counts = torch.tensor(map_arrays(base.file(GLOSS_FILE))["counts"]).float()
    teacher = _finish_teacher(stages, data, (vectors, counts))
    if not (stages.out / RESULT).exists():
        finish_student(recipe, data, vectors, counts, stages.student().parent)
    return teacher, stages.out
