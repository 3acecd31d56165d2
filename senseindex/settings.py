"""Everything that can be tuned at query time. An index's manifest holds its defaults."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from senseindex.errors import InputError

CHOICES = {
    "context": ("window", "sentence", "document"),
    "try_again": ("off", "bounded", "exact"),
    "preprocessor": ("auto", "builtin", "spacy", "stanza"),
}
_SHARES = ("min_probability", "beta", "doubt", "open_chance", "name_similarity", "student_weight")
_RANGES = {**dict.fromkeys(_SHARES, (0, 1)), "window": (4, 400)}


@dataclass(frozen=True)
class Settings:
    """See docs/api.md for each one's meaning."""

    min_probability: float = 0.0
    context: str = "window"
    window: int = 72
    attention: bool = False
    try_again: str = "bounded"
    beta: float = 0.1
    preprocessor: str = "auto"
    guess: bool = True
    # Fitted to each encoder on development data.
    scale: float = 20.0
    count_weight: float = 0.5
    rank_weight: float = 0.0
    doubt: float = 0.1
    expression_bias: float = 0.0
    # For languages other than English.
    source_weight: float = 1.0
    guess_penalty: float = 4.0
    thin_entry: int = 2
    # For English. These defaults turn them off, as in an index whose manifest lacks them.
    open_chance: float = 1.0
    name_similarity: float = 1.0
    hyphen_penalty: float = 0.0
    student_weight: float = 0.0

    def changed(self, **changes: Any) -> Settings:
        known = [field.name for field in fields(self)]
        for name, value in changes.items():
            if name not in known:
                raise InputError(f"Unknown setting {name!r}. The settings: {', '.join(known)}.")
            kind = type(getattr(Settings, name))  # a manifest may have 0 for 0.0
            if name in CHOICES and value not in CHOICES[name]:
                raise InputError(f"{name} must be one of {', '.join(CHOICES[name])}: {value!r}.")
            if not isinstance(value, (int, float) if kind is float else kind):
                raise InputError(f"{name} must be of type {kind.__name__}, not {value!r}.")
            low, high = _RANGES.get(name, (-math.inf, math.inf))
            if kind is not str and not low <= value <= high:
                raise InputError(f"{name} must be between {low} and {high}, not {value!r}.")
        return replace(self, **changes)
