"""Train and build the shipped indices: `python -m scripts.ship [CHECKPOINT]`. Run it again to resume.

It trains each of RECIPES that the checkpoint (by default the shipped one) lacks; `--fresh` trains all.
A file that an earlier folder already has is not stored again: the manifest names that folder.
"""

from __future__ import annotations

import logging
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

import senseindex
from senseindex._util import cache
from senseindex.building.corrections import CORRECTIONS_FILE
from senseindex.building.index import NOTICE, build, derive
from senseindex.building.recipe import Recipe
from senseindex.building.space import GLOSS_FILE
from senseindex.store.folder import Folder, bundled, write_manifest, writing
from senseindex.store.senses import ATTENTION, CLUSTERS, LEXICON, VECTORS

RECIPES = ("en-small", "refine", "deepen", "multi", "adapt", "correct")
INDICES = ("en-small", "en-large", "multi")
FREE_CLUSTERS = "supersenses"  # CSI is non-commercial
SENSE_FILES = [VECTORS, LEXICON, CLUSTERS, ATTENTION]


def _train(name: str, checkpoint: Path) -> None:
    from senseindex.training.run import train

    train(Recipe.load(name), checkpoint, checkpoint)


def _senses_of(checkpoint: Folder) -> list[str]:
    files = checkpoint.manifest["files"]
    return [files[name]["xxh3"] for name in (GLOSS_FILE, CORRECTIONS_FILE) if name in files]


def _build(name: str, checkpoint: Path, senses: Path | None) -> None:
    """With `senses`, its files are kept: another processor rounds the same vectors a little
    differently, and git would keep both."""
    out = checkpoint.with_name(name)
    build(Recipe.load(name), out, checkpoint, FREE_CLUSTERS)
    if senses:
        kept, built = Folder.open(senses), Folder.open(out).manifest
        kept.copy(SENSE_FILES, out)
        files = {name: kept.manifest["files"][name] for name in SENSE_FILES}
        write_manifest(out, {**built, "files": built["files"] | files})


def _install(source: Folder, name: str, owners: dict[Any, str]) -> None:
    target, files = bundled("indices") / name, {}
    target.mkdir(parents=True, exist_ok=True)
    for file, entry in source.manifest["files"].items():
        owner = owners.setdefault((file, entry["xxh3"]), name)
        files[file] = {"size": entry["size"], "xxh3": entry["xxh3"]}
        if owner == name:
            shutil.copyfile(source.file(file), target / file)
        else:
            files[file]["from"] = owner
    for stale in target.iterdir():
        if stale.suffix != ".md" and "from" in files.get(stale.name, {"from": ""}):
            stale.unlink()
    write_manifest(target, {**source.manifest, "files": files})


def _install_all(work: Path) -> None:
    owners: dict[Any, str] = {}
    for name in INDICES:
        _install(Folder.open(work / name), name, owners)
    _install(Folder.open(work / "checkpoint", "checkpoint"), "checkpoint", owners)


def _modern(work: Path) -> None:
    derive("en-small", work / "en-modern", add=bundled("build") / "corpus" / "modern")
    _install(Folder.open(work / "en-modern"), "en-modern", {})


@click.command(help=__doc__)
@click.argument("checkpoint", default="checkpoint")
@click.option("--fresh", is_flag=True, help="Train every recipe, which makes a new sense space.")
def main(checkpoint: str, fresh: bool) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("senseindex").setLevel(logging.INFO)
    start, work = Folder.open(checkpoint, "checkpoint"), cache.home() / "ship"
    with writing(current := work / "checkpoint", start.manifest) as folder:
        start.copy(list(start.manifest["files"]), folder)
        shutil.copyfile(Path(senseindex.__file__).with_name(NOTICE), folder / NOTICE)
    to_train = [name for name in RECIPES if fresh or name not in start.manifest["recipes"]]
    unchanged = not to_train and _senses_of(start) == _senses_of(
        Folder.open("checkpoint", "checkpoint")
    )
    senses = bundled("indices") / INDICES[0] if unchanged else None
    stages: list[tuple[str, Callable[[], None]]] = [
        *((f"train {name}", partial(_train, name, current)) for name in to_train),
        *((f"build {name}", partial(_build, name, current, senses)) for name in INDICES),
        ("install them", partial(_install_all, work)),
        ("build and install en-modern", partial(_modern, work)),
    ]
    click.echo(f"The plan: {'; '.join(name for name, _ in stages)}.")
    for name, run in stages:
        started = time.monotonic()
        run()
        click.echo(f"{name}: {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
