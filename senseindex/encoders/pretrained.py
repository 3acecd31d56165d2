"""Larger encoders: trained heads on a base model that is fetched on first use."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokenizers import Tokenizer

from senseindex._util.types import Array
from senseindex.encoders import Encoder
from senseindex.encoders.pieces import (
    running_text_inputs,
)
from senseindex.encoders.session import open_session
from senseindex.encoders.student import StudentEncoder
from senseindex.errors import require
from senseindex.scoring import normalise
from senseindex.store.arrays import map_arrays
from senseindex.store.folder import Folder


class PretrainedEncoder:
    """A larger model with trained heads. It reads running text, as it did when it was made."""

    def __init__(
        self, model: Path | bytes, tokenizer: Tokenizer, threads: int | None, device: str
    ) -> None:
        self.session, self._tokenizer = open_session(model, threads, device), tokenizer

    def encode(self, words: Sequence[str], spaced: Iterable[bool]) -> list[Array]:
        ids, member = running_text_inputs(self._tokenizer, words, spaced)
        return self.session.run(None, {"ids": ids[None], "member": member})


log = logging.getLogger(__name__)
_GRAPH_VERSION = 1  # raise it when `Graph` changes what it writes, so that caches are made anew


class WithTagsFrom:
    """One encoder's vectors beside the student's tags, which cost little beside a large model.

    The student errs on other words, so `student_weight` of its vectors may be mixed in. Give
    the student one thread: an idle pool spins, and would take cores from the larger model's.
    """

    def __init__(
        self, encoder: Encoder, student: StudentEncoder, student_weight: float = 0.0
    ) -> None:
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
    from senseindex._util import cache

    files = [about[key] for key in ("upper", "heads") if key in about]
    sums = [folder.manifest["files"][file]["xxh3"][:16] for file in files]
    name = "-".join([*sums, str(_GRAPH_VERSION)])
    model, tokenizer = (cache.home() / "encoders" / f"{name}.{end}" for end in ("onnx", "json"))
    if not (model.exists() and tokenizer.exists()):
        require("onnx", "models")
        from senseindex.encoders.export.base_model import BaseModel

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
