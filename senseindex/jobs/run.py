"""Run a corpus job: read records, annotate them here or in workers, and write them in order."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

from senseindex.errors import InputError
from senseindex.formats.readers import Record
from senseindex.formats.writers import to_bytes
from senseindex.jobs.output import Output
from senseindex.jobs.work import BATCH_RECORDS, Batch, Work, batches

log = logging.getLogger(__name__)
Results = Iterator[tuple[Batch, Iterable[bytes]]]
Runner = Callable[[Work, Iterable[Batch]], Results]


def run_here(work: Work, batches: Iterable[Batch]) -> Results:
    return ((batch, work.parts(batch)) for batch in batches)


@dataclass
class Job:
    work: Work
    output: Output
    runner: Runner = run_here
    skip_bad: bool = False
    mark: bytes = b""  # what the output starts with, before its header
    batch_records: int = BATCH_RECORDS
    skipped: int = 0

    def _good(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.kind != "bad":
                yield record
            elif self.skip_bad:
                self.skipped += 1
                log.warning("Skipped %s: %s.", record.where, record.content)
            else:
                raise InputError(
                    f"{record.where}: {record.content}. To go on past bad records, use --on-error skip."
                )

    def _remaining(self, records: Iterable[Record], done: int) -> Iterator[Batch]:
        for batch in batches(records, self.batch_records):
            if rest := batch.records[max(0, done + 1 - batch.first) :]:
                yield Batch(max(batch.first, done + 1), rest)

    def run(self, records: Iterable[Record]) -> None:
        good = self._good(records)
        first = next(good, None)
        writer = replace(self.work.writer, fields=tuple(first.fields if first else ()))
        todo = self._remaining(chain([first] if first else [], good), self.output.done)
        results = self.runner(replace(self.work, writer=writer), todo)
        if (
            writer.several
            and sys.stderr.isatty()
            and not (type(self.output) is Output and sys.stdout.isatty())
        ):
            results = _with_progress(results, self.output.done)
        with closing(self.output):
            self.output.begin(self.mark + to_bytes(writer.header()))
            for batch, parts in results:
                self.output.write(parts, len(batch.records))
            self.output.finish(to_bytes(writer.footer()))
        if self.skipped:
            log.warning("Skipped %d bad record%s.", self.skipped, "s" * (self.skipped > 1))


def _with_progress(results: Results, done: int) -> Results:
    from tqdm import tqdm

    with tqdm(desc="Annotating", unit=" records", initial=done) as bar:
        for batch, parts in results:
            yield batch, parts
            bar.update(len(batch.records))
