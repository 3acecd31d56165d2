"""A corpus job's unit of work: annotate a batch of records and render it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from senseindex.formats.readers import annotate_record
from senseindex.formats.records import Record
from senseindex.formats.writers import Writer, to_bytes
from senseindex.index import SenseIndex
from senseindex.text.languages import AUTO

BATCH_RECORDS, BATCH_CHARACTERS = 64, 8_000


class Batch(NamedTuple):
    first: int  # the number of its first document, from 1
    records: list[Record]
    digest: str = ""  # of all records up to its last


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

    def parts(self, batch: Batch) -> Iterator[bytes]:
        for number, record in enumerate(batch.records, batch.first):
            document = annotate_record(self.index, record, self.lang)
            shown = record.placed(lang=document.lang) if self.lang == AUTO else record
            yield from map(to_bytes, self.writer.render(number, shown, document))

    def __call__(self, batch: Batch) -> list[bytes]:
        return [b"".join(self.parts(batch))]
