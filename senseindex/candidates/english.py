"""English: from a window's words and tags to its mentions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates import Candidates, Tags, Target, across_classes
from senseindex.candidates.english_forms import HYPHENS, LONGEST_WORD, Form, Spellings
from senseindex.settings import Settings
from senseindex.store.lexicon import Words
from senseindex.store.vectors import Vectors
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
# Anyone's name lies fairly near a namesake in WordNet, so a person has to fit better.
_PERSON, _PERSON_MARGIN = "1:18:", 0.2
_CLITICS = {"n't": "not", "'ll": "will", "wo": "will", "ca": "can", "sha": "shall", "'d": "would"}


def _is_verb(candidates: Candidates) -> bool:
    return all(key and key.startswith("2:") for key in candidates.keys)


class English(Spellings):
    def __init__(self, words: Words, settings: Settings, senses: Vectors | None = None) -> None:
        """Without `senses`, the tag head alone decides which words get one."""
        super().__init__(words, settings)
        self._senses = senses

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
                return ((at, particle), candidates) if candidates else None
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

    def _is_meant(self, nouns: Candidates, q: Array) -> bool:
        """Whether a word of a name has one of its senses as a noun."""
        if None in nouns.keys:  # a user who has added a sense to a name wants it found
            return True
        if self._senses is None:
            return False
        fits = np.vecdot(self._senses.rows(nouns.rows), q).tolist()
        return any(
            fit - _PERSON_MARGIN * str(key).startswith(_PERSON) > self._settings.name_similarity
            for fit, key in zip(fits, nouns.keys, strict=True)
        )

    def _reconsider(self, form: Form, row: Sequence[float], q: Array) -> Sequence[float]:
        """The row of a word that the tag head gave no class, changed if it should have one.

        SemCor teaches the head to pass over names. But "Congress", or "University" in a longer
        name, lies near one of its senses, where "Wood" in "Mr Wood" lies near none.
        """
        changed = list(row)
        if row[TAG] == _PROPN:
            if (nouns := self.in_class(form, "n")) and self._is_meant(nouns, q):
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
                if form.followers and not (following and form.followers.isdisjoint(following)):
                    expression = self._expression(words, forms, tags, at)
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
            elif row[CLASS]:
                candidates = self._single(form, row, insist=False)
            else:
                continue
            if candidates:
                found[at] = ((at,), candidates)
        return list(found.values())

    def _expression(
        self, words: Sequence[str], forms: Sequence[Form], tags: Tags, start: int
    ) -> Target | None:
        """The longest entry at `start` that the encoder takes for one expression."""
        settings = self._settings
        for places, candidates in reversed(self._matches(words, forms, start)):
            linked = tags[start][STARTS] + tags[places[-1]][ENDS] + settings.expression_bias
            if "-" in candidates.lemmas[0] and HYPHENS.isdisjoint(words[start : places[-1]]):
                linked -= (
                    settings.hyphen_penalty
                )  # "Adam and Eve" is seldom the orchid adam-and-eve
            # The encoder has never seen a user's own phrase, so it gets no say on one.
            if linked > 0 or None in candidates.keys:
                return places, candidates
        return None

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
        return ((start, start + 1, start + 2), candidates) if candidates else None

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
