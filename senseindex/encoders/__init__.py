"""Step 2: one pass over a window gives every word's vector and tags."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol

from senseindex._util.types import Array


class Encoder(Protocol):
    def encode(self, words: Sequence[str], spaced: Iterable[bool]) -> list[Array]:
        """Unit vectors [words, width], then rows of tags [words, tags] if it has a tag head.

        `spaced` tells whether white space stands before each word. One window is one run of the
        model: with dynamic int8, batch mates and padding would change the result.
        """
