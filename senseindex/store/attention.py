"""Each sense's attention key."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from senseindex._util.types import Array
from senseindex.store.arrays import map_arrays, save_arrays


class AttentionKeys:
    """Each sense's attention key at 8 bits, and the two trained numbers that go with them."""

    def __init__(self, path: Path) -> None:
        self.arrays = map_arrays(path)
        self.sharpness = float(self.arrays["sharpness"][0])
        self.gate = float(self.arrays["context_gate"][0])

    def rows(self, rows: Array) -> Array:
        """A sense that a layer added has a key of zeros, and so attends evenly."""
        keys, rows = self.arrays["keys"], np.asarray(rows)
        return np.asarray(
            keys.take(rows, 0, mode="clip") * (rows < len(keys))[..., None] / np.float32(127)
        )

    @staticmethod
    def write(path: Path, keys: Array, trained: dict[str, Array]) -> None:
        kept = {name: trained[name] for name in ("sharpness", "context_gate", "key_gloss")}
        save_arrays(path, {**kept, "keys": np.rint(keys * 127).astype(np.int8)})
