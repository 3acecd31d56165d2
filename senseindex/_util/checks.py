"""Check what callers pass to `SenseIndex`, and say plainly what is wrong with it."""

from __future__ import annotations

import operator
from typing import Any

from senseindex._util.types import Span
from senseindex.errors import InputError

MAX_CHARACTERS = 20_000_000


def text(value: Any) -> str:
    if not isinstance(value, str):
        hint = " Decode it first." if isinstance(value, bytes) else ""
        raise InputError(f"Expected text (str), not {type(value).__name__}.{hint}")
    if len(value) > MAX_CHARACTERS:
        raise InputError(
            f"The text has {len(value):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Split it into several texts."
        )
    return value


def integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}.") from None


def count(value: Any, name: str) -> int:
    if integer(value, name) < 1:
        raise InputError(f"{name} must be at least 1, not {value}.")
    return int(value)


def span(within: str, start: Any, end: Any) -> Span:
    """The span without any white space at its ends."""
    start, end = integer(start, "start"), integer(end, "end")
    if not 0 <= start < end <= len(within):
        raise InputError(
            f"{start}:{end} is not a span of the text. It needs 0 <= start < end <= {len(within)}."
        )
    inner = within[start:end]
    start += len(inner) - len(inner.lstrip())
    return start, start + len(inner.strip())
