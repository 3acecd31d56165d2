"""`senseindex train`: run a recipe's stages, and write their results as a checkpoint folder."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from senseindex import __version__
from senseindex.building.index import NOTICE
from senseindex.building.recipe import Attention, Data, Multi, Recipe, Sace, Student, Teacher, Upper
from senseindex.building.space import GLOSS_FILE
from senseindex.errors import InputError
from senseindex.store.folder import Folder, check_target, checksum, writing
from senseindex.store.senses import ENCODER, TOKENIZER
from senseindex.training.adapt.train import ADAPTED_FILES, adapt
from senseindex.training.data.dataset import Dataset, load_dataset
from senseindex.training.multi import MULTI_FILE, train_multi
from senseindex.training.sace import SACE_FILES, train_sace
from senseindex.training.stage import result
from senseindex.training.student.train import STUDENT_FILES, distil, refine
from senseindex.training.teacher.second_head import UPPER_FILE, deepen
from senseindex.training.teacher.train import TEACHER_FILE, train_space

_LICENCES = {
    "FacebookAI/roberta-base": "MIT",
    "FacebookAI/roberta-large": "MIT",
    "FacebookAI/xlm-roberta-base": "MIT",
    "sentence-transformers/all-MiniLM-L6-v2": "Apache-2.0",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "Apache-2.0",
    "WordNet 3.0": "WordNet licence",
    "WordNet's examples": "WordNet licence",
    "SemCor 3.0": "Princeton's SemCor licence",
    "Princeton WordNet Gloss Corpus": "WordNet licence",
    "masc_tagged": "MASC: free for any use, with attribution",
    "state_union": "State of the Union addresses: public domain",
    "Modern text": "OANC: free for any use; OpenStax and GUM: CC BY; Common Voice: CC0",
    "The written corpus": "MIT",
    "en_core_web_sm": "MIT",
}
Plan = tuple[dict[str, Any], dict[str, Path]]  # a checkpoint's manifest, and where its files are


def _licences(*sources: str) -> dict[str, str]:
    return {
        name: _LICENCES.get(name.partition(" (")[0], "see its source") for name in sources if name
    }


def _encoder(stage: Path, space: str, own_files: list[str], **about: Any) -> dict[str, Any]:
    return {**about, "space": space, "files": own_files, **result(stage)}


def _distilled(recipe: Recipe, data: Dataset, base: Folder) -> Plan:
    teacher, student = recipe.table(Teacher), recipe.table(Student)
    first = train_space(recipe, data)
    second = distil(recipe, data, first)
    attend = recipe.table(Attention).at_build
    space = checksum(first / GLOSS_FILE)[:15] + str(int(attend))
    large = {
        "kind": "pretrained",
        "model": teacher.model,
        "layers": teacher.layers,
        "heads": TEACHER_FILE,
    }
    manifest = {
        "space": space,
        "gloss_model": teacher.gloss_model,
        "attend": attend,
        "encoders": {
            "teacher": _encoder(first, space, [TEACHER_FILE], **large),
            "student": _encoder(second, space, [], kind="student", model=student.model),
        },
        "training_data": data.sources,
        "licences": _licences(
            *data.sources, teacher.model, teacher.gloss_model, student.model, student.tagger
        ),
    }
    paths = {name: first / name for name in (GLOSS_FILE, TEACHER_FILE)}
    return manifest, paths | {name: second / name for name in STUDENT_FILES}


def _refined(recipe: Recipe, data: Dataset, base: Folder) -> Plan:
    return _with_student(recipe, data, base, refine(recipe, data, base), STUDENT_FILES)


def _adapted(recipe: Recipe, data: Dataset, base: Folder) -> Plan:
    return _with_student(recipe, data, base, adapt(recipe, data, base), ADAPTED_FILES)


def _with_student(
    recipe: Recipe, data: Dataset, base: Folder, stage: Path, new_files: Sequence[str]
) -> Plan:
    manifest, model = dict(base.manifest), recipe.table(Student).model
    encoder = _encoder(stage, manifest["space"], [], kind="student", model=model)
    manifest["encoders"] = {**manifest["encoders"], "student": encoder}
    manifest["training_data"] = list(dict.fromkeys([*manifest["training_data"], *data.sources]))
    manifest["licences"] = manifest["licences"] | _licences(*data.sources)
    paths = {name: base.file(name) for name in manifest["files"]}
    return manifest, paths | {name: stage / name for name in new_files}


def _deepened(recipe: Recipe, data: Dataset, base: Folder) -> Plan:
    stage = deepen(recipe, data, base)
    manifest, teacher = dict(base.manifest), recipe.table(Teacher)
    about = {
        "kind": "pretrained",
        "model": teacher.model,
        "layers": [*teacher.layers, *recipe.table(Upper).layers],
        "heads": TEACHER_FILE,
        "upper": UPPER_FILE,
    }
    encoder = _encoder(stage, manifest["space"], [TEACHER_FILE, UPPER_FILE], **about)
    manifest["encoders"] = {**manifest["encoders"], "teacher": encoder}
    paths = {name: base.file(name) for name in manifest["files"]}
    return manifest, paths | {UPPER_FILE: stage / UPPER_FILE}


def _multilingual(recipe: Recipe, data: Dataset, base: Folder) -> Plan:
    config, manifest = recipe.table(Multi), dict(base.manifest)
    stage = train_multi(recipe, data, base)
    about = {
        "kind": "pretrained",
        "model": config.model,
        "layers": config.layers,
        "heads": MULTI_FILE,
    }
    encoder = _encoder(
        stage, manifest["space"], [MULTI_FILE], **about, multilingual=True, wordnets=config.wordnets
    )
    manifest["encoders"] = {**manifest["encoders"], "multi": encoder}
    manifest["licences"] = manifest["licences"] | _licences(config.model)
    return manifest, {name: base.file(name) for name in manifest["files"]} | {
        MULTI_FILE: stage / MULTI_FILE
    }


def _fine_tuned(recipe: Recipe, data: Dataset, base: Folder) -> Plan:
    """SACE's own training. It has no tagger, so the checkpoint takes the student for that."""
    config, stage = recipe.table(Sace), train_sace(recipe, data)
    space = checksum(stage / GLOSS_FILE)[:16]
    about = {"kind": "fine-tuned", "model": config.model, "multilingual": config.multilingual}
    manifest = {
        "space": space,
        "gloss_model": None,
        "attend": False,
        "encoders": {"sace": _encoder(stage, space, list(SACE_FILES), **about)},
        "training_data": data.sources,
        "licences": base.manifest["licences"] | _licences(*data.sources, config.model),
    }
    paths = {name: stage / name for name in (GLOSS_FILE, *SACE_FILES)}
    return manifest, paths | {name: base.file(name) for name in (ENCODER, TOKENIZER)}


def train(recipe: Recipe, out: Path, checkpoint: str | os.PathLike[str] = "checkpoint") -> None:
    """Train what `recipe` describes. `checkpoint` is what every method but `distil` draws on."""
    methods = {
        "distil": _distilled,
        "refine": _refined,
        "adapt": _adapted,
        "deepen": _deepened,
        "multi": _multilingual,
        "sace": _fine_tuned,
    }
    method = recipe.values.get("method")
    if method not in methods:
        raise InputError(f"Recipe {recipe.name}: method must be one of {', '.join(methods)}.")
    check_target(out)
    base = Folder(out, {}) if method == "distil" else Folder.open(checkpoint, "checkpoint")
    data = load_dataset(recipe.table(Data))
    manifest, paths = methods[method](recipe, data, base)
    manifest["licences"] |= data.licences
    recipes = {**manifest.get("recipes", {}), recipe.name: recipe.values}
    manifest |= {
        "kind": "checkpoint",
        "recipes": recipes,
        "trained_with": f"senseindex {__version__}",
    }
    with writing(out, manifest) as folder:
        for name, path in paths.items():
            shutil.copyfile(path, folder / name)
        (folder / NOTICE).write_bytes(files("senseindex").joinpath(NOTICE).read_bytes())
