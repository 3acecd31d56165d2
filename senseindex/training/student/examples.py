"""What the student learns from each passage: the teacher's vectors, senses, tags and links."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from senseindex._util.types import Array
from senseindex.building.recipe import Student
from senseindex.candidates import Candidates
from senseindex.candidates.english import English
from senseindex.encoders.pieces import WordPieces
from senseindex.scoring import normalise
from senseindex.training.data.corpora import Tag
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache
from senseindex.training.data.instances import MAX_GOLD, pool_spans, read_groups
from senseindex.training.data.tagging import Labelled, function_words
from senseindex.training.loop import Head

MAX_CANDIDATES = 64
_NO_GOLD = (-1,) * MAX_GOLD


@dataclass
class Example:
    item: Labelled
    split: str
    units: list[tuple[int, ...]] = field(default_factory=list)  # the tags first, then other words
    about: Array = field(default_factory=lambda: np.zeros(0))  # [units, candidate set + gold rows]
    vectors: Tensor = field(default_factory=lambda: torch.zeros(0))  # [units, width] the teacher's
    links: list[tuple[int, int, int]] = field(default_factory=list)  # first word, last word, label


def unit_labels(examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    """For every unit: the teacher's vector, its `about` row, and whether the prior applies."""
    running = [not x.item.passage.balanced for x in examples for _ in x.units]
    about = torch.from_numpy(np.concatenate([x.about for x in examples]))
    return torch.cat([x.vectors for x in examples]), about, torch.tensor(running, dtype=torch.bool)


def word_labels(example: Example) -> Tensor:
    """[3, words] UPOS tags, classes and particles."""
    return torch.tensor(
        [example.item.upos, example.item.classes, example.item.particles], dtype=torch.long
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
        fits = len(rows) <= MAX_CANDIDATES and set(tag.rows) <= set(rows)
        return number if fits else self.number(tag.lemma, tag.pos)

    def tables(self) -> tuple[Tensor, Tensor]:
        """Rows and priors, each [sets, MAX_CANDIDATES]. Padding has a very low prior."""
        rows = np.zeros((len(self._sets), MAX_CANDIDATES), np.int64)
        priors = np.full(rows.shape, -1e4, np.float32)
        for number, found in enumerate(self._sets):
            size = min(len(found.rows), MAX_CANDIDATES)
            rows[number] = found.rows[0]
            rows[number, :size], priors[number, :size] = found.rows[:size], found.priors[:size]
        return torch.from_numpy(rows), torch.from_numpy(priors)


def find_links(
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


def make_examples(
    data: Dataset,
    items: Sequence[Labelled],
    features: FeatureCache,
    heads: Mapping[str, Array],
    english: English,
    classes: Array,
    *,
    learn_names: bool = False,
    whole_forms: bool = False,
) -> tuple[list[Example], CandidateSets]:
    """One example for each of `items`, which follow the dataset's passages."""
    teacher = Head.of(heads, "vector")
    sets, skipped = CandidateSets(english), function_words(items)
    examples: list[Example] = []
    waiting: list[Tensor] = []

    def run_teacher() -> None:
        with torch.no_grad():
            vectors = normalise(teacher(torch.cat(waiting))).half()
        parts = vectors.split([len(x) for x in waiting])
        for example, part in zip(examples[-len(waiting) :], parts, strict=True):
            example.vectors = part
        waiting.clear()

    stored = tqdm(read_groups(data, features), desc="Teacher's vectors", total=len(items))
    for item, (passage, split, states, offsets) in zip(items, stored, strict=True):
        units = [item.covering(tag.spans) or (0,) for tag in passage.tags]
        about = []
        for tag, words in zip(passage.tags, units, strict=True):
            form = item.words[words[0]] if whole_forms and len(words) == 1 else None
            about.append((sets.for_tag(tag, form), *(tag.rows * MAX_GOLD)[:MAX_GOLD]))
        names = [item.covering([span]) for span in passage.names if learn_names]
        links = find_links(item, units, names, english, classes)
        taken, named = ({i for words in group for i in words} for group in (units, names))
        for i, word in enumerate(item.words):
            if i in taken or word.lower() in skipped or (item.classes[i] == 0 and i not in named):
                continue
            if (number := sets.number(word.lower(), "nvar")) >= 0:
                units.append((i,))
                about.append((number, *_NO_GOLD))
        table = np.array(about, np.int32).reshape(-1, 1 + MAX_GOLD)
        examples.append(Example(item, split, units, table, links=links))
        waiting.append(
            pool_spans(states, offsets, [[item.spans[i] for i in words] for words in units])
        )
        if len(waiting) == 200 or len(examples) == len(items):
            run_teacher()
    return examples, sets


ROW = 128  # pieces; short passages share a row, and a mask keeps them apart
_OPEN_ROWS = 24
# One long row pads its whole batch, so most are dropped, unless there is little else to learn from.
_LONG_DROPPED, _FEW_EXAMPLES = 0.8, 1000
T = TypeVar("T")
_RECASE = (str.upper, str.lower, str.title)


class View(NamedTuple):
    """One appearance of a example in training."""

    example: Example
    skip: int = 0  # words left out at the start: "lemma :" before a definition
    recase: int = -1

    def words(self) -> list[str]:
        words = self.example.item.words[self.skip :]
        return words if self.recase < 0 else list(map(_RECASE[self.recase], words))


def plan(
    examples: Sequence[Example], config: Student, pieces: WordPieces, seed: int
) -> list[list[View]]:
    """All of training as rows of views, with each source's passes spread evenly over it."""
    rng, timed = random.Random(seed), []
    for example in examples:
        passage, words = example.item.passage, example.item.words
        passes, bare = config.passes.get(passage.source, 1), rng.random() < 0.5
        for number in range(int(passes + rng.random())):
            skip = (
                words.index(":") + 1
                if passage.defines >= 0 and bare == number % 2 and ":" in words[:-1]
                else 0
            )
            recase = rng.randrange(len(_RECASE)) if rng.random() < config.recased_share else -1
            when = (number + rng.random()) / passes % 1
            timed.append((when, View(example, skip, recase)))
    sized = ((x, len(pieces.inputs(x.words())[0])) for _, x in sorted(timed, key=lambda x: x[0]))
    keep_all = len(examples) <= _FEW_EXAMPLES
    return pack_rows(
        (view, size)
        for view, size in sized
        if size <= ROW or rng.random() >= _LONG_DROPPED or keep_all
    )


def pack_rows(sized: Iterable[tuple[T, int]]) -> list[list[T]]:
    """Put each item into the first of the latest rows that has room for its pieces."""
    rows: list[list[T]] = []
    room: list[int] = []
    for item, size in sized:
        latest = range(max(0, len(rows) - _OPEN_ROWS), len(rows))
        at = next((i for i in latest if room[i] >= size), len(rows))
        if at == len(rows):
            rows.append([])
            room.append(ROW)
        rows[at].append(item)
        room[at] -= size
    return rows
