"""Read CSV and TSV as spreadsheets save them: any delimiter, a title on top, empty rows."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, NamedTuple

from senseindex._util.checks import MAX_CHARACTERS
from senseindex.errors import InputError

HEADER_WITHIN = 50  # lines
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"


class Row(NamedTuple):
    line: int
    cells: dict[str, str]
    problem: str = ""


def column_key(name: str) -> str:
    """What is left of a column's name without its letter case and spacing."""
    return re.sub(r"[\s_-]+", "", name.strip("\ufeff")).casefold()


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(
            csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), []
        )
    except csv.Error:
        return []


def _find_header(
    lines: Sequence[str], wanted: Sequence[str], delimiter: str | None
) -> tuple[int, str] | None:
    """The line that names the wanted columns, and the delimiter with which it does."""
    keys, found = set(map(column_key, wanted)), []
    for number, line in enumerate(lines):
        for option in delimiter or _DELIMITERS:
            cells = _cells(line, option)
            if keys <= set(map(column_key, cells)):
                found.append((-sum(map(bool, cells)), number, -len(cells), option))
    if not found:
        return None
    # A title may be the column's name too, so the line with the most names wins.
    _, number, width, option = min(found)
    return number, option if width < -1 or delimiter else _NO_DELIMITER


def _names(header: Sequence[str], wanted: Sequence[str], name: str) -> list[str]:
    """Column names, with the wanted ones spelt as they were asked for and repeats numbered."""
    spelling, names = {column_key(column): column for column in wanted}, []
    for number, cell in enumerate(header, 1):
        own = spelling.get(column_key(cell), cell.strip())
        if own in wanted and own in names:
            raise InputError(f"{name} has two columns named {own!r}. Rename one.")
        names.append(f"{own}_{number}" if own and own in names else own)
    return names


def read_rows(
    stream: IO[str],
    name: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    delimiter: str | None = None,
    remedy: str = "",
) -> Iterator[Row]:
    """The rows below the header that has the `required` columns. Empty rows are passed over."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS + 1))
    start = list(islice(stream, HEADER_WITHIN))
    found = _find_header(start, required, delimiter)
    if found is None:
        splits = (
            _cells(line, option) for line in start[:10] for option in delimiter or _DELIMITERS
        )
        widest = max(splits, key=lambda cells: sum(map(bool, cells)), default=[])
        seen = f"Its header seems to be: {', '.join(widest)!r:.200}." if widest else "It is empty."
        raise InputError(
            f"{name} has no column {' and '.join(map(repr, required))}. {seen} {remedy}".strip()
        )
    skipped, delimiter = found
    padded = f"{delimiter} " in start[skipped]
    reader = csv.reader(
        chain(start[skipped:], stream),
        delimiter=delimiter,
        skipinitialspace=padded,
        strict=delimiter != "\t",
    )
    header = next(reader)
    names = _names(header, [*required, *optional], name)
    while True:
        line = skipped + reader.line_num + 1
        try:
            cells = [cell.replace("\r\n", "\n") for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            yield Row(
                line, {}, f"bad quoting ({error}); put the cell in quotes and double those inside"
            )
            continue
        if not any(map(str.strip, cells)) or cells == header:
            continue
        own = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        own.pop("", None)
        own |= {
            f"column_{i + 1}": c for i, c in enumerate(cells[: len(names)]) if c and not names[i]
        }
        if any(map(str.strip, cells[len(names) :])) or any(
            names.index(c) >= len(cells) for c in required
        ):
            yield Row(
                line,
                {},
                f"{len(cells)} cells under {len(names)} columns; check its quotes, or use --delimiter",
            )
        else:
            yield Row(line, own)
