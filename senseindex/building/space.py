"""From a checkpoint's gloss encoder to the vectors of the sense space."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import faiss
import numpy as np

from senseindex._util.types import Array
from senseindex.building.gloss import embed_glosses, encode_senses, gloss_texts
from senseindex.errors import IndexFileError
from senseindex.inventories.wordnet import WordNet
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.vectors import Vectors, quantize

GLOSS_FILE = "gloss.safetensors"


def save_gloss_encoder(path: Path, weights: Mapping[str, Array], usage: Array) -> None:
    """`usage` [synsets, width] is stored as four-bit directions and their lengths."""
    lengths = np.linalg.norm(usage, axis=1, keepdims=True) + 1e-9
    codes = faiss.serialize_index(quantize(usage / lengths))
    save_arrays(path, {**weights, "usage": codes, "usage_lengths": lengths.astype(np.float16)})


def stored_usage(weights: Mapping[str, Array]) -> Array:
    directions = Vectors(faiss.deserialize_index(np.array(weights["usage"]))).all()
    return directions * weights["usage_lengths"]


def embed_senses(
    path: Path,
    wordnet: WordNet,
    gloss_model: str | None,
    *,
    attend: bool,
    corrections: Path | None = None,
) -> tuple[Vectors, Array]:
    """The sense vectors and attention keys. With no `gloss_model`, the checkpoint came from a
    fine-tuned gloss encoder, and holds that encoder's output for every synset."""
    weights = map_arrays(path)
    usage = stored_usage(weights)
    if len(usage) != len(wordnet.synsets):
        raise IndexFileError(
            f"{path} was trained on {len(usage):,} synsets, and this WordNet has "
            f"{len(wordnet.synsets):,}. Point NLTK_DATA at the WordNet that it was trained on."
        )
    if gloss_model is None:
        return Vectors(quantize(usage)), weights["keys"].astype(np.float32)
    glosses = embed_glosses(gloss_model, gloss_texts(wordnet))
    vectors, keys = encode_senses(
        weights, wordnet, glosses, usage, attend=attend, corrections=corrections
    )
    return Vectors(quantize(vectors)), keys
