"""Turn every kind of input into one stream of records."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from senseindex._util.checks import MAX_CHARACTERS
from senseindex._util.source import Source
from senseindex.errors import InputError, require
from senseindex.formats import conllu, unified
from senseindex.formats.tables import column_key, read_rows

SUFFIXES = {
    ".txt": "text", ".text": "text", ".md": "text", ".jsonl": "jsonl", ".ndjson": "jsonl",
    ".json": "jsonl", ".csv": "csv", ".tsv": "csv", ".tab": "csv", ".parquet": "parquet",
    ".conllu": "conllu", ".xml": "xml",
}  # fmt: skip
_PICK = "Name the text's column with --column."
_LONGEST_ARRAY = 100_000_000  # characters; an array is read whole, where JSON Lines stream
Line = tuple[int, str]


class Record(NamedTuple):
    """One unit of work. It holds only what JSON can, so it can go to any worker."""

    where: str
    kind: str  # "text", "conllu", "xml", or "bad"
    content: Any  # the text, the sentence's lines, an XmlText, or the problem
    fields: dict[str, Any]  # the input's other fields


@dataclass(frozen=True)
class Reading:
    """How to read the input."""

    format: str | None = None
    column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None

    def format_of(self, path: Path | None) -> str:
        if self.format or path is None:
            return self.format or ("csv" if self.delimiter else "text")
        return SUFFIXES.get(_suffix(path), "text")


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _text_record(where: str, text: Any, fields: dict[str, Any]) -> Record:
    if not isinstance(text, str):
        return Record(where, "bad", f"its text is {text!r:.40}, which is not a string", {})
    if len(text) > MAX_CHARACTERS:
        problem = f"over the limit of {MAX_CHARACTERS:,} characters; use --input-format paragraphs"
        return Record(where, "bad", problem, {})
    return Record(where, "text", text, fields)


def _whole(source: Source, _: Reading) -> Iterator[Record]:
    with source.open() as stream:
        text = stream.read(2 * MAX_CHARACTERS + 1)
    yield _text_record(source.name, text.replace("\r\n", "\n").replace("\r", "\n"), {})


def _lines(source: Source) -> Iterator[Line]:
    with source.open() as stream:
        for number, line in enumerate(stream, 1):
            yield number, line.rstrip("\r\n").lstrip("\ufeff")


def _each_line(source: Source, _: Reading) -> Iterator[Record]:
    for number, line in _lines(source):
        if line.strip():
            yield _text_record(f"{source.name}, line {number}", line, {"line": number})


def _paragraphs(source: Source, _: Reading) -> Iterator[Record]:
    for filled, group in groupby(_lines(source), key=lambda pair: bool(pair[1].strip())):
        if filled:
            numbers, lines = zip(*group, strict=True)
            yield _text_record(
                f"{source.name}, line {numbers[0]}", "\n".join(lines), {"line": numbers[0]}
            )


def _from_fields(where: str, fields: dict[str, Any], column: str) -> Record:
    names = (
        [column] if column in fields else [n for n in fields if column_key(n) == column_key(column)]
    )
    if len(names) != 1:
        return Record(
            where,
            "bad",
            f"no single field {column!r} among {', '.join(fields)!r:.200}. {_PICK[:-1]}",
            {},
        )
    text = fields.pop(names[0])
    return _text_record(where, "" if text is None else text, fields)


def _json_record(where: str, value: Any, reading: Reading) -> Record:
    if isinstance(value, dict):
        return _from_fields(where, value, reading.column or "text")
    return _text_record(where, value, {})


def _json_array(lines: list[Line], rest: Iterator[Line]) -> list[Any] | None:
    """The items, if the whole file is one array. What is read of `rest` is added to `lines`."""
    size = 0
    while size <= _LONGEST_ARRAY and (line := next(rest, None)):
        lines.append(line)
        size += len(line[1])
    try:
        return list(json.loads("\n".join(text for _, text in lines), parse_constant=lambda _: None))
    except (ValueError, RecursionError):
        return None


def _jsonl(source: Source, reading: Reading) -> Iterator[Record]:
    rest = (line for line in _lines(source) if line[1].strip())
    start = list(islice(rest, 1))
    is_array = start and start[0][1].lstrip().startswith("[")
    if is_array and (items := _json_array(start, rest)) is not None:
        for number, item in enumerate(items, 1):
            yield _json_record(f"{source.name}, item {number}", item, reading)
        return
    for number, line in chain(start, rest):
        where = f"{source.name}, line {number}"
        try:
            value = json.loads(line, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            yield Record(
                where,
                "bad",
                f"not one JSON value on one line ({getattr(error, 'msg', 'too large')})",
                {},
            )
            continue
        yield _json_record(where, value, reading)


def _csv(source: Source, reading: Reading) -> Iterator[Record]:
    column = reading.column or "text"
    with source.open() as stream:
        for line, cells, problem in read_rows(
            stream, source.name, [column], (), reading.delimiter, _PICK
        ):
            where = f"{source.name}, line {line}"
            yield (
                Record(where, "bad", problem, {}) if problem else _from_fields(where, cells, column)
            )


def _parquet(source: Source, reading: Reading) -> Iterator[Record]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    number = 0
    try:
        with source.open_bytes() as raw:
            # Parquet's table of contents is at its end, so a pipe or a gzip must be read whole.
            in_place = (
                source.path is not None and _suffix(source.path) == source.path.suffix.lower()
            )
            file = parquet.ParquetFile(raw if in_place else BytesIO(raw.read()))
            for batch in file.iter_batches(256):
                for fields in json.loads(
                    json.dumps(batch.to_pylist(), default=str), parse_constant=lambda _: None
                ):
                    number += 1
                    yield _from_fields(
                        f"{source.name}, row {number}", fields, reading.column or "text"
                    )
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{source.name} is not a readable Parquet file: {error}") from error


def _conllu(source: Source, _: Reading) -> Iterator[Record]:
    with source.open() as stream:
        for line, lines, problem in conllu.read_sentences(stream):
            where = f"{source.name}, line {line}"
            yield (
                Record(where, "bad", problem, {}) if problem else Record(where, "conllu", lines, {})
            )


def _xml(source: Source, _: Reading) -> Iterator[Record]:
    for text in unified.read_texts(source):
        yield Record(f"{source.name}, text {text.id}", "xml", text, {"id": text.id})


READERS: dict[str, Callable[[Source, Reading], Iterator[Record]]] = {
    "text": _whole, "lines": _each_line, "paragraphs": _paragraphs, "jsonl": _jsonl, "csv": _csv,
    "tsv": _csv, "parquet": _parquet, "conllu": _conllu, "xml": _xml,
}  # fmt: skip


def list_files(path: Path, reading: Reading) -> list[Path]:
    """A file itself, or a folder's files of known kinds, in order of path. Hidden ones are left out."""
    if not path.exists():
        raise InputError(f"Cannot read {path}: there is no such file or folder.")
    if not path.is_dir():
        return [path]
    visible = [
        file
        for file in sorted(path.rglob("*"), key=Path.as_posix)
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    files = [file for file in visible if reading.format or _suffix(file) in SUFFIXES]
    if not files:
        raise InputError(
            f"{path} has no file that ends in {', '.join(SUFFIXES)}. For others, use --input-format."
        )
    if len(files) < len(visible):
        print(
            f"Passing over {len(visible) - len(files)} files of unknown kinds in {path}.",
            file=sys.stderr,
        )
    return files


def read_records(
    files: Iterable[Path | None], reading: Reading, root: Path | None = None
) -> Iterator[Record]:
    """`None` is standard input. Records from a folder, `root`, get their file as a field."""
    for file in files:
        kind = reading.format_of(file)
        if reading.column and root is None and kind not in ("jsonl", "csv", "tsv", "parquet"):
            raise InputError(
                f"--column has no use for {kind} input. Name its kind with --input-format."
            )
        origin = {"file": file.relative_to(root).as_posix()} if root and file else {}
        try:
            for record in READERS[kind](Source(file, reading.encoding), reading):
                yield record._replace(fields={**origin, **record.fields}) if origin else record
        except InputError as error:
            if root is None:
                raise
            yield Record(str(file), "bad", str(error).removeprefix(str(file)).strip(" :."), {})
