"""Open the encoders that an index's manifest names, each when it is first needed."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from senseindex.encoders.context import Encoder, Pretrained, Student, load_tokenizer
from senseindex.encoders.phrase import PhraseEncoder
from senseindex.errors import IndexFileError, SenseIndexError, require
from senseindex.scoring import normalise
from senseindex.store.arrays import map_arrays
from senseindex.store.folder import Folder
from senseindex.store.inventory import ENCODER, PHRASE, TOKENIZER, Inventory
from senseindex.types import Array

log = logging.getLogger(__name__)
T = TypeVar("T")
_GRAPH_VERSION = 1  # raise it when `Graph` changes what it writes, so that caches are made anew


class Once:
    """Makes each thing once, however many threads ask for it."""

    def __init__(self) -> None:
        self._made: dict[Any, Any] = {}
        self._locks: dict[Any, threading.Lock] = {}

    def __call__(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._made:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._made:
                    self._made[key] = make()
        return self._made[key]


class WithTagsFrom:
    """One encoder's vectors beside the student's tags, which cost little beside a large model.

    The student errs on other words, so `student_weight` of its vectors may be mixed in. Give
    the student one thread: an idle pool spins, and would take cores from the larger model's.
    """

    def __init__(self, encoder: Encoder, student: Student, student_weight: float = 0.0) -> None:
        self._encoder, self._student, self._weight = encoder, student, student_weight

    def encode(self, words: Sequence[str], spaced: Iterable[bool]) -> list[Array]:
        vectors, (own, tags) = self._encoder.encode(words, spaced)[0], self._student.encode(words)
        if self._weight:
            vectors = normalise((1 - self._weight) * vectors + self._weight * own)
        return [vectors, tags]


def prepare_pretrained(folder: Folder) -> tuple[Path, Path]:
    """The ONNX model and tokenizer of a folder's larger encoder, made and cached on first use."""
    about = folder.manifest["encoder"]
    if about["kind"] == "fine-tuned":
        return folder.file("context.onnx"), folder.file("context-tokenizer.json")
    from senseindex import cache

    files = [about[key] for key in ("upper", "heads") if key in about]
    sums = [folder.manifest["files"][file]["xxh3"][:16] for file in files]
    name = "-".join([*sums, str(_GRAPH_VERSION)])
    model, tokenizer = (cache.home() / "encoders" / f"{name}.{end}" for end in ("onnx", "json"))
    if not (model.exists() and tokenizer.exists()):
        require("onnx", "models")
        from senseindex.encoders.pretrained import BaseModel

        log.warning(
            "Preparing %s for %s. This is done once.", about["model"], folder.manifest["name"]
        )
        base = BaseModel.find(about["model"])
        # Both files have the lower layers' ranges. Those that the first head knew are kept.
        heads = {k: v for file in files for k, v in map_arrays(folder.file(file)).items()}
        base.check(heads)
        cache.cached(model, lambda to: to.write_bytes(base.encoder_graph(about["layers"], heads)))
        cache.cached(tokenizer, lambda to: to.write_bytes(base.tokenizer().to_str().encode()))
    return model, tokenizer


class Encoders:
    def __init__(self, inventory: Inventory, device: str) -> None:
        self._inventory, self._device, self._once = inventory, device, Once()
        self._own = inventory.folder
        self._check_space(self._own)

    def _check_space(self, folder: Folder) -> Folder:
        theirs, ours = folder.manifest["encoder"]["space"], self._own.manifest["space"]
        if theirs != ours:
            raise IndexFileError(
                f"The encoder of {folder.path} maps into sense space {theirs}, and the senses of "
                f"{self._own.path} are in {ours}. Build both from one checkpoint; for other "
                "languages, train the recipe `multi` on it."
            )
        return folder

    def folder(self, *, english: bool) -> Folder:
        """The folder whose encoder reads English, or other languages."""
        if english or self._own.manifest["encoder"].get("multilingual"):
            return self._own
        return self._once("multi", lambda: self._check_space(Folder.open("multi")))

    def student(self, threads: int) -> Student:
        files = self._inventory.files
        return self._once(
            threads, lambda: Student(files[ENCODER], files[TOKENIZER], threads, self._device)
        )

    def english(self, threads: int, student_weight: float = 0.0) -> Encoder:
        kind = self._own.manifest["encoder"]["kind"]
        if kind == "student":
            return self.student(threads)
        weight = student_weight * (kind != "fine-tuned")  # which has a sense space of its own
        return WithTagsFrom(self._pretrained(self._own, threads), self.student(1), weight)

    def foreign(self, threads: int) -> Encoder:
        folder = self.folder(english=False)
        encoder = self._pretrained(folder, threads)
        fine_tuned = folder.manifest["encoder"]["kind"] == "fine-tuned"  # which has no tag head
        return WithTagsFrom(encoder, self.student(1)) if fine_tuned else encoder

    def _pretrained(self, folder: Folder, threads: int) -> Pretrained:
        def make() -> Pretrained:
            model, path = prepare_pretrained(folder)
            try:
                return Pretrained(
                    model, self._once(path, lambda: load_tokenizer(path)), threads, self._device
                )
            except SenseIndexError:
                raise
            except Exception as error:  # neither library has a base class for its errors
                raise IndexFileError(
                    f"{model} or {path.name} beside it is damaged. Delete both; they are made again."
                ) from error

        return self._once((folder.path, threads), make)

    def phrase(self, words: list[str], threads: int) -> Array:
        """A whole phrase's vector. Without a phrase head, it is the mean of the words' vectors."""
        files = self._inventory.files
        if PHRASE not in files:
            vectors = self.english(threads).encode(words, [True] * len(words))[0]
            return normalise(vectors.sum(axis=0))
        head = self._once(
            ("phrase", threads), lambda: PhraseEncoder(self.student(threads), files[PHRASE])
        )
        return head.encode(words)
