"""The head that maps a whole phrase into the sense space."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from senseindex._util.types import Array
from senseindex.encoders.student import StudentEncoder
from senseindex.scoring import Tensor, normalise
from senseindex.store.arrays import map_arrays
from senseindex.text.tokens import tokenize

PHRASE_WORDS = 200


def phrase_vectors(weights: Mapping[str, Tensor], summaries: Tensor) -> Tensor:
    x = (summaries - weights["mean"]) / weights["deviation"]
    hidden = x @ weights["hidden"] + weights["hidden_bias"]
    return normalise(
        x @ weights["skip"] + (hidden * (hidden > 0)) @ weights["out"] + weights["bias"]
    )


def phrase_words(text: str) -> list[str]:
    return [text[a:b] for a, b in tokenize(text)]


class PhraseEncoder:
    def __init__(self, student: StudentEncoder, path: Path) -> None:
        self._student = student
        self._weights = {name: x.astype(np.float32) for name, x in map_arrays(path).items()}

    def encode(self, words: list[str]) -> Array:
        """A unit vector for at least one and at most PHRASE_WORDS words."""
        return np.asarray(phrase_vectors(self._weights, self._student.summary(words)))
