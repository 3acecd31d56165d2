"""What senseindex returns. Each is an immutable view, and works out an attribute when it is read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from senseindex._util.types import Array, Span
from senseindex.candidates import Target
from senseindex.store.lexicon import RELATIONS, SenseRecord
from senseindex.store.senses import SenseStore
from senseindex.text.tags import TO_UPOS


class Sense:
    """A WordNet synset, or a sense that a user added."""

    __slots__ = ("_store", "_row")

    def __init__(self, store: SenseStore, row: int) -> None:
        self._store, self._row = store, row

    @property
    def _record(self) -> SenseRecord:
        return self._store.lexicon.record(self._row)

    @property
    def name(self) -> str:
        """Such as "bank.n.01", as NLTK 3.10 spells it."""
        return self._record.name

    @property
    def pos(self) -> str:
        """NOUN, VERB, ADJ or ADV."""
        return TO_UPOS[self._record.pos]

    @property
    def offset(self) -> str | None:
        """Such as "09213565n", in WordNet 3.0. Satellite adjectives end in "a"."""
        record = self._record
        return None if record.offset is None else f"{record.offset:08d}{record.pos}"

    @property
    def babelnet_id(self) -> str | None:
        record = self._record
        return None if record.offset is None else f"bn:{self._row + 1:08d}{record.pos}"

    @property
    def definition(self) -> str:
        return self._record.definition

    @property
    def examples(self) -> tuple[str, ...]:
        return tuple(self._record.examples)

    @property
    def lemmas(self) -> tuple[str, ...]:
        return tuple(self._record.lemmas)

    @property
    def supersense(self) -> str | None:
        """The lexicographer file, such as "noun.object"."""
        return self._record.supersense

    @property
    def clusters(self) -> tuple[str, ...]:
        return self._store.cluster_labels(self._row)

    @property
    def vector(self) -> Array:
        return np.asarray(self._store.vectors.rows([self._row])[0])

    @property
    def relations(self) -> dict[str, tuple[Sense, ...]]:
        """Related senses by kind: "hypernyms", "hyponyms", "antonyms", "meronyms" and so on."""
        return {
            RELATIONS[symbol]: tuple(Sense(self._store, row) for row in rows)
            for symbol, rows in self._record.relations.items()
        }

    @property
    def hypernyms(self) -> tuple[Sense, ...]:
        """What this is a kind or an instance of."""
        return self.relations.get("hypernyms", ())

    @property
    def hyponyms(self) -> tuple[Sense, ...]:
        return self.relations.get("hyponyms", ())

    @property
    def keys(self) -> tuple[str, ...]:
        """The sense key of each lemma."""
        lexicon = self._store.lexicon
        return tuple(
            f"{entry.lemma}%{key}"
            for lemma in dict.fromkeys(map(str.lower, self.lemmas))
            for entry in lexicon.entries(lemma)
            for row, _, key in entry.senses
            if row == self._row and key
        )

    def to_nltk(self) -> Any:
        """The `Synset` in NLTK's WordNet, found by offset, so it is right in any NLTK release."""
        from senseindex.integrations.wordnets import to_nltk

        return to_nltk(self)

    def to_wn(self, wordnet: Any) -> Any:
        """The synset in a `wn.Wordnet`, found by sense key; None if that wordnet lacks it."""
        from senseindex.integrations.wordnets import to_wn

        return to_wn(self, wordnet)

    def to_dict(self) -> dict[str, Any]:
        name, pos, offset, supersense, lemmas, definition, examples, _ = self._record
        return {
            "name": name,
            "pos": TO_UPOS[pos],
            "offset": None if offset is None else f"{offset:08d}{pos}",
            "babelnet_id": None if offset is None else f"bn:{self._row + 1:08d}{pos}",
            "definition": definition,
            "examples": examples.copy(),
            "lemmas": lemmas.copy(),
            "supersense": supersense,
            "clusters": list(self.clusters),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sense) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Sense({self.name!r})"


class Token(NamedTuple):
    text: str
    start: int
    end: int
    lemma: str
    pos: str

    def to_dict(self) -> dict[str, Any]:
        text, start, end, lemma, pos = self
        return {"text": text, "start": start, "end": end, "lemma": lemma, "pos": pos}


class Candidate(NamedTuple):
    sense: Sense
    probability: float

    def to_dict(self) -> dict[str, Any]:
        return {"sense": self.sense.to_dict(), "probability": self.probability}


class Scored(NamedTuple):
    """One window's mentions, as the pipeline leaves them."""

    first: int  # the document's number for the window's first token
    targets: list[Target]
    vectors: Array  # [mentions, width]
    probabilities: list[list[float]]  # of each mention's candidates
    best: list[int]


def _rounded(probability: float) -> float:
    return int(probability * 1e6 + 0.5) / 1e6  # `round` to six places goes through decimal digits


class Mention:
    """A content word or multi-word expression, with its sense."""

    __slots__ = ("_document", "_number", "_scored")

    def __init__(self, document: Document, scored: Scored, number: int) -> None:
        self._document, self._scored, self._number = document, scored, number

    @property
    def token_indices(self) -> tuple[int, ...]:
        """The places of `tokens` in the document's."""
        return tuple(self._scored.first + i for i in self._scored.targets[self._number][0])

    @property
    def tokens(self) -> tuple[Token, ...]:
        return tuple(self._document.tokens[i] for i in self.token_indices)

    @property
    def start(self) -> int:
        scored = self._scored
        return self._document._spans[scored.first + scored.targets[self._number][0][0]][0]

    @property
    def end(self) -> int:
        scored = self._scored
        return self._document._spans[scored.first + scored.targets[self._number][0][-1]][1]

    @property
    def text(self) -> str:
        return self._document.text[self.start : self.end]

    def _chosen(self) -> tuple[int, str, str | None]:
        own, best = self._scored.targets[self._number][1], self._scored.best[self._number]
        return own.rows[best], own.lemmas[best], own.keys[best]

    @property
    def sense(self) -> Sense:
        scored, number = self._scored, self._number
        return Sense(self._document._store, scored.targets[number][1].rows[scored.best[number]])

    @property
    def lemma(self) -> str:
        return self._chosen()[1]

    @property
    def pos(self) -> str:
        """UPOS. It follows the sense, so a copula is a VERB here and an AUX as a token."""
        pos, tags = self.sense.pos, self._document._tags
        named = pos == "NOUN" and all(tags[i] == "PROPN" for i in self.token_indices)
        return "PROPN" if named else pos

    @property
    def sense_key(self) -> str | None:
        _, lemma, key = self._chosen()
        return f"{lemma}%{key}" if key else None

    @property
    def probability(self) -> float:
        return _rounded(self._scored.probabilities[self._number][self._scored.best[self._number]])

    def _ranked(self) -> list[tuple[int, float]]:
        rows = self._scored.targets[self._number][1].rows
        probabilities = self._scored.probabilities[self._number]
        order = sorted(range(len(rows)), key=probabilities.__getitem__, reverse=True)
        return [(rows[i], _rounded(probabilities[i])) for i in order]

    @property
    def candidates(self) -> list[Candidate]:
        """Every sense that was considered, best first."""
        store = self._document._store
        return [Candidate(Sense(store, row), probability) for row, probability in self._ranked()]

    @property
    def listed(self) -> list[Sense]:
        """The candidates that the lexicon lists for this word, in its order."""
        own, store = self._scored.targets[self._number][1], self._document._store
        return [Sense(store, row) for row in own.rows[: len(own.rows) - own.guessed]]

    @property
    def guessed(self) -> bool:
        """Whether no lexicon lists this sense for this word, and it was found some other way."""
        own = self._scored.targets[self._number][1]
        return self._scored.best[self._number] >= len(own.rows) - own.guessed

    @property
    def vector(self) -> Array:
        return np.array(self._scored.vectors[self._number])

    def to_dict(self) -> dict[str, Any]:
        return self._as_dict(self.sense.to_dict(), [own.to_dict() for own in self.candidates])

    def _as_dict(self, sense: Any, candidates: Any) -> dict[str, Any]:
        return {
            "text": self.text,
            "start": self.start,
            "end": self.end,
            "lemma": self.lemma,
            "pos": self.pos,
            "sense": sense,
            "sense_key": self.sense_key,
            "probability": self.probability,
            "guessed": self.guessed,
            "candidates": candidates,
            "tokens": [token.to_dict() for token in self.tokens],
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mention) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.start, self.end, self.sense))

    def __repr__(self) -> str:
        place = f"{self.text!r}, {self.start}, {self.end}"
        return f"Mention({place}, {self.sense.name}, {self.probability:.2f})"


class Document:
    """A text with its tokens and mentions."""

    __slots__ = (
        "_store",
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
        spans: Sequence[Span],
        tags: Sequence[str],
        lemma: Callable[[int, str | None], str],
        scored: Sequence[tuple[Scored, Sequence[int]]],
        store: SenseStore,
    ) -> None:
        """`lemma` gives a token's from its number and that of the mention that it makes by itself.
        `scored` pairs each window with the numbers of its mentions that are to be kept."""
        self._text, self._spans, self._tags, self._lemma = text, spans, tags, lemma
        self._scored, self._store = scored, store
        self._tokens: tuple[Token, ...] | None = None
        self._mentions: tuple[Mention, ...] | None = None

    @property
    def text(self) -> str:
        return self._text

    @property
    def mentions(self) -> tuple[Mention, ...]:
        """In order of their first characters. A split expression has other mentions inside it."""
        if self._mentions is None:
            self._mentions = tuple(Mention(self, s, i) for s, kept in self._scored for i in kept)
        return self._mentions

    @property
    def tokens(self) -> tuple[Token, ...]:
        """Every token, punctuation too."""
        if self._tokens is None:
            chosen = {
                scored.first + words[0]: own.lemmas[best]
                for scored, _ in self._scored
                for (words, own), best in zip(scored.targets, scored.best, strict=True)
                if len(words) == 1
            }
            self._tokens = tuple(
                Token(self._text[a:b], a, b, self._lemma(i, chosen.get(i)), self._tags[i])
                for i, (a, b) in enumerate(self._spans)
            )
        return self._tokens

    def token_mentions(self) -> list[Mention | None]:
        """For each token, the mention that it is part of."""
        found: list[Mention | None] = [None] * len(self._spans)
        for mention in self.mentions:
            for number in mention.token_indices:
                found[number] = mention
        return found

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self._text,
            "tokens": [token.to_dict() for token in self.tokens],
            "mentions": [mention.to_dict() for mention in self.mentions],
        }

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """For passing between processes. Tokens are made first, since that needs the lexicons."""
        state = {
            name: getattr(self, name) for name in ("_store", "_scored", "_spans", "_tags", "_text")
        }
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
