"""Everything that can be tuned at query time. An index's manifest holds its defaults."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec

from senseindex.errors import InputError

Context = Literal["window", "sentence", "document"]
TryAgain = Literal["off", "bounded", "exact"]
Preprocessor = Literal["auto", "builtin", "spacy", "stanza"]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Weight = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]  # which leaves out NaN
CHOICES = {
    "context": get_args(Context),
    "try_again": get_args(TryAgain),
    "preprocessor": get_args(Preprocessor),
}


@dataclass(frozen=True)
class Settings:
    """An index's settings, checked when they are made. docs/api.md has each one's meaning.

    >>> Settings(context="sentence").changed(window=40).window
    40
    """

    min_probability: Fraction = 0.0
    context: Context = "window"
    window: Annotated[int, msgspec.Meta(ge=4, le=400)] = 72
    attention: bool = False
    try_again: TryAgain = "bounded"
    beta: Fraction = 0.1
    preprocessor: Preprocessor = "auto"
    guess: bool = True
    # Fitted to each encoder on development data.
    scale: Weight = 20.0
    count_weight: Weight = 0.5
    rank_weight: Weight = 0.0
    doubt: Fraction = 0.1
    expression_bias: Weight = 0.0
    # For languages other than English.
    source_weight: Weight = 1.0
    guess_penalty: Weight = 4.0
    thin_entry: int = 2
    extend_lexicon: bool = False
    # These defaults turn each one off, as in an index whose manifest lacks them.
    open_chance: Fraction = 1.0
    name_similarity: Fraction = 1.0
    hyphen_penalty: Weight = 0.0
    student_weight: Fraction = 0.0
    share_weight: Weight = 0.0
    expression_similarity: Weight = 0.0
    offensive_penalty: Weight = 2.0
    modern_penalty: Weight = 2.5
    min_fit: Fraction = 0.0
    # The weights of `fit`, which are fitted to each encoder too.
    fit_similarity: Weight = 14.0
    fit_uses: Weight = 0.0
    fit_candidates: Weight = 0.0
    fit_bias: Weight = -5.0

    def __post_init__(self) -> None:
        for name, kind in _TYPES.items():
            value = getattr(self, name)
            try:
                msgspec.convert(float(value) if isinstance(value, float) else value, kind)
            except msgspec.ValidationError as error:
                bounds = getattr(kind, "__metadata__", [None])[0]
                limits = bounds and f"It must be a number between {bounds.ge:g} and {bounds.le:g}"
                expected = (
                    f"Use one of {', '.join(CHOICES[name])}" if name in CHOICES else limits or error
                )
                raise InputError(f"{name} cannot be {value!r:.80}. {expected}.") from None

    def changed(self, **changes: Any) -> Settings:
        """A copy with some settings changed."""
        if unknown := changes.keys() - _TYPES.keys():
            raise InputError(
                f"Unknown setting {min(unknown)!r}. The settings: {', '.join(_TYPES)}."
            )
        return replace(self, **changes)


_TYPES = get_type_hints(Settings, include_extras=True)
