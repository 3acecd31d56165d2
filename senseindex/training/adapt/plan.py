"""What the student reads in each step: passages alone, joined, in other letter cases, or in part."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from senseindex.building.recipe import Adapt
from senseindex.encoders.pieces import WordPieces
from senseindex.text.tags import TAG, UPOS
from senseindex.training.adapt.examples import Example, drawn
from senseindex.training.data.written import batch_of
from senseindex.training.student.examples import ROW, pack_rows

_NOMINAL = (UPOS.index("ADJ"), UPOS.index("NOUN"))
_LEFT_OUT_OF_HEADLINES = frozenset({"a", "an", "the", "."})
_LONGEST_HEADLINE = 16


class Part(NamedTuple):
    example: Example
    kept: Sequence[int]  # its words that are read

    @classmethod
    def whole(cls, example: Example) -> Part:
        return cls(example, range(len(example.item.words)))


class Window(NamedTuple):
    """The words of one run of the encoder."""

    parts: list[Part]
    recase: Callable[[str], str] = str
    skip: int = 0

    def words(self) -> list[str]:
        return [self.recase(x.item.words[i]) for x, kept in self.parts for i in kept]


def passes_over(example: Example, config: Adapt) -> int:
    """The written batches after `repeated_batches` have rarer words, and are read at most once."""
    passage = example.item.passage
    passes = config.passes.get(passage.source, 0)
    if passage.source == "written" and batch_of(passage) > config.repeated_batches:
        passes = min(passes, 1)
    return int(passes) + (drawn(passage, "passes") < passes % 1)


def _recased(example: Example, rng: random.Random) -> Window:
    """As a headline, a shout or a hasty message. Its labels stay those of the ordinary text."""
    words = example.item.words
    if len(words) > _LONGEST_HEADLINE or rng.random() < 0.3:
        return Window([Part.whole(example)], rng.choice([str.upper, str.lower, str.capitalize]))
    kept = [i for i, word in enumerate(words) if word.lower() not in _LEFT_OUT_OF_HEADLINES]
    return Window([Part(example, kept or [0])], str.capitalize)


def _fragments(examples: Sequence[Example]) -> Iterator[Window]:
    """Bare noun phrases, as people type them into a search box."""
    for example in examples:
        tags = [] if example.tags is None else example.tags[:, TAG].tolist()
        for nominal, run in groupby(range(len(tags)), lambda i: tags[i] in _NOMINAL):  # noqa: B023
            if nominal and len(kept := list(run)) > 1 and tags[kept[-1]] == _NOMINAL[1]:
                yield Window([Part(example, kept)], str.lower)


def with_names(
    examples: Sequence[Example], names: Sequence[str], count: int, rng: random.Random
) -> list[Example]:
    """Copies with a first name for "he" or "she", which teach that a subject may be a name."""
    found = [
        (x, i)
        for x in examples
        if x.tags is not None and x.item.passage.source == "written"
        for i, word in enumerate(x.item.words)
        if word.lower() in ("he", "she")
    ]
    copies = []
    for example, at in rng.sample(found, min(count, len(found)) if names else 0):
        item, tags = example.item, np.array(example.tags)
        words, classes = item.words.copy(), item.classes.copy()
        words[at], classes[at], tags[at, TAG] = rng.choice(names), 0, UPOS.index("PROPN")
        copies.append(replace(example, item=replace(item, words=words, classes=classes), tags=tags))
    return copies


def _joined(examples: list[Example], rng: random.Random) -> Iterator[Window]:
    """Sentences of one word side by side, so that a neighbour's sense does not win over a clear one."""
    by_word = defaultdict(list)
    for example in examples:
        by_word[example.item.passage.tags[0].lemma].append(example)
    ordered = [x for same in by_word.values() for x in rng.sample(same, len(same))]
    while ordered:
        size = min(len(ordered), rng.choice([2, 2, 3, 4]))
        yield Window([Part.whole(ordered.pop()) for _ in range(size)])


def plan(
    examples: Sequence[Example], config: Adapt, pieces: WordPieces, names: Sequence[str], seed: int
) -> list[list[Window]]:
    """All of training as rows of windows, with each passage's passes spread evenly over it."""
    rng, timed = random.Random(seed), list[tuple[float, Window]]()
    counted = [(example, passes_over(example, config)) for example in examples]
    for passes in sorted({passes for _, passes in counted}):
        for number in range(passes):
            windows, to_join = [], []
            for example in (x for x, own in counted if own == passes):
                if example.item.passage.source == "written" and rng.random() < config.joined_share:
                    to_join.append(example)
                elif rng.random() < config.recased_share:
                    windows.append(_recased(example, rng))
                else:
                    windows.append(Window([Part.whole(example)]))
            windows += _joined(to_join, rng)
            timed += [((number + rng.random()) / passes, window) for window in windows]
    fragments = list(_fragments([x for x in examples if x.item.passage.source != "semcor"]))
    timed += [
        (rng.random(), x) for x in rng.sample(fragments, min(len(fragments), config.fragments))
    ]
    timed += [
        (rng.random(), Window([Part.whole(x)]))
        for x in with_names(examples, names, config.named, rng)
    ]
    sized = ((x, pieces.table(x.words()).shape[1]) for _, x in sorted(timed, key=lambda x: x[0]))
    return pack_rows((window, size) for window, size in sized if size <= ROW)
