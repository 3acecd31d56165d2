"""Fetch a base model from Hugging Face or a folder, and turn it into an ONNX feature extractor."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from senseindex._util import cache
from senseindex._util.types import Array
from senseindex.encoders.export.graph import Graph
from senseindex.encoders.pieces import load_tokenizer
from senseindex.encoders.session import open_session
from senseindex.errors import ResourceError, require
from senseindex.store.folder import checksum

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_SUPPORTED: dict[str, tuple[Any, ...]] = {
    "model_type": ("bert", "roberta", "xlm-roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
    "is_decoder": (False,),
}
# Commits whose weights are those that the shipped heads were trained on. Any other model is taken
# from its main branch.
REVISIONS = {
    "FacebookAI/roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}


@dataclass(frozen=True)
class BaseModel:
    """A folder with a BERT, RoBERTa or XLM-RoBERTa model in it."""

    folder: Path

    @classmethod
    def find(cls, name: str) -> BaseModel:
        """Look in the folder `name`, the cache's `models`, Hugging Face's cache, then its hub."""
        local = cache.home() / "models" / name.rsplit("/", 1)[-1]
        for folder in (Path(name), local):
            if all((folder / file).is_file() for file in FILES):
                return cls(folder).check_family()
        hub = require("huggingface_hub", "models")
        try:
            folder = _fetch(hub, name)
        except Exception as error:  # the hub's client raises errors of several libraries
            raise ResourceError(
                f"Cannot fetch the model {name} ({type(error).__name__}). Download "
                f"{', '.join(FILES)} from https://huggingface.co/{name} into {local}."
            ) from error
        return cls(folder).check_family()

    def config(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "config.json").read_text(encoding="utf-8")))

    def identity(self) -> list[str]:
        """The checksums of its files, for whatever is cached from it."""
        return [checksum(self.folder / file) for file in FILES]

    def check_family(self) -> BaseModel:
        """Refuse a model whose layers our graphs would compute wrongly."""
        config = self.config()
        for entry, supported in _SUPPORTED.items():
            if (value := config.get(entry, supported[0])) not in supported:
                raise ResourceError(
                    f"{self.folder} has {entry} {value!r}, and senseindex runs only "
                    f"{', '.join(map(repr, supported))}. Choose a BERT, RoBERTa or XLM-RoBERTa model."
                )
        return self

    def tokenizer(self) -> Tokenizer:
        return load_tokenizer(self.folder / "tokenizer.json")

    def weights(self) -> dict[str, Array]:
        stored = load_file(self.folder / "model.safetensors")
        return {k.removeprefix("roberta.").removeprefix("bert."): v for k, v in stored.items()}

    def fingerprint(self) -> Array:
        """A few weights that tell this model from any other of its shape."""
        with safe_open(self.folder / "model.safetensors", "numpy") as stored:
            name = min(k for k in stored.keys() if k.endswith("layer.0.output.dense.bias"))  # noqa: SIM118
            return np.asarray(stored.get_tensor(name)[:16], np.float32)

    def check(self, heads: Mapping[str, Array]) -> None:
        if not np.allclose(self.fingerprint(), heads["fingerprint"], atol=1e-3):
            raise ResourceError(
                f"{self.folder} is not the model that this index's heads were trained on. Replace "
                "it with the one that `senseindex info` names."
            )

    def features(self, graph: Graph, layers: Sequence[Sequence[int]]) -> str:
        """Add the model to `graph`. The result is [batch, pieces, groups of layers × width]."""
        ids = graph.input("ids", ["batch", "pieces"], integer=True)
        depth = max(map(max, layers))
        return graph.layer_means(graph.transformer(self.config(), depth, ids), layers)

    def feature_graph(
        self, layers: Sequence[Sequence[int]], ranges: Mapping[str, Array] | None
    ) -> bytes:
        """The int8 extractor for these activation `ranges`, or the float one for `None`."""
        graph = Graph(self.weights(), quantize=ranges is not None, ranges=ranges)
        return graph.serialize({"features": self.features(graph, layers)})

    def measure_ranges(
        self, layers: Sequence[Sequence[int]], texts: Sequence[str]
    ) -> dict[str, Array]:
        graph, tokenizer = Graph(self.weights(), quantize=False), self.tokenizer()
        self.features(graph, layers)
        return measure_ranges(
            graph, [{"ids": [tokenizer.encode(text).ids[:512]]} for text in texts]
        )

    def encoder_graph(self, layers: Sequence[Sequence[int]], heads: Mapping[str, Array]) -> bytes:
        """The whole context encoder: this model at int8, pooling by word, and the trained heads."""
        ranges = {k.removeprefix("ranges."): v for k, v in heads.items() if k.startswith("ranges.")}
        graph = Graph({**self.weights(), **heads}, ranges=ranges)
        features = graph.pool(
            self.features(graph, layers), graph.input("member", ["words", "pieces"])
        )
        graph.quantize = False  # the heads magnify small directions, which rounding would drown
        return graph.serialize(graph.word_outputs(features))


def measure_ranges(graph: Graph, feeds: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The largest size of each linear layer's input channels, as a float graph runs on `feeds`."""
    session = open_session(graph.serialize(graph.linear_inputs))
    peaks = [
        [np.abs(x).reshape(-1, x.shape[-1]).max(axis=0) for x in session.run(None, feed)]
        for feed in feeds
    ]
    return {
        name: np.max([peak[number] for peak in peaks], axis=0).astype(np.float16)
        for number, name in enumerate(graph.linear_inputs)
    }


def _fetch(hub: Any, name: str) -> Path:
    """The folder of one snapshot that has all of FILES: a cached one, else a download."""
    for revision in (REVISIONS.get(name), None):
        found = hub.try_to_load_from_cache(name, FILES[0], revision=revision)
        if isinstance(found, str) and all(Path(found).with_name(f).is_file() for f in FILES):
            return Path(found).parent
    folder = Path(hub.hf_hub_download(name, FILES[0], revision=REVISIONS.get(name))).parent
    for file in FILES[1:]:
        hub.hf_hub_download(name, file, revision=folder.name)
    return folder
