"""One window's mentions, as the pipeline leaves them."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates import Target
from senseindex.scoring.fit import GUESSES_RIGHT, fits
from senseindex.settings import Settings
from senseindex.store.senses import SenseStore


@dataclass(slots=True)
class Scored:
    store: SenseStore
    settings: Settings
    first: int  # the document's number for the window's first token
    targets: list[Target]  # the mentions, then the parts of those that are expressions
    parts: dict[int, range]  # for an expression's number, its parts'
    probabilities: Sequence[Sequence[float]]  # of each target's candidates
    best: list[int]
    vectors: Array | Callable[[], Array]  # [targets, width], or what computes them again
    _fits: Sequence[float] | None = None

    def vector_table(self) -> Array:
        return self.vectors() if callable(self.vectors) else self.vectors

    @property
    def fits(self) -> Sequence[float]:
        if self._fits is None:
            candidates = [target.candidates for target in self.targets]
            found = fits(self.store, self.settings, self.vector_table(), candidates)
            guessed = [
                best >= len(x.rows) - x.guessed
                for x, best in zip(candidates, self.best, strict=True)
            ]
            self._fits = array("d", np.where(guessed, found * GUESSES_RIGHT, found))
        return self._fits

    def shrink(self, recompute: Callable[[], Array]) -> None:
        """For a long text: the vectors are most of its memory, and few callers read them."""
        self._fits, self.vectors = self.fits, recompute
        self.probabilities = [
            array("d", row) if len(row) > 1 else (1.0,) for row in self.probabilities
        ]

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        state = {name: getattr(self, name) for name in Scored.__slots__}
        return None, {**state, "vectors": self.vector_table()}
