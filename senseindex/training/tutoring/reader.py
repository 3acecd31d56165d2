"""Lay out the student's text for both encoders, in as many processes as there are cores."""

from __future__ import annotations

import multiprocessing
import random
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tqdm import tqdm

from senseindex.data.corpora import Passage, drop_overlap
from senseindex.encoders.context import RECASE, WordPieces
from senseindex.encoders.pretrained import BaseModel
from senseindex.encoders.session import usable_cpus
from senseindex.languages.english import English
from senseindex.recipe import Data, Recipe, Student, Teacher, Writer
from senseindex.settings import Settings
from senseindex.store.lexicon import Lexicon
from senseindex.text.tokens import pack, split_sentences, tokenize
from senseindex.training.tutoring import layout
from senseindex.types import Array

SOURCES = ("written", "semcor", "example", "gloss", "plain", "xml", "definition")
_CHUNK = 6000
Text = Sequence[Any]  # the text, its source, and the sense that it is the definition of or -1


@cache
def _tools(lexicon: Path, teacher: str, student: str) -> tuple[English, Tokenizer, WordPieces]:
    tokenizers = [BaseModel.find(name).tokenizer() for name in (teacher, student)]
    return English(Lexicon(lexicon).words, Settings()), tokenizers[0], WordPieces(tokenizers[1])


def _lay_out(
    recipe: Recipe, lexicon: Path, tests: list[str], texts: Sequence[Text]
) -> tuple[dict[str, Array], list[str]]:
    """The arrays, and the spellings that the array "form" refers to."""
    config, size = recipe.table(Student), recipe.table(Data).window
    english, tokenizer, pieces = _tools(lexicon, recipe.table(Teacher).model, config.model)
    rng, alone = random.Random(f"{recipe.seed} {texts[0]}"), recipe.table(Writer).sentence_share
    passages = [Passage(x[0], x[1], str(i), defines=x[2]) for i, x in enumerate(texts)]
    forms: dict[str, int] = {}
    taught, learnt, parts = [], [], []
    for passage in drop_overlap(passages, tests):
        spans = tokenize(passage.text)
        tokens = [passage.text[a:b] for a, b in spans]
        ranges = [(0, len(tokens))]
        if passage.defines < 0:
            sentences = split_sentences(passage.text, spans, tokens)
            groups = [[x] for x in sentences] if rng.random() < alone else [sentences]
            ranges = [window for group in groups for window in pack(group, size)]
        for first, last in ranges if tokens else ():
            words = shown = tokens[first:last]
            if rng.random() < config.recased_share:  # the teacher still reads the proper case
                shown = list(map(rng.choice(RECASE), words))
            taught.append(layout.split_running(tokenizer, words, spans[first:last]))
            learnt.append(layout.split_words(pieces, shown))
            links = [(places[0], places[-1], 0) for places, _ in english.expressions(words)]
            numbers = [forms.setdefault(word.lower(), len(forms)) for word in words]
            parts.append(
                {
                    "form": np.array(numbers, np.int32),
                    "links": layout.link_table(len(words), links)[..., 0],
                    "source": np.array([SOURCES.index(passage.source)], np.int8),
                    "defines": np.array([passage.defines], np.int32),
                }
            )
    arrays = layout.flatten("teacher", taught) | layout.flatten("student", learnt)
    return arrays | layout.join(parts), list(forms)


def lay_out(
    recipe: Recipe, lexicon: Path, texts: Sequence[Text], tests: list[str]
) -> tuple[dict[str, Array], list[str]]:
    """As `_lay_out`. A text that overlaps one of `tests` is left out."""
    count, work = -(-len(texts) // _CHUNK), partial(_lay_out, recipe, lexicon, tests)
    if count == 1:
        return work(texts)
    forms: dict[str, int] = {}
    parts = []
    with ProcessPoolExecutor(usable_cpus(), multiprocessing.get_context("spawn")) as pool:
        done = pool.map(work, [texts[first::count] for first in range(count)])
        for arrays, own in tqdm(done, desc="Reading", total=count):
            numbers = np.array([forms.setdefault(form, len(forms)) for form in own], np.int32)
            parts.append({**arrays, "form": numbers[arrays["form"]]})
    return layout.join(parts), list(forms)
