"""What letter case and accents say about an English word: a name, an acronym or a loan."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from senseindex._util.types import Array
from senseindex.candidates import Candidates
from senseindex.store.lexicon import word_key
from senseindex.store.senses import SenseStore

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


class Names:
    def __init__(self, store: SenseStore, least_similarity: float) -> None:
        self._store, self._least = store, least_similarity

    def spellings(self, candidates: Candidates) -> list[str]:
        """Each candidate's lemma in the letter case that its synset has it in."""
        return [
            next((x for x in self._store.lexicon.record(row).lemmas if x.lower() == lemma), lemma)
            for row, lemma in zip(candidates.rows, candidates.lemmas, strict=True)
        ]

    def acronyms(self, word: str, nouns: Candidates) -> Candidates | None:
        """The senses whose lemma is written in these very capitals."""
        lexicon = self._store.lexicon
        return nouns.only(word in lexicon.record(row).lemmas for row in nouns.rows)

    def loans(self, word: str, nouns: Candidates) -> Candidates | None:
        names = _LOANS.get(unicodedata.normalize("NFC", word_key(word)).removesuffix("s"), ())
        return nouns.only(self._store.lexicon.record(row).name in names for row in nouns.rows)

    def is_meant(self, nouns: Candidates, q: Array) -> bool:
        """Whether a word of a name has one of its senses as a noun."""
        if None in nouns.keys:  # whoever has added a sense to a name wants it found
            return True
        similarities: Sequence[float] = (self._store.vectors.rows(nouns.rows) @ q).tolist()
        best = max(range(len(similarities)), key=similarities.__getitem__)
        kinds = [self._store.lexicon.record(row).supersense for row in nouns.rows]
        if kinds[best] in _THINGS and self.spellings(nouns)[best].islower():
            return False
        return any(
            similarity - PERSON_MARGIN * (kind == "noun.person") > self._least
            for similarity, kind in zip(similarities, kinds, strict=True)
        )
