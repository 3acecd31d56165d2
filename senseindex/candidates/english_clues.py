"""What capitals, accents and the word before say about an English word's candidates."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from senseindex._util.types import Array
from senseindex.candidates import Candidates, Tags
from senseindex.candidates.english_forms import Spellings
from senseindex.store.lexicon import SenseRecord, word_key
from senseindex.store.senses import SenseStore
from senseindex.text.tags import TAG, UPOS

# Anyone's name lies fairly near a namesake in WordNet, so a person has to fit better.
PERSON_MARGIN = 0.2
# A capital on a word for one of these makes it a brand or a surname: a Jaguar, Shell, Mr Wood.
_THINGS = frozenset({"noun.animal", "noun.plant", "noun.food", "noun.body", "noun.substance"})
# WordNet has no accents, so it files these loans with the English words that they then look like.
_LOANS = {
    "rosé": ("blush_wine.n.01",), "résumé": ("curriculum_vitae.n.01", "sketch.n.03"),
    "resumé": ("curriculum_vitae.n.01", "sketch.n.03"), "pâté": ("pate.n.01",),
    "exposé": ("expose.n.01",), "lamé": ("lame.n.02",), "saké": ("sake.n.02",),
    "maté": ("mate.n.07", "mate.n.09"), "piqué": ("pique.n.01",),
}  # fmt: skip


_NOMINAL = frozenset(map(UPOS.index, ("NOUN", "PROPN")))
_BEFORE_NOUNS = frozenset(map(UPOS.index, ("DET", "ADP", "ADJ")))
_ADVERB = UPOS.index("ADV")
_LONGEST_ACRONYM = 5
# After these a verb is in its base form, so "to found" is not a form of "find".
_BEFORE_BASE_FORMS = frozenset({
    "to", "please", "will", "would", "can", "could", "shall", "should", "may", "might", "must",
    "do", "does", "did", "'ll", "wo", "ca",
})  # fmt: skip
_PROPN = UPOS.index("PROPN")


def cased_lemmas(store: SenseStore, candidates: Candidates) -> list[str]:
    """Each candidate's lemma in the letter case that its synset has it in."""
    return [
        next((x for x in store.lexicon.record(row).lemmas if x.lower() == lemma), lemma)
        for row, lemma in zip(candidates.rows, candidates.lemmas, strict=True)
    ]


class Clues:
    def __init__(self, spellings: Spellings, store: SenseStore, least_similarity: float) -> None:
        self._spellings, self._store, self._least = spellings, store, least_similarity

    def narrow(
        self, words: Sequence[str], tags: Tags, at: int, found: Candidates | None
    ) -> Candidates | None:
        word = words[at]
        if found and found.lemmas[0] != found.lemmas[-1]:
            found = self._base_form(words, tags, at, found)
        if not word.isascii():
            return self._loan(word) or found
        if word.islower():
            return (
                self._without_added_names(words, found) if found and None in found.keys else found
            )
        if 1 < len(word) <= _LONGEST_ACRONYM and word.isupper() and any(map(str.islower, words)):
            return self._acronym(word, tags, at, found)
        return self._capitalised(words, tags, at, found) if found and word.istitle() else found

    def _nouns(self, word: str, keep: Callable[[SenseRecord], bool]) -> Candidates | None:
        nouns = self._spellings.in_class(self._spellings.form(word), "n")
        return nouns and nouns.only(keep(self._store.lexicon.record(row)) for row in nouns.rows)

    def _base_form(
        self, words: Sequence[str], tags: Tags, at: int, found: Candidates
    ) -> Candidates:
        before = at - 1
        while before > 0 and (tags[before][TAG] == _ADVERB or words[before] in ("not", "n't")):
            before -= 1
        if (
            before < 0
            or words[before].lower() not in _BEFORE_BASE_FORMS
            or tags[before][TAG] in _NOMINAL
        ):
            return found
        verbs, lemma = [str(key).startswith("2:") for key in found.keys], words[at].lower()
        if (True, lemma) not in zip(verbs, found.lemmas, strict=True):
            return found
        return (
            found.only(not v or x == lemma for v, x in zip(verbs, found.lemmas, strict=True))
            or found
        )

    def _loan(self, word: str) -> Candidates | None:
        names = _LOANS.get(word_key(word).removesuffix("s"), ())
        return self._nouns(word, lambda record: record.name in names) if names else None

    def _without_added_names(self, words: Sequence[str], found: Candidates) -> Candidates:
        """In a text that uses capitals, "apple" is not the company."""
        if "".join(words).islower():
            return found
        kinds = zip(found.keys, cased_lemmas(self._store, found), strict=True)
        return found.only(key is not None or lemma.islower() for key, lemma in kinds) or found

    def _acronym(
        self, word: str, tags: Tags, at: int, found: Candidates | None
    ) -> Candidates | None:
        """Where a noun can stand, the senses whose lemma is written in these very capitals."""
        nominal = tags[at][TAG] in _NOMINAL or (at > 0 and tags[at - 1][TAG] in _BEFORE_NOUNS)
        if acronyms := nominal and self._nouns(word, lambda record: word in record.lemmas):
            return acronyms
        if not found or None in found.keys:
            return found
        other_short_form = all(map(str.istitle, cased_lemmas(self._store, found))) and len(word) < 4
        return None if tags[at][TAG] == _PROPN or other_short_form else found

    def _capitalised(
        self, words: Sequence[str], tags: Tags, at: int, found: Candidates
    ) -> Candidates | None:
        """A capital makes "Mick" a name, unless it has an article or is plural; and "Jaguar" a brand."""
        offensive = list(map(self._spellings.offensive, found.rows))
        if any(offensive) and (at or tags[at][TAG] == _PROPN or all(offensive)):
            article = {"a", "an", "the"} & {word.lower() for word in words[max(0, at - 2) : at]}
            return (
                found
                if article or words[at].endswith("s")
                else found.only(not x for x in offensive)
            )
        amid_lower_case = (
            at > 0 and words[at - 1].islower() and not "".join(words[at + 1 : at + 2]).istitle()
        )
        if not amid_lower_case or None in found.keys:
            return found
        is_thing = self._store.lexicon.record(found.rows[0]).supersense in _THINGS
        return (
            None if is_thing and all(map(str.islower, cased_lemmas(self._store, found))) else found
        )

    def is_meant(self, nouns: Candidates, q: Array) -> bool:
        """Whether a word of a name has one of its senses as a noun."""
        if None in nouns.keys:  # whoever has added a sense to a name wants it found
            return True
        similarities: Sequence[float] = (self._store.vectors.rows(nouns.rows) @ q).tolist()
        best = max(range(len(similarities)), key=similarities.__getitem__)
        kinds = [self._store.lexicon.record(row).supersense for row in nouns.rows]
        if kinds[best] in _THINGS and cased_lemmas(self._store, nouns)[best].islower():
            return False
        return any(
            similarity - PERSON_MARGIN * (kind == "noun.person") > self._least
            for similarity, kind in zip(similarities, kinds, strict=True)
        )
