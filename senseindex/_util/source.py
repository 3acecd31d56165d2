"""Open a file or standard input as text, however it was compressed and encoded."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import json
import lzma
import math
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from senseindex.errors import InputError

SAMPLE_BYTES = 1 << 24  # the start of a file, by which its encoding is judged
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_MAX_CHAOS = 0.5  # by the library's measure; Russian read as Windows-1252 has more
_COMPRESSED: dict[bytes, tuple[str, Any]] = {
    rb"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh\d(1AY&SY|\x17rE8P)": ("bzip2", bz2.open),
    rb"\xfd7zXZ\x00": ("xz", lzma.open),
}
_BINARY = {b"PK\x03\x04": "a zip or Office file", b"%PDF-": "a PDF", b"\x89PNG": "an image",
           b"\xff\xd8\xff": "an image", b"\xd0\xcf\x11\xe0": "an old or locked Office file"}  # fmt: skip


@dataclass(frozen=True)
class Source:
    """A file, or standard input when `path` is None."""

    path: Path | None
    encoding: str | None = None
    content: bytes | None = None  # an upload's bytes; `path` then only names it

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    def _encoding(self, sample: bytes) -> str:
        if self.encoding:
            try:
                "a".encode(self.encoding)  # which refuses codecs such as base64 too
            except LookupError:
                raise InputError(f"Unknown encoding {self.encoding!r}.") from None
            return self.encoding
        from charset_normalizer import from_bytes

        is_whole = self.content is not None or (self.path and self.path.is_file())
        if len(sample) >= (SAMPLE_BYTES if is_whole else io.DEFAULT_BUFFER_SIZE // 2):
            sample = sample[: (sample.rfind(b"\n") + 1) & ~1] or sample  # no character is cut there
        # Left to rank all encodings, the library takes some valid UTF-8 for another.
        allowed = [json.detect_encoding(sample).removesuffix("-sig"), "cp1252"]
        matches = from_bytes(sample, cp_isolation=allowed, threshold=math.inf)
        match = min(matches, key=lambda x: x.encoding == "cp1252", default=None)
        if match is None or (match.encoding == "cp1252" and match.chaos > _MAX_CHAOS):
            raise InputError(
                f"{self.name} is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with "
                "--encoding."
            )
        return match.encoding

    def _raw(self, stack: ExitStack) -> Any:
        if self.content is not None:
            return io.BufferedReader(io.BytesIO(self.content), SAMPLE_BYTES)
        if self.path is not None:
            return stack.enter_context(self.path.open("rb", buffering=SAMPLE_BYTES))
        if sys.stdin is None:
            raise InputError("Standard input is closed. Give TEXT or --input FILE.")
        raw = io.BufferedReader(sys.stdin.buffer.raw, SAMPLE_BYTES)  # type: ignore[union-attr]
        stack.callback(raw.detach)  # or it would close standard input
        return raw

    @contextmanager
    def open_bytes(self) -> Iterator[io.BufferedReader]:
        """The bytes, unpacked if they are compressed."""
        packing = ""
        try:
            with ExitStack() as stack:
                raw = self._raw(stack)
                for mark, (name, unpack) in _COMPRESSED.items():
                    if not packing and re.match(mark, raw.peek(10)):
                        packing = name
                        raw = io.BufferedReader(stack.enter_context(unpack(raw)), SAMPLE_BYTES)
                yield raw
        except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from error
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if not packing:
                raise
            raise InputError(f"{self.name} is a damaged {packing} file: {error}.") from error

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text, with its line ends as they are."""
        with self.open_bytes() as raw:
            sample = raw.peek(SAMPLE_BYTES)
            for mark, kind in _BINARY.items():
                if sample.startswith(mark):
                    raise InputError(
                        f"{self.name} is {kind}, not text. Name its kind with --input-format, or "
                        "save it as text or CSV."
                    )
            encoding = codecs.lookup(self._encoding(sample)).name
            stream = io.TextIOWrapper(
                raw, "utf-8-sig" if encoding == "utf-8" else encoding, newline=""
            )
            try:
                yield stream
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} cannot be decoded ({error}). Name its encoding with --encoding."
                ) from error
            finally:
                if not raw.closed:
                    stream.detach()
