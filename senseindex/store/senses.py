"""An opened index folder: every sense's record, vector, clusters and attention key."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from senseindex.store.attention import AttentionKeys
from senseindex.store.clusters import Clusters
from senseindex.store.folder import Folder
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Lexicon
from senseindex.store.vectors import QuickSearch, Vectors, read_index

VECTORS, LEXICON = "senses.faiss", "lexicon.safetensors"
CLUSTERS, ATTENTION = "clusters.safetensors", "attention.safetensors"
GROUPS = "groups.safetensors"
ENCODER, TOKENIZER, PHRASE = "encoder.onnx", "tokenizer.json", "phrase.safetensors"


class SenseStore:
    """A file's checksum is checked when the file is first needed."""

    def __init__(self, folder: Folder) -> None:
        self.folder = self.base = folder  # a layer's `base` is the index that it lies on
        self.file = cache(folder.file)
        self.lexicon = Lexicon(self.file(LEXICON))
        self.vectors = Vectors(read_index(self.file(VECTORS)))
        self.clusters = Clusters(self.file(CLUSTERS))
        self.groups = Groups(self.file(GROUPS) if GROUPS in folder else None)
        self.cluster_labels = lru_cache(20_000)(self.clusters.labels)
        self.reopen: Callable[[Path], SenseStore] = _open

    def layered(self, folder: Folder, lexicon: Lexicon, vectors: Vectors) -> SenseStore:
        other = copy(self)
        other.folder, other.lexicon, other.vectors = folder, lexicon, vectors
        return other

    def __copy__(self) -> SenseStore:
        other = object.__new__(SenseStore)
        vars(other).update({k: v for k, v in vars(self).items() if k != "quick_search"})
        return other

    @cached_property
    def attention(self) -> AttentionKeys:
        return AttentionKeys(self.file(ATTENTION))

    @cached_property
    def quick_search(self) -> QuickSearch:
        return QuickSearch(self.vectors)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.reopen, self.folder.path, self.folder.manifest["checksum"])


def _open(path: Path) -> SenseStore:
    return SenseStore(Folder.open(path))


@lru_cache(4)
def _reopened(reopen: Callable[[Path], SenseStore], path: Path, checksum: str) -> SenseStore:
    return reopen(path)
