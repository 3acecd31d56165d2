"""An opened index folder: every sense's record, vector, clusters and attention key."""

from __future__ import annotations

from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from senseindex.store.attention import AttentionKeys
from senseindex.store.clusters import Clusters
from senseindex.store.folder import Folder
from senseindex.store.lexicon import Lexicon
from senseindex.store.vectors import QuickSearch, Vectors, read_index

VECTORS, LEXICON = "senses.faiss", "lexicon.safetensors"
CLUSTERS, ATTENTION = "clusters.safetensors", "attention.safetensors"
ENCODER, TOKENIZER, PHRASE = "encoder.onnx", "tokenizer.json", "phrase.safetensors"


class SenseStore:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.files = {name: folder.file(name) for name in folder.manifest["files"]}
        self.lexicon = Lexicon(self.files[LEXICON])
        self.vectors = Vectors(read_index(self.files[VECTORS]))
        self.clusters = Clusters(self.files[CLUSTERS])
        self.cluster_labels = lru_cache(20_000)(self.clusters.labels)
        self.sense_json: dict[int, str] = {}  # by row, filled by whoever writes results

    @cached_property
    def attention(self) -> AttentionKeys:
        return AttentionKeys(self.files[ATTENTION])

    @cached_property
    def quick_search(self) -> QuickSearch:
        return QuickSearch(self.vectors)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.folder.path, self.folder.manifest["checksum"])


@lru_cache(4)
def _reopen(path: Path, checksum: str) -> SenseStore:
    return SenseStore(Folder.open(path))
