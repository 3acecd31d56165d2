"""Coarse clusters of senses, and each sense's mates for try-again."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from senseindex._util.types import Array
from senseindex.store.arrays import Records, map_arrays, save_arrays


def _smallest(count: int) -> Any:
    return np.uint16 if count < 65535 else np.uint32


class Clusters:
    """A sense's mates are the senses seen in training that share a cluster with it."""

    def __init__(self, path: Path) -> None:
        arrays = map_arrays(path)
        self._labels = Records(arrays, "labels")
        self._starts, self._ids = arrays["starts"], arrays["ids"]
        self._seen, self._nearest = arrays["seen"], arrays["nearest"]
        self._members = cache(self._find_members)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def _of(self, row: int) -> list[int]:
        """A sense that a layer added is in none."""
        return (
            list(self._ids[slice(*self._starts[row : row + 2])].tolist()) if row < len(self) else []
        )

    def labels(self, row: int) -> tuple[str, ...]:
        return tuple(self._labels[cluster] for cluster in self._of(row))

    def _find_members(self, cluster: int) -> Array:
        rows = np.searchsorted(self._starts, np.flatnonzero(self._ids == cluster), "right") - 1
        return np.intersect1d(rows, self._seen)

    def mates(self, row: int) -> Array:
        """The sense itself and all of its mates."""
        return np.concatenate([[row], *map(self._members, self._of(row))])

    def nearest_mates(self, rows: Array) -> Array:
        """[len(rows), n] each sense's nearest mates, filled up with the sense itself."""
        places = self._nearest.take(rows, axis=0, mode="clip")
        unfilled = (places == len(self._seen)) | (rows >= len(self))[:, None]
        return np.where(unfilled, rows[:, None], self._seen.take(places, mode="clip"))

    @staticmethod
    def write(
        path: Path, labels: Sequence[Sequence[str]], vectors: Array, seen: Array, count: int
    ) -> None:
        """`labels` has each row's clusters, `seen` [senses] marks those seen in training."""
        names = sorted({label for own in labels for label in own})
        number = {name: i for i, name in enumerate(names)}
        starts = np.cumsum([0, *map(len, labels)], dtype=np.uint32)
        ids = np.array([number[label] for own in labels for label in own], _smallest(len(names)))
        owners = np.repeat(np.arange(len(labels)), np.diff(starts))
        seen_rows = (np.flatnonzero(seen) if seen.any() else np.arange(len(seen))).astype(np.int32)
        order = np.argsort(ids, kind="stable")
        by_cluster = np.split(owners[order], np.searchsorted(ids[order], np.arange(1, len(names))))
        is_seen = np.isin(np.arange(len(labels)), seen_rows)
        members = {name: rows[is_seen[rows]] for name, rows in zip(names, by_cluster, strict=False)}
        groups: dict[tuple[str, ...], list[int]] = {}
        for row, own in enumerate(labels):
            groups.setdefault(tuple(own), []).append(row)
        groups.pop((), None)
        kind = _smallest(len(seen_rows))
        nearest = np.full((len(labels), count), len(seen_rows), kind)
        for own, rows in groups.items():
            mates = np.unique(np.concatenate([members[label] for label in own]))
            size, table = min(count, len(mates)), vectors[mates].T
            for first in range(0, len(rows) if size else 0, 2048):
                part = rows[first : first + 2048]
                best = np.argpartition(-(vectors[part] @ table), size - 1, axis=1)[:, :size]
                nearest[part, :size] = np.searchsorted(seen_rows, np.sort(mates[best], axis=1))
        arrays: dict[str, Array] = {
            "starts": starts,
            "ids": ids,
            "seen": seen_rows,
            "nearest": nearest,
        }
        save_arrays(path, {**arrays, **Records.pack("labels", names)})
