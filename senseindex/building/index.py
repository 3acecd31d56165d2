"""Write an index folder: from a recipe and a checkpoint, or from another index."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

from senseindex import __version__
from senseindex.building.additions import add_senses, write_inventory
from senseindex.building.clusters import ClusterSource
from senseindex.building.corrections import CORRECTIONS_FILE
from senseindex.building.recipe import Index, Recipe
from senseindex.errors import IndexFileError, InputError, require
from senseindex.inventories.lmf import read_lmf
from senseindex.inventories.table import as_inventory, read_additions
from senseindex.inventories.written import modern_additions
from senseindex.layers import read_layer, write_layer
from senseindex.scoring.embedding import Mix
from senseindex.store import senses as names
from senseindex.store.additions import Addition
from senseindex.store.arrays import map_arrays
from senseindex.store.attention import AttentionKeys
from senseindex.store.clusters import Clusters
from senseindex.store.folder import Folder, check_target, writing
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Lexicon
from senseindex.store.senses import SenseStore
from senseindex.store.vectors import Vectors, read_index, write_index

log = logging.getLogger(__name__)
NOTICE = "NOTICE.txt"


def write_clusters(folder: Path, source: ClusterSource | Clusters, mates: int) -> None:
    """`source` may be another index's clusters, whose labels are then kept."""
    lexicon = Lexicon(folder / names.LEXICON)
    vectors = Vectors(read_index(folder / names.VECTORS, mapped=False)).all()
    if isinstance(source, ClusterSource):
        groups = Groups(folder / names.GROUPS if (folder / names.GROUPS).exists() else None)
        labels = source.labels(lexicon, vectors, groups)
    else:
        labels = [
            list(source.labels(row)) if row < len(source) else [] for row in range(len(vectors))
        ]
    Clusters.write(folder / names.CLUSTERS, labels, vectors, lexicon.uses > 0, mates)


def build(
    recipe: Recipe,
    out: Path,
    checkpoint: str | os.PathLike[str] = "checkpoint",
    clusters: str | None = None,
    csi: Path | None = None,
) -> None:
    """Embed every synset with the checkpoint's gloss encoder, and write the index to `out`."""
    require("onnx", "build")
    from senseindex.building.lexicon import write_lexicon
    from senseindex.building.space import GLOSS_FILE, embed_senses
    from senseindex.inventories.wordnet import read_wordnet

    check_target(out)
    config, trained = recipe.table(Index), Folder.open(checkpoint, "checkpoint")
    about = trained.manifest
    if config.encoder not in about["encoders"]:
        raise IndexFileError(
            f"{trained.path} has no '{config.encoder}' encoder. Run `senseindex train "
            f"{recipe.name} --out DIR`, and build with --checkpoint DIR."
        )
    source = ClusterSource(clusters or config.clusters, csi)
    encoder = dict(about["encoders"][config.encoder])
    settings, own_files = encoder.pop("settings"), encoder.pop("files")
    log.info("Embedding WordNet")
    wordnet, path = read_wordnet(), trained.file(GLOSS_FILE)
    corrections = trained.file(CORRECTIONS_FILE) if CORRECTIONS_FILE in trained else None
    vectors, keys = embed_senses(
        path, wordnet, about["gloss_model"], attend=about["attend"], corrections=corrections
    )
    weights = map_arrays(path)
    manifest: dict[str, Any] = {
        "kind": "index",
        "name": recipe.name,
        "senses": len(vectors),
        "width": vectors.width,
        "space": about["space"],
        "encoder": encoder,
        "sense_attention": bool(about["attend"] or corrections),
        "clusters": {**source.about, "mates": config.mates},
        "settings": {**settings, **recipe.settings},
        "training_data": about["training_data"],
        "licences": about["licences"],
        "built_with": f"senseindex {__version__}",
    }
    with writing(out, manifest) as folder:
        shared = [
            name
            for name in (names.ENCODER, names.TOKENIZER, names.PHRASE, names.GROUPS, NOTICE)
            if name in trained
        ]
        trained.copy(sorted({*shared, *own_files}), folder)
        write_index(vectors.index, folder / names.VECTORS)
        write_lexicon(folder / names.LEXICON, wordnet, weights["counts"], weights["uses"])
        AttentionKeys.write(folder / names.ATTENTION, keys, weights)
        write_clusters(folder, source, config.mates)


def _additions(add: Path | None, encoding: str | None) -> list[Addition]:
    if add is None:
        return []
    return modern_additions(add) if add.is_dir() else read_additions(add, encoding)


def _write_layer(
    base: SenseStore, additions: list[Addition], out: Path, manifest: dict[str, Any]
) -> None:
    about = {key: manifest[key] for key in ("kind", "name", "derived_from", "space")}
    sources = {x.inventory: "MIT" for x in additions if x.inventory}
    about["licences"] = manifest["licences"] | sources
    with writing(out, about) as folder:
        about |= write_layer(folder, base, additions, Mix())


def derive(
    parent: str | os.PathLike[str],
    out: Path,
    clusters: str | None = None,
    csi: Path | None = None,
    add: Path | None = None,
    encoding: str | None = None,
    *,
    wordnet: Path | None = None,
    dictionary: Path | None = None,
    standalone: bool = False,
) -> None:
    """Write `parent`, changed, to `out`. It needs no torch.

    Senses that are added to a shipped index make a small layer on it, unless `standalone`.
    """
    check_target(out)
    given = Folder.open(parent)
    if out.resolve() == given.path and given.shipped_name:
        raise InputError(f"{out} is a shipped index. Choose another --out.")
    if sum(map(bool, (add, wordnet, dictionary))) > 1:
        raise InputError(
            "Give one of --add, --wordnet and --dictionary. Another may follow with --from."
        )
    base = Folder.open(given.manifest["base"]) if "base" in given.manifest else given
    additions = [*read_layer(given), *_additions(add, encoding)]
    source = ClusterSource(clusters or "csi", csi) if clusters or csi else None
    manifest = {**base.manifest, "name": out.resolve().name, "derived_from": given.manifest["name"]}
    store = SenseStore(base)
    if additions and base.shipped_name and not (source or wordnet or dictionary or standalone):
        _write_layer(store, additions, out, manifest)
        return
    if (
        source and manifest["settings"].get("try_again") == "off"
    ):  # whoever asks for clusters wants it
        manifest["settings"] = {**manifest["settings"], "try_again": "bounded"}
    rows = read_additions(dictionary, encoding) if dictionary else []
    inventory = read_lmf(wordnet, store.lexicon) if wordnet else None
    inventory = as_inventory(rows, dictionary.name) if dictionary else inventory
    with writing(out, manifest) as folder:
        base.copy(list(base.manifest["files"]), folder)
        if inventory:
            write_inventory(store, inventory, folder, rows)
            source = source or ClusterSource("supersenses")
            manifest["senses"], manifest["inventory"] = len(inventory.records), inventory.name
            manifest["licences"] = manifest["licences"] | {inventory.name: inventory.licence}
        elif additions:
            manifest["senses"] = add_senses(store, additions, folder)
        if source:
            manifest["clusters"] = {**manifest["clusters"], **source.about}
        if source or additions:
            write_clusters(folder, source or store.clusters, manifest["clusters"]["mates"])
