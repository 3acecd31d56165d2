"""A text with its tokens and mentions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from senseindex._util.types import Span
from senseindex.results.mention import Mention
from senseindex.results.scored import Scored
from senseindex.results.token import Token


class Document:
    """A text with its tokens and mentions."""

    __slots__ = (
        "_chosen",
        "_lang",
        "_lemma",
        "_mentions",
        "_scored",
        "_spans",
        "_tags",
        "_text",
        "_tokens",
    )

    def __init__(
        self,
        text: str,
        lang: str,
        spans: Sequence[Span],
        tags: Sequence[str],
        lemma: Callable[[int, str | None], str],
        scored: Sequence[tuple[Scored, Sequence[int]]],
    ) -> None:
        """`lemma` gives a token's from its number and that of the mention that it makes by itself.
        `scored` pairs each window with the numbers of its mentions that are to be kept."""
        self._text, self._lang, self._spans, self._tags = text, lang, spans, tags
        self._lemma, self._scored = lemma, scored
        self._chosen: list[str | None] | None = None
        self._tokens: tuple[Token, ...] | None = None
        self._mentions: tuple[Mention, ...] | None = None

    @property
    def text(self) -> str:
        """The text as it was given."""
        return self._text

    @property
    def lang(self) -> str:
        """The code of the language that it was read as."""
        return self._lang

    @property
    def mentions(self) -> tuple[Mention, ...]:
        """In order of their first characters. A split expression has other mentions inside it."""
        if self._mentions is None:
            self._mentions = tuple(Mention(self, s, i) for s, kept in self._scored for i in kept)
        return self._mentions

    def _token(self, number: int) -> Token:
        """One token, for those who need not hold them all."""
        if self._tokens is not None:
            return self._tokens[number]
        if self._chosen is None:
            chosen: list[str | None] = [None] * len(self._spans)
            for scored, _ in self._scored:
                for (words, candidates), best in zip(scored.targets, scored.best, strict=True):
                    if len(words) == 1:
                        chosen[scored.first + words[0]] = candidates.lemmas[best]
            self._chosen = chosen
        (start, end), lemma = self._spans[number], self._lemma(number, self._chosen[number])
        return Token(self._text[start:end], start, end, lemma, self._tags[number])

    @property
    def tokens(self) -> tuple[Token, ...]:
        """Every token, punctuation too."""
        if self._tokens is None:
            self._tokens = tuple(map(self._token, range(len(self._spans))))
        return self._tokens

    def token_mentions(self) -> list[Mention | None]:
        """For each token, the mention that it is part of."""
        found: list[Mention | None] = [None] * len(self._spans)
        for mention in self.mentions:
            for number in mention.token_indices:
                found[number] = mention
        return found

    def to_dict(self) -> dict[str, Any]:
        """The text, tokens and mentions, as JSON can hold them."""
        return {
            "text": self._text,
            "tokens": [token.to_dict() for token in self.tokens],
            "mentions": [mention.to_dict() for mention in self.mentions],
        }

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """For passing between processes. Tokens are made first, since that needs the lexicons."""
        names = ("_lang", "_scored", "_spans", "_tags", "_text")
        state = {name: getattr(self, name) for name in names}
        return None, {**state, "_tokens": self.tokens, "_mentions": None}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        text = self._text if len(self._text) < 60 else self._text[:57] + "..."
        return f"Document({text!r}, {len(self.mentions)} mentions)"

    def _repr_html_(self) -> str:
        from senseindex.integrations.notebook import render

        return render(self)
