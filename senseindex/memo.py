"""A cache for what is looked up for every word."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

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
