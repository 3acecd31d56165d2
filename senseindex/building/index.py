"""Write an index folder: from a recipe and a checkpoint, or from another index."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

from senseindex import SenseIndex, __version__
from senseindex.building.clusters import ClusterSource
from senseindex.building.recipe import Index, Recipe
from senseindex.errors import IndexFileError, InputError, require
from senseindex.store import senses as names
from senseindex.store.arrays import map_arrays
from senseindex.store.attention import AttentionKeys
from senseindex.store.clusters import Clusters
from senseindex.store.folder import Folder, check_target, writing
from senseindex.store.lexicon import Lexicon
from senseindex.store.vectors import Vectors, read_index, write_index

log = logging.getLogger(__name__)
NOTICE = "NOTICE.txt"


def _write_clusters(folder: Path, source: ClusterSource | Clusters, mates: int) -> None:
    """`source` may be another index's clusters, whose labels are then kept."""
    lexicon = Lexicon(folder / names.LEXICON)
    vectors = Vectors(read_index(folder / names.VECTORS, mapped=False)).all()
    if isinstance(source, ClusterSource):
        labels = source.labels(lexicon, vectors)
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
    vectors, keys = embed_senses(path, wordnet, about["gloss_model"], attend=about["attend"])
    weights = map_arrays(path)
    manifest: dict[str, Any] = {
        "kind": "index",
        "name": recipe.name,
        "senses": len(vectors),
        "width": vectors.width,
        "space": about["space"],
        "encoder": encoder,
        "clusters": {**source.about, "mates": config.mates},
        "settings": {**settings, **recipe.settings},
        "training_data": about["training_data"],
        "licences": about["licences"],
        "built_with": f"senseindex {__version__}",
    }
    with writing(out, manifest) as folder:
        shared = [
            name
            for name in (names.ENCODER, names.TOKENIZER, names.PHRASE, NOTICE)
            if name in trained
        ]
        trained.copy(sorted({*shared, *own_files}), folder)
        write_index(vectors.index, folder / names.VECTORS)
        write_lexicon(folder / names.LEXICON, wordnet, weights["counts"], weights["uses"])
        AttentionKeys.write(folder / names.ATTENTION, keys, weights)
        _write_clusters(folder, source, config.mates)


def derive(
    parent: str | os.PathLike[str],
    out: Path,
    clusters: str | None = None,
    csi: Path | None = None,
    add: Path | None = None,
    encoding: str | None = None,
) -> None:
    """Copy an index to `out`, with other clusters or with a user's own senses. It needs no torch."""
    check_target(out)
    old = Folder.open(parent)
    if out.resolve() == old.path and old.shipped_name:
        raise InputError(f"{out} is a shipped index. Choose another --out.")
    source = ClusterSource(clusters or "csi", csi) if clusters or csi else None
    manifest = {**old.manifest, "name": out.resolve().name, "derived_from": old.manifest["name"]}
    if source:
        manifest["clusters"] = {**old.manifest["clusters"], **source.about}
        if manifest["settings"].get("try_again") == "off":  # whoever asks for clusters wants it
            manifest["settings"] = {**manifest["settings"], "try_again": "bounded"}
    with writing(out, manifest) as folder:
        old.copy(list(old.manifest["files"]), folder)
        if add:
            from senseindex.building.additions import add_senses
            from senseindex.inventories.table import read_additions

            additions = read_additions(add, encoding)
            manifest["senses"] = add_senses(SenseIndex.load(parent, threads=1), additions, folder)
        if source or add:
            _write_clusters(
                folder, source or Clusters(old.file(names.CLUSTERS)), manifest["clusters"]["mates"]
            )
