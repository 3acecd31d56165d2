"""The small English encoder, which ships whole."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from senseindex._util.types import Array
from senseindex.encoders.pieces import (
    WordPieces,
    load_tokenizer,
)
from senseindex.encoders.session import open_session


class StudentEncoder:
    """The small English encoder, which ships whole."""

    def __init__(self, model: Path, tokenizer: Path, threads: int | None, device: str) -> None:
        self.session = open_session(model, threads, device)
        self.pieces = WordPieces(load_tokenizer(tokenizer))

    def feed(self, words: Sequence[str]) -> dict[str, Array]:
        table = self.pieces.table(words)
        return {"ids": table[:1], "shapes": table[1:2], "owners": table[2]}

    def encode(self, words: Sequence[str], spaced: Iterable[bool] = ()) -> list[Array]:
        return self.session.run(["vectors", "tags"], self.feed(words))

    def summary(self, words: Sequence[str]) -> Array:
        """What the phrase head takes: the means of the first, middle and last layers."""
        return self.session.run(["summary"], self.feed(words))[0][0]
