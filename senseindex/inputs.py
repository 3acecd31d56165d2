"""Check what callers pass to `SenseIndex`, and say plainly what is wrong with it."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from senseindex.candidates import Given
from senseindex.errors import InputError
from senseindex.pipeline import Tokens
from senseindex.text.tags import as_upos
from senseindex.text.tokens import join_tokens
from senseindex.types import Span

MOST_CHARACTERS = 20_000_000


def text(value: Any) -> str:
    if not isinstance(value, str):
        hint = " Decode it first." if isinstance(value, bytes) else ""
        raise InputError(f"Expected text (str), not {type(value).__name__}.{hint}")
    if len(value) > MOST_CHARACTERS:
        raise InputError(
            f"The text has {len(value):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Split it into several texts."
        )
    return value


def _integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}.") from None


def count(value: Any, name: str) -> int:
    if _integer(value, name) < 1:
        raise InputError(f"{name} must be at least 1, not {value}.")
    return int(value)


def span(within: str, start: Any, end: Any) -> Span:
    """The span without any white space at its ends."""
    start, end = _integer(start, "start"), _integer(end, "end")
    if not 0 <= start < end <= len(within):
        raise InputError(
            f"{start}:{end} is not a span of the text. It needs 0 <= start < end <= {len(within)}."
        )
    inner = within[start:end]
    start += len(inner) - len(inner.lstrip())
    return start, start + len(inner.strip())


def own_tokens(
    tokens: Sequence[str],
    lemmas: Sequence[str | None] | None,
    pos: Sequence[str | None] | None,
    targets: Iterable[int] | None,
    sentence_lengths: Sequence[int] | None,
) -> Tokens:
    if isinstance(tokens, str | bytes):
        raise InputError("annotate_tokens takes a list of tokens. For a string, use annotate.")
    joined, spans = join_tokens([text(token) for token in tokens])
    size = len(spans)
    for name, column in (("lemmas", lemmas), ("pos", pos)):
        if column is not None and len(column) != size:
            raise InputError(
                f"{name} has {len(column)} items for {size} tokens. Fill gaps with None."
            )
    wanted = None if targets is None else {_integer(target, "A target") for target in targets}
    if wanted and not 0 <= min(wanted) <= max(wanted) < size:
        raise InputError(f"targets must be numbers of tokens, from 0 to {size - 1}.")
    given = [
        Given(
            text(lemmas[i]) if lemmas is not None and lemmas[i] else None,
            as_upos(tag) if pos is not None and (tag := pos[i]) else None,
            None if wanted is None else i in wanted,
        )
        for i in range(size)
    ]
    if sentence_lengths is None:
        return Tokens(text(joined), spans, given)
    ends = list(accumulate((count(n, "A sentence's length") for n in sentence_lengths), initial=0))
    if ends[-1] != size:
        raise InputError(f"sentence_lengths add up to {ends[-1]}, and there are {size} tokens.")
    return Tokens(text(joined), spans, given, list(pairwise(ends)))
