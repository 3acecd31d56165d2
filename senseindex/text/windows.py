"""Choose the tokens that the encoder reads with each stretch of a document."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from senseindex._util.types import Span
from senseindex.text.tokens import pack

BESIDE, RELATED = 2, 2  # sentences on each side, and by TF-IDF, as in SACE
BLOCK = 200  # related sentences are sought within blocks of this many, which keeps the cost linear
MAX_TOKENS = 380  # about 512 pieces


class Window(NamedTuple):
    own: Span  # the tokens that get their senses from this pass
    read: Sequence[Span]  # the tokens that the encoder sees, in order; `own` is one of these


def windows(
    words: Sequence[str],
    sentences: Sequence[Span],
    mode: str,
    size: int,
    breaks: Iterable[int] = (),
) -> Iterator[Window]:
    if mode == "window":
        return (Window(own, (own,)) for own in pack(sentences, size, set(breaks)))
    parts = [part for sentence in sentences for part in pack([sentence], size)]
    if mode == "sentence":
        return (Window(own, (own,)) for own in parts)
    return _with_document_context(words, parts)


def related_sentences(sentences: Sequence[Sequence[str]]) -> list[list[int]]:
    """For each sentence, the RELATED closest by TF-IDF (equation 8) that are not beside it."""
    counts = [
        Counter(word.lower() for word in sentence if word.isalpha()) for sentence in sentences
    ]
    frequency = Counter(word for own in counts for word in own)
    vectors, postings = [], defaultdict(list)
    for number, own in enumerate(counts):
        weights = {word: n * math.log(len(counts) / frequency[word]) for word, n in own.items()}
        length = math.hypot(*weights.values()) or 1
        vectors.append({word: weight / length for word, weight in weights.items() if weight})
        for word, weight in vectors[-1].items():
            postings[word].append((number, weight))
    related = []
    for number, vector in enumerate(vectors):
        scores: dict[int, float] = defaultdict(float)
        for word, weight in vector.items():
            for other, other_weight in postings[word]:
                scores[other] += weight * other_weight
        far = [other for other in scores if abs(other - number) > BESIDE]
        related.append(sorted(far, key=lambda other: (-scores[other], other))[:RELATED])
    return related


def _with_document_context(words: Sequence[str], parts: Sequence[Span]) -> Iterator[Window]:
    """SACE's word-level context: neighbours and related sentences, less the furthest if too long."""
    for first in range(0, len(parts), BLOCK):
        block = [words[a:b] for a, b in parts[first : first + BLOCK]]
        for number, related in enumerate(related_sentences(block), first):
            beside = range(max(0, number - BESIDE), min(len(parts), number + BESIDE + 1))
            by_distance = sorted(
                (abs(i - number), i) for i in [*beside, *(first + i for i in related)]
            )
            chosen = [i for _, i in by_distance]
            while len(chosen) > 1 and sum(parts[i][1] - parts[i][0] for i in chosen) > MAX_TOKENS:
                chosen.pop()
            yield Window(parts[number], [parts[i] for i in sorted(chosen)])
