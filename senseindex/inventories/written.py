"""Read the written corpus. `build/corpus/README.md` has its format."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from senseindex._util.source import Source
from senseindex._util.types import Span
from senseindex.errors import InputError
from senseindex.store.additions import Addition

T = TypeVar("T")
MODERN = "senseindex's modern meanings (model-written)"
HELD_OUT_SENSES = 7  # per cent of the senses that have three sentences give one: 2% of all
HELD_OUT_MEANINGS = 25  # per cent of the modern meanings give one


def _held_out(name: str, count: int, percentage: int) -> int | None:
    drawn, place = divmod(zlib.crc32(name.encode()), count)
    return place if count >= 3 and drawn % 100 < percentage else None


class WrittenSense(msgspec.Struct, frozen=True):
    key: str
    share: int
    group: int
    sentences: list[str]

    @property
    def held_out(self) -> int | None:
        """The number of the sentence that is never trained on, if there is one."""
        return _held_out(self.key, len(self.sentences), HELD_OUT_SENSES)


class ModernSense(msgspec.Struct, frozen=True):
    id: str
    lemma: str
    pos: str
    definition: str
    hypernym: str
    oewn: str | None
    share: int
    sentences: list[str]

    @property
    def held_out(self) -> int | None:
        return _held_out(self.id, len(self.sentences), HELD_OUT_MEANINGS)


class Contrast(msgspec.Struct, frozen=True):
    keys: list[str]  # one for each pair of brackets
    sentence: str


def read_part(folder: Path, kind: type[T], batches: int | None = None) -> Iterator[tuple[int, T]]:
    """Each line of one part of the corpus, after the number of its batch."""
    for batch, path in enumerate(sorted(folder.glob("*.jsonl"))[:batches], 1):
        with Source(path).open() as stream:
            for number, line in enumerate(stream, 1):
                try:
                    if line.strip():
                        yield batch, msgspec.json.decode(line, type=kind)
                except msgspec.DecodeError as error:
                    raise InputError(f"{path}, line {number}: {error}.") from None


def unbracket(sentence: str) -> tuple[str, tuple[Span, ...]]:
    """The plain text, and where in it the bracketed words are.

    >>> unbracket("She [picked] it [up].")
    ('She picked it up.', ((4, 10), (14, 16)))
    """
    marked = re.finditer(r"\[[^\[\]]+\]", sentence)
    spans = tuple((m.start() - 2 * i, m.end() - 2 * i - 2) for i, m in enumerate(marked))
    return re.sub(r"[\[\]]", "", sentence), spans


def modern_additions(folder: Path) -> list[Addition]:
    """The corpus's modern meanings, without their held-out sentences."""
    additions = [
        Addition(
            sense.lemma, sense.pos, sense.definition, sense.id,
            [unbracket(x)[0] for number, x in enumerate(sense.sentences) if number != sense.held_out],
            "", sense.hypernym, MODERN, {"oewn": sense.oewn} if sense.oewn else None,
        )
        for _, sense in read_part(folder, ModernSense)
    ]  # fmt: skip
    if not additions:
        raise InputError(f"{folder} has no .jsonl file of meanings. Give --add a CSV file.")
    return additions
