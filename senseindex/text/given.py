"""Tokens, with what the caller or a preprocessor already knows of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from senseindex._util.checks import count, integer, text
from senseindex._util.types import Span
from senseindex.errors import InputError
from senseindex.text.tags import as_upos
from senseindex.text.tokens import join_tokens


class Given(NamedTuple):
    """What the caller knows of a token."""

    lemma: str | None = None
    pos: str | None = None  # UPOS
    wanted: bool | None = None  # True: answer if at all possible; False: leave alone


class Tokens(NamedTuple):
    """A tokenised text, with whatever else is known of it."""

    text: str
    spans: Sequence[Span]
    given: Sequence[Given] | None = None
    sentences: Sequence[Span] | None = None  # ranges of tokens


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
    wanted = None if targets is None else {integer(target, "A target") for target in targets}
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
