"""Open a file or standard input as text, however it was compressed and encoded."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from senseindex.errors import InputError

_SAMPLE = 1 << 16
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32"), (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"),
]  # fmt: skip
_BINARY = {b"PK\x03\x04": "a zip or Office file", b"%PDF-": "a PDF", b"\x89PNG": "an image",
           b"\xff\xd8\xff": "an image", b"\xd0\xcf\x11\xe0": "an Office file"}  # fmt: skip


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Read bytes that are not UTF-8 as Windows-1252, which a file may reveal only late."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("senseindex-cp1252", _as_windows)


@dataclass(frozen=True)
class Source:
    """A file, or standard input when `path` is None."""

    path: Path | None
    encoding: str | None = None

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    def _detect(self, sample: bytes) -> tuple[str, str]:
        """The encoding, and the handler for bytes that do not fit it."""
        if self.encoding:
            try:
                name = codecs.lookup(self.encoding).name
                "a".encode(name)  # refuses codecs such as base64
            except LookupError:
                raise InputError(f"Unknown encoding {self.encoding!r}.") from None
            return "utf-8-sig" if name == "utf-8" else name, "strict"
        for mark, kind in _BINARY.items():
            if sample.startswith(mark):
                raise InputError(f"{self.name} is {kind}. Save it as text or CSV.")
        for mark, encoding in _MARKS:
            if sample.startswith(mark):
                return encoding, "strict"
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        if max(even, odd) > max(1, len(sample) / 5, 4 * min(even, odd)):
            return "utf-16-le" if odd > even else "utf-16-be", "strict"
        try:
            codecs.getincrementaldecoder("utf-8")().decode(sample)
        except UnicodeDecodeError:
            if declared := re.match(rb"\s*<\?xml[^>]*encoding=.(?!utf)([\w-]+)", sample, re.I):
                return Source(self.path, declared[1].decode())._detect(sample)
            # Western text has its accents one or two at a time; other scripts come in runs.
            text = sample.decode("utf-8", "surrogateescape")
            if sum(map(len, re.findall("[\udc80-\udcff]{4,}", text))) > len(sample) / 10:
                raise InputError(
                    f"{self.name} is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding "
                    "with --encoding."
                ) from None
        return "utf-8", "senseindex-cp1252"

    @contextmanager
    def open_bytes(self) -> Iterator[io.BufferedReader]:
        """The bytes, unzipped if they are gzipped."""
        try:
            with ExitStack() as stack:
                raw: Any = sys.stdin.buffer
                if self.path is not None:
                    raw = stack.enter_context(self.path.open("rb", buffering=_SAMPLE))
                elif not hasattr(raw, "peek"):
                    raw = io.BufferedReader(raw)
                if raw.peek(2)[:2] == b"\x1f\x8b":
                    raw = io.BufferedReader(stack.enter_context(gzip.open(raw)), _SAMPLE)
                yield raw
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name} is a damaged gzip file: {error}.") from error
        except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from error

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text, with its line ends as they are."""
        with self.open_bytes() as raw:
            stream = io.TextIOWrapper(raw, *self._detect(raw.peek(_SAMPLE)), newline="")
            try:
                yield stream
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} cannot be decoded ({error}). Name its encoding with --encoding."
                ) from error
            finally:
                if not raw.closed:
                    stream.detach()  # or it would close standard input
