"""One language's way from tokens to a Document: windows, encoder, candidates, scores."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, reduce
from itertools import chain, islice
from operator import add

import numpy as np

from senseindex.candidates import Analyzer
from senseindex.encoders import Encoder
from senseindex.results import Document, Scored
from senseindex.scoring.scorer import Scorer
from senseindex.settings import Settings
from senseindex.store.senses import SenseStore
from senseindex.text.given import Tokens
from senseindex.text.tags import TAG, UPOS
from senseindex.text.tokens import split_sentences
from senseindex.text.windows import Window, windows

_BULK = 4  # windows a thread from which each thread runs windows of its own
_ROUND = 256  # windows handed to the threads at a time


class Pipeline:
    def __init__(
        self,
        store: SenseStore,
        encoder: Callable[[int], Encoder],
        analyzer: Analyzer,
        settings: Settings,
        threads: int,
    ) -> None:
        """`encoder` gives the context encoder for a number of threads."""
        self.analyzer, self.settings = analyzer, settings
        self._store, self._encoder, self._threads = store, cache(encoder), threads
        self._scorer = Scorer(store, settings)

    def run(self, tokens: Tokens, only: int | None = None) -> Document:
        """Annotate every window, or `only` the one that has that token."""
        text, spans, given, sentences = tokens
        words = [text[a:b] for a, b in spans]
        mode, size = self.settings.context, self.settings.window
        if sentences is None and mode == "window" and 0 < len(words) <= size:
            parts = [Window((0, len(words)), ((0, len(words)),))]  # wherever its sentences end
        else:
            if sentences is None:
                sentences = split_sentences(text, spans, words)
            parts = list(windows(words, sentences, mode, size))
        if only is not None:
            parts = [part for part in parts if part.own[0] <= only < part.own[1]]
        tags, scored = ["X"] * len(words), []
        least = self.settings.min_probability
        for part, (own_tags, found) in zip(parts, self._map(tokens, words, parts), strict=True):
            tags[part.own[0] : part.own[1]] = own_tags
            if found is not None:
                kept: Sequence[int] = range(len(found.best))
                if least:
                    kept = [i for i in kept if max(found.probabilities[i]) >= least]
                scored.append((found, kept))
        if given is not None:
            tags = [known.pos or tag for known, tag in zip(given, tags, strict=True)]

        def lemma(number: int, chosen: str | None) -> str:
            known = given[number].lemma if given is not None else None
            if known or (chosen and tags[number] != "PROPN"):
                return known or chosen or ""
            return self.analyzer.lemma(text[slice(*spans[number])], tags[number])

        return Document(text, spans, tags, lemma, scored, self._store)

    def _map(
        self, tokens: Tokens, words: Sequence[str], parts: Sequence[Window]
    ) -> Iterable[tuple[list[str], Scored | None]]:
        if not parts:
            return ()
        if self._threads == 1 or len(parts) < _BULK * self._threads:
            return map(partial(self._window, self._encoder(self._threads), tokens, words), parts)
        # A window's products are too small to share well, so in bulk each thread takes whole ones.
        work, waiting = partial(self._window, self._encoder(1), tokens, words), iter(parts)
        with ThreadPoolExecutor(self._threads) as pool:
            rounds = iter(lambda: list(islice(waiting, _ROUND)), [])
            return list(chain.from_iterable(pool.map(work, some) for some in rounds))

    def _window(
        self, encoder: Encoder, tokens: Tokens, words: Sequence[str], window: Window
    ) -> tuple[list[str], Scored | None]:
        (first, last), spans = window.own, tokens.spans
        spaced = (i == 0 or spans[i][0] > spans[i - 1][1] for x in window.read for i in range(*x))
        own = words[first:last]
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
        names = [UPOS[int(row[TAG])] for row in tags]
        if not targets:
            return names, None
        q = vectors.take([places[0] for places, _ in targets], axis=0)
        for number, (places, _) in enumerate(targets):
            if len(places) > 1:
                total = reduce(add, map(vectors.__getitem__, places))
                q[number] = total * (float(np.vecdot(total, total)) + 1e-12) ** -0.5
        probabilities = self._scorer.probabilities(q, [candidates for _, candidates in targets])
        best = [row.index(max(row)) for row in probabilities]
        return names, Scored(first, targets, q, probabilities, best)
