"""Run a frozen encoder over passages once, and keep every piece's features in HDF5 shards."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from senseindex._util import cache
from senseindex._util.cpus import usable_cpus
from senseindex._util.types import Array
from senseindex.encoders.batches import equal_length_batches
from senseindex.encoders.export.base_model import BaseModel
from senseindex.encoders.session import open_session
from senseindex.training.loop import load_body
from senseindex.training.stage import digest

SHARD_CHARACTERS = 120_000  # about half a minute of the largest teacher: the most that a kill loses


class FeatureCache:
    """A shard is named by its texts, so a run that was killed or changed reuses all that it can."""

    def __init__(self, model: str, layers: Sequence[Sequence[int]], sample: Sequence[str]) -> None:
        self.base, self.layers = BaseModel.find(model), layers
        self.folder = cache.home() / "features" / digest(self.base.identity(), layers)
        self.tokenizer = self.base.tokenizer()
        path = cache.cached(
            self.folder / "ranges.safetensors",
            lambda scratch: save_file(self.base.measure_ranges(layers, sample), scratch),
        )
        self.ranges = load_file(path)

    @cached_property
    def _encode(self) -> Callable[[Array], Array]:
        if torch.cuda.is_available():
            return self._encode_on_gpu()
        session = open_session(self.base.feature_graph(self.layers, self.ranges), threads=1)
        return lambda ids: session.run(None, {"ids": ids})[0]

    def _encode_on_gpu(self) -> Callable[[Array], Array]:
        model = load_body(self.base).cuda().eval()

        def encode(ids: Array) -> Array:
            with torch.no_grad():
                states = model(torch.tensor(ids).cuda(), output_hidden_states=True).hidden_states
            means = [torch.stack([states[i] for i in group]).mean(0) for group in self.layers]
            return torch.cat(means, -1).cpu().numpy()

        return encode

    def _shards(self, texts: Sequence[str]) -> Iterator[tuple[Path, Sequence[str]]]:
        first = size = 0
        for number, text in enumerate(texts, 1):
            size += len(text)
            if size >= SHARD_CHARACTERS or number == len(texts):
                yield self.folder / f"{digest(texts[first:number])}.h5", texts[first:number]
                first, size = number, 0

    def _write(self, texts: Sequence[str], bar: tqdm[Any], path: Path) -> None:
        encodings = self.tokenizer.encode_batch(list(texts))
        ids = [e.ids[:511] + e.ids[511:][-1:] for e in encodings]
        starts = np.cumsum([0, *map(len, ids)])
        features: list[Array] = [np.empty(0)] * len(ids)
        encode = self._encode

        def run(batch: list[int]) -> None:
            states = encode(np.array([ids[i] for i in batch])).astype(np.float16)
            for i, state in zip(batch, states, strict=True):
                features[i] = state
            bar.update(sum(len(texts[i]) for i in batch))

        with ThreadPoolExecutor(usable_cpus()) as pool:
            list(pool.map(run, equal_length_batches(ids, 256)))
        with h5py.File(path, "w") as file:
            file["features"] = np.concatenate(features)
            file["offsets"] = np.concatenate(
                [e.offsets[:511] + e.offsets[511:][-1:] for e in encodings]
            )
            file["starts"] = starts

    def compute(self, texts: Sequence[str], label: str) -> None:
        missing = [(path, part) for path, part in self._shards(texts) if not path.exists()]
        total = sum(len(text) for _, part in missing for text in part)
        with tqdm(desc=label, total=total, unit="char", unit_scale=True, disable=not total) as bar:
            for path, part in missing:
                cache.cached(path, partial(self._write, part, bar))

    def read(self, texts: Sequence[str], label: str) -> Iterator[tuple[Array, Array]]:
        """For each text, its pieces' features [pieces, width] and character spans [pieces, 2]."""
        self.compute(texts, label)
        for path, _ in self._shards(texts):
            with h5py.File(path) as file:
                features, offsets, starts = (file[n][:] for n in ("features", "offsets", "starts"))
            for first, last in zip(starts[:-1], starts[1:], strict=True):
                yield features[first:last], offsets[first:last]
