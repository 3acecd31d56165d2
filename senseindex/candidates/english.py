"""English: from a window's words and tags to its mentions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from senseindex._util.types import Array
from senseindex.candidates import Candidates, Tags, Target, across_classes
from senseindex.candidates.english_clues import Clues
from senseindex.candidates.english_expressions import Expressions
from senseindex.candidates.english_forms import HYPHENS, LONGEST_WORD, Form, Spellings
from senseindex.candidates.offensive import is_offensive
from senseindex.settings import Settings
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Words
from senseindex.store.senses import SenseStore
from senseindex.text.given import Given
from senseindex.text.tags import (
    CLASS,
    CLASSES,
    PARTICLE,
    PROBABILITIES,
    TAG,
    TO_CLASS,
    UPOS,
)
from senseindex.text.tokens import is_address

_NO_FALLBACK = frozenset(
    map(UPOS.index, ("PROPN", "PRON", "DET", "ADP", "CCONJ", "SCONJ", "PART", "PUNCT", "SYM"))
)
_PREPOSITIONS = frozenset(map(UPOS.index, ("ADP", "SCONJ")))
_PROPN, _NOUN = UPOS.index("PROPN"), CLASSES.index("n")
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
            lambda row: bool(store and store.lexicon.record(row).inventory),
        )
        self._expressions = Expressions(self, settings, store)
        self._clues = store and Clues(self, store, settings.name_similarity)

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
            if nouns and self._clues and self._clues.is_meant(nouns, q):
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
                    expression = self._expressions.longest(words, forms, tags, vectors, at)
                if words[at + 1] in HYPHENS and (not expression or _is_verb(expression[1])):
                    expression = self._expressions.closed_up(words, tags, at) or expression
                if expression:
                    found[at], after = expression, expression[0][-1] + 1
                    continue
            if (
                free
                and row[PARTICLE] > 0
                and (split := self._expressions.split_verb(forms, tags, at))
            ):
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
            if free and self._clues and not (given and given[at].lemma):
                candidates = self._clues.narrow(words, tags, at, candidates)
            if candidates:
                found[at] = Target((at,), candidates)
        return list(found.values())

    def part(self, word: str, row: Sequence[float]) -> Candidates | None:
        if row[TAG] in _NO_FALLBACK and not row[CLASS]:
            return None
        found = self._single(self.form(word), row, insist=False)
        return None if found and all(map(self.offensive, found.rows)) else found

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
