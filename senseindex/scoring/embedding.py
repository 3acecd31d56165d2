"""Vectors for senses that training never saw, from their definitions and examples."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from senseindex._util.cpus import usable_cpus
from senseindex._util.types import Array
from senseindex.candidates.english_forms import Spellings
from senseindex.encoders.loading import Encoders
from senseindex.encoders.phrase import PHRASE_WORDS, phrase_words
from senseindex.errors import InputError
from senseindex.scoring import normalise
from senseindex.settings import Settings
from senseindex.store.additions import Addition
from senseindex.store.lexicon import Lexicon, SenseRecord, word_key
from senseindex.store.vectors import Vectors

_LONGEST_OBJECT = 4  # words between a verb and its particle


class Mix(NamedTuple):
    """How a new sense's vector is made. scripts/own_senses.py chooses these on held-out senses."""

    definition: float = 2.0  # the definition as a phrase
    defined: float = 1.0  # the lemma as the encoder reads it before its definition
    example: float = 1.0  # the lemma in one example
    hypernym: float = 0.5
    rivals: float = 0.3  # how much of the word's other senses is taken off
    length: float = 1.05  # a shorter vector wins fewer uses, of its own and of the other senses
    known: float = 4.0  # a known sense's vector, against one example


def _shared_start(word: str, part: str) -> bool:
    """Whether a word may be an inflection of a lemma's part, which no lexicon has yet."""
    stem = part[: max(3, len(part) - 1)]
    return word.startswith(stem) and len(word) <= len(part) + 4


class SenseEmbedder:
    def __init__(
        self, encoders: Encoders, lexicon: Lexicon, known: Vectors, mix: Mix | None = None
    ) -> None:
        """`lexicon` has the new senses too, in the rows after the last of `known`."""
        self._encoders, self._lexicon, self._known = encoders, lexicon, known
        self._english, self.mix = Spellings(lexicon.words, Settings()), mix or Mix()

    def _use(self, words: Sequence[str], places: Sequence[int]) -> Array:
        first = max(0, places[0] - PHRASE_WORDS // 2)
        words = words[first : first + PHRASE_WORDS]
        spaced = [word[:1].isalnum() for word in words]
        vectors = self._encoders.english(1).encode(words, spaced)[0]
        return normalise(vectors[[place - first for place in places]].sum(axis=0))

    def _places(self, words: Sequence[str], lemma: str, pos: str) -> Iterator[list[int]]:
        """Where the lemma stands: as it is spelt, as a known form, or with another ending."""
        parts = [key for key in map(word_key, phrase_words(lemma.replace("_", " "))) if key]
        keys = [(i, key) for i, key in enumerate(map(word_key, words)) if key]

        def known(word: str, part: str) -> bool:
            return any(word_key(e.lemma) == part for e in self._english.entries(word, pos))

        for gap in range(1 + _LONGEST_OBJECT * (pos == "v" and len(parts) == 2)):
            for fits in (str.__eq__, known, _shared_start):
                for start in range(len(keys) - len(parts) - gap + 1):
                    run = [keys[start], *keys[start + 1 + gap : start + gap + len(parts)]]
                    if all(
                        k == part or fits(k, part) for (_, k), part in zip(run, parts, strict=True)
                    ):
                        yield [i for i, _ in run]
        whole = word_key(lemma).replace("_", "")  # written solid
        yield from ([i] for i, key in keys if _shared_start(key.replace("_", ""), whole))

    def example(self, text: str, lemmas: Sequence[str], pos: str) -> Array | None:
        """The vector of the first of `lemmas` that `text` has."""
        words = phrase_words(text)
        found = (places for lemma in lemmas for places in self._places(words, lemma, pos))
        places = next(filter(None, found), None)
        return self._use(words, places) if places else None

    def definition(self, lemma: str, definition: str) -> Array:
        head = phrase_words(lemma.replace("_", " ")) or ["?"]
        body = phrase_words(definition)[:PHRASE_WORDS] or ["?"]
        defined = self._use([*head, ":", *body], range(len(head)))
        return self.mix.definition * self._encoders.phrase(body, 1) + self.mix.defined * defined

    def _shown(self, addition: Addition, record: SenseRecord) -> Iterator[Array]:
        for text in addition.examples:
            vector = self.example(text, record.lemmas, record.pos)
            if vector is not None:
                yield self.mix.example * vector
            elif addition.where:
                raise InputError(
                    f"{addition.where}: the example {text!r:.60} does not have the word "
                    f"{record.lemmas[-1]!r}. Write the word in it, with no others between its parts."
                )

    def new_sense(self, record: SenseRecord, shown: Sequence[Array]) -> Array:
        """Every use of a word has something in common, which is taken off as far as it can be."""
        known, mix = self._known, self.mix
        above = [row for row in record.relations.get("@", ()) if row < len(known)]
        total = sum(shown, self.definition(record.lemmas[0], record.definition))
        vector = normalise(total + mix.hypernym * known.rows(np.array(above, int)).sum(axis=0))
        entries = [
            e for e in self._lexicon.entries(record.lemmas[0].lower()) if e.pos == record.pos
        ]
        if rivals := [row for entry in entries for row, _, _ in entry.senses if row < len(known)]:
            similar = known.rows(rivals)
            weights = np.exp(10 * similar @ vector)
            vector = normalise(vector - mix.rivals * (weights / weights.sum()) @ similar)
        return np.asarray(vector * mix.length)

    def embed(self, additions: Sequence[Addition], rows: Sequence[int]) -> dict[int, Array]:
        """The vector of each row that is new, or has new examples."""
        by_row = defaultdict(list)
        for addition, row in zip(additions, rows, strict=True):
            if row >= len(self._known) or addition.examples:
                by_row[row].append(addition)

        def vector(row: int) -> Array:
            record = self._lexicon.record(row)
            shown = [x for addition in by_row[row] for x in self._shown(addition, record)]
            if row >= len(self._known):
                return self.new_sense(record, shown)
            old = self._known.rows([row])[0]
            return np.asarray(normalise(sum(shown, self.mix.known * old)) * np.linalg.norm(old))

        with ThreadPoolExecutor(usable_cpus()) as pool:
            return dict(zip(by_row, pool.map(vector, by_row), strict=True))
