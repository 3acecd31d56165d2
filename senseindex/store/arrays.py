"""Memory-mapped arrays and string tables, in safetensors files."""

from __future__ import annotations

import json
import mmap
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from senseindex._util.types import Array

_DTYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "U8": "u1", "U16": "<u2", "I32": "<i4",
           "U32": "<u4", "I64": "<i8"}  # fmt: skip
_LOW_BITS = 19
_parse = json.JSONDecoder().raw_decode  # half the time of json.loads, on short records


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    from safetensors.numpy import save

    path.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))


def map_arrays(path: Path) -> dict[str, Array]:
    """Read-only views into the file. The library's own reader copies, which costs start-up time."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    base = 8 + int.from_bytes(data[:8], "little")
    arrays = {}
    for name, entry in json.loads(data[8:base]).items():
        first, last = entry["data_offsets"]
        view = memoryview(data)[base + first : base + last]
        arrays[name] = np.frombuffer(view, _DTYPES[entry["dtype"]]).reshape(entry["shape"])
    return arrays


def _hash(key: str) -> int:
    return zlib.crc32(key.encode("utf-8", "replace"))


class Records:
    """A list of JSON values, each parsed only when it is asked for."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self._text, self._ends = arrays[f"{name}.text"].data, _scalars(arrays[f"{name}.starts"])

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, number: int) -> Any:
        return _parse(str(self._text[self._ends[number] : self._ends[number + 1]], "utf-8"))[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    @staticmethod
    def pack(name: str, values: Iterable[Any]) -> dict[str, Array]:
        encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        encoded = [encode(value).encode() for value in values]
        return {
            f"{name}.text": np.frombuffer(b"".join(encoded), np.uint8),
            f"{name}.starts": np.cumsum([0, *map(len, encoded)], dtype=np.uint32),
        }


class Table:
    """A map from strings to JSON values: records in order of key, found by the key's hash."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self._records = Records(arrays, name)
        self._hashes = _scalars(arrays[f"{name}.hashes"])
        self._places = _scalars(arrays[f"{name}.places"])
        # Where each value of a hash's top bits starts, so that a search touches one line of memory.
        edges = np.arange(2 ** (32 - _LOW_BITS), dtype=np.uint32) << _LOW_BITS
        starts = np.append(arrays[f"{name}.hashes"].searchsorted(edges), len(self._hashes))
        self._starts = _scalars(starts.astype(np.uint32))

    def __len__(self) -> int:
        return len(self._records)

    def get(self, key: str) -> Any:
        wanted = _hash(key)
        top = wanted >> _LOW_BITS
        end = self._starts[top + 1]
        at = bisect_left(self._hashes, wanted, self._starts[top], end)
        while at < end and self._hashes[at] == wanted:
            stored, value = self._records[self._places[at]]
            if stored == key:
                return value
            at += 1
        return None

    def keys_from(self, start: str) -> Iterator[str]:
        """The keys in order, from the first that is not before `start`."""
        first = bisect_left(range(len(self)), start, key=lambda at: self._records[at][0])
        return (self._records[at][0] for at in range(first, len(self)))

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((key, value) for key, value in self._records)

    @staticmethod
    def pack(name: str, values: Mapping[str, Any]) -> dict[str, Array]:
        keys = sorted(values)
        hashes = np.array([_hash(key) for key in keys], np.uint32)
        places = np.argsort(hashes, kind="stable").astype(np.uint32)
        records = Records.pack(name, ([key, values[key]] for key in keys))
        return {**records, f"{name}.hashes": hashes[places], f"{name}.places": places}


class OverRecords(Records):
    """Records with some replaced, and more after the last."""

    def __init__(self, under: Records, changes: Mapping[int, Any]) -> None:
        self._under, self._changes = under, changes
        self._size = max(len(under), max(changes, default=-1) + 1)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, number: int) -> Any:
        return self._changes.get(number) or self._under[number]


class OverTable(Table):
    """A table with some keys replaced or added."""

    def __init__(self, under: Table, changes: Mapping[str, Any]) -> None:
        self._under, self._changes = under, changes

    def get(self, key: str) -> Any:
        return self._changes[key] if key in self._changes else self._under.get(key)

    def items(self) -> Iterator[tuple[str, Any]]:
        yield from ((key, value) for key, value in self._under.items() if key not in self._changes)
        yield from self._changes.items()


def _scalars(array: Array) -> memoryview:
    """A view that yields Python integers, several times faster than numpy's scalars."""
    return array.view(np.uint8).data.cast("I") if len(array) else memoryview(b"")
