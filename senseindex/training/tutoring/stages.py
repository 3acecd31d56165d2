"""The heavy stages of the method "tutor". Each reads only the course, and keeps its result beside it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from senseindex import cache
from senseindex.languages.english import English
from senseindex.recipe import Adapt, Recipe, Student, Tutor, Writer
from senseindex.settings import Settings
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.inventory import ENCODER, LEXICON, VECTORS
from senseindex.store.lexicon import Lexicon
from senseindex.store.vectors import Vectors, read_index
from senseindex.text.tokens import tokenize
from senseindex.training.features import digest
from senseindex.training.lessons import CandidateSets
from senseindex.training.student import StudentModel
from senseindex.training.tutoring.adapt import adapt, load_teacher
from senseindex.training.tutoring.course import TEXTS
from senseindex.training.tutoring.pupil import Imitation, answers, teach
from senseindex.training.tutoring.reader import lay_out
from senseindex.training.tutoring.writer import choose_prompts, write_texts
from senseindex.types import Array


def _candidates(forms: list[str], lexicon: Path) -> Array:
    """[forms, candidates] the senses of each spelling in every part of speech, then -1."""
    sets = CandidateSets(English(Lexicon(lexicon).words, Settings()))
    numbers = np.array([sets.number(form, "nvar") for form in forms])
    rows, priors = (table.numpy() for table in sets.tables())
    real = (priors[numbers] > -1e3) & (numbers >= 0)[:, None]
    return np.where(real, rows[numbers], -1).astype(np.int32)


class Stages:
    def __init__(self, recipe: Recipe, course: Path) -> None:
        self.recipe, self.course = recipe, course
        adapted, written = recipe.table(Adapt), recipe.table(Writer)
        self.teacher_file = course / f"teacher-{digest(adapted)}.safetensors"
        self.text_file = course / f"text-{digest(written)}.safetensors"
        self.out = course / digest(adapted, written, recipe.table(Tutor))
        if torch.cuda.is_available():
            torch.set_float32_matmul_precision("high")
            torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape of batch

    def texts(self) -> dict[str, list[Any]]:
        return dict(json.loads((self.course / TEXTS).read_text()))

    def sample(self, count: int) -> list[str]:
        """Passages of every kind, to measure activation ranges on."""
        passages = self.texts()["passages"]
        return [text for text, *_ in passages[:: len(passages) // count + 1]]

    def teacher(self) -> Path:
        if not self.teacher_file.exists():
            adapt(self.recipe, self.course, self.teacher_file)
        return self.teacher_file

    def text(self) -> Path:
        def make(path: Path) -> None:
            config, seed, real = self.recipe.table(Writer), self.recipe.seed, self.texts()
            written = write_texts(config, choose_prompts(config, real["passages"], seed), seed)
            torch.cuda.empty_cache()
            texts = [*real["passages"], *((text, "written", -1) for text in written)]
            arrays, forms = lay_out(self.recipe, self.course / LEXICON, texts, real["tests"])
            save_arrays(path, {**arrays, "candidates": _candidates(forms, self.course / LEXICON)})

        return cache.cached(self.text_file, make)

    def student(self) -> Path:
        """The int8 encoder."""

        def make(path: Path) -> None:
            recipe, trained, text = self.recipe, self.teacher(), map_arrays(self.text())
            pieces = 2 * recipe.table(Tutor).batch_pieces
            taught = answers(load_teacher(recipe, self.course, trained), text, pieces)
            senses = Vectors(read_index(self.course / VECTORS)).all()
            torch.manual_seed(recipe.seed)
            model = StudentModel(recipe.table(Student), senses.shape[1])
            model.resume(self.course / ENCODER)
            teach(
                recipe,
                model,
                Imitation(recipe, text, taught, senses),
                text,
                self.out / "student.state",
            )
            windows = [[x[a:b] for a, b in tokenize(x)] for x in self.sample(600)]
            path.write_bytes(model.export(list(filter(None, windows))))

        return cache.cached(self.out / ENCODER, make)
