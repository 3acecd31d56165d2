"""Keep the module paths of release 0.1 importable."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# An old module, and the modules that now hold its names.
MOVED = {
    "types": "_util.types",
    "memo": "_util.memo",
    "cache": "_util.cache",
    "inputs": "_util.checks text.given",
    "formats.source": "_util.source",
    "data.nltk_files": "_util.nltk_files",
    "text.context": "text.windows",
    "languages.codes": "text.languages",
    "languages.preprocessors": "candidates.preprocessors",
    "encoders.graph": "encoders.export.graph",
    "encoders.context": "encoders.pieces encoders encoders.student",
    "languages.english": "candidates.english",
    "languages.spellings": "candidates.english_forms",
    "languages.foreign": "candidates.multilingual",
    "languages.lemmas": "candidates.lemmas",
    "languages.lexicons": "candidates.wordnets",
    "scorer": "scoring.scorer",
    "store.inventory": "store.senses store.attention",
    "data.wordnet": "inventories.wordnet",
    "recipe": "building.recipe",
    "evaluation": "formats.evaluation",
    "data.corpora": "training.data.corpora",
    "data.relatives": "training.data.relatives",
    "training.dataset": "training.data.dataset",
    "data": "",
    "languages": "",
}


class _Finder:
    """An importer of last resort, whose modules look their names up in the new ones."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "senseindex" or old not in MOVED:
            return None
        return ModuleSpec(name, self, is_package=not MOVED[old])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for new in MOVED[module.__name__.partition(".")[2]].split():
            names = vars(importlib.import_module(f"senseindex.{new}"))
            vars(module).update({k: v for k, v in names.items() if not k.startswith("__")})


def install() -> None:
    sys.meta_path.append(_Finder())
