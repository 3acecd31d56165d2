"""Other languages: candidates from a lexicon, and guesses where it has gaps."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from senseindex import scoring
from senseindex._util.types import Array
from senseindex.candidates import Candidates, Tags, Target, across_classes
from senseindex.candidates.english_forms import LONGEST_WORD
from senseindex.candidates.lemmas import Lemmas
from senseindex.candidates.wordnets import ForeignLexicon
from senseindex.settings import Settings
from senseindex.store.lexicon import Entry, foreign_key, word_key
from senseindex.store.senses import SenseStore
from senseindex.text.given import Given
from senseindex.text.tags import CLASS, CLASSES, PROBABILITIES, TAG, TO_CLASS, UPOS
from senseindex.text.tokens import is_address

_SEARCHED, _PROPOSED = 24, 6  # senses taken from the whole index, and kept of the right class
_LONGEST_EXPRESSION = 5
_SEPARABLE_VERBS = {
    "af": "aan af by deur in op saam terug toe uit voor weg",
    "de": "ab an auf aus bei ein fest fort her hin los mit nach statt teil um vor weg zu zurück",
    "nl": "aan af bij door in mee na om op over terug toe uit voor weg",
}
# Verbs that have no sense of their own beside a participle, and what a participle looks like.
_AUXILIARIES = {
    "de": (
        "haben sein werden",
        r"\w*ge\w{2,}(t|en)|(be|emp|ent|er|über|unter|ver|zer)\w+(t|en)|\w+iert",
    ),
    "nl": ("hebben zijn worden", r"\w*ge\w{2,}(d|t|en)|(be|er|her|ont|over|ver)\w+(d|t|en)"),
    "es": ("haber", r"\w+(do|to|cho)"),
    "pt": ("ter haver", r"\w+(do|to)"),
    "it": ("avere essere", r"\w+[ts][oaie]"),
    "fr": ("avoir être", r"\w+([éiu]e?s?|[iu]t|ert|int|ort)"),
}
_PARTICLES = frozenset(UPOS.index(tag) for tag in ("ADP", "ADV", "PART"))
_CONTENT = frozenset(UPOS.index(tag) for tag in ("NOUN", "VERB", "ADJ"))
_CLAUSE_ENDS = frozenset(UPOS.index(tag) for tag in ("PUNCT", "CCONJ", "SCONJ"))
_PUNCT, _PROPN = UPOS.index("PUNCT"), UPOS.index("PROPN")
Senses = list[tuple[int, float, str, str | None]]


class Foreign:
    def __init__(
        self, lang: str, lexicon: ForeignLexicon, store: SenseStore, settings: Settings
    ) -> None:
        self.words, self._lang = lexicon.words, lang
        self._store, self._settings = store, settings
        self._lemmas = Lemmas(lang, lexicon.words)
        self._keys = lru_cache(30_000)(self._lemmas.keys)
        self._listed = lru_cache(30_000)(self._find_listed)
        self._near = lru_cache(10_000)(self._find_near)

    def entries(self, word: str, pos: str) -> list[Entry]:
        return self._lemmas.entries(word[:LONGEST_WORD], pos)

    def lemma(self, word: str, upos: str) -> str:
        return word if upos == "PROPN" or len(word) > LONGEST_WORD else self._lemmas.lemma(word)

    def _prior(self, row: int, sources: int = 1) -> float:
        """How common the synset is in English, and how many wordnets agree that the word has it."""
        uses, settings = float(self._store.lexicon.uses[row]), self._settings
        return float(
            scoring.prior(uses, 0, settings.count_weight, 0)
        ) + settings.source_weight * math.log(sources)

    def _candidates(self, entries: Iterable[Entry]) -> Candidates | None:
        return Candidates.of(
            (row, self._prior(row, n), e.lemma, None) for e in entries for row, n, _ in e.senses
        )

    def _find_listed(self, word: str, lemma: str | None, pos: str) -> Candidates | None:
        exact = self._lemmas.exact(foreign_key(lemma), pos) if lemma else []
        return self._candidates(exact or self.entries(word, pos))

    def _find_near(self, word: str, lemma: str, pos: str) -> Senses:
        """Senses of a missing word's head or stem, and of the same spelling in English."""
        english = [
            e for e in self._store.lexicon.words.get(word_key(lemma)).entries if e.pos == pos
        ]
        entries = [*self._lemmas.relatives(lemma, pos), *english]
        bonus = self._settings.guess_penalty / 2  # over senses that only a search proposed
        return [
            (row, self._prior(row) + bonus, lemma, None) for e in entries for row, _, _ in e.senses
        ]

    def _expression(self, words: Sequence[str], tags: Tags, start: int) -> Target | None:
        """The longest entry at `start`, if it has two content words or the language spaces syllables."""
        paths, found = self._keys(words[start]), None
        for at in range(start + 1, min(len(words), start + _LONGEST_EXPRESSION)):
            keys = self._keys(words[at])
            paths = [
                f"{path}_{key}"
                for path in paths
                for key in keys
                if key in self.words.get(path).followers
            ]
            if not paths:
                break
            classes = [CLASSES[int(row[CLASS])] for row in tags[start : at + 1] if row[CLASS]]
            entries = [e for path in paths for e in self.words.get(path).entries]
            if self._lang != "vi":
                entries = [
                    e
                    for e in entries
                    if e.pos in classes and len(classes) > 1 and tags[start][CLASS]
                ]
            if candidates := self._candidates(entries):
                found = Target(tuple(range(start, at + 1)), candidates)
        return found

    def _separated_verb(self, words: Sequence[str], tags: Tags, verb: int) -> Target | None:
        """A verb with the prefix that ends its clause, as in "sieht gut aus"."""
        end = (
            next((i for i in range(verb + 1, len(words)) if tags[i][TAG] == _PUNCT), len(words)) - 1
        )
        is_prefix = words[end] in _SEPARABLE_VERBS[self._lang].split()
        if end == verb or not (is_prefix or tags[end][TAG] in _PARTICLES):
            return None
        keys = (foreign_key(words[end]) + key for key in self._keys(words[verb]))
        candidates = self._candidates(
            entry for key in keys for entry in self._lemmas.exact(key, "v")
        )
        return Target((verb, end), candidates) if candidates else None

    def _is_auxiliary(self, words: Sequence[str], tags: Tags, at: int) -> bool:
        """The participle follows it; in the Germanic languages, it may end the clause."""
        lemmas, participle = _AUXILIARIES.get(self._lang, ("", ""))
        if not lemmas or self._lemmas.lemma(words[at].lower()) not in lemmas.split():
            return False
        ends = (i for i in range(at + 1, len(words)) if tags[i][TAG] in _CLAUSE_ENDS)
        end = next(ends, len(words))
        near = (
            (at - 1, end - 1, end - 2)
            if self._lang in _SEPARABLE_VERBS
            else range(at + 1, min(end, at + 3))
        )
        return any(
            i != at
            and i >= 0
            and CLASSES[int(tags[i][CLASS])] == "v"
            and re.fullmatch(participle, words[i])
            for i in near
        )

    def _single(
        self, word: str, row: Sequence[float], given: Given
    ) -> tuple[Candidates | None, str]:
        """A word's listed candidates, and the class in which to guess more, or ""."""
        lemma, upos, wanted = given
        lemma = lemma and lemma[:LONGEST_WORD]
        pos = TO_CLASS.get(upos or "", "")
        if upos == "AUX" and (wanted or CLASSES[int(row[CLASS])] == "v"):
            pos = "v"
        if not wanted:
            closed = not pos if upos else not (row[CLASS] or row[TAG] in _CONTENT)
            if wanted is False or closed or not any(map(str.isalpha, word)) or is_address(word):
                return None, ""
        name = not wanted and (upos == "PROPN" if upos else row[TAG] == _PROPN)
        likeliest = pos or max("nvar", key=lambda own: row[PROBABILITIES + CLASSES.index(own)])
        listed, doubt = self._listed(word, lemma, likeliest), self._settings.doubt
        if not pos and not name and row[PROBABILITIES + CLASSES.index(likeliest)] < 1 - doubt:
            plausible = (
                own if own and row[PROBABILITIES + i] > doubt / 2 else ""
                for i, own in enumerate(CLASSES)
            )
            listed = across_classes(
                [self._listed(word, lemma, own) if own else None for own in plausible], row, doubt
            )
        thin = listed is None or len(listed.rows) <= self._settings.thin_entry
        return listed, likeliest if thin and self._settings.guess and not name else ""

    def part(self, word: str, row: Sequence[float]) -> Candidates | None:
        return self._single(word[:LONGEST_WORD], row, Given())[0]

    def _with_guesses(
        self, word: str, given: Given, listed: Candidates | None, pos: str, nearest: Array
    ) -> Candidates | None:
        lemma = (
            listed.lemmas[0] if listed else (given.lemma or self._lemmas.lemma(word))[:LONGEST_WORD]
        )
        rows = nearest[self._store.lexicon.pos[nearest] == ord(pos)][:_PROPOSED].tolist()
        guesses: Senses = [(row, self._prior(row), lemma, None) for row in rows]
        known = listed.shifted(self._settings.guess_penalty) if listed else []
        if listed:
            guesses = [guess for guess in guesses if guess[0] not in listed.rows]
        else:
            guesses += self._near(word, lemma, pos)
        merged = Candidates.of(known + guesses)
        return merged and merged._replace(guessed=len(merged.rows) - len(known))

    def targets(
        self, words: Sequence[str], tags: Tags, vectors: Array, given: Sequence[Given] | None
    ) -> list[Target]:
        words = [word[:LONGEST_WORD] for word in words]
        given = given or [Given()] * len(words)
        free = all(known.wanted is None for known in given)
        found: dict[int, Target] = {}
        gaps, taken = [], set[int]()
        for at, (word, row) in enumerate(zip(words, tags, strict=True)):
            if at in taken or (free and not given[at].pos and self._is_auxiliary(words, tags, at)):
                continue
            joined = self._expression(words, tags, at) if free else None
            if (
                free
                and not joined
                and self._lang in _SEPARABLE_VERBS
                and CLASSES[int(row[CLASS])] == "v"
            ):
                joined = self._separated_verb(words, tags, at)
            if joined and taken.isdisjoint(joined[0]):
                found[at] = joined
                taken.update(joined[0])
                continue
            listed, guess_in = self._single(word, row, given[at])
            if guess_in:
                gaps.append((at, listed, guess_in))
            elif listed:
                found[at] = Target((at,), listed)
        if gaps:
            queries = np.ascontiguousarray(vectors[[at for at, _, _ in gaps]])
            for (at, listed, pos), nearest in zip(
                gaps, self._store.quick_search.rows(queries, _SEARCHED), strict=True
            ):
                if candidates := self._with_guesses(
                    words[at], given[at], listed, pos, nearest[nearest >= 0]
                ):
                    found[at] = Target((at,), candidates)
        return [found[at] for at in sorted(found)]
