"""What the student learns from each passage: the teacher's vectors, senses, tags and links."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from senseindex.candidates import Candidates
from senseindex.data.corpora import Tag
from senseindex.languages.english import English
from senseindex.scoring import normalise
from senseindex.training.dataset import Dataset
from senseindex.training.features import FeatureCache
from senseindex.training.instances import MOST_GOLD, pool_spans, read_groups
from senseindex.training.loop import Head
from senseindex.training.tagging import Labelled, function_words
from senseindex.types import Array

MOST_CANDIDATES = 64
_NO_GOLD = (-1,) * MOST_GOLD


@dataclass
class Lesson:
    item: Labelled
    split: str
    units: list[tuple[int, ...]] = field(default_factory=list)  # the tags first, then other words
    about: Array = field(default_factory=lambda: np.zeros(0))  # [units, candidate set + gold rows]
    vectors: Tensor = field(default_factory=lambda: torch.zeros(0))  # [units, width] the teacher's
    links: list[tuple[int, int, int]] = field(default_factory=list)  # first word, last word, label


def unit_labels(lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor, Tensor]:
    """For every unit: the teacher's vector, its `about` row, and whether the prior applies."""
    running = [x.item.passage.source != "example" for x in lessons for _ in x.units]
    about = torch.from_numpy(np.concatenate([x.about for x in lessons]))
    return torch.cat([x.vectors for x in lessons]), about, torch.tensor(running, dtype=torch.bool)


def word_labels(lesson: Lesson) -> Tensor:
    """[3, words] UPOS tags, classes and particles."""
    return torch.tensor(
        [lesson.item.upos, lesson.item.classes, lesson.item.particles], dtype=torch.long
    )


class CandidateSets:
    """Numbered sets of candidates, so that a batch can take its own from two padded tables."""

    def __init__(self, english: English) -> None:
        self._english = english
        self._numbers: dict[tuple[str, str], int] = {}
        self._sets: list[Candidates] = []

    def number(self, word: str, classes: str) -> int:
        """The set of a lemma in one class, or of a word form in all; -1 if there is none."""
        if (word, classes) not in self._numbers:
            if len(classes) == 1:
                found = self._english.lemma_candidates(word, classes)
            else:
                options = filter(None, self._english.by_class(self._english.form(word)))
                found = Candidates.of(sense for own in options for sense in own.shifted(0))
            self._numbers[word, classes] = len(self._sets) if found else -1
            self._sets += [found] if found else []
        return self._numbers[word, classes]

    def for_tag(self, tag: Tag, form: str | None) -> int:
        """The set of the word's `form`, which is what raw text offers, else that of its lemma."""
        number = self.number(form.lower(), "nvar") if form else -1
        rows = self._sets[number].rows if number >= 0 else []
        fits = len(rows) <= MOST_CANDIDATES and set(tag.rows) <= set(rows)
        return number if fits else self.number(tag.lemma, tag.pos)

    def tables(self) -> tuple[Tensor, Tensor]:
        """Rows and priors, each [sets, MOST_CANDIDATES]. Padding has a very low prior."""
        rows = np.zeros((len(self._sets), MOST_CANDIDATES), np.int64)
        priors = np.full(rows.shape, -1e4, np.float32)
        for number, found in enumerate(self._sets):
            size = min(len(found.rows), MOST_CANDIDATES)
            rows[number] = found.rows[0]
            rows[number, :size], priors[number, :size] = found.rows[:size], found.priors[:size]
        return torch.from_numpy(rows), torch.from_numpy(priors)


def _links(
    item: Labelled,
    tagged: Sequence[tuple[int, ...]],
    names: Sequence[tuple[int, ...]],
    english: English,
    classes: Array,
) -> list[tuple[int, int, int]]:
    """Each run of words that spells an entry, and whether the corpus takes it for one.

    SemCor tags a name as a name even where WordNet has it, so one of `names` counts as tagged.
    """
    passage, links = item.passage, []
    if not (passage.complete or any(len(words) > 1 for words in tagged)):
        return []
    expressions = {(words[0], words[-1]) for words in (*tagged, *names) if len(words) > 1}
    for words, candidates in english.expressions(item.words):
        first, last = words[0], words[-1]
        if (first, last) in expressions:
            links.append((first, last, 1))
        elif chr(classes[candidates.rows[0]]) in passage.complete and not any(
            a <= first and last <= b for a, b in expressions
        ):
            links.append((first, last, 0))
    return links


def make_lessons(
    data: Dataset,
    items: Sequence[Labelled],
    features: FeatureCache,
    heads: Mapping[str, Array],
    english: English,
    classes: Array,
    *,
    learn_names: bool = False,
    whole_forms: bool = False,
) -> tuple[list[Lesson], CandidateSets]:
    """One lesson for each of `items`, which follow the dataset's passages."""
    teacher = Head.of(heads, "vector")
    sets, skipped = CandidateSets(english), function_words(items)
    lessons: list[Lesson] = []
    waiting: list[Tensor] = []

    def run_teacher() -> None:
        with torch.no_grad():
            vectors = normalise(teacher(torch.cat(waiting))).half()
        parts = vectors.split([len(x) for x in waiting])
        for lesson, part in zip(lessons[-len(waiting) :], parts, strict=True):
            lesson.vectors = part
        waiting.clear()

    stored = tqdm(read_groups(data, features), desc="Teacher's vectors", total=len(items))
    for item, (passage, split, states, offsets) in zip(items, stored, strict=True):
        units = [item.covering(tag.spans) or (0,) for tag in passage.tags]
        about = []
        for tag, words in zip(passage.tags, units, strict=True):
            form = item.words[words[0]] if whole_forms and len(words) == 1 else None
            about.append((sets.for_tag(tag, form), *(tag.rows * MOST_GOLD)[:MOST_GOLD]))
        names = [item.covering([span]) for span in passage.names if learn_names]
        links = _links(item, units, names, english, classes)
        taken, named = ({i for words in group for i in words} for group in (units, names))
        for i, word in enumerate(item.words):
            if i in taken or word.lower() in skipped or (item.classes[i] == 0 and i not in named):
                continue
            if (number := sets.number(word.lower(), "nvar")) >= 0:
                units.append((i,))
                about.append((number, *_NO_GOLD))
        table = np.array(about, np.int32).reshape(-1, 1 + MOST_GOLD)
        lessons.append(Lesson(item, split, units, table, links=links))
        waiting.append(
            pool_spans(states, offsets, [[item.spans[i] for i in words] for words in units])
        )
        if len(waiting) == 200 or len(lessons) == len(items):
            run_teacher()
    return lessons, sets
