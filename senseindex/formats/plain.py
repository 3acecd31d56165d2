"""Plain text: whole, by line or by paragraph."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from senseindex._util.checks import MAX_CHARACTERS
from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.formats.records import Reading, Record, text_record

MAX_LINE = 100_000_000  # characters; a JSON array may be one line


class Line(NamedTuple):
    number: int
    text: str


def whole_text(source: Source, limit: int = MAX_CHARACTERS) -> str:
    """The text with "\\n" for line ends. One that is over the limit is cut, and still over it."""
    with source.open() as stream:
        return stream.read(2 * limit + 2).replace("\r\n", "\n").replace("\r", "\n")


def lines(source: Source, limit: int = MAX_LINE) -> Iterator[Line]:
    with source.open() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(limit + 3), ""), 1):
            if len(line) > limit + 2:
                raise InputError(
                    f"{source.name}, line {number} is over the limit of {limit:,} characters. "
                    "Break it into lines."
                )
            yield Line(number, line.rstrip("\r\n").lstrip("\ufeff"))


def read_whole(source: Source, _: Reading) -> Iterator[Record]:
    yield text_record(source.name, whole_text(source), {})


def read_lines(source: Source, _: Reading) -> Iterator[Record]:
    for number, line in lines(source, MAX_CHARACTERS):
        if line.strip():
            yield text_record(f"{source.name}, line {number}", line, {"line": number})


def read_paragraphs(source: Source, _: Reading) -> Iterator[Record]:
    for filled, group in groupby(lines(source, MAX_CHARACTERS), lambda x: bool(x.text.strip())):
        if not filled:
            continue
        first = next(group)
        where, texts, size = f"{source.name}, line {first.number}", [first.text], len(first.text)
        while size <= MAX_CHARACTERS and (line := next(group, None)):
            texts.append(line.text)
            size += len(line.text) + 1
        if size > MAX_CHARACTERS:
            problem = (
                f"the paragraph is over {MAX_CHARACTERS:,} characters; use --input-format lines"
            )
            yield Record(where, "bad", problem, {})
        else:
            yield text_record(where, "\n".join(texts), {"line": first.number})
