"""Recipes: the TOML files that say how an index is trained and built."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.settings import Settings
from senseindex.store.folder import bundled

T = TypeVar("T")


Layers = Annotated[
    list[Annotated[list[int], msgspec.Meta(min_length=1)]], msgspec.Meta(min_length=1)
]
Loss = Literal["gold", "batch", "teacher", "cosine", "tags", "links", "phrase"]
SOURCES = ("semcor", "example", "gloss", "xml", "plain", "text", "written", "contrast")

_BY_SOURCE = [
    ("student", "passes"),
    ("student", "tagged_share"),
    ("adapt", "passes"),
    ("multi", "share"),
]


class Table(msgspec.Struct, forbid_unknown_fields=True):
    """One table of a recipe. docs/training.md explains each entry."""


class Corpus(Table):
    """A tagged corpus in the unified XML format."""

    path: str
    name: str
    licence: str
    passes: float = 1.0
    prior: bool = True  # whether its senses are as frequent as in running text


class Data(Table):
    window: int
    held_out: int
    examples: bool
    glosses: bool
    gloss_corpus: str = ""
    gloss_relatives: bool = False
    corpora: list[str | Corpus] = []
    plain: list[str] = []
    plain_words: int = 0
    development: list[str] = []
    tests: list[str] = []
    semcor_documents: int | None = None
    written: str = ""
    written_batches: int | None = None
    contrast_batches: int | None = None
    text: str = ""
    text_windows: int = 0


class Teacher(Table):
    model: str
    layers: Layers
    gloss_model: str
    width: int
    components: int
    whitening: float
    hidden: int
    folds: int
    epochs: float
    batch: int
    learning_rate: float
    weight_decay: float
    dropout: float
    scale: float
    batch_loss: float
    centroids: bool = True
    related_loss: float = 0.0


class Upper(Table):
    layers: Layers
    hidden: int
    epochs: float
    batch: int
    learning_rate: float
    count_weight: float
    share: float


class Attention(Table):
    width: int
    neighbours: int
    steps: int
    learning_rate: float
    at_build: bool
    gloss_words: bool = True


class Student(Table):
    model: str
    layers: int
    hidden: int
    tagger: str
    tagged_share: dict[str, float]
    passes: dict[str, float]
    batch_rows: int
    learning_rate: float
    head_learning_rate: float
    temperature: float
    losses: dict[Loss, float]
    recased_share: float
    held_out_definitions: int
    phrase_definitions: int
    phrase_epochs: float
    names: bool = False
    whole_forms: bool = False


class Adapt(Table):
    passes: dict[str, float]
    correction_rate: float
    correction_damping: float
    balanced_share_weight: float
    losses: dict[Loss, float]
    learning_rate: float = 0.0
    head_learning_rate: float = 0.0
    running_share_weight: float = 0.0
    running_weight: float = 1.0
    skipped_batches: int = 0
    batch_rows: int = 8
    frozen_layers: int = 0
    repeated_batches: int = 0
    teacher_batches: int = 0
    tagged_share: float = 0.0
    joined_share: float = 0.0
    recased_share: float = 0.0
    fragments: int = 0
    named: int = 0


class Multi(Table):
    model: str
    layers: Layers
    hidden: int
    epochs: float
    learning_rate: float
    dropout: float
    share: dict[str, float]
    wordnets: list[str]
    switched_share: float


class Sace(Table):
    model: str
    layers: int
    width: int
    candidates_a_batch: int
    learning_rate: float
    head_learning_rate: float
    epochs: int
    patience: int
    scale: float
    gloss_pieces: int
    attention_width: int
    attention: bool = True
    document_context: bool = True
    multilingual: bool = False


class Index(Table):
    encoder: str
    clusters: str
    mates: int


@dataclass(frozen=True)
class Recipe:
    name: str
    values: dict[str, Any]

    @classmethod
    def load(cls, name: str | os.PathLike[str]) -> Recipe:
        """Read a TOML file, or the shipped recipe of that name."""
        path = _find(os.fspath(name), Path())
        values = _read(path, ())
        tables = (Data, Teacher, Upper, Attention, Student, Adapt, Multi, Sace, Index)
        known = {"seed", "method", "settings", *(table.__name__.lower() for table in tables)}
        if unknown := set(values) - known:
            raise InputError(
                f"{path} has an unknown entry, {min(unknown)!r}. See docs/training.md."
            )
        recipe = cls(path.stem, values)
        for table in tables:
            if table.__name__.lower() in values:
                recipe.table(table)
        Settings().changed(**recipe.settings)
        recipe._check_sources()
        return recipe

    @property
    def seed(self) -> int:
        return self._convert("seed", 0, int)

    @property
    def settings(self) -> dict[str, Any]:
        return self._convert("settings", {}, dict[str, Any])

    def _convert(self, name: str, default: Any, kind: type[T]) -> T:
        try:
            return msgspec.convert(self.values.get(name, default), kind)
        except msgspec.ValidationError as error:
            raise InputError(f"Recipe {self.name}, [{name}]: {error}.".replace("$.", "")) from None

    def table(self, kind: type[T]) -> T:
        return self._convert(kind.__name__.lower(), {}, kind)

    def passes(self, given: Mapping[str, float]) -> dict[str, float]:
        """The passes over each source: a named corpus's own, unless they are `given`."""
        corpora = self.table(Data).corpora if "data" in self.values else []
        return {**{c.name: c.passes for c in corpora if isinstance(c, Corpus)}, **given}

    def _check_sources(self) -> None:
        known = [*SOURCES, *self.passes({})]
        for table, entry in _BY_SOURCE:
            if unknown := set(self.values.get(table, {}).get(entry, ())) - set(known):
                raise InputError(
                    f"Recipe {self.name}, [{table}]: {entry} names the source {min(unknown)!r}. "
                    f"The sources: {', '.join(known)}."
                )


def data_path(name: str) -> Path:
    """A path in a recipe is relative to `SENSEINDEX_DATA`, else to the working folder."""
    return Path(os.environ.get("SENSEINDEX_DATA", ""), name)


def _find(name: str, beside: Path) -> Path:
    shipped = bundled("build")
    for path in (beside / name, beside / f"{name}.toml", shipped / f"{name}.toml"):
        if path.is_file():
            return path
    names = ", ".join(sorted(path.stem for path in shipped.glob("*.toml")))
    raise InputError(f"No recipe {name!r}. Give a TOML file, or one of: {names}.")


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """A recipe's values over those of the recipe that it `extends`."""
    if path.resolve() in children:
        raise InputError(f"{path} extends itself. Give it another name than its parent's.")
    try:
        with Source(path).open() as stream:
            values = tomllib.loads(stream.read())
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    if "extends" not in values:
        return values
    merged = _read(_find(str(values.pop("extends")), path.parent), (*children, path.resolve()))
    for key, value in values.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = {**merged[key], **value} if both else value
    return merged
