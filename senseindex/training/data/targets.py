"""The vectors that a frozen encoder gives to every token, computed once for each text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
import xxhash
from tqdm import tqdm

from senseindex._util import cache
from senseindex._util.cpus import usable_cpus
from senseindex._util.types import Array
from senseindex.encoders.batches import equal_length_batches
from senseindex.encoders.export.base_model import BaseModel
from senseindex.encoders.session import open_session
from senseindex.scoring import normalise
from senseindex.store.arrays import map_arrays, save_arrays
from senseindex.text.tokens import tokenize
from senseindex.training.data.instances import pool_spans
from senseindex.training.loop import Head

SHARD_TEXTS = 400  # the most that a kill loses


def _key(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode()) >> 1


class TargetCache:
    """A [tokens, width] table for each text. `name` must tell the encoder from any other."""

    def __init__(self, name: str, encode: Callable[[Sequence[str]], list[Array]]) -> None:
        self._folder, self._encode = cache.home() / "targets" / name, encode
        self._tables: dict[int, Array] = {}
        for path in sorted(self._folder.glob("*.safetensors")):
            self._read(path)

    def _read(self, path: Path) -> None:
        arrays = map_arrays(path)
        tables = np.split(arrays["rows"], arrays["ends"][:-1])
        self._tables.update(zip(arrays["keys"].tolist(), tables, strict=True))

    def __getitem__(self, text: str) -> Array:
        return self._tables[_key(text)]

    def fill(self, texts: Iterable[str], label: str) -> None:
        """Encode those of `texts` that are not in the cache."""
        missing = [text for text in dict.fromkeys(texts) if _key(text) not in self._tables]
        for first in tqdm(range(0, len(missing), SHARD_TEXTS), desc=label, disable=not missing):
            part = missing[first : first + SHARD_TEXTS]
            tables, path = (
                self._encode(part),
                self._folder / f"{_key(' '.join(part)):x}.safetensors",
            )
            arrays: dict[str, Array] = {
                "keys": np.array(list(map(_key, part)), np.int64),
                "ends": np.cumsum(list(map(len, tables)), dtype=np.int64),
                "rows": np.concatenate(tables).astype(np.float16),
            }
            with cache.replacing(path) as scratch:
                save_arrays(scratch, arrays)
            self._read(path)


class TeacherVectors:
    """The teacher's first head over many texts. Batches make short texts several times cheaper."""

    def __init__(
        self, model: str, layers: Sequence[Sequence[int]], heads: Mapping[str, Array]
    ) -> None:
        self._model, self._layers, self._heads = model, layers, heads

    @cached_property
    def _encode(self) -> Callable[[Sequence[str]], list[Array]]:
        base = BaseModel.find(self._model)
        base.check(self._heads)
        ranges = {k[7:]: v for k, v in self._heads.items() if k.startswith("ranges.")}
        session = open_session(base.feature_graph(self._layers, ranges), threads=1)
        tokenizer, head = base.tokenizer(), Head.of(self._heads, "vector")
        tokenizer.enable_truncation(512)

        def encode(texts: Sequence[str]) -> list[Array]:
            pieces = [tokenizer.encode(text) for text in texts]
            batches = equal_length_batches(pieces, 256)
            feeds = [{"ids": np.array([pieces[i].ids for i in batch])} for batch in batches]
            with ThreadPoolExecutor(usable_cpus()) as pool:
                states = list(pool.map(lambda feed: session.run(None, feed)[0], feeds))
            words = [torch.zeros(0)] * len(texts)
            for batch, table in zip(batches, states, strict=True):
                for i, state in zip(batch, table, strict=True):
                    spans = [[span] for span in tokenize(texts[i])]
                    words[i] = pool_spans(state, np.array(pieces[i].offsets), spans)
            with torch.no_grad():
                vectors = normalise(head(torch.cat(words)))
            return [part.numpy() for part in vectors.split(list(map(len, words)))]

        return encode

    def __call__(self, texts: Sequence[str]) -> list[Array]:
        return self._encode(texts)
