"""A word or expression of a text, with its sense."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates import Candidates
from senseindex.results.scored import Scored
from senseindex.results.sense import Group, Sense
from senseindex.results.token import Token
from senseindex.scoring.groups import GroupRows, english_groups, foreign_groups

if TYPE_CHECKING:
    from senseindex.results.document import Document


class Candidate(NamedTuple):
    """A sense that a mention may have, and how likely it is."""

    sense: Sense
    probability: float

    def to_dict(self) -> dict[str, Any]:
        return {"sense": self.sense.to_dict(), "probability": self.probability}


class GroupCandidate(NamedTuple):
    """A group of a mention's candidates, and the sum of their probabilities."""

    group: Group
    probability: float

    def to_dict(self) -> dict[str, Any]:
        return {"group": self.group.to_dict(), "probability": self.probability}


def _rounded(probability: float) -> float:
    return int(probability * 1e6 + 0.5) / 1e6  # `round` to six places goes through decimal digits


class Mention:
    """A content word or multi-word expression, with its sense."""

    __slots__ = ("_document", "_number", "_scored")

    def __init__(self, document: Document, scored: Scored, number: int) -> None:
        self._document, self._scored, self._number = document, scored, number

    @property
    def _candidates(self) -> Candidates:
        return self._scored.targets[self._number].candidates

    @property
    def _best(self) -> int:
        return self._scored.best[self._number]

    @property
    def token_indices(self) -> tuple[int, ...]:
        """The places of `tokens` in the document's."""
        return tuple(self._scored.first + i for i in self._scored.targets[self._number].words)

    @property
    def tokens(self) -> tuple[Token, ...]:
        """The tokens that make it up, without any that stand inside a split expression."""
        return tuple(map(self._document._token, self.token_indices))

    @property
    def start(self) -> int:
        """Where it starts in the text as that was given."""
        scored = self._scored
        return self._document._spans[scored.first + scored.targets[self._number].words[0]][0]

    @property
    def end(self) -> int:
        """One past its last character."""
        scored = self._scored
        return self._document._spans[scored.first + scored.targets[self._number].words[-1]][1]

    @property
    def text(self) -> str:
        """`document.text[start:end]`."""
        return self._document.text[self.start : self.end]

    @property
    def sense(self) -> Sense:
        """The likeliest of its candidates."""
        scored, number = self._scored, self._number
        return Sense(scored.store, scored.targets[number].candidates.rows[scored.best[number]])

    @property
    def lemma(self) -> str:
        """The lexicon's word that has `sense`, with underscores for spaces."""
        return self._candidates.lemmas[self._best]

    @property
    def pos(self) -> str:
        """UPOS. It follows the sense, so a copula is a VERB here and an AUX as a token."""
        pos, tags = self.sense.pos, self._document._tags
        named = pos == "NOUN" and all(tags[i] == "PROPN" for i in self.token_indices)
        return "PROPN" if named else pos

    @property
    def sense_key(self) -> str | None:
        """Such as "bank%1:17:01::". It is None where the lemma is not one of WordNet's."""
        key = self._candidates.keys[self._best]
        return f"{self.lemma}%{key}" if key else None

    @property
    def probability(self) -> float:
        """The calibrated probability of `sense`, among the candidates."""
        return _rounded(self._scored.probabilities[self._number][self._best])

    @property
    def fit(self) -> float:
        """The calibrated probability that any candidate is what the word means here."""
        return _rounded(self._scored.fits[self._number])

    def _ranked(self) -> list[tuple[int, float]]:
        rows, probabilities = self._candidates.rows, self._scored.probabilities[self._number]
        order = sorted(range(len(rows)), key=probabilities.__getitem__, reverse=True)
        return [(rows[i], _rounded(probabilities[i])) for i in order]

    @property
    def candidates(self) -> list[Candidate]:
        """Every sense that was considered, best first."""
        return [Candidate(Sense(self._scored.store, row), p) for row, p in self._ranked()]

    def _ranked_groups(self) -> list[tuple[GroupRows, float]]:
        store, own = self._scored.store, self._candidates
        if self._document.lang == "en":
            groups = english_groups(store, own.lemmas, own.rows)
        else:
            groups = foreign_groups(store, own.rows)
        sums: dict[GroupRows, float] = defaultdict(float)
        for group, probability in zip(
            groups, self._scored.probabilities[self._number], strict=True
        ):
            sums[group] += probability
        return [(group, _rounded(p)) for group, p in sorted(sums.items(), key=lambda x: -x[1])]

    @property
    def groups(self) -> list[GroupCandidate]:
        """The candidates at a dictionary's grain, best first."""
        store = self._scored.store
        return [GroupCandidate(Group.of(store, group), p) for group, p in self._ranked_groups()]

    @property
    def parts(self) -> tuple[Mention, ...]:
        """For an expression, the mentions that its words would get: "interest" in "interest rate"."""
        numbers = self._scored.parts.get(self._number, ())
        return tuple(Mention(self._document, self._scored, number) for number in numbers)

    @property
    def listed(self) -> list[Sense]:
        """The candidates that the lexicon lists for this word, in its order."""
        own = self._candidates
        return [Sense(self._scored.store, row) for row in own.rows[: len(own.rows) - own.guessed]]

    @property
    def guessed(self) -> bool:
        """Whether no lexicon lists this sense for this word, and it was found some other way."""
        return self._best >= len(self._candidates.rows) - self._candidates.guessed

    @property
    def vector(self) -> Array:
        """Its unit vector in the sense space."""
        return np.array(self._scored.vector_table()[self._number])

    def to_dict(self) -> dict[str, Any]:
        """Its main attributes, as JSON can hold them."""
        return {
            **self._plain_fields(),
            "sense": self.sense.to_dict(),
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "groups": [group.to_dict() for group in self.groups],
            "parts": [part.to_dict() for part in self.parts],
        }

    def _plain_fields(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "start": self.start,
            "end": self.end,
            "lemma": self.lemma,
            "pos": self.pos,
            "sense_key": self.sense_key,
            "probability": self.probability,
            "fit": self.fit,
            "guessed": self.guessed,
            "tokens": [token.to_dict() for token in self.tokens],
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mention) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.start, self.end, self.sense))

    def __repr__(self) -> str:
        place = f"{self.text!r}, {self.start}, {self.end}"
        return f"Mention({place}, {self.sense.name}, {self.probability:.2f})"
