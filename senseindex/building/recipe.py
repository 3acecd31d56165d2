"""Recipes: the TOML files that say how an index is trained and built."""

from __future__ import annotations

import os
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.settings import Settings
from senseindex.store.folder import bundled

T = TypeVar("T")


@dataclass(frozen=True)
class Data:
    window: int
    held_out: int
    examples: bool
    glosses: bool
    gloss_corpus: str = ""
    gloss_relatives: bool = False
    corpora: list[str] = field(default_factory=list)
    plain: list[str] = field(default_factory=list)
    plain_words: int = 0
    development: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    semcor_documents: int | None = None


@dataclass(frozen=True)
class Teacher:
    model: str
    layers: list[list[int]]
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


@dataclass(frozen=True)
class Upper:
    layers: list[list[int]]
    hidden: int
    epochs: float
    batch: int
    learning_rate: float
    count_weight: float
    share: float


@dataclass(frozen=True)
class Attention:
    width: int
    neighbours: int
    steps: int
    learning_rate: float
    at_build: bool
    gloss_words: bool = True


@dataclass(frozen=True)
class Student:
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
    losses: dict[str, float]
    recased_share: float
    held_out_definitions: int
    phrase_definitions: int
    phrase_epochs: float
    names: bool = False
    whole_forms: bool = False


@dataclass(frozen=True)
class Multi:
    model: str
    layers: list[list[int]]
    hidden: int
    epochs: float
    learning_rate: float
    dropout: float
    share: dict[str, float]
    wordnets: list[str]
    switched_share: float


@dataclass(frozen=True)
class Sace:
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


@dataclass(frozen=True)
class Index:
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
        tables = (Data, Teacher, Upper, Attention, Student, Multi, Sace, Index)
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
        return recipe

    @property
    def seed(self) -> int:
        return int(self.values.get("seed", 0))

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.values.get("settings", {}))

    def table(self, kind: type[T]) -> T:
        name = kind.__name__.lower()
        try:
            table = kind(**self.values.get(name, {}))
        except TypeError as error:
            problem = str(error).partition("__init__() ")[2].replace("keyword argument", "entry")
            raise InputError(f"Recipe {self.name}, [{name}]: {problem or error}.") from None
        simple = {"int": int, "float": (int, float), "str": str, "bool": bool}
        for entry in fields(table):  # type: ignore[arg-type]
            if not isinstance(getattr(table, entry.name), simple.get(str(entry.type), object)):  # type: ignore[arg-type]
                raise InputError(
                    f"Recipe {self.name}, [{name}]: {entry.name} must be {entry.type}."
                )
        return table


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
        merged[key] = {**merged.get(key, {}), **value} if isinstance(value, dict) else value
    return merged
