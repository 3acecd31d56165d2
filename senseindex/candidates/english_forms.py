"""English spellings: the lemmas, expressions and candidate senses that each may stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from senseindex import scoring
from senseindex._util.memo import Memo
from senseindex.candidates import Candidates, Target
from senseindex.settings import Settings
from senseindex.store.groups import Groups, relative_shares
from senseindex.store.lexicon import Entry, Words, word_key
from senseindex.text.morphology import INFLECTED_ENDS, regular_bases, strip_accents
from senseindex.text.tags import (
    CLASSES,
)
from senseindex.text.tokens import is_address

LONGEST_WORD = 100  # characters; nothing longer is in a lexicon, or worth keeping in a cache
HYPHENS = frozenset("-\u2010\u2011")
JOINERS = HYPHENS | {"_"}
# What WordNet's expressions have where a text has a pronoun: "make up one's mind".
_STAND_INS = {
    **dict.fromkeys(("my", "your", "his", "her", "its", "our", "their"), ("one_'s", "someone_'s")),
    **dict.fromkeys(
        (
            "myself",
            "yourself",
            "himself",
            "herself",
            "itself",
            "ourselves",
            "yourselves",
            "themselves",
        ),
        ("oneself",),
    ),
}
_WRITTEN_APART = {"per": {"cent": "percent"}, "any": {"more": "anymore"}}
_UNINFLECTED = "nvar"  # a word as it is spelt may be of any part of speech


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


class Spellings:
    def __init__(
        self,
        words: Words,
        settings: Settings,
        groups: Groups | None = None,
        offensive: Callable[[int], bool] = lambda row: False,
        modern: Callable[[int], bool] = lambda row: False,
    ) -> None:
        self.offensive, self._modern = offensive, modern
        self.words, self._settings, self._groups = words, settings, groups or Groups()
        self._form = Memo(self._analyse, 30_000, LONGEST_WORD)
        self._exact = lru_cache(10_000)(self.lemma_candidates)
        self._prior = lru_cache(None)(self._find_prior)

    def form(self, word: str) -> Form:
        return self._form[word]

    def forms(self, words: Sequence[str]) -> list[Form]:
        return list(map(self._form.__getitem__, words))

    def _find_prior(self, count: float, rank: int) -> float:
        settings = self._settings
        return float(scoring.prior(count, rank, settings.count_weight, settings.rank_weight))

    def candidates(self, entries: Sequence[Entry]) -> Candidates | None:
        senses = []
        for entry in entries:
            shares = relative_shares(self._groups.of(entry.lemma, entry.pos))
            for rank, (row, count, key) in enumerate(entry.senses):
                # An added sense has no sense key, and no place in WordNet's order to hold against it.
                prior = self._prior(count, rank if key else 0)
                prior += self._settings.share_weight * shares.get(row, 0)
                prior -= self._settings.offensive_penalty * self.offensive(row)
                if key is None and entry.senses[0][2] and self._modern(row):
                    prior -= self._settings.modern_penalty
                senses.append((row, prior, entry.lemma, key))
        return Candidates.of(senses)

    def _bases(self, key: str, pos: str) -> list[str]:
        irregular = self.words.get(key).bases.get(pos)
        return [key, *(irregular or regular_bases(key, pos))]

    def entries(self, word: str, pos: str) -> list[Entry]:
        return self._entries(word_key(word), pos)

    def _entries(self, key: str, pos: str) -> list[Entry]:
        get = self.words.get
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
        key = word_key(word) if len(word) <= LONGEST_WORD else ""
        if not key:
            return _NO_FORM
        record, is_plain = self.words.get(key), word.isalpha()
        bases = {key: _UNINFLECTED}
        if key in _STAND_INS or key in _WRITTEN_APART:
            bases |= dict.fromkeys(_STAND_INS.get(key, ()), _UNINFLECTED)
            return Form(key, bases, record.followers.union(_WRITTEN_APART.get(key, ())), True, {})
        if is_plain and not (record.bases or key.endswith(INFLECTED_ENDS)):  # most words
            return Form(key, bases, record.followers, True, {})
        for pos in "nv":
            for base in self._bases(key, pos)[1:]:
                if pos not in bases.setdefault(base, ""):
                    bases[base] += pos
        sets = [found for base in bases if (found := self.words.get(base).followers)]
        followers = sets[0] if len(sets) == 1 else frozenset().union(*sets)
        is_word = is_plain or (any(map(str.isalpha, word)) and not is_address(word))
        return Form(key, bases, followers, is_word, {})

    def in_class(self, form: Form, pos: str) -> Candidates | None:
        if not (pos and form.is_word):
            return None
        if pos not in form.found:
            form.found[pos] = self.candidates(self._entries(form.key, pos))
        return form.found[pos]

    def by_class(self, form: Form) -> list[Candidates | None]:
        """In the order of CLASSES."""
        return [self.in_class(form, pos) for pos in CLASSES]

    def lemma_candidates(self, lemma: str, classes: str) -> Candidates | None:
        """The senses of a lemma as it is spelt, else of what it may be a form of."""
        entries = [e for e in self.words.get(word_key(lemma)).entries if e.pos in classes]
        spelt = [e for e in entries if e.lemma == lemma.lower().replace(" ", "_")]
        return self.candidates(
            spelt or entries or [e for pos in classes for e in self.entries(lemma, pos)]
        )

    def expressions(self, words: Sequence[str]) -> Iterator[tuple[tuple[int, ...], Candidates]]:
        """Every run of words that spells a multi-word entry, whether or not it is meant as one."""
        forms = self.forms(words)
        for start in range(len(words) - 1):
            yield from self.matches(words, forms, start)

    def matches(self, words: Sequence[str], forms: Sequence[Form], start: int) -> list[Target]:
        """The entries that start at one word, shortest first."""
        get, matches = self.words.get, list[Target]()
        paths, places = forms[start].bases, [start]
        following = forms[start + 1].key
        if solid := _WRITTEN_APART.get(forms[start].key, {}).get(following):
            whole = self.lemma_candidates(solid, _UNINFLECTED)
            matches += [Target((start, start + 1), whole)] if whole else []
        for at in range(start + 1, len(words)):
            places.append(at)
            if words[at] in JOINERS and words[at - 1] not in JOINERS:
                continue
            paths = {
                f"{path}_{base}": left
                for path, classes in paths.items()
                for base, inflects in forms[at].bases.items()
                if base.partition("_")[0] in get(path).followers
                and (left := _still_possible(classes, inflects))
            }
            if not paths:
                break
            found = [e for path, ok in paths.items() for e in get(path).entries if e.pos in ok]
            if candidates := self.candidates(found):
                matches.append(Target(tuple(places), candidates))
        return matches
