"""Parquet and Excel files, made from a job's finished rows: JSON arrays, with the header first."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from senseindex.errors import OutputError, require
from senseindex.formats.writers import to_bytes, to_json

SHEET_ROWS, CELL_CHARACTERS = (
    1_048_575,
    32_767,
)  # Excel's limits; a longer table goes on in more sheets
_GROUP_ROWS = 50_000


def _rows(path: Path) -> Iterator[list[Any]]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def _text(value: Any) -> str | None:
    return (
        value
        if value is None
        else to_bytes(value if isinstance(value, str) else to_json(value)).decode()
    )


def _kind(value: Any) -> type:
    """A whole number that a float would round is kept as text."""
    return str if isinstance(value, int) and abs(value) > 2**53 else type(value)


def write_parquet(rows: Path, target: Path) -> None:
    """A column whose values are of several kinds becomes text."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    names = next(_rows(rows))
    kinds: list[set[type]] = [set() for _ in names]
    for row in islice(_rows(rows), 1, None):
        for seen, value in zip(kinds, row, strict=True):
            seen.update([] if value is None else [_kind(value)])
    known: list[tuple[set[type], Any]] = [
        ({bool}, arrow.bool_()),
        ({int}, arrow.int64()),
        ({int, float}, arrow.float64()),
    ]
    types = [
        next((t for own, t in known if seen and seen <= own), arrow.string()) for seen in kinds
    ]
    schema, body = (
        arrow.schema(zip(map(_text, names), types, strict=True)),
        islice(_rows(rows), 1, None),
    )
    with parquet.ParquetWriter(target, schema) as writer:
        while group := list(islice(body, _GROUP_ROWS)):
            columns = zip(zip(*group, strict=True), types, strict=True)
            cells = [list(map(_text, own) if t == arrow.string() else own) for own, t in columns]
            writer.write_table(arrow.table(cells, schema=schema))


def write_xlsx(rows: Path, target: Path) -> None:
    body = _rows(rows)
    names = next(body)
    with require("xlsxwriter", "documents").Workbook(target, {"constant_memory": True}) as book:

        def write(sheet: Any, number: int, row: list[Any]) -> None:
            for column, value in enumerate(row):
                if value is None or _kind(value) in (bool, int, float):
                    sheet.write(number, column, value)
                elif sheet.write_string(number, column, _text(value)):  # which is never a formula
                    raise OutputError(
                        f"A cell of the column {names[column]!r} is over Excel's limit of "
                        f"{CELL_CHARACTERS:,} characters. Write CSV or Parquet."
                    )

        write(sheet := book.add_worksheet(), 0, names)
        for count, row in enumerate(body):
            if count and count % SHEET_ROWS == 0:
                write(sheet := book.add_worksheet(), 0, names)
            write(sheet, count % SHEET_ROWS + 1, row)


# Each with the module and extra that it needs, which are checked before the work is done.
CONVERTERS: dict[str, tuple[Callable[[Path, Path], None], str, str]] = {
    "parquet": (write_parquet, "pyarrow", "parquet"),
    "xlsx": (write_xlsx, "xlsxwriter", "documents"),
}
