"""Each passage with its right senses, and the outputs that should stay as they were."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from senseindex._util.cpus import usable_cpus
from senseindex._util.types import Array
from senseindex.building.recipe import Adapt, Teacher
from senseindex.candidates.english import English
from senseindex.encoders.student import StudentEncoder
from senseindex.store.arrays import map_arrays
from senseindex.store.folder import Folder, checksum
from senseindex.store.senses import ENCODER, TOKENIZER
from senseindex.text.tokens import tokenize
from senseindex.training.data.corpora import Passage
from senseindex.training.data.instances import MAX_GOLD
from senseindex.training.data.tagging import Labelled, label_passages
from senseindex.training.data.targets import TargetCache, TeacherVectors
from senseindex.training.data.written import batch_of
from senseindex.training.student.examples import CandidateSets, find_links
from senseindex.training.teacher.train import TEACHER_FILE


class Gold(NamedTuple):
    words: tuple[int, ...]
    candidates: int  # the number of a set
    rows: tuple[int, ...]  # MAX_GOLD right senses, with repeats


@dataclass
class Example:
    item: Labelled
    golds: list[Gold]
    links: list[tuple[int, int, int]]  # first word, last word, whether they are one expression
    sets: list[int]  # for each word, the set of its form's candidates, or -1
    vectors: Array | None = None  # [words, width] the teacher's, or else the old student's
    tags: Array | None = None  # [words, tags] the old student's
    from_teacher: bool = False


def drawn(passage: Passage, salt: str = "") -> float:
    """A number from 0 to 1 that depends on the text alone, so that caches outlive a changed recipe."""
    return zlib.crc32((salt + passage.text).encode()) / 2**32


def student_outputs(base: Folder) -> TargetCache:
    """Each word's vector and row of tags side by side, from a checkpoint's student."""
    student = StudentEncoder(base.file(ENCODER), base.file(TOKENIZER), 1, "cpu")

    def one(text: str) -> Array:
        return np.concatenate(student.encode([text[a:b] for a, b in tokenize(text)]), axis=1)

    def encode(texts: Sequence[str]) -> list[Array]:
        with ThreadPoolExecutor(usable_cpus()) as pool:
            return list(pool.map(one, texts))

    return TargetCache(checksum(base.file(ENCODER)), encode)


def label(
    passages: Sequence[Passage], english: English, sets: CandidateSets, classes: Array
) -> list[Example]:
    examples = []
    for item in label_passages(passages, "", {}):
        units = [item.covering(tag.spans) or (0,) for tag in item.passage.tags]
        golds = [
            Gold(
                words,
                sets.for_tag(tag, item.words[words[0]] if len(words) == 1 else None),
                (tag.rows * MAX_GOLD)[:MAX_GOLD],
            )
            for tag, words in zip(item.passage.tags, units, strict=True)
        ]
        names = [item.covering([span]) for span in item.passage.names]
        links = find_links(item, units, names, english, classes)
        examples.append(
            Example(item, golds, links, [sets.number(w.lower(), "nvar") for w in item.words])
        )
    return examples


def anchor(examples: Sequence[Example], config: Adapt, teacher: Teacher, base: Folder) -> None:
    """Give examples the vectors and tags to stay near, so that the student forgets nothing.

    The teacher reads new text. It was trained on SemCor, where the student already agrees with it.
    """

    def is_taught(passage: Passage) -> bool:
        written = passage.source == "written" and batch_of(passage) <= config.teacher_batches
        return written or passage.source == "text"

    def is_tagged(passage: Passage) -> bool:
        return passage.source != "written" or drawn(passage) < config.tagged_share

    heads = base.file(TEACHER_FILE)
    taught = TargetCache(
        checksum(heads), TeacherVectors(teacher.model, teacher.layers, map_arrays(heads))
    )
    own, width = student_outputs(base), len(map_arrays(heads)["vector.out.bias"])
    passages = [example.item.passage for example in examples]
    taught.fill((p.text for p in passages if is_taught(p)), "The teacher's vectors")
    own.fill((p.text for p in passages if is_tagged(p)), "The student's outputs")
    for example, passage in zip(examples, passages, strict=True):
        if is_tagged(passage):
            example.vectors, example.tags = np.split(own[passage.text], [width], axis=1)
        if is_taught(passage):
            example.vectors, example.from_teacher = taught[passage.text], True
