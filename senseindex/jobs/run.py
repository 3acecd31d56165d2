"""Run a corpus job: read records, annotate them here or in workers, and write them in order."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

import xxhash

from senseindex.errors import InputError
from senseindex.formats.readers import good_records
from senseindex.formats.records import Record
from senseindex.formats.writers import to_bytes
from senseindex.jobs.output import Output
from senseindex.jobs.work import BATCH_RECORDS, Batch, Work, batches

Results = Iterator[tuple[Batch, Iterable[bytes]]]
Runner = Callable[[Work, Iterable[Batch]], Results]


def run_here(work: Work, batches: Iterable[Batch]) -> Results:
    return ((batch, work.parts(batch)) for batch in batches)


def _changed(done: int) -> InputError:
    return InputError(
        f"The input's first {done:,} records have changed since the job stopped. Run without "
        "--resume to start again."
    )


@dataclass
class Job:
    work: Work
    output: Output
    runner: Runner = run_here
    skip_bad: bool = False
    mark: bytes = b""  # what the output starts with, before its header
    batch_records: int = BATCH_RECORDS

    def _remaining(self, records: Iterable[Record], done: int) -> Iterator[Batch]:
        """What an earlier run has not written. The input may have been mended past that point."""
        digest, expected, count = xxhash.xxh3_64(), self.output.digest, 0
        for batch in batches(records, self.batch_records):
            for count, record in enumerate(batch.records, batch.first):
                digest.update(to_bytes(repr(record[1:])))
                if count == done and digest.hexdigest() != expected:
                    raise _changed(done)
            if rest := batch.records[max(0, done + 1 - batch.first) :]:
                yield Batch(max(batch.first, done + 1), rest, digest.hexdigest())
        if count < done:
            raise _changed(done)

    def run(self, records: Iterable[Record]) -> None:
        good = good_records(records, skip_bad=self.skip_bad)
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
                self.output.write(parts, len(batch.records), batch.digest)
            self.output.finish(to_bytes(writer.footer()))


def _with_progress(results: Results, done: int) -> Results:
    from tqdm import tqdm

    with tqdm(desc="Annotating", unit=" records", initial=done) as bar:
        for batch, parts in results:
            yield batch, parts
            bar.update(len(batch.records))
