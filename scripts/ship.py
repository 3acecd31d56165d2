"""Build the shipped indices from a checkpoint: `python -m scripts.ship CHECKPOINT [NAME...]`.

A file that an earlier folder already has is not stored again: the manifest names that folder.
While the space is the same, the shipped senses stay: another processor rounds them a little
differently, and git would keep both. To make them anew, first delete `indices/en-small/manifest.json`.
"""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from senseindex.building.index import build
from senseindex.building.recipe import Recipe
from senseindex.store.folder import MANIFEST, Folder, bundled, write_manifest
from senseindex.store.senses import ATTENTION, CLUSTERS, LEXICON, VECTORS

FREE_CLUSTERS = "supersenses"  # CSI is non-commercial
INDICES = ("en-small", "en-large", "multi")
SENSE_FILES = [VECTORS, LEXICON, CLUSTERS, ATTENTION]


def keep_senses(built: Path, shipped: Folder | None) -> Folder:
    folder = Folder.open(built)
    if shipped and shipped.manifest["space"] == folder.manifest["space"]:
        shipped.copy(SENSE_FILES, built)
        kept = {name: shipped.manifest["files"][name] for name in SENSE_FILES}
        write_manifest(built, {**folder.manifest, "files": folder.manifest["files"] | kept})
    return Folder.open(built)


def install(source: Folder, name: str, owners: dict[Any, str]) -> None:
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


def main(checkpoint: str, *names: str) -> None:
    owners: dict[Any, str] = {}
    is_there = (bundled("indices") / "en-small" / MANIFEST).exists()
    shipped = Folder.open("en-small") if is_there else None
    with TemporaryDirectory() as scratch:
        # Copied first, since it may be the shipped checkpoint, which is about to be replaced.
        trained, copy = Folder.open(checkpoint, "checkpoint"), Path(scratch, "checkpoint")
        copy.mkdir()
        trained.copy(list(trained.manifest["files"]), copy)
        plain = {
            k: {"size": v["size"], "xxh3": v["xxh3"]} for k, v in trained.manifest["files"].items()
        }
        write_manifest(copy, {**trained.manifest, "files": plain})
        for name in names or INDICES:
            build(Recipe.load(name), Path(scratch, name), copy, FREE_CLUSTERS)
            install(keep_senses(Path(scratch, name), shipped), name, owners)
        install(Folder.open(copy, "checkpoint"), "checkpoint", owners)


if __name__ == "__main__":
    main(*sys.argv[1:])
