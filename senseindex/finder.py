"""Find one word's mentions in a text, without encoding the windows that lack it."""

from __future__ import annotations

from collections.abc import Iterable

from senseindex._util.memo import Memo
from senseindex.errors import InputError
from senseindex.pipeline import Pipeline
from senseindex.results import Mention
from senseindex.store.lexicon import word_key
from senseindex.text.given import Tokens
from senseindex.text.spans import token_texts

_REMEMBERED, _LONGEST = 200_000, 100


class WordFinder:
    def __init__(self, pipeline: Pipeline, word: str) -> None:
        """`word` is taken for a lemma if it is one, and else for a form of one."""
        self._pipeline, key = pipeline, word_key(word.strip()[:_LONGEST])
        lemmas = self._lemmas(word.strip()[:_LONGEST])
        if not lemmas:
            raise InputError(
                f"The lexicon has no senses for {word!r:.80}. Try `senseindex search`."
            )
        self._wanted = {key} if key in lemmas else lemmas
        self._pieces = {max(lemma.split("_"), key=len) for lemma in self._wanted}
        self._is_sign = Memo(self._may_be, _REMEMBERED, _LONGEST).__getitem__

    def _lemmas(self, word: str) -> set[str]:
        entries = self._pipeline.analyzer.entries
        return {word_key(entry.lemma) for pos in "nvar" for entry in entries(word, pos)}

    def _may_be(self, token: str) -> bool:
        """Whether a token may be the word, or the longest word of the expression."""
        forms = {word_key(token), *(self._lemmas(token) if len(token) <= _LONGEST else ())}
        return not (self._pieces.isdisjoint(forms) and self._wanted.isdisjoint(forms))

    def __call__(self, tokens: Tokens) -> list[Mention]:
        signs = map(self._is_sign, token_texts(tokens.text, tokens.spans))
        if not (only := [number for number, is_sign in enumerate(signs) if is_sign]):
            return []
        return self.among(self._pipeline.run(tokens, only).mentions)

    def among(self, mentions: Iterable[Mention]) -> list[Mention]:
        """Those that are the word, by themselves or as a part of an expression."""
        return [x for m in mentions for x in (m, *m.parts) if word_key(x.lemma) in self._wanted]
