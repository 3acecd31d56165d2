"""A token."""

from __future__ import annotations

from typing import Any, NamedTuple


class Token(NamedTuple):
    """A word or a mark. `start` and `end` index the text, and `pos` is a UPOS tag."""

    text: str
    start: int
    end: int
    lemma: str
    pos: str

    def to_dict(self) -> dict[str, Any]:
        text, start, end, lemma, pos = self
        return {"text": text, "start": start, "end": end, "lemma": lemma, "pos": pos}
