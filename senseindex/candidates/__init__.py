"""Step 3: from words to the senses that they may have."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple, Protocol

from senseindex._util.types import Array
from senseindex.store.lexicon import Entry
from senseindex.text.given import Given
from senseindex.text.tags import PROBABILITIES


class Candidates(NamedTuple):
    """Parallel lists with one item a sense."""

    rows: list[int]
    priors: list[float]
    lemmas: list[str]
    keys: list[str | None]  # the sense key after its "%", where there is one
    guessed: int = 0  # how many at the end came from no lexicon entry

    @classmethod
    def of(cls, senses: Iterable[tuple[int, float, str, str | None]]) -> Candidates | None:
        """Gather (row, prior, lemma, key), keeping the first place and best prior of a repeat."""
        best: dict[int, tuple[int, float, str, str | None]] = {}
        for sense in senses:
            if sense[0] not in best or sense[1] > best[sense[0]][1]:
                best[sense[0]] = sense
        return cls(*map(list, zip(*best.values(), strict=True))) if best else None  # type: ignore[arg-type]

    def only(self, kept: Iterable[bool]) -> Candidates | None:
        return Candidates.of(compress(self.shifted(0), kept))

    def shifted(self, amount: float) -> list[tuple[int, float, str, str | None]]:
        priors = [prior + amount for prior in self.priors]
        return list(zip(self.rows, priors, self.lemmas, self.keys, strict=True))


class Target(NamedTuple):
    """The words of a window that make one mention."""

    words: tuple[int, ...]
    candidates: Candidates


Tags = Sequence[Sequence[float]]  # a row a word, laid out as in senseindex.text.tags


def across_classes(
    by_class: Sequence[Candidates | None], row: Sequence[float], doubt: float
) -> Candidates | None:
    """For a doubtful tag: the senses of each plausible part of speech, weighted by its probability."""
    options = [(row[PROBABILITIES + i], found) for i, found in enumerate(by_class) if found]
    floor = max((probability for probability, _ in options), default=0) * doubt / 2
    return Candidates.of(
        sense
        for probability, found in options
        if probability >= floor
        for sense in found.shifted(math.log(probability + 1e-9))
    )


class Analyzer(Protocol):
    """What the pipeline needs to know of a language."""

    def targets(
        self, words: Sequence[str], tags: Tags, vectors: Array, given: Sequence[Given] | None
    ) -> list[Target]:
        """The mentions of one window, in order."""

    def part(self, word: str, row: Sequence[float]) -> Candidates | None:
        """What a word of an expression could mean by itself."""

    def lemma(self, word: str, upos: str) -> str:
        """The lemma of a token that is not a mention of its own."""

    def entries(self, word: str, pos: str) -> list[Entry]:
        """The lexicon's entries that `word` may be a form of."""
