"""The course: one folder with all that the heavy stages read, besides the base models.

It is made on a CPU, and those stages need no corpus, so they can run on another machine.
"""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
import torch

from senseindex import cache
from senseindex.building.lexicon import write_lexicon
from senseindex.building.space import GLOSS_FILE, embed_senses
from senseindex.encoders.pretrained import BaseModel
from senseindex.languages.english import English
from senseindex.recipe import Data, Recipe, Student, Teacher
from senseindex.settings import Settings
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.folder import Folder
from senseindex.store.inventory import ENCODER, LEXICON, VECTORS
from senseindex.store.lexicon import Lexicon
from senseindex.store.vectors import quantize, write_index
from senseindex.training.dataset import Dataset, read_tests
from senseindex.training.folds import fold_vectors
from senseindex.training.instances import passage_fold
from senseindex.training.lessons import expression_labels
from senseindex.training.phrase import held_out_definitions
from senseindex.training.space import TEACHER_FILE, Material
from senseindex.training.tagging import label_passages
from senseindex.training.tutoring import layout
from senseindex.types import Array

LABELS, TEXTS, FOLD_VECTORS = "labels.safetensors", "texts.json", "folds.faiss"


def _instances(config: Teacher, data: Dataset, base: Folder, folder: Path) -> dict[str, Array]:
    """Each tag's candidates (-1 for none), right senses and counts out of fold."""
    material = Material(config, data)
    instances = material.instances
    counts, rows, vectors = zip(
        *fold_vectors(material, data.wordnet, base, config.folds), strict=True
    )
    write_index(quantize(torch.cat(vectors).numpy()), folder / FOLD_VECTORS)
    choices = instances.choices(torch.arange(len(instances.fold)))
    tables = torch.stack([*counts, instances.counts(instances.training)])
    table = torch.where(instances.split == 0, instances.fold, config.folds)
    seen = tables[table[:, None], choices.slots] * choices.real * instances.has_prior[:, None]
    return {
        "candidates": choices.rows.masked_fill(~choices.real, -1).numpy().astype(np.int32),
        "gold": choices.gold.numpy().astype(np.uint8),
        "counts": seen.numpy().astype(np.float16),
        **{f"fold.{fold}": own.int().numpy() for fold, own in enumerate(rows)},
    }


def _windows(recipe: Recipe, data: Dataset, lexicon: Lexicon) -> dict[str, Array]:
    """The passages in the teacher's pieces, with each word's labels and the tag that it is in."""
    teacher, student = recipe.table(Teacher), recipe.table(Student)
    tokenizer, english = (
        BaseModel.find(teacher.model).tokenizer(),
        English(lexicon.words, Settings()),
    )
    passages = [(name, passage) for name, group in data.groups.items() for passage in group]
    items = label_passages([p for _, p in passages], student.tagger, student.tagged_share)
    parts: list[dict[str, Array]] = []
    splits, number = [], 0
    for (name, passage), item in zip(passages, items, strict=True):
        units = [item.covering(tag.spans) or (0,) for tag in passage.tags]
        if item.words:
            owners = np.full(len(item.words), -1, np.int32)
            for own, words in enumerate(units, number):
                owners[list(words)] = own
            names = [item.covering([span]) for span in passage.names]
            links = expression_labels(item, units, names, english, lexicon.pos)
            # Development windows are in no fold.
            fold = (
                -1 if data.split(name, passage) else passage_fold(passage.document, teacher.folds)
            )
            splits.append(layout.split_running(tokenizer, item.words, item.spans))
            parts.append(
                {
                    "instance": owners,
                    "tags": np.array([item.upos, item.classes, item.particles], np.int8).T,
                    "links": layout.link_table(len(item.words), links),
                    "folds": np.array([fold], np.int8),
                }
            )
        number += len(units)
    return layout.flatten("teacher", splits) | layout.join(parts)


def _texts(recipe: Recipe, data: Dataset) -> dict[str, list[object]]:
    """What the student may read, as text, source and the sense that it is the definition of."""
    synsets, count = data.wordnet.synsets, recipe.table(Student).held_out_definitions
    unseen = set(held_out_definitions(len(synsets), count, recipe.seed))
    texts: list[object] = [
        (passage.text, passage.source, -1)
        for name, group in data.groups.items()
        for passage in group
        if not data.split(name, passage) and passage.defines not in unseen
    ]
    texts += [
        (x.definition, "definition", row) for row, x in enumerate(synsets) if row not in unseen
    ]
    return {"passages": texts, "tests": list(read_tests(recipe.table(Data)))}


def write_course(recipe: Recipe, data: Dataset, base: Folder, folder: Path) -> None:
    if (folder / TEXTS).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    base.copy([ENCODER, TEACHER_FILE], folder)
    gloss, about = base.file(GLOSS_FILE), base.manifest
    vectors, _ = embed_senses(gloss, data.wordnet, about["gloss_model"], attend=about["attend"])
    write_index(vectors.index, folder / VECTORS)
    stored = map_arrays(gloss)
    write_lexicon(folder / LEXICON, data.wordnet, stored["counts"], stored["uses"])
    arrays = _instances(recipe.table(Teacher), data, base, folder)
    save_arrays(folder / LABELS, arrays | _windows(recipe, data, Lexicon(folder / LEXICON)))
    cache.cached(folder / TEXTS, lambda path: path.write_text(json.dumps(_texts(recipe, data))))
