"""Find a foreign word in its lexicon: as it is, by its lemma, or failing that by its parts."""

from __future__ import annotations

import re
from itertools import islice, takewhile
from operator import methodcaller

from senseindex.errors import require
from senseindex.store.lexicon import Entry, Words, foreign_key

NO_SIMPLEMMA = frozenset({"af", "eu", "ja", "ko", "vi", "zh"})
_SIMPLEMMA_CODES = {"hr": "hbs", "sr": "hbs"}
_COMPOUNDING = frozenset({"af", "da", "de", "et", "fi", "hu", "nb", "nl", "sv"})
# What may be written onto the front of a word, and onto the end of one with no lemmatiser.
_PREFIXES = {
    "ar": ("وال", "بال", "فال", "لل", "ال", "و", "ب", "ل"),
    "he": ("וה", "שה", "מה", "ה", "ב", "ל", "ו", "מ", "ש"),
}
_SUFFIXES = {
    "ko": "에서는 으로는 에서 에게 으로 까지 부터 처럼 보다 은 는 이 가 을 를 의 에 와 과 도 로 만",
    "eu": "arekin etatik aren etan atik ari ean tik ren ak ek an ko ra en a k",
    "af": "tjies tjie ers te de e s",
}
# simplemma gives one lemma a form, so a verb that is spelt like a noun or adjective ("toca",
# "vivo") gets that one's. These are finite endings, and the infinitives' that may replace them.
_CONJUGATIONS = {
    "es": ("o a as e es an en ado ido ada ida", "ar er ir"),
    "pt": ("o a as e es am em ado ido ada ida", "ar er ir"),
    "ca": ("o a es en at ada", "ar re ir"),
    "it": ("o a i e ano ato ito uto ata ita uta", "are ere ire"),
    "fr": ("e es ent é ée és ées", "er"),
    "de": ("e t st", "en"),
}
# The past of "to be" and of "to go" are one form.
_ALSO_FORMS_OF = {
    "es": dict.fromkeys(("fui", "fuiste", "fue", "fuimos", "fuisteis", "fueron"), "ir"),
    "pt": dict.fromkeys(("fui", "foste", "foi", "fomos", "fostes", "foram"), "ir"),
}
# Serbian is written in two alphabets, and its lexicon has some words in the Latin one alone.
_SERBIAN = "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š"
_TO_LATIN = dict(zip(map(ord, "абвгдђежзијклљмнњопрстћуфхцчџш"), _SERBIAN.split(), strict=True))
_SHORTEST_HEAD, _LONGEST_ENDING, _NEARBY = 4, 3, 60


class Lemmas:
    def __init__(self, lang: str, words: Words) -> None:
        self._lang, self._words = lang, words
        self._simplemma = None if lang in NO_SIMPLEMMA else require("simplemma", "multi")
        self._suffixes = _SUFFIXES.get(lang, "").split()

    def lemma(self, word: str) -> str:
        if self._simplemma is None or not word.isprintable() or not word.strip():
            return word
        return str(
            self._simplemma.lemmatize(word, lang=_SIMPLEMMA_CODES.get(self._lang, self._lang))
        )

    def keys(self, word: str) -> list[str]:
        """The keys that a word may be a form of."""
        forms = [word, self.lemma(word)]
        if not word.islower():
            forms.append(self.lemma(word.lower()))
        if self._lang == "de":  # Switzerland and capitals have no ß
            usual = word.capitalize() if word.isupper() else word
            sharp = [f"{usual[: m.start()]}ß{usual[m.end() :]}" for m in re.finditer("ss", usual)]
            known = [x for x in sharp if self._simplemma and self._simplemma.is_known(x, lang="de")]
            forms = [*known, *map(self.lemma, known), *forms]
        if other := _ALSO_FORMS_OF.get(self._lang, {}).get(word.lower()):
            forms.append(other)
        if self._lang == "sr":
            latin = word.lower().translate(_TO_LATIN)
            forms += [latin, self.lemma(latin)]
        return list(dict.fromkeys(map(foreign_key, forms)))

    def exact(self, key: str, pos: str) -> list[Entry]:
        return [entry for entry in self._words.get(key).entries if entry.pos == pos]

    def entries(self, word: str, pos: str) -> list[Entry]:
        if found := [entry for key in self.keys(word) for entry in self.exact(key, pos)]:
            return found
        stems = [word.removeprefix(prefix) for prefix in _PREFIXES.get(self._lang, ())]
        stems += [word.removesuffix(suffix) for suffix in self._suffixes]
        if pos == "v":
            endings, infinitives = map(str.split, _CONJUGATIONS.get(self._lang, ("", "")))
            roots = [word[: -len(x)].lower() for x in endings if word[2:].lower().endswith(x)]
            if found := [
                e for x in roots for y in infinitives for e in self.exact(foreign_key(x + y), pos)
            ]:
                return found
        for stem in stems:
            if stem not in ("", word) and (
                found := [e for key in self.keys(stem) for e in self.exact(key, pos)]
            ):
                return found
        return []

    def relatives(self, word: str, pos: str) -> list[Entry]:
        """For a word that is missing: the head of a compound or phrase, and words of the same stem."""
        key, found = foreign_key(word), []
        if "_" in key:
            parts = key.split("_")
            return self.entries(parts[-1 if self._lang in _COMPOUNDING else 0], pos)
        if self._lang in _COMPOUNDING and pos == "n":
            heads = (
                self.entries(key[at:].capitalize(), pos)
                for at in range(3, len(key) - _SHORTEST_HEAD + 1)
            )
            found = next(filter(None, heads), [])
        shortest = 1 if self._lang in ("ja", "ko") else 3
        for size in range(len(key), max(shortest, len(key) - _LONGEST_ENDING) - 1, -1):
            stem = key[:size]
            nearby = takewhile(methodcaller("startswith", stem), self._words.table.keys_from(stem))
            short = [
                other for other in islice(nearby, _NEARBY) if len(other) <= size + _LONGEST_ENDING
            ]
            if same_stem := [entry for other in short for entry in self.exact(other, pos)]:
                return found + same_stem
        return found
