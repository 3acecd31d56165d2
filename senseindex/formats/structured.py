"""Records with fields: JSON, CSV, Excel and Parquet."""

from __future__ import annotations

import base64
import json
import logging
import math
from collections.abc import Iterator
from io import BytesIO
from itertools import chain, islice
from typing import Any

from senseindex._util.source import COMPRESSED_SUFFIXES, Source
from senseindex.errors import InputError, require
from senseindex.formats.documents import library_errors, open_zip
from senseindex.formats.plain import MAX_LINE, Line, lines
from senseindex.formats.records import PICK, Reading, Record, from_fields, text_record
from senseindex.formats.tables import Row, read_rows, read_sheet

log = logging.getLogger(__name__)
MAX_DEPTH = 100  # of arrays and objects inside one another


def _number(spelling: str) -> float | str:
    """A number that no float can hold is kept as it was spelt."""
    return value if math.isfinite(value := float(spelling)) else spelling


_parse = json.JSONDecoder(parse_float=_number, parse_constant=lambda _: None).decode


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        nested = (
            x.values() if isinstance(x, dict) else x for x in level if isinstance(x, dict | list)
        )
        if not (level := list(chain.from_iterable(nested))):
            return False
    return True


def _json_record(where: str, value: Any, reading: Reading) -> Record:
    if _is_too_deep(value):
        return Record(where, "bad", f"its JSON is nested over {MAX_DEPTH} deep", {})
    if isinstance(value, dict):
        return from_fields(where, value, reading.column or "text")
    return text_record(where, value, {})


def _one_value(start: list[Line], rest: Iterator[Line]) -> list[Any] | None:
    """The items, if the file is one array or one object. What is read of `rest` goes into `start`."""
    first, size = start[0].text.strip() if start else "", 0
    if not (first.startswith("[") or (first.startswith("{") and not first.endswith("}"))):
        return None
    while size <= MAX_LINE and (line := next(rest, None)):
        start.append(line)
        size += len(line.text)
    try:
        value = _parse("\n".join(line.text for line in start))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else [value]


def read_json(source: Source, reading: Reading) -> Iterator[Record]:
    rest = (line for line in lines(source) if line.text.strip())
    start = list(islice(rest, 1))
    if (items := _one_value(start, rest)) is not None:
        for number, item in enumerate(items, 1):
            yield _json_record(f"{source.name}, item {number}", item, reading)
        return
    for number, line in chain(start, rest):
        where = f"{source.name}, line {number}"
        try:
            yield _json_record(where, _parse(line), reading)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large")
            yield Record(where, "bad", f"not one JSON value on one line ({cause})", {})


def _row_record(where: str, row: Row, column: str) -> Record:
    if row.problem:
        return Record(where, "bad", row.problem, {})
    return from_fields(where, row.cells, column)


def read_csv(source: Source, reading: Reading) -> Iterator[Record]:
    column = reading.column or "text"
    with source.open() as stream:
        for row in read_rows(stream, source.name, [column], (), reading.delimiter, PICK):
            yield _row_record(f"{source.name}, line {row.line}", row, column)


def read_xlsx(source: Source, reading: Reading) -> Iterator[Record]:
    """Every sheet that has the text's column. A formula gives the value that was saved with it."""
    openpyxl, column = require("openpyxl", "documents"), reading.column or "text"
    refusals = []
    with library_errors(source, "Excel"):
        book = openpyxl.load_workbook(open_zip(source).fp, read_only=True, data_only=True)
        for sheet in book.worksheets:
            name = f"{source.name}, sheet {sheet.title}"
            sheet.reset_dimensions()  # some programs save wrong ones, which would hide rows
            cells = (["" if x is None else str(x) for x in row] for row in sheet.values)
            try:
                rows = read_sheet(cells, name, [column], PICK)
            except InputError as error:
                refusals.append(error)
                continue
            for row in rows:
                record = _row_record(f"{name}, row {row.line}", row, column)
                yield record.placed(sheet=sheet.title, row=row.line)
    if refusals and len(refusals) == len(book.worksheets):
        raise refusals[0]
    for refusal in refusals:
        log.warning("Passing over a sheet: %s", refusal)


def _plain(value: Any) -> Any:
    """What JSON cannot hold, as text: bytes that are not UTF-8 as Base64."""
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}


def read_parquet(source: Source, reading: Reading) -> Iterator[Record]:
    parquet, number = require("pyarrow.parquet", "parquet"), 0
    with library_errors(source, "Parquet"), source.open_bytes() as raw:
        # Parquet's table of contents is at its end, so a pipe or a compressed file is read whole.
        in_place = source.path and source.path.suffix.lower() not in COMPRESSED_SUFFIXES
        for batch in parquet.ParquetFile(raw if in_place else BytesIO(raw.read())).iter_batches(
            256
        ):
            for fields in _parse(json.dumps(batch.to_pylist(), default=_plain)):
                number += 1
                yield from_fields(f"{source.name}, row {number}", fields, reading.column or "text")
