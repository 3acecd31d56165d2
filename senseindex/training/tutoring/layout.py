"""Many windows of text as flat arrays, from which a batch can be taken with no Python loop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from tokenizers import Tokenizer

from senseindex.encoders.context import WordPieces, running_text_inputs
from senseindex.text.tokens import spacing
from senseindex.types import Array, Span

LINKS = 2  # of the expressions that start at one word, the longest are kept
Split = tuple[Sequence[int], Sequence[int], Array, Array]  # ids, kinds; words' first and end pieces


def split_running(tokenizer: Tokenizer, words: Sequence[str], spans: Sequence[Span]) -> Split:
    """A window as the teacher reads it at query time."""
    ids, member = running_text_inputs(tokenizer, words, spacing(spans))
    first = member.argmax(axis=1)
    return ids.tolist(), [0] * len(ids), first, first + member.sum(axis=1).astype(np.int64)


def split_words(pieces: WordPieces, words: Sequence[str]) -> Split:
    """A window as the student reads it."""
    ids, shapes, owners = pieces.inputs(words)
    edges = np.searchsorted(owners[1:-1], np.arange(len(words) + 1)) + 1
    return ids, shapes, edges[:-1], edges[1:]


def flatten(name: str, splits: Sequence[Split]) -> dict[str, Array]:
    arrays = {
        part: np.concatenate([split[i] for split in splits]).astype(np.int32)
        for i, part in enumerate(("ids", "kinds", "first", "end"))
    }
    arrays["pieces"] = np.array([len(split[0]) for split in splits], np.int32)
    arrays["words"] = np.array([len(split[2]) for split in splits], np.int32)
    return {f"{name}.{part}": array for part, array in arrays.items()}


def link_table(words: int, links: Iterable[tuple[int, int, int]]) -> Array:
    """[words, LINKS, 2] how far on each expression ends, or 0 for none; and its label."""
    table = np.zeros((words, LINKS, 2), np.int8)
    for first, last, label in links:
        table[first] = [(last - first, label), *table[first, :-1].tolist()]
    return table


def join(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
