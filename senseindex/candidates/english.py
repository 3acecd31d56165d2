"""English: from a window's words and tags to its mentions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates import Candidates, Tags, Target, across_classes
from senseindex.candidates.english_forms import HYPHENS, LONGEST_WORD, Form, Spellings
from senseindex.candidates.english_names import Names
from senseindex.candidates.offensive import is_offensive, speaks_of_abuse
from senseindex.scoring import normalise
from senseindex.settings import Settings
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Words
from senseindex.store.senses import SenseStore
from senseindex.text.given import Given
from senseindex.text.tags import (
    CLASS,
    CLASSES,
    ENDS,
    PARTICLE,
    PROBABILITIES,
    STARTS,
    TAG,
    TO_CLASS,
    UPOS,
)
from senseindex.text.tokens import is_address

LONGEST_OBJECT = 4  # words between a verb and its particle
_CLAUSE_BREAKS = frozenset(UPOS.index(tag) for tag in ("PUNCT", "SCONJ", "CCONJ", "AUX"))
_NO_FALLBACK = frozenset(
    map(UPOS.index, ("PROPN", "PRON", "DET", "ADP", "CCONJ", "SCONJ", "PART", "PUNCT", "SYM"))
)
_PREPOSITIONS = frozenset(map(UPOS.index, ("ADP", "SCONJ")))
_PROPN, _NOUN = UPOS.index("PROPN"), CLASSES.index("n")
_NOMINAL = frozenset(map(UPOS.index, ("NOUN", "PROPN")))
_BEFORE_NOUNS = frozenset(map(UPOS.index, ("DET", "ADP", "ADJ")))
_ADVERB = UPOS.index("ADV")
_LONGEST_ACRONYM = 5
_TYPICAL_SIMILARITY = 0.6  # of an expression's vector to its sense's
# After these a verb is in its base form, so "to found" is not a form of "find".
_BEFORE_BASE_FORMS = frozenset({
    "to", "please", "will", "would", "can", "could", "shall", "should", "may", "might", "must",
    "do", "does", "did", "'ll", "wo", "ca",
})  # fmt: skip
_PEOPLE = ("1:18:", "1:14:")
_NAMED_WITH_HYPHENS = ("1:05:", "1:20:")  # animals and plants, such as the orchid adam-and-eve
_CLITICS = {"n't": "not", "'ll": "will", "wo": "will", "ca": "can", "sha": "shall", "'d": "would"}


def _is_verb(candidates: Candidates) -> bool:
    return all(key and key.startswith("2:") for key in candidates.keys)


class English(Spellings):
    def __init__(
        self,
        words: Words,
        settings: Settings,
        store: SenseStore | None = None,
        groups: Groups | None = None,
    ) -> None:
        """Without a `store`, the tag head alone decides which words get a sense."""
        super().__init__(
            words,
            settings,
            groups,
            cache(lambda row: bool(store and is_offensive(store.lexicon, row))),
        )
        self._store, self._names = store, store and Names(store, settings.name_similarity)

    def _split_verb(self, forms: Sequence[Form], tags: Tags, particle: int) -> Target | None:
        """The verb that a particle belongs to, when an object stands between them."""
        for at in range(particle - 1, max(-1, particle - LONGEST_OBJECT - 2), -1):
            if tags[at][TAG] in _CLAUSE_BREAKS:
                break
            if CLASSES[int(tags[at][CLASS])] == "v":
                keys = [
                    f"{b}_{forms[particle].key}" for b, ok in forms[at].bases.items() if "v" in ok
                ]
                entries = [e for key in keys for e in self._words.get(key).entries if e.pos == "v"]
                candidates = self._candidates(entries) if at < particle - 1 else None
                return Target((at, particle), candidates) if candidates else None
        return None

    def _single(self, form: Form, row: Sequence[float], *, insist: bool) -> Candidates | None:
        """A word's candidates in its likeliest part of speech, and in others if that is doubtful."""
        best = int(row[CLASS])
        own = self.in_class(form, CLASSES[best])
        if own and row[PROBABILITIES + best] >= 1 - self._settings.doubt:
            return own
        if not (own or insist) and row[TAG] in _NO_FALLBACK:
            return None
        least = (
            row[PROBABILITIES + best] * self._settings.doubt / 2 if own else 0
        )  # less cannot compete
        by_class = [
            self.in_class(form, pos) if row[PROBABILITIES + i] >= least else None
            for i, pos in enumerate(CLASSES)
        ]
        return across_classes(by_class, row, self._settings.doubt)

    def _reconsider(self, form: Form, row: Sequence[float], q: Array) -> Sequence[float]:
        """The row of a word that the tag head gave no class, changed if it should have one.

        SemCor teaches the head to pass over names. But "Congress", or "University" in a longer
        name, lies near one of its senses, where "Wood" in "Mr Wood" lies near none.
        """
        changed = list(row)
        if row[TAG] == _PROPN:
            nouns = self.in_class(form, "n")
            if nouns and self._names and self._names.is_meant(nouns, q):
                changed[CLASS], changed[PROBABILITIES + _NOUN] = _NOUN, 1.0
            return changed
        if row[TAG] in _PREPOSITIONS:  # their probability comes from expressions, such as "in fact"
            return row
        probabilities = row[PROBABILITIES : PROBABILITIES + len(CLASSES)]
        best = max(range(1, len(CLASSES)), key=probabilities.__getitem__)
        if probabilities[best] > self._settings.open_chance and self.in_class(form, CLASSES[best]):
            changed[CLASS] = best
        return changed

    def _given(self, word: str, row: Sequence[float], given: Given) -> Candidates | None:
        lemma, upos, wanted = given
        form = self.form(word)
        if wanted is False or not (wanted or any(map(str.isalpha, word))):
            return None
        pos = TO_CLASS.get(upos or "")
        if upos == "AUX" and (wanted or CLASSES[int(row[CLASS])] == "v"):
            pos = "v"  # tag sets call the copula an auxiliary, and WordNet has senses for it
        if not wanted:
            # Other taggers' VERB may be an auxiliary, and their PROPN a name that WordNet lacks.
            unsure = upos in (None, "PROPN") or (upos == "VERB" and UPOS[int(row[TAG])] == "AUX")
            unsure &= " " not in word  # the caller has already taken it for one expression
            if (unsure and not row[CLASS]) or (upos and not pos) or is_address(word):
                return None
        if lemma and len(lemma) <= LONGEST_WORD:
            likely = pos or CLASSES[int(row[CLASS])]
            found = self._exact(lemma, likely) if likely else None
            if found := found or (None if pos else self._exact(lemma, "nvar")):
                return found
        if pos:
            return self.in_class(form, pos)
        return self._single(form, row, insist=bool(wanted) or " " in word)

    def targets(
        self, words: Sequence[str], tags: Tags, vectors: Array, given: Sequence[Given] | None
    ) -> list[Target]:
        forms = self.forms(words)
        free = given is None or all(known.wanted is None for known in given)
        found: dict[int, Target] = {}
        last, after, sure = len(words) - 1, 0, 1 - self._settings.open_chance
        for at, (form, row) in enumerate(zip(forms, tags, strict=True)):
            if at < after:
                continue
            if free and at < last:
                following, expression = forms[at + 1].bases, None
                if form.followers and (
                    not following or len(following) > 1 or not form.followers.isdisjoint(following)
                ):
                    expression = self._expression(words, forms, tags, vectors, at)
                if words[at + 1] in HYPHENS and (not expression or _is_verb(expression[1])):
                    expression = self._closed_up(words, tags, at) or expression
                if expression:
                    found[at], after = expression, expression[0][-1] + 1
                    continue
            if free and row[PARTICLE] > 0 and (split := self._split_verb(forms, tags, at)):
                verb = split[0][0]
                if verb in found and len(found[verb][0]) == 1:
                    found[verb] = split
                    continue
            if not row[CLASS] and (row[PROBABILITIES] < sure or row[TAG] == _PROPN):
                row = self._reconsider(form, row, vectors[at])
            if given is not None:
                candidates = self._given(words[at], row, given[at])
            else:
                candidates = self._single(form, row, insist=False) if row[CLASS] else None
            if free and not (given and given[at].lemma):
                candidates = self._as_spelt(words, tags, at, candidates)
            if candidates:
                found[at] = Target((at,), candidates)
        return list(found.values())

    def part(self, word: str, row: Sequence[float]) -> Candidates | None:
        if row[TAG] in _NO_FALLBACK and not row[CLASS]:
            return None
        found = self._single(self.form(word), row, insist=False)
        return None if found and all(map(self._offensive, found.rows)) else found

    def _as_spelt(
        self, words: Sequence[str], tags: Tags, at: int, found: Candidates | None
    ) -> Candidates | None:
        """A word's candidates, narrowed by its capitals, its accents and the word before it."""
        word, names = words[at], self._names
        if found and found.lemmas[0] != found.lemmas[-1]:
            found = self._base_form(words, tags, at, found)
        if (
            names
            and found
            and None in found.keys
            and word.islower()
            and not "".join(words).islower()
        ):
            kinds = zip(found.keys, names.spellings(found), strict=True)
            found = found.only(key is not None or x.islower() for key, x in kinds) or found
        if not names or (word.islower() and word.isascii()):
            return found
        if not word.isascii():
            nouns = self.in_class(self.form(word), "n")
            return (nouns and names.loans(word, nouns)) or found
        if 1 < len(word) <= _LONGEST_ACRONYM and word.isupper() and any(map(str.islower, words)):
            nominal = tags[at][TAG] in _NOMINAL or (at > 0 and tags[at - 1][TAG] in _BEFORE_NOUNS)
            nouns = self.in_class(self.form(word), "n") if nominal else None
            if acronyms := nouns and names.acronyms(word, nouns):
                return acronyms
            if tags[at][TAG] == _PROPN and found and None not in found.keys:
                return None
        if (
            found
            and word.istitle()
            and any(map(self._offensive, found.rows))
            and (at or tags[at][TAG] == _PROPN or all(map(self._offensive, found.rows)))
        ):
            return self._inoffensive(words, found, at)
        return found

    def _inoffensive(self, words: Sequence[str], found: Candidates, at: int) -> Candidates | None:
        """A capital alone makes "Mick" a name; after "a" or "the" it is a word for a kind of person."""
        if {word.lower() for word in words[max(0, at - 2) : at]} & {"a", "an", "the"} or words[
            at
        ].endswith("s"):
            return found
        return found.only(not self._offensive(row) for row in found.rows)

    def _base_form(
        self, words: Sequence[str], tags: Tags, at: int, found: Candidates
    ) -> Candidates:
        before = next(
            (
                i
                for i in reversed(range(at))
                if tags[i][TAG] != _ADVERB and words[i] not in ("not", "n't")
            ),
            None,
        )
        key = self.form(words[at]).key
        if (
            before is None
            or words[before].lower() not in _BEFORE_BASE_FORMS
            or tags[before][TAG] in _NOMINAL
        ):
            return found
        verbs = [bool(own and own.startswith("2:")) for own in found.keys]
        if not any(verb and lemma == key for verb, lemma in zip(verbs, found.lemmas, strict=True)):
            return found
        return (
            found.only(not v or x == key for v, x in zip(verbs, found.lemmas, strict=True)) or found
        )

    def _expression(
        self, words: Sequence[str], forms: Sequence[Form], tags: Tags, vectors: Array, start: int
    ) -> Target | None:
        """The longest entry at `start` that is meant as one expression."""
        for places, listed in reversed(self._matches(words, forms, start)):
            written = words[start : places[-1] + 1]
            # The encoder has never seen an added phrase, so it gets no say on one.
            if None in listed.keys or "_" in written:
                return Target(places, listed)
            candidates = self._as_written(words, vectors, places, listed)
            if candidates and self._linked(written, tags, vectors, Target(places, candidates)) > 0:
                return Target(places, candidates)
        return None

    def _as_written(
        self, words: Sequence[str], vectors: Array, places: tuple[int, ...], listed: Candidates
    ) -> Candidates | None:
        """Without the names that the text has no capitals for, nor slurs that it gives no sign of:
        the words of "the red man turns green" have a plain meaning of their own."""
        if not (self._store and self._names):
            return listed
        kept = [True] * len(listed.rows)
        if any(map(self._offensive, listed.rows)) and not speaks_of_abuse(
            self._store, np.delete(vectors, places, 0)
        ):
            kept = [
                not (self._offensive(row) and str(key)[:5] in _PEOPLE)
                for row, key in zip(listed.rows, listed.keys, strict=True)
            ]
        if "".join(words[i] for i in places).islower() and not "".join(words).islower():
            names = (
                all(part[:1].isupper() for part in x.split("_"))
                for x in self._names.spellings(listed)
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
        if self._store and settings.expression_similarity:
            q = normalise(vectors.take(places, axis=0).sum(axis=0))
            similarity = float((self._store.vectors.rows(candidates.rows) @ q).max())
            odds += settings.expression_similarity * (similarity - _TYPICAL_SIMILARITY)
        return odds

    def _closed_up(self, words: Sequence[str], tags: Tags, start: int) -> Target | None:
        """Two words and their hyphen, where WordNet spells them as one: "take-off"."""
        parts = words[start : start + 3]
        if len(parts) < 3 or parts[1] not in HYPHENS or min(map(len, parts[::2])) < 2:
            return None
        if not (tags[start][CLASS] or tags[start + 2][CLASS]):  # the hyphen may be a dash
            return None
        candidates = across_classes(
            self.by_class(self.form(parts[0] + parts[2])), tags[start + 2], 0
        )
        return Target((start, start + 1, start + 2), candidates) if candidates else None

    def lemma(self, word: str, upos: str) -> str:
        form = self.form(word)
        if form.key in _CLITICS and upos in ("AUX", "PART"):
            return _CLITICS[form.key]
        pos = "v" if upos == "AUX" else TO_CLASS.get(upos, "")
        candidates = self.in_class(form, pos)
        if upos == "PROPN" or word == "I" or is_address(word):
            return word
        if candidates is None:
            return word.lower()
        return candidates.lemmas[candidates.priors.index(max(candidates.priors))]
