"""One language's way from tokens to a Document: windows, encoder, candidates, scores."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial, reduce
from itertools import chain, islice
from operator import add
from typing import NamedTuple

import numpy as np

from senseindex._util import interrupt
from senseindex._util.types import Array
from senseindex.candidates import Analyzer, Target
from senseindex.encoders import Encoder
from senseindex.results import Document
from senseindex.results.scored import Scored
from senseindex.scoring.scorer import Scorer
from senseindex.settings import Settings
from senseindex.store.senses import SenseStore
from senseindex.text.given import Tokens
from senseindex.text.spans import LONG_TEXT, token_texts
from senseindex.text.tags import TAG, UPOS
from senseindex.text.tokens import paragraph_starts, split_sentences
from senseindex.text.windows import Window, windows

_BULK = 4  # windows a thread from which each thread runs windows of its own
_ROUND = 256  # windows handed to the threads at a time


class _Work(NamedTuple):
    """What every window of one text needs."""

    tokens: Tokens
    words: Sequence[str]
    only: Sequence[int] | None


class _Found(NamedTuple):
    tags: list[str]
    targets: list[Target]
    parts: dict[int, range]
    vectors: Array


class Pipeline:
    def __init__(
        self,
        lang: str,
        store: SenseStore,
        encoder: Callable[[int], Encoder],
        analyzer: Analyzer,
        settings: Settings,
        threads: int,
    ) -> None:
        """`encoder` gives the context encoder for a number of threads."""
        self.analyzer, self.settings, self._lang = analyzer, settings, lang
        self._store, self._encoder, self._threads = store, cache(encoder), threads
        self._scorer = Scorer(store, settings)

    def _windows(self, work: _Work) -> list[Window]:
        (text, spans, _, sentences), words, only = work
        mode, size = self.settings.context, self.settings.window
        breaks = paragraph_starts(text, spans)
        if sentences is None and mode == "window" and 0 < len(words) <= size and not breaks:
            return [Window((0, len(words)), ((0, len(words)),))]  # wherever its sentences end
        if sentences is None:
            sentences = split_sentences(text, spans, words)
        parts = windows(words, sentences, mode, size, breaks)
        if only is None:
            return list(parts)
        return [x for x in parts if bisect_left(only, x.own[0]) < bisect_left(only, x.own[1])]

    def _kept(self, scored: Scored) -> Sequence[int]:
        settings = self.settings
        kept: Sequence[int] = range(len(scored.best) - sum(map(len, scored.parts.values())))
        if settings.min_probability:
            kept = [i for i in kept if max(scored.probabilities[i]) >= settings.min_probability]
        return [i for i in kept if scored.fits[i] >= settings.min_fit] if settings.min_fit else kept

    def run(self, tokens: Tokens, only: Sequence[int] | None = None) -> Document:
        """Annotate every token, or `only` those with these numbers, which must be in order."""
        text, spans, given, _ = tokens
        work = _Work(tokens, token_texts(text, spans), only)
        parts, tags, scored = self._windows(work), ["X"] * len(spans), []
        for part, (own_tags, found) in zip(parts, self._map(work, parts), strict=True):
            interrupt.check()
            tags[part.own[0] : part.own[1]] = own_tags
            if found is not None:
                scored.append((found, self._kept(found)))
        if given is not None:
            tags = [known.pos or tag for known, tag in zip(given, tags, strict=True)]

        def lemma(number: int, chosen: str | None) -> str:
            known = given[number].lemma if given is not None else None
            if known or (chosen and tags[number] != "PROPN"):
                return known or chosen or ""
            return self.analyzer.lemma(text[slice(*spans[number])], tags[number])

        return Document(text, self._lang, spans, tags, lemma, scored)

    def _map(
        self, work: _Work, parts: Sequence[Window]
    ) -> Iterable[tuple[list[str], Scored | None]]:
        if not parts:
            return ()
        again = None
        if len(work.tokens.text) > LONG_TEXT:
            again = lru_cache(1)(lambda window: self._find(self._encoder(1), work, window).vectors)
        if self._threads == 1 or len(parts) < _BULK * self._threads:
            return map(partial(self._score, self._encoder(self._threads), work, again), parts)
        # A window's products are too small to share well, so in bulk each thread takes whole ones.
        score, waiting = partial(self._score, self._encoder(1), work, again), iter(parts)
        with ThreadPoolExecutor(self._threads) as pool:
            rounds = iter(lambda: list(islice(waiting, _ROUND)), [])
            return list(chain.from_iterable(pool.map(score, some) for some in rounds))

    def _score(
        self, encoder: Encoder, work: _Work, again: Callable[[Window], Array] | None, window: Window
    ) -> tuple[list[str], Scored | None]:
        tags, targets, parts, q = self._find(encoder, work, window)
        if not targets:
            return tags, None
        probabilities = self._scorer.probabilities(q, [target.candidates for target in targets])
        best = [row.index(max(row)) for row in probabilities]
        scored = Scored(
            self._store, self.settings, window.own[0], targets, parts, probabilities, best, q
        )
        if again:
            scored.shrink(partial(again, window))
        return tags, scored

    def _find(self, encoder: Encoder, work: _Work, window: Window) -> _Found:
        (first, last), (tokens, words, only) = window.own, work
        spans, own = tokens.spans, words[first:last]
        spaced = (i == 0 or spans[i][0] > spans[i - 1][1] for x in window.read for i in range(*x))
        if len(window.read) == 1:
            vectors, tag_table = encoder.encode(own, spaced)
        else:
            read = [word for a, b in window.read for word in words[a:b]]
            before = sum(b - a for a, b in window.read if a < first)
            vectors, tag_table = (
                x[before : before + len(own)] for x in encoder.encode(read, spaced)
            )
        tags = tag_table.tolist()
        given = None if tokens.given is None else tokens.given[first:last]
        targets = self.analyzer.targets(own, tags, vectors, given)
        if only is not None and not self.settings.attention:
            wanted = {i - first for i in only[bisect_left(only, first) : bisect_left(only, last)]}
            targets = [target for target in targets if not wanted.isdisjoint(target.words)]
        parts = {}
        for number, places in [(n, x.words) for n, x in enumerate(targets) if len(x.words) > 1]:
            found = [self.analyzer.part(own[i], tags[i]) for i in places]
            inner = [Target((i,), x) for i, x in zip(places, found, strict=True) if x]
            parts[number] = range(len(targets), len(targets) + len(inner))
            targets += inner
        q = vectors.take([target.words[0] for target in targets], axis=0)
        for number in parts:
            total = reduce(add, map(vectors.__getitem__, targets[number].words))
            q[number] = total * (float(np.vecdot(total, total)) + 1e-12) ** -0.5
        return _Found([UPOS[int(row[TAG])] for row in tags], targets, parts, q)
