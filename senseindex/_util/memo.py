"""Caches in memory."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo(dict[str, T]):
    """`memo[word]` is `make(word)`, made once. It is emptied when full, and keeps no long word.

    The encoder's run pushes all else out of the processor's caches, so a look-up costs what it
    touches, and `lru_cache` also touches three links of a list.
    """

    def __init__(self, make: Callable[[str], T], size: int, longest: int) -> None:
        self._make, self._size, self._longest = make, size, longest

    def __missing__(self, word: str) -> T:
        value = self._make(word)
        if len(word) <= self._longest:
            if len(self) >= self._size:
                self.clear()
            self[word] = value
        return value


class Once:
    """Makes each thing once, however many threads ask for it."""

    def __init__(self) -> None:
        self._made: dict[Any, Any] = {}
        self._locks: dict[Any, threading.Lock] = {}

    def __call__(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._made:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._made:
                    self._made[key] = make()
        return self._made[key]
