"""English: from words and their tags to lemmas, expressions and candidate senses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from senseindex import scoring
from senseindex.candidates import Candidates, Given, Tags, Target, across_classes
from senseindex.settings import Settings
from senseindex.store.lexicon import Entry, Words, word_key
from senseindex.store.vectors import Vectors
from senseindex.text.morphology import INFLECTED_ENDS, regular_bases, strip_accents
from senseindex.text.tags import (
    CHANCES,
    CLASS,
    CLASSES,
    ENDS,
    PARTICLE,
    STARTS,
    TAG,
    TO_CLASS,
    UPOS,
)
from senseindex.text.tokens import is_address
from senseindex.types import Array

LONGEST_WORD = 100  # characters; nothing longer is in a lexicon, or worth keeping in a cache
LONGEST_OBJECT = 4  # words between a verb and its particle
_UNINFLECTED = "nvar"  # a word as it is spelt may be of any part of speech
_HYPHENS = frozenset("-\u2010\u2011")
_CLAUSE_BREAKS = frozenset(UPOS.index(tag) for tag in ("PUNCT", "SCONJ", "CCONJ", "AUX"))
_NO_FALLBACK = frozenset(
    map(UPOS.index, ("PROPN", "PRON", "DET", "ADP", "CCONJ", "SCONJ", "PART", "PUNCT", "SYM"))
)
_PREPOSITIONS = frozenset(map(UPOS.index, ("ADP", "SCONJ")))
_PROPN, _NOUN = UPOS.index("PROPN"), CLASSES.index("n")
# Anyone's name lies fairly near a namesake in WordNet, so a person has to fit better.
_PERSON, _PERSON_MARGIN = "1:18:", 0.2
_CLITICS = {"n't": "not", "'ll": "will", "wo": "will", "ca": "can", "sha": "shall", "'d": "would"}


class Form(NamedTuple):
    """All that is known of one spelling."""

    key: str
    bases: dict[str, str]  # each key that it may stand for: the parts of speech in which it does
    followers: frozenset[str]  # what may follow any of those keys in an expression
    is_word: bool  # not a number, sign or address
    found: dict[str, Candidates | None]  # by part of speech, each filled in when first asked for


_NO_FORM = Form("", {}, frozenset(), False, {})


def _still_possible(classes: str, inflects: str) -> str:
    """The parts of speech left to an expression, after a word that is a form in `inflects`.

    Any of a noun's words may be inflected, and just one of a verb's ("took place", "dry cleans").
    """
    if inflects == _UNINFLECTED:
        return classes
    return inflects if classes == _UNINFLECTED else "n" * ("n" in classes and "n" in inflects)


class English:
    def __init__(self, words: Words, settings: Settings, senses: Vectors | None = None) -> None:
        """Without `senses`, the tag head alone decides which words get one."""
        self._words, self._settings, self._senses = words, settings, senses
        self._has_prior = bool(settings.count_weight or settings.rank_weight)
        self._form = lru_cache(30_000)(self._analyse)
        self._exact = lru_cache(10_000)(self.lemma_candidates)
        self._prior = lru_cache(None)(self._find_prior)

    def form(self, word: str) -> Form:
        return self._form(word) if len(word) <= LONGEST_WORD else _NO_FORM

    def _find_prior(self, count: float, rank: int) -> float:
        settings = self._settings
        return float(scoring.prior(count, rank, settings.count_weight, settings.rank_weight))

    def _candidates(self, entries: Sequence[Entry]) -> Candidates | None:
        if len(entries) == 1 and entries[0].senses and not self._has_prior:  # the usual case
            rows, _, keys = map(list, zip(*entries[0].senses, strict=True))
            return Candidates(rows, [0.0] * len(rows), [entries[0].lemma] * len(rows), keys)
        # A user's own sense has no sense key, and no place in WordNet's order to hold against it.
        senses = [
            (row, self._prior(count, rank if key else 0), entry.lemma, key)
            for entry in entries
            for rank, (row, count, key) in enumerate(entry.senses)
        ]
        return Candidates.of(senses) if senses else None

    def _bases(self, key: str, pos: str) -> list[str]:
        irregular = self._words.get(key).bases.get(pos)
        return [key, *(irregular or regular_bases(key, pos))]

    def entries(self, word: str, pos: str) -> list[Entry]:
        return self._entries(word_key(word), pos)

    def _entries(self, key: str, pos: str) -> list[Entry]:
        get = self._words.get
        head, _, rest = key.partition("_")
        keys = self._bases(key, pos)
        if rest:
            start, _, last = key.rpartition("_")
            keys += [f"{base}_{rest}" for base in self._bases(head, pos)]
            keys += [f"{start}_{base}" for base in self._bases(last, pos)]
        found = [e for k in dict.fromkeys(keys) for e in get(k).entries if e.pos == pos]
        if found or (key.isalpha() and key.isascii()):
            return found
        plain = strip_accents(key).replace("_", "").rstrip(".")  # café, co-operate, Dec.
        return [e for k in self._bases(plain, pos) for e in get(k).entries if e.pos == pos]

    def _analyse(self, word: str) -> Form:
        key = word_key(word)
        if not key:
            return _NO_FORM
        record, is_plain = self._words.get(key), word.isalpha()
        bases = {key: _UNINFLECTED}
        if is_plain and not (record.bases or key.endswith(INFLECTED_ENDS)):  # most words
            return Form(key, bases, record.followers, True, {})
        for pos in "nv":
            for base in self._bases(key, pos)[1:]:
                if pos not in bases.setdefault(base, ""):
                    bases[base] += pos
        sets = [found for base in bases if (found := self._words.get(base).followers)]
        followers = sets[0] if len(sets) == 1 else frozenset().union(*sets)
        is_word = is_plain or (any(map(str.isalpha, word)) and not is_address(word))
        return Form(key, bases, followers, is_word, {})

    def in_class(self, form: Form, pos: str) -> Candidates | None:
        if not (pos and form.is_word):
            return None
        if pos not in form.found:
            form.found[pos] = self._candidates(self._entries(form.key, pos))
        return form.found[pos]

    def by_class(self, form: Form) -> list[Candidates | None]:
        """In the order of CLASSES."""
        return [self.in_class(form, pos) for pos in CLASSES]

    def lemma_candidates(self, lemma: str, classes: str) -> Candidates | None:
        """The senses of a lemma as it is spelt, else of what it may be a form of."""
        entries = [e for e in self._words.get(word_key(lemma)).entries if e.pos in classes]
        spelt = [e for e in entries if e.lemma == lemma.lower().replace(" ", "_")]
        return self._candidates(
            spelt or entries or [e for pos in classes for e in self.entries(lemma, pos)]
        )

    def expressions(self, words: Sequence[str]) -> Iterator[tuple[tuple[int, ...], Candidates]]:
        """Every run of words that spells a multi-word entry, whether or not it is meant as one."""
        forms = list(map(self.form, words))
        for start in range(len(words) - 1):
            yield from self._matches(words, forms, start)

    def _matches(self, words: Sequence[str], forms: Sequence[Form], start: int) -> list[Target]:
        """The entries that start at one word, shortest first."""
        get, matches = self._words.get, []
        paths, places = forms[start].bases, [start]
        for at in range(start + 1, len(words)):
            places.append(at)
            if words[at] in _HYPHENS and words[at - 1] not in _HYPHENS:
                continue
            paths = {
                f"{path}_{base}": left
                for path, classes in paths.items()
                for base, inflects in forms[at].bases.items()
                if base in get(path).followers and (left := _still_possible(classes, inflects))
            }
            if not paths:
                break
            found = [e for path, ok in paths.items() for e in get(path).entries if e.pos in ok]
            if candidates := self._candidates(found):
                matches.append((tuple(places), candidates))
        return matches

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
        if own and row[CHANCES + best] >= 1 - self._settings.doubt:
            return own
        if not (own or insist) and row[TAG] in _NO_FALLBACK:
            return None
        return across_classes(self.by_class(form), row, self._settings.doubt)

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
                changed[CLASS], changed[CHANCES + _NOUN] = _NOUN, 1.0
            return changed
        if row[TAG] in _PREPOSITIONS:  # their chance comes from expressions, such as "in fact"
            return row
        chances = row[CHANCES : CHANCES + len(CLASSES)]
        best = max(range(1, len(CLASSES)), key=chances.__getitem__)
        if chances[best] > self._settings.open_chance and self.in_class(form, CLASSES[best]):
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
        forms = list(map(self.form, words))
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
                if not (following or expression):
                    expression = self._closed_up(words, tags, at)
                if expression:
                    found[at], after = expression, expression[0][-1] + 1
                    continue
            if free and row[PARTICLE] > 0 and (split := self._split_verb(forms, tags, at)):
                verb = split[0][0]
                if verb in found and len(found[verb][0]) == 1:
                    found[verb] = split
                    continue
            if not row[CLASS] and (row[CHANCES] < sure or row[TAG] == _PROPN):
                row = self._reconsider(form, row, vectors[at])
            if given is not None:
                candidates = self._given(words[at], row, given[at])
            else:
                candidates = self._single(form, row, insist=False) if row[CLASS] else None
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
            if "-" in candidates.lemmas[0] and _HYPHENS.isdisjoint(words[start : places[-1]]):
                linked -= settings.hyphen_penalty  # "Adam and Eve" is seldom the orchid adam-and-eve
            # The encoder has never seen a user's own phrase, so it gets no say on one.
            if linked > 0 or None in candidates.keys:
                return places, candidates
        return None

    def _closed_up(self, words: Sequence[str], tags: Tags, start: int) -> Target | None:
        """Two words and their hyphen, where WordNet spells them as one: "take-off"."""
        parts = words[start : start + 3]
        if len(parts) < 3 or parts[1] not in _HYPHENS or min(map(len, parts[::2])) < 2:
            return None
        if not (tags[start][CLASS] or tags[start + 2][CLASS]):  # the hyphen may be a dash
            return None
        candidates = across_classes(self.by_class(self.form(parts[0] + parts[2])), tags[start + 2], 0)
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
