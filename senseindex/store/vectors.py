"""The sense vectors, in a FAISS index whose ids are the lexicon's rows."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from senseindex._util.types import Array

# Four bits cover this many standard deviations each side of the mean: the best range for a Gaussian.
_CLIP = 2.55
# Each byte's two numbers, as shares of their ranges, held as one 8-byte item for a quick look-up.
_PAIRS = np.array(
    [[(low + 0.5) / 15, (high + 0.5) / 15] for high in range(16) for low in range(16)]
)
_PAIRS = _PAIRS.astype(np.float32).view(np.int64).ravel()


def quantize(vectors: Array) -> Any:
    """A flat inner-product index of `vectors` [senses, width] at four bits a number."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    kind = faiss.ScalarQuantizer.QT_4bit
    index = faiss.IndexScalarQuantizer(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    # FAISS cuts its range in 15 steps and truncates, and a 16th code lies one step past the end.
    mean, deviation = vectors.mean(axis=0), vectors.std(axis=0) + 1e-9
    step = 2 * _CLIP * deviation / 15
    trained = np.concatenate([mean - 8 * step, 15 * step]).astype(np.float32)
    faiss.copy_array_to_vector(trained, index.sq.trained)
    index.is_trained = True
    index.add(vectors)
    return index


def write_index(index: Any, path: Path) -> None:
    # Through Python, because FAISS cannot open a path that is not ASCII on Windows.
    path.write_bytes(faiss.serialize_index(index).tobytes())


def read_index(path: Path, *, mapped: bool = True) -> Any:
    # Its macOS wheels of release 1.13 cannot map a file.
    if mapped and str(path).isascii() and sys.platform != "darwin":
        return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
    return faiss.deserialize_index(np.fromfile(path, np.uint8))


def all_codes(index: Any) -> Array:
    """[senses, bytes] a view of an index's codes."""
    if not index.ntotal:
        return np.zeros((0, index.code_size), np.uint8)
    codes = faiss.rev_swig_ptr(index.codes.data(), index.codes.size())
    return codes.reshape(index.ntotal, -1)


class Vectors:
    def __init__(self, index: Any) -> None:
        """`index` is one that `quantize` made, and must not grow while this is in use."""
        self.index, self.width, self._codes = index, int(index.d), all_codes(index)
        self._least, self._range = faiss.vector_to_array(index.sq.trained).reshape(2, -1)

    def __len__(self) -> int:
        return int(self.index.ntotal)

    def rows(self, rows: Any) -> Array:
        """[len(rows), width], as `reconstruct_batch` gives them.

        This takes two thirds of its time, and wakes no threads to spin against onnxruntime's.
        """
        vectors: Array = self._shares(rows) * self._range
        vectors += self._least
        return vectors

    def _shares(self, rows: Any) -> Array:
        shares: Array = _PAIRS.take(self._codes.take(np.asarray(rows, np.intp), 0)).view(np.float32)
        return shares[:, :-1] if self.width % 2 else shares

    def similarities(self, rows: Any, queries: Array, owners: Any) -> Array:
        """Each row's inner product with its owner's query. No vector has to be decoded in full."""
        at = np.asarray(owners, np.intp)
        products = np.vecdot(self._shares(rows), (queries * self._range).take(at, 0))
        return np.asarray(products + np.vecdot(queries, self._least).take(at))

    def changed(self, rows: Sequence[int], codes: Array) -> Vectors:
        """A copy in memory with these `codes` at these `rows`, which may lie past the last."""
        table = np.zeros(
            (max(len(self), max(rows, default=-1) + 1), self._codes.shape[1]), np.uint8
        )
        table[: len(self)], table[list(rows)] = self._codes, codes
        return self.with_codes(table)

    def with_codes(self, codes: Array) -> Vectors:
        index = faiss.IndexScalarQuantizer(self.width, self.index.sq.qtype, self.index.metric_type)
        faiss.copy_array_to_vector(faiss.vector_to_array(self.index.sq.trained), index.sq.trained)
        index.is_trained = True
        if len(codes):
            index.add_sa_codes(np.ascontiguousarray(codes))
        return Vectors(index)

    def encode(self, vectors: Array) -> Array:
        return np.asarray(self.index.sa_encode(np.ascontiguousarray(vectors, np.float32)))

    def all(self) -> Array:
        vectors: Array = self.index.reconstruct_n(0, len(self))
        return vectors

    def search(self, query: Array, k: int) -> list[tuple[int, float]]:
        """The `k` rows of the whole index nearest to one vector, with their inner products."""
        scores, rows = self.index.search(query[None].astype(np.float32), min(k, len(self)))
        return list(zip(rows[0].tolist(), scores[0].tolist(), strict=True))


class QuickSearch:
    """The same codes, laid out again for FAISS's fast scan, which is several times quicker.

    A four-bit scalar quantiser is a product quantiser with one number in each part. The scan's
    scores are rough, so it serves to propose senses that are then scored properly.
    """

    def __init__(self, vectors: Vectors) -> None:
        source, width = vectors.index, vectors.width
        least, span = faiss.vector_to_array(source.sq.trained).reshape(2, width, 1)
        levels = (least + span * (np.arange(16) + 0.5) / 15).astype(np.float32)
        product = faiss.IndexPQ(width, width, 4, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(levels.ravel(), product.pq.centroids)
        product.is_trained = True
        product.add_sa_codes(all_codes(source))
        self._source, self._index = product, faiss.IndexPQFastScan(product)  # type: ignore[arg-type]

    def rows(self, queries: Array, k: int) -> Array:
        """[queries, k] about the nearest rows of the whole index."""
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            return np.asarray(self._index.search(queries, min(k, self._index.ntotal))[1])
        finally:
            faiss.omp_set_num_threads(threads)
