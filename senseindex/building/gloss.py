"""The gloss encoder: a frozen sentence model under trained heads, then sense attention."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from senseindex import scoring
from senseindex._util import cache
from senseindex._util.cpus import usable_cpus
from senseindex._util.types import Array
from senseindex.building.corrections import read_corrections
from senseindex.encoders.batches import equal_length_batches
from senseindex.encoders.export.base_model import BaseModel
from senseindex.encoders.export.graph import Graph
from senseindex.encoders.session import open_session
from senseindex.inventories.wordnet import WordNet
from senseindex.scoring import Tensor, normalise
from senseindex.store.arrays import map_arrays, save_arrays

GLOSS_PIECES = 48
_CHUNK = 8192


def gloss_texts(wordnet: WordNet) -> list[str]:
    return [
        f"{', '.join(synset.lemmas).replace('_', ' ')}: {synset.definition}"
        for synset in wordnet.synsets
    ]


def embed_glosses(model: str, texts: Sequence[str]) -> Array:
    """[texts, width] each text's mean word vector at unit length. The result is cached."""

    def embed(path: Path) -> None:
        base = BaseModel.find(model)
        tokenizer, layers = base.tokenizer(), [[base.config()["num_hidden_layers"]]]
        tokenizer.enable_truncation(GLOSS_PIECES)
        ranges = base.measure_ranges(layers, texts[:: len(texts) // 50 + 1])
        graph = Graph(base.weights(), ranges=ranges)
        mean = graph.op("ReduceMean", base.features(graph, layers), axes=[1], keepdims=0)
        session = open_session(graph.serialize({"mean": mean}), threads=1)
        ids = [tokenizer.encode(text).ids for text in texts]
        batches = equal_length_batches(ids, 256)
        vectors = np.zeros((len(texts), base.config()["hidden_size"]), np.float16)

        def run(batch: list[int]) -> None:
            vectors[batch] = normalise(session.run(None, {"ids": [ids[i] for i in batch]})[0])

        with ThreadPoolExecutor(usable_cpus()) as pool:
            list(tqdm(pool.map(run, batches), desc="Glosses", total=len(batches)))
        save_arrays(path, {"vectors": vectors})

    name = hashlib.sha256("\n".join([model, *texts]).encode()).hexdigest()[:16]
    path = cache.cached(cache.home() / "glosses" / f"{name}.safetensors", embed)
    return map_arrays(path)["vectors"].astype(np.float32)


def neighbourhoods(wordnet: WordNet) -> tuple[Array, Array]:
    """Two [synsets, 8] tables of rows, filled up with -1: what is above each, and what is beside."""
    above, beside = (np.full((len(wordnet.synsets), 8), -1, np.int64) for _ in range(2))
    for row, synset in enumerate(wordnet.synsets):
        up = synset.related("@", "@i", "\\", *("&" if synset.satellite else ""))
        # Hyponyms come last, as there may be hundreds; antonyms would blur what must stay apart.
        others = [
            r for symbol, r in sorted(synset.pointers, key=lambda p: "~" in p[0]) if symbol != "!"
        ]
        rest = [other for other in dict.fromkeys(others) if other not in up and other != row]
        above[row, : len(up[:8])], beside[row, : len(rest[:8])] = up[:8], rest[:8]
    return above, beside


def neighbour_mean(values: Array, table: Array) -> Array:
    """[synsets, width] the direction of the sum of each synset's neighbours' values."""
    total = np.zeros_like(values)
    for column in table.T:
        rows = np.flatnonzero(column >= 0)
        total[rows] += values[column[rows]]
    return np.asarray(normalise(total))


def gloss_inputs(wordnet: WordNet, glosses: Array) -> Array:
    """[synsets, 3 × width] a synset's gloss, and the mean glosses above and beside it."""
    means = [neighbour_mean(glosses, table) for table in neighbourhoods(wordnet)]
    return np.concatenate([glosses, *means], axis=1)


def sense_vectors(
    weights: Mapping[str, Tensor], glosses: Tensor, lexfiles: Tensor, usage: Tensor
) -> Tensor:
    """v = normalise(u + MLP(u)), where u sums the glosses, the lexicographer file and the usage."""
    u = glosses @ weights["gloss"] + weights["lexfile"][lexfiles] + usage
    hidden = u @ weights["hidden"] + weights["hidden_bias"]
    return normalise(u + (hidden * (hidden > 0)) @ weights["out"])


def neighbour_sum(
    sharpness: Tensor, keys: Tensor, others: Tensor, other_keys: Tensor, real: Tensor
) -> Tensor:
    """Σ α(s,p) v(p) of equation 5, over fixed neighbours `others` [n, neighbours, width]."""
    affinity = (keys[:, None] * other_keys).sum(-1)
    alpha = scoring.attention((keys * keys).sum(-1), affinity, real, sharpness)
    return (alpha[..., None] * others).sum(1)


def unattended_senses(
    weights: Mapping[str, Array], wordnet: WordNet, glosses: Array, usage: Array
) -> tuple[Array, Array, Array]:
    """Every synset's vector before sense attention, its `neighbour_sum`, and its attention key."""
    w = {k: v.astype(np.float32) if v.dtype.kind == "f" else v for k, v in weights.items()}
    lexfiles = np.array([synset.lexfile for synset in wordnet.synsets])
    v = sense_vectors(w, gloss_inputs(wordnet, glosses), lexfiles, usage)
    keys = scoring.attention_keys(v, glosses, w["key_gloss"], w["key_words"])
    table, parts = attention_neighbours(wordnet, w["partners"], int(w["neighbours"].item())), []
    for first in range(0, len(v), _CHUNK):
        near = table[first : first + _CHUNK]
        parts.append(
            neighbour_sum(
                w["sharpness"], keys[first : first + _CHUNK], v[near], keys[near], near >= 0
            )
        )
    return v, np.concatenate(parts).astype(np.float32), keys


def encode_senses(
    weights: Mapping[str, Array],
    wordnet: WordNet,
    glosses: Array,
    usage: Array,
    *,
    attend: bool,
    corrections: Path | None = None,
) -> tuple[Array, Array]:
    """Every synset's vector [synsets, width] and attention key [synsets, key width]."""
    v, attended, keys = unattended_senses(weights, wordnet, glosses, usage)
    if corrections:
        gate, added = read_corrections(corrections, v.shape)
        return normalise(v + gate * attended + added), keys
    return normalise(v + weights["neighbour_gate"] * attended) if attend else v, keys


def attention_neighbours(wordnet: WordNet, partners: Array, count: int) -> Array:
    """[synsets, count] related synsets, with `partners` (pairs that co-occur in SemCor) among them."""
    above, beside = neighbourhoods(wordnet)
    together = np.full((len(above), 2), -1, np.int64)
    for row, partner in partners.tolist():
        together[row, int(together[row, 0] >= 0)] = partner
    table = np.concatenate([above, together, beside], axis=1)
    return np.take_along_axis(table, np.argsort(table < 0, axis=1, kind="stable"), 1)[:, :count]
