"""A corpus job's unit of work: annotate a batch of records and render it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from senseindex.formats import conllu, unified
from senseindex.formats.readers import Record
from senseindex.formats.writers import Writer, to_bytes
from senseindex.index import SenseIndex
from senseindex.results import Document

BATCH_RECORDS, BATCH_CHARACTERS = 64, 8_000


class Batch(NamedTuple):
    first: int  # the number of its first document, from 1
    records: list[Record]


def batches(records: Iterable[Record], most: int = BATCH_RECORDS) -> Iterator[Batch]:
    """The same records always make the same batches, which is what a resumed job relies on."""
    batch, size = Batch(1, []), 0
    try:
        for record in records:
            batch.records.append(record)
            size += len(record.content) if record.kind == "text" else len(str(record.content)) // 10
            if len(batch.records) >= most or size >= BATCH_CHARACTERS:
                yield batch
                batch, size = Batch(batch.first + len(batch.records), []), 0
    except Exception:
        if batch.records:  # the records before a bad one are still written
            yield batch
        raise
    if batch.records:
        yield batch


@dataclass(frozen=True)
class Work:
    index: SenseIndex
    writer: Writer
    lang: str | None

    def _annotate(self, record: Record) -> Document:
        if record.kind == "conllu":
            return conllu.annotate_sentence(self.index, record.content, self.lang or "en")
        if record.kind == "xml":
            return unified.annotate_text(
                self.index, record.content, self.lang or record.content.lang or "en"
            )
        return self.index.annotate(record.content, self.lang or "en")

    def parts(self, batch: Batch) -> Iterator[bytes]:
        for number, record in enumerate(batch.records, batch.first):
            yield from map(to_bytes, self.writer.render(number, record, self._annotate(record)))

    def __call__(self, batch: Batch) -> list[bytes]:
        return [b"".join(self.parts(batch))]
