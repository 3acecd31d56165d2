"""Where senses come from. A reader of any source returns an `Inventory`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from senseindex.store.lexicon import Entry, SenseRecord


@dataclass
class Inventory:
    """Senses and the words that have them. A sense's row is its place in `records`."""

    name: str
    licence: str
    records: list[SenseRecord]
    entries: list[Entry]
    exceptions: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)
    # The first records may be senses that an index has already: these are their rows in it.
    origins: list[int] = field(default_factory=list)
