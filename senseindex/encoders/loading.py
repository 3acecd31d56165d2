"""Open the encoders that an index's manifest names, each when it is first needed."""

from __future__ import annotations

from typing import TypeVar

from senseindex._util.memo import Once
from senseindex._util.types import Array
from senseindex.encoders import Encoder
from senseindex.encoders.phrase import PhraseEncoder
from senseindex.encoders.pieces import load_tokenizer
from senseindex.encoders.pretrained import (
    PretrainedEncoder,
    WithTagsFrom,
    prepare_pretrained,
)
from senseindex.encoders.student import StudentEncoder
from senseindex.errors import IndexFileError, SenseIndexError
from senseindex.scoring import normalise
from senseindex.store.folder import Folder
from senseindex.store.senses import ENCODER, PHRASE, TOKENIZER, SenseStore

T = TypeVar("T")


class Encoders:
    def __init__(self, store: SenseStore, device: str) -> None:
        self._store, self._device, self._once = store, device, Once()
        self._own = store.base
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

    def student(self, threads: int) -> StudentEncoder:
        file = self._store.file
        return self._once(
            threads, lambda: StudentEncoder(file(ENCODER), file(TOKENIZER), threads, self._device)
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

    def _pretrained(self, folder: Folder, threads: int) -> PretrainedEncoder:
        def make() -> PretrainedEncoder:
            model, path = prepare_pretrained(folder)
            try:
                return PretrainedEncoder(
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
        if PHRASE not in self._own:
            vectors = self.english(threads).encode(words, [True] * len(words))[0]
            return normalise(vectors.sum(axis=0))
        head = self._once(
            ("phrase", threads),
            lambda: PhraseEncoder(self.student(threads), self._store.file(PHRASE)),
        )
        return head.encode(words)
