"""Stop long work that nobody waits for any more."""

from __future__ import annotations

from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event

ABANDONED: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def check() -> None:
    """Call it between steps of the work."""
    if (event := ABANDONED.get()) and event.is_set():
        raise CancelledError
