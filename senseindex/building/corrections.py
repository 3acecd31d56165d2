"""What training on the written corpus adds to each sense's vector."""

from __future__ import annotations

from pathlib import Path

import faiss
import numpy as np

from senseindex._util.types import Array
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.store.vectors import Vectors, quantize

CORRECTIONS_FILE = "corrections.safetensors"
SHORTEST = 0.03  # a shorter correction is lost in the four-bit rounding of the vector itself


def save_corrections(path: Path, gate: Array, corrections: Array) -> None:
    """`corrections` [synsets, width] are stored as four-bit directions and their lengths."""
    lengths = np.linalg.norm(corrections, axis=1, keepdims=True) + 1e-9
    rows = np.flatnonzero(lengths >= min(SHORTEST, lengths.max())).astype(np.int32)
    codes = faiss.serialize_index(quantize(corrections[rows] / lengths[rows]))
    arrays = {"rows": rows, "directions": codes, "lengths": lengths[rows].astype(np.float16)}
    save_arrays(path, {**arrays, "neighbour_gate": gate})


def read_corrections(path: Path, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The gate of sense attention, which was trained with them, and the corrections."""
    stored, corrections = map_arrays(path), np.zeros(shape, np.float32)
    directions = Vectors(faiss.deserialize_index(np.array(stored["directions"]))).all()
    corrections[stored["rows"]] = directions * stored["lengths"]
    return stored["neighbour_gate"], corrections
