"""What `senseindex serve` was asked for. Worker processes get it through the environment."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Config:
    load: dict[str, Any] = field(default_factory=dict)  # the keywords of `SenseIndex.load`
    languages: list[str] = field(default_factory=list)  # loaded at the start
    max_body: int = 1_000_000
    max_documents: int = 256
    max_queue: int = 128
    api_key: str | None = None
    cors: list[str] = field(default_factory=list)
    workers: int = 1
    timeout: int = 20  # seconds for a body to arrive, for a client to read on, and to shut down
