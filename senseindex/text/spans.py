"""A long text's spans and tokens, in a tenth of the memory that lists of them take."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from senseindex._util.types import Span

LONG_TEXT = 200_000  # characters


class PackedSpans(Sequence[Span]):
    def __init__(self, spans: Iterable[Span]) -> None:
        flat = array("i", chain.from_iterable(spans))
        self._starts, self._ends = flat[::2], flat[1::2]

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return list(zip(self._starts[at], self._ends[at], strict=True))
        return self._starts[at], self._ends[at]

    def __iter__(self) -> Iterator[Span]:
        return zip(self._starts, self._ends, strict=True)


class _Slices(Sequence[str]):
    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        self._text, self._spans = text, spans

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self._text[a:b] for a, b in self._spans[at]]
        return self._text[slice(*self._spans[at])]

    def __iter__(self) -> Iterator[str]:
        return (self._text[a:b] for a, b in self._spans)


def stored_spans(text: str, spans: Iterable[Span]) -> Sequence[Span]:
    return PackedSpans(spans) if len(text) > LONG_TEXT else list(spans)


def token_texts(text: str, spans: Sequence[Span]) -> Sequence[str]:
    return _Slices(text, spans) if len(text) > LONG_TEXT else [text[a:b] for a, b in spans]
