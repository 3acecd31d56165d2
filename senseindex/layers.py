"""A layer: added senses in a small folder of their own, on top of a shipped index.

It keeps their definitions and examples, so its vectors can be made again for a later encoder.
"""

from __future__ import annotations

import gzip
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from senseindex._util import cache
from senseindex.encoders.loading import Encoders
from senseindex.scoring.embedding import Mix, SenseEmbedder
from senseindex.store.additions import Addition, with_additions
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.folder import Folder
from senseindex.store.senses import SenseStore

ADDITIONS, LAYER_VECTORS = "additions.json.gz", "additions.safetensors"


def read_layer(folder: Folder) -> list[Addition]:
    """A layer's additions; none for a whole index."""
    if "base" not in folder.manifest:
        return []
    content = gzip.decompress(folder.file(ADDITIONS).read_bytes())
    return msgspec.json.decode(content, type=list[Addition])


def _write_vectors(base: SenseStore, additions: Sequence[Addition], mix: Mix, path: Path) -> None:
    lexicon, rows = with_additions(base.lexicon, additions)
    vectors = SenseEmbedder(Encoders(base, "cpu"), lexicon, base.vectors, mix).embed(
        additions, rows
    )
    table = np.array(list(vectors.values()), np.float32).reshape(-1, base.vectors.width)
    save_arrays(
        path, {"rows": np.array(list(vectors), np.int32), "codes": base.vectors.encode(table)}
    )


def write_layer(
    folder: Path, base: SenseStore, additions: Sequence[Addition], mix: Mix
) -> dict[str, Any]:
    """Write a layer's files, and return what its manifest must say of them."""
    _write_vectors(base, additions, mix, folder / LAYER_VECTORS)
    placeless = [msgspec.structs.replace(addition, where="") for addition in additions]
    (folder / ADDITIONS).write_bytes(gzip.compress(msgspec.json.encode(placeless), mtime=0))
    return {
        "base": base.folder.shipped_name or str(base.folder.path),
        "base_checksum": base.folder.manifest["checksum"],
        "senses": len(with_additions(base.lexicon, placeless)[0]),
        "mix": mix._asdict(),
    }


def open_store(name: str | os.PathLike[str]) -> SenseStore:
    """The senses of an index, be it whole or a layer."""
    folder = Folder.open(name)
    if "base" not in folder.manifest:
        return SenseStore(folder)
    base, additions = SenseStore(Folder.open(folder.manifest["base"])), read_layer(folder)
    path, checksum = folder.file(LAYER_VECTORS), base.folder.manifest["checksum"]
    if checksum != folder.manifest["base_checksum"]:
        path = cache.cached(
            cache.home() / "layers" / f"{folder.manifest['checksum']}-{checksum}.safetensors",
            partial(_write_vectors, base, additions, Mix(**folder.manifest["mix"])),
        )
    stored = map_arrays(path)
    vectors = base.vectors.changed(stored["rows"].tolist(), stored["codes"])
    store = base.layered(folder, with_additions(base.lexicon, additions)[0], vectors)
    store.reopen = open_store
    return store
