"""A job's output, with the journal that lets a killed job resume to the same bytes."""

from __future__ import annotations

import bz2
import gzip
import json
import lzma
import os
import sys
import time
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

import xxhash

from senseindex._util import cache
from senseindex.errors import OutputError

JOURNAL_SECONDS = 0.5
_PACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 4, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=1),  # noqa: SIM115
}


class Output:
    """Standard output or a device, which cannot be resumed."""

    done = 0  # the records that an earlier run wrote
    digest = ""  # of the records written so far

    def __init__(self, stream: IO[bytes] | None = None) -> None:
        self._stream = stream or sys.stdout.buffer

    def begin(self, header: bytes) -> None:
        self._stream.write(header)

    def write(self, parts: Iterable[bytes], records: int, digest: str = "") -> None:
        self._stream.writelines(parts)
        self._stream.flush()

    def finish(self, footer: bytes) -> None:
        self.write([footer], 0)

    def close(self) -> None:
        pass


class FileOutput(Output):
    """The journal says how many records and bytes are safely on disk, and for which job."""

    def __init__(self, path: Path, job: Any, *, resume: bool, journal: Path | None = None) -> None:
        self._path, self._journal = path, journal or journal_path(path)
        self._job = xxhash.xxh3_64_hexdigest(json.dumps(job, sort_keys=True, default=str).encode())
        self._file: IO[bytes] | None = None
        self._header, self._size, self._saved = b"", 0, 0.0
        if resume and self._journal.exists():
            self._read_journal()

    def _read_journal(self) -> None:
        again = "Run without --resume to start again."
        try:
            state = json.loads(self._journal.read_bytes())
            job, self.done, self._size = state["job"], int(state["records"]), int(state["bytes"])
            self.digest = state["digest"]
        except (ValueError, KeyError, TypeError) as error:
            raise OutputError(f"{self._journal} is damaged. {again}") from error
        if job != self._job:
            raise OutputError(f"{self._path} was begun with other input, options or index. {again}")
        if self._size and (not self._path.exists() or self._path.stat().st_size < self._size):
            raise OutputError(f"{self._path} is shorter than when the job stopped. {again}")

    def begin(self, header: bytes) -> None:
        """Nothing is touched until there is a result, so an early error leaves an old file whole."""
        self._header = b"" if self._size else header

    def _open(self) -> IO[bytes]:
        if self._file is None:
            self._save()
            self._file = self._path.open("r+b" if self._size else "wb")
            self._file.truncate(self._size)
            self._file.seek(self._size)
        return self._file

    def _save(self) -> None:
        if self._file is not None:
            os.fsync(self._file.fileno())
        scratch = self._journal.with_suffix(".part")
        scratch.write_text(
            json.dumps(
                {"job": self._job, "records": self.done, "bytes": self._size, "digest": self.digest}
            )
        )
        scratch.replace(self._journal)
        self._saved = time.monotonic()

    def write(self, parts: Iterable[bytes], records: int, digest: str = "") -> None:
        rest = iter(parts)
        first = self._header + next(rest, b"")
        try:
            file = self._open()
            # One compressed stream a batch, so that a job can resume between them.
            if pack := _PACKERS.get(self._path.suffix.lower()):
                with pack(file) as packed:
                    packed.writelines(chain([first], rest))
            else:
                file.write(first)
                file.writelines(rest)
            file.flush()
            self._header, self._size, self.done = b"", file.tell(), self.done + records
            self.digest = digest or self.digest
            if time.monotonic() - self._saved > JOURNAL_SECONDS and records:
                self._save()
        except OSError as error:
            raise OutputError(
                f"Cannot write {self._path}: {error.strerror}. {self.done:,} records are kept; "
                "when that is mended, go on with --resume."
            ) from error

    def finish(self, footer: bytes) -> None:
        super().finish(footer)
        self._open().close()
        self._file = None
        self._complete()
        self._journal.unlink(missing_ok=True)

    def _complete(self) -> None:
        """Whatever must still be done before the journal goes."""

    def close(self) -> None:
        """After a failure, cut off a half-written batch, so that the file ends with a whole record."""
        if self._file is None:
            return
        file, self._file = self._file, None
        for step in (file.close, lambda: os.truncate(self._path, self._size), self._save):
            try:
                step()
            except OSError:  # the disk may still be full; the last journal stays valid
                continue


class ConvertedOutput(FileOutput):
    """A format that cannot be appended to. Rows wait in a hidden file, and are converted at the end."""

    def __init__(
        self, path: Path, job: Any, convert: Callable[[Path, Path], None], *, resume: bool
    ) -> None:
        self._target, self._convert = path, convert
        super().__init__(
            path.with_name(f".{path.name}.rows"), job, resume=resume, journal=journal_path(path)
        )

    def _complete(self) -> None:
        self._save()
        with cache.replacing(self._target) as scratch:
            self._convert(self._path, scratch)
        self._path.unlink()


def journal_path(output: Path) -> Path:
    return output.with_name(f".{output.name}.progress")
