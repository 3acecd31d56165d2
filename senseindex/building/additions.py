"""Add a user's own senses, and more examples of known ones, to an index. Nothing is trained."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from senseindex._util.cpus import usable_cpus
from senseindex._util.types import Array
from senseindex.encoders.phrase import PHRASE_WORDS, phrase_words
from senseindex.errors import InputError
from senseindex.index import SenseIndex
from senseindex.inventories.table import (
    Addition,
)
from senseindex.scoring import normalise
from senseindex.store import senses as names
from senseindex.store.arrays import save_arrays
from senseindex.store.lexicon import Entry, Lexicon, SenseRecord, word_key
from senseindex.store.vectors import all_codes, read_index, write_index

log = logging.getLogger(__name__)
_WORDNET_ID = re.compile(r"(wn:)?\d{5,8}-?[nvasr]|bn:\d+[nvar]|.+%\d:.*")


class Mix(NamedTuple):
    """How a new sense's vector is made. scripts/own_senses.py chooses these on held-out senses."""

    definition: float = 1.0  # the definition as a phrase
    defined: float = 1.0  # the lemma as the encoder reads it before its definition
    example: float = 1.0  # the lemma in one example
    length: float = 0.93  # a shorter vector wins fewer uses, of its own and of the other senses
    uses: int = 3  # the uses that it is credited with, for the prior
    known: float = 4.0  # a known sense's vector, against one example


class _Draft:
    """The lexicon as it is being changed."""

    def __init__(self, lexicon: Lexicon, uses: int) -> None:
        self._lexicon, self._count, self._named = lexicon, uses, dict[str, int]()
        self.records, entries, self.exceptions = lexicon.contents()
        self.entries = {(entry.lemma, entry.pos): entry for entry in entries}

    def _find(self, name: str) -> int | None:
        return self._named.get(name, self._lexicon.find(name))

    def _new(self, own: Addition) -> int:
        if _WORDNET_ID.fullmatch(own.id):
            raise InputError(f"{own.where}: {own.id} looks like a WordNet id, but no sense has it.")
        needed = {"lemma": word_key(own.lemma), "pos": own.pos, "definition": own.definition}
        if missing := [name for name, value in needed.items() if not value]:
            raise InputError(f"{own.where}: a new sense needs a {' and a '.join(missing)}.")
        made = (f"{own.lemma.lower()}.{own.pos}.user{number:02d}" for number in count(1))
        name = own.id or next(name for name in made if self._find(name) is None)
        self._named[name] = len(self.records)
        self.records.append(SenseRecord(name, own.pos, None, None, [], own.definition, [], {}))
        return len(self.records) - 1

    def add(self, own: Addition) -> int:
        """Enter one row of the user's file, and return its sense's row."""
        found = self._find(own.id) if own.id else None
        row = self._new(own) if found is None else found
        record = self.records[row]
        if own.pos not in ("", record.pos):
            raise InputError(f"{own.where}: {record.name} is of another part of speech.")
        if found is not None and own.definition not in ("", record.definition):
            log.warning("%s: %s keeps its own definition.", own.where, record.name)
        record.examples.extend(x for x in own.examples if x not in record.examples)
        if own.lemma and own.lemma.lower() not in map(str.lower, record.lemmas):
            record.lemmas.append(own.lemma)
            key = (own.lemma.lower(), record.pos)
            entry = self.entries.setdefault(key, Entry(record.pos, key[0], []))
            entry.senses.append([row, self._count, None])
        return row


def _shared_start(word: str, part: str) -> bool:
    """Whether a word may be an inflection of a lemma's part, which no lexicon has yet."""
    stem = part[: max(3, len(part) - 1)]
    return word.startswith(stem) and len(word) <= len(part) + 4


class SenseEmbedder:
    """The vectors that an index's encoders give to definitions and examples."""

    def __init__(self, index: SenseIndex) -> None:
        self._index = index
        self._english = index._pipeline("en").analyzer

    def _use(self, words: Sequence[str], places: Sequence[int]) -> Array:
        first = max(0, places[0] - PHRASE_WORDS // 2)
        words = words[first : first + PHRASE_WORDS]
        spaced = [word[:1].isalnum() for word in words]
        vectors = self._index._encoders.english(1).encode(words, spaced)[0]
        return normalise(vectors[[place - first for place in places]].sum(axis=0))

    def _places(self, words: Sequence[str], lemma: str, pos: str) -> Iterator[list[int]]:
        """Where the lemma stands: as it is spelt, as a known form, or with another ending."""
        parts = [key for key in map(word_key, phrase_words(lemma.replace("_", " "))) if key]
        keys = [(i, key) for i, key in enumerate(map(word_key, words)) if key]

        def known(word: str, part: str) -> bool:
            return any(word_key(e.lemma) == part for e in self._english.entries(word, pos))

        for fits in (str.__eq__, known, _shared_start):
            for start in range(len(keys) - len(parts) + 1):
                run = keys[start : start + len(parts)]
                if all(
                    key == part or fits(key, part)
                    for (_, key), part in zip(run, parts, strict=True)
                ):
                    yield [i for i, _ in run]

    def example(self, text: str, lemmas: Sequence[str], pos: str) -> Array | None:
        words = phrase_words(text)
        found = (places for lemma in lemmas for places in self._places(words, lemma, pos))
        places = next(filter(None, found), None)
        return self._use(words, places) if places else None

    def definition(self, lemma: str, definition: str, mix: Mix) -> Array:
        head = phrase_words(lemma.replace("_", " ")) or ["?"]
        body = phrase_words(definition)[:PHRASE_WORDS] or ["?"]
        phrase = self._index._encoders.phrase(body, 1)
        return mix.definition * phrase + mix.defined * self._use(
            [*head, ":", *body], range(len(head))
        )


def add_senses(index: SenseIndex, additions: Sequence[Addition], folder: Path) -> int:
    """Rewrite `folder`, a copy of `index`'s, with the additions. Returns its number of senses."""
    store, mix, evidence = index._store, Mix(), SenseEmbedder(index)
    draft, size = _Draft(store.lexicon, mix.uses), len(index)
    rows = list(map(draft.add, additions))

    def shown(own: Addition, row: int) -> Array:
        record, total = draft.records[row], np.zeros(store.vectors.width, np.float32)
        for text in own.examples:
            vector = evidence.example(text, record.lemmas, record.pos)
            if vector is None:
                raise InputError(
                    f"{own.where}: the example {text!r:.60} does not have the word "
                    f"{record.lemmas[-1]!r}. Write the word in it, with no others between its parts."
                )
            total += mix.example * vector
        return total

    def defined(record: SenseRecord) -> Array:
        return evidence.definition(record.lemmas[0], record.definition, mix)

    with ThreadPoolExecutor(usable_cpus()) as pool:
        totals = dict(enumerate(pool.map(defined, draft.records[size:]), size))
        for row, total in zip(rows, pool.map(shown, additions, rows), strict=True):
            totals[row] = totals.get(row, 0) + total

    stored = read_index(store.files[names.VECTORS], mapped=False)
    codes = np.concatenate(
        [all_codes(stored), np.zeros((len(draft.records) - size, stored.code_size), np.uint8)]
    )
    for row, total in totals.items():
        if row >= size:
            vector = normalise(total) * mix.length
        elif total.any():
            old = store.vectors.rows([row])[0]
            vector = normalise(mix.known * old + total) * np.linalg.norm(old)
        else:
            continue
        codes[row] = stored.sa_encode(vector[None].astype(np.float32))[0]
    stored.reset()
    stored.add_sa_codes(codes)
    write_index(stored, folder / names.VECTORS)

    added = len(draft.records) - size
    uses = [*store.lexicon.uses.tolist(), *[0] * added]
    Lexicon.write(
        folder / names.LEXICON, draft.records, draft.entries.values(), draft.exceptions, uses
    )
    attention = store.attention.arrays
    keys = np.pad(attention["keys"], ((0, added), (0, 0)))  # a new sense attends evenly
    save_arrays(folder / names.ATTENTION, {**attention, "keys": keys})
    log.info("Added %d senses, and changed %d.", added, len(totals) - added)
    return len(draft.records)
