"""Which runs of English words are meant as one expression."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates import Candidates, Tags, Target, across_classes
from senseindex.candidates.english_clues import cased_lemmas
from senseindex.candidates.english_forms import HYPHENS, Form, Spellings
from senseindex.candidates.offensive import speaks_of_abuse
from senseindex.scoring import normalise
from senseindex.settings import Settings
from senseindex.store.senses import SenseStore
from senseindex.text.tags import (
    CLASS,
    CLASSES,
    ENDS,
    PROBABILITIES,
    STARTS,
    TAG,
    UPOS,
)

LONGEST_OBJECT = 4  # words between a verb and its particle
_CLAUSE_BREAKS = frozenset(UPOS.index(tag) for tag in ("PUNCT", "SCONJ", "CCONJ", "AUX"))
_PEOPLE = ("1:18:", "1:14:")
_NAMED_WITH_HYPHENS = ("1:05:", "1:20:")  # animals and plants, such as the orchid adam-and-eve


class Expressions:
    def __init__(self, spellings: Spellings, settings: Settings, store: SenseStore | None) -> None:
        self._spellings, self._settings, self._store = spellings, settings, store

    def split_verb(self, forms: Sequence[Form], tags: Tags, particle: int) -> Target | None:
        """The verb that a particle belongs to, when an object stands between them."""
        for at in range(particle - 1, max(-1, particle - LONGEST_OBJECT - 2), -1):
            if tags[at][TAG] in _CLAUSE_BREAKS:
                break
            if CLASSES[int(tags[at][CLASS])] == "v":
                keys = [
                    f"{b}_{forms[particle].key}" for b, ok in forms[at].bases.items() if "v" in ok
                ]
                entries = [
                    e
                    for key in keys
                    for e in self._spellings.words.get(key).entries
                    if e.pos == "v"
                ]
                candidates = self._spellings.candidates(entries) if at < particle - 1 else None
                return Target((at, particle), candidates) if candidates else None
        return None

    def longest(
        self, words: Sequence[str], forms: Sequence[Form], tags: Tags, vectors: Array, start: int
    ) -> Target | None:
        """The longest entry at `start` that is meant as one expression."""
        for places, listed in reversed(self._spellings.matches(words, forms, start)):
            written = words[start : places[-1] + 1]
            # The encoder has never seen an added phrase, so it gets no say on one.
            if None in listed.keys or "_" in written:
                return Target(places, listed)
            is_verb = tags[start][PROBABILITIES + CLASSES.index("v")] > 0.5
            listed = (
                listed.only(str(key).startswith("2:") == is_verb for key in listed.keys) or listed
            )
            candidates = self._as_written(words, vectors, places, listed)
            if candidates and self._linked(written, tags, vectors, Target(places, candidates)) > 0:
                return Target(places, candidates)
        return None

    def _as_written(
        self, words: Sequence[str], vectors: Array, places: tuple[int, ...], listed: Candidates
    ) -> Candidates | None:
        """Without the names that the text has no capitals for, nor slurs that it gives no sign of:
        the words of "the red man turns green" have a plain meaning of their own."""
        if not self._store:
            return listed
        kept = [True] * len(listed.rows)
        if any(map(self._spellings.offensive, listed.rows)) and not speaks_of_abuse(
            self._store, np.delete(vectors, places, 0)
        ):
            kept = [
                not (self._spellings.offensive(row) and str(key)[:5] in _PEOPLE)
                for row, key in zip(listed.rows, listed.keys, strict=True)
            ]
        if "".join(words[i] for i in places).islower() and not "".join(words).islower():
            names = (
                all(part[:1].isupper() for part in x.split("_"))
                for x in cased_lemmas(self._store, listed)
            )
            kept = [keep and not is_name for keep, is_name in zip(kept, names, strict=True)]
        return listed if all(kept) else listed.only(kept)

    def _linked(self, written: Sequence[str], tags: Tags, vectors: Array, target: Target) -> float:
        """The log odds that some words are one expression."""
        (places, candidates), settings = target, self._settings
        lemma, key = candidates.lemmas[0], str(candidates.keys[0])
        if "one's" in lemma or lemma.isalpha():  # spelt otherwise than the link head ever saw
            return 1.0
        odds = tags[places[0]][STARTS] + tags[places[-1]][ENDS] + settings.expression_bias
        apart = "-" in lemma and HYPHENS.isdisjoint(written)
        if apart and (not key.startswith("1:") or key.startswith(_NAMED_WITH_HYPHENS)):
            odds -= settings.hyphen_penalty
        if key.startswith("2:") and len(places) == 2 and settings.expression_similarity:
            odds += settings.expression_similarity * self._advantage(written[0], vectors, target)
        return odds

    def _advantage(self, verb: str, vectors: Array, target: Target) -> float:
        """How much nearer a verb and its particle are to their senses than the verb is to its own."""
        alone = self._spellings.in_class(self._spellings.form(verb), "v")
        if not (self._store and alone):
            return 0.0
        q, rows = (
            normalise(vectors.take(target.words, axis=0).sum(axis=0)),
            self._store.vectors.rows,
        )
        return float(
            (rows(target.candidates.rows) @ q).max()
            - (rows(alone.rows) @ vectors[target.words[0]]).max()
        )

    def closed_up(self, words: Sequence[str], tags: Tags, start: int) -> Target | None:
        """Two words and their hyphen, where WordNet spells them as one: "take-off"."""
        parts = words[start : start + 3]
        if len(parts) < 3 or parts[1] not in HYPHENS or min(map(len, parts[::2])) < 2:
            return None
        if not (tags[start][CLASS] or tags[start + 2][CLASS]):  # the hyphen may be a dash
            return None
        candidates = across_classes(
            self._spellings.by_class(self._spellings.form(parts[0] + parts[2])), tags[start + 2], 0
        )
        return Target((start, start + 1, start + 2), candidates) if candidates else None
