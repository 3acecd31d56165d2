"""Run requests' work off the event loop, so that long work never holds up short work."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from fastapi import HTTPException

from senseindex._util.cpus import usable_cpus
from senseindex.index import SenseIndex
from senseindex.server.config import Config

T = TypeVar("T")
LONG = 5_000  # characters in a request, from which it takes the long lane
_LONG_SHARE = 0.5  # of the queue, so that long requests cannot fill it


class Lane:
    """Threads, and a bound on the requests that use or wait for them. Used from the loop alone."""

    def __init__(self, threads: int, most: int) -> None:
        self._pool, self._most, self.waiting = ThreadPoolExecutor(threads), most, 0

    async def run(self, work: Callable[[], T]) -> T:
        if self.waiting >= self._most:
            raise busy()
        with self.place():
            return await asyncio.wrap_future(self._pool.submit(copy_context().run, work))

    @contextmanager
    def place(self) -> Iterator[None]:
        self.waiting += 1
        try:
            yield
        finally:
            self.waiting -= 1


def busy() -> HTTPException:
    message = "The server has as much work as --max-queue allows. Try again shortly."
    return HTTPException(503, message, {"Retry-After": "1"})


class Lanes:
    def __init__(self, config: Config) -> None:
        # Requests run side by side on one thread each, which gets more done than sharing them.
        self.index = SenseIndex.load(**{"threads": 1, **config.load})
        self.config, self._ready = config, set(config.languages)
        # Whoever names other languages for spaCy or Stanza may have no English model of theirs.
        if not self._ready or self.index.settings.preprocessor in ("auto", "builtin"):
            self._ready.add("en")
        for lang in self._ready:
            self.index.prepare(lang)
        threads = max(1, usable_cpus() // config.workers)
        slow = max(1, int(config.max_queue * _LONG_SHARE))
        self._short = Lane(max(2, threads), config.max_queue)
        self._long, self._loading = Lane(max(1, threads // 2), slow), Lane(1, slow)

    @property
    def waiting(self) -> int:
        return self._short.waiting + self._long.waiting + self._loading.waiting

    @property
    def full(self) -> bool:
        return self.waiting >= self.config.max_queue

    def streaming(self) -> AbstractContextManager[None]:
        """A long reply keeps its place in the queue until it is read, since it holds its memory."""
        return self._long.place()

    async def load(self, work: Callable[[], T]) -> T:
        """For work that may have to fetch or build something first."""
        return await self._loading.run(work)

    async def run(self, work: Callable[[], T], size: int = 0, languages: Iterable[str] = ()) -> T:
        """`size` is the number of characters that `work` reads, in these `languages`."""
        if self.full:
            raise busy()
        for lang in set(languages) - self._ready:
            await self.load(partial(self.index.prepare, lang))
            self._ready.add(lang)
        return await (self._long if size >= LONG else self._short).run(work)
