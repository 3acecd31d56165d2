"""Read CSV and TSV as spreadsheets save them: any delimiter, a title on top, empty rows."""

from __future__ import annotations

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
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


class Split(NamedTuple):
    line: int
    cells: list[str]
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


def _header_rank(cells: Sequence[str], wanted: Sequence[str]) -> int:
    """0 for a line that lacks a wanted name. A title may be a column's name too, so the line with
    the most cells wins; but a spreadsheet pads a title with empty ones."""
    if not set(map(column_key, wanted)) <= set(map(column_key, cells)):
        return 0
    return len(cells) if any(cell.strip() for cell in cells[1:]) else 1


def _no_header(
    name: str, required: Sequence[str], rows: Iterable[Sequence[str]], remedy: str
) -> InputError:
    widest = max(rows, key=lambda cells: sum(map(bool, cells)), default=[])
    seen = f"Its header seems to be: {', '.join(widest)!r:.200}." if widest else "It is empty."
    return InputError(
        f"{name} has no column {' and '.join(map(repr, required))}. {seen} {remedy}".strip()
    )


def _names(header: Sequence[str], wanted: Sequence[str], name: str) -> list[str]:
    """Column names, with the wanted ones spelt as they were asked for and repeats numbered."""
    spelling, names = {column_key(column): column for column in wanted}, []
    for number, cell in enumerate(header, 1):
        own = spelling.get(column_key(cell), cell.strip())
        if own in wanted and own in names:
            raise InputError(f"{name} has two columns named {own!r}. Rename one.")
        names.append(f"{own}_{number}" if own and own in names else own)
    return names


def _named_rows(
    split: Iterator[Split], name: str, required: Sequence[str], optional: Sequence[str]
) -> Iterator[Row]:
    """The rows below the first, which is the header. Empty rows are passed over."""
    header = next(split).cells
    names = _names(header, [*required, *optional], name)
    for line, cells, problem in split:
        if not problem and (not any(map(str.strip, cells)) or (cells == header and len(cells) > 1)):
            continue
        if any(map(str.strip, cells[len(names) :])) or any(
            names.index(c) >= len(cells) for c in required
        ):
            problem = (
                problem
                or f"{len(cells)} cells under {len(names)} columns; check its quotes, or use --delimiter"
            )
        own = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        own.pop("", None)
        own |= {
            f"column_{i + 1}": c for i, c in enumerate(cells[: len(names)]) if c and not names[i]
        }
        yield Row(line, {} if problem else own, problem)


def _split(lines: Iterator[str], first: int, delimiter: str, *, padded: bool) -> Iterator[Split]:
    """Each row's cells. A stray quotation mark spoils its own line, and no other.

    Tab-separated files are often written with no quoting at all, so there it is only a character.
    """
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    width = 0
    while True:
        taken.clear()
        problem, limit = "", csv.field_size_limit(MAX_CHARACTERS + 1)
        try:
            cells = next(
                csv.reader(feed(), delimiter=delimiter, skipinitialspace=padded, strict=True), None
            )
        except csv.Error as error:
            cells, problem = (
                [],
                f"bad quoting ({error}); put the cell in quotes and double those inside",
            )
        finally:
            csv.field_size_limit(limit)  # which is the whole process's
        if cells is None:
            return
        whole_rows = (
            len(taken) > 1
            and width > 1
            and all(x.count("\t") == width - 1 for x in taken if x.strip())
        )
        used = 1 if problem else len(taken)
        if delimiter == "\t" and (problem or whole_rows):
            cells, problem, used = taken[0].rstrip("\r\n").split("\t"), "", 1
        again.extendleft(reversed(taken[used:]))
        yield Split(first, [cell.replace("\r\n", "\n") for cell in cells], problem)
        first, width = first + used, width or len(cells)


def read_rows(
    stream: IO[str],
    name: str,
    required: Sequence[str],
    optional: Sequence[str] = (),
    delimiter: str | None = None,
    remedy: str = "",
) -> Iterator[Row]:
    """The rows of a CSV or TSV file, below the header that has the `required` columns."""
    lines = iter(lambda: stream.readline(2 * MAX_CHARACTERS), "")
    start = list(islice(lines, HEADER_WITHIN))
    options = [
        (n, x, _cells(line, x)) for n, line in enumerate(start) for x in delimiter or _DELIMITERS
    ]
    found = [
        (-rank, n, -len(cells), x)
        for n, x, cells in options
        if (rank := _header_rank(cells, required))
    ]
    if not found:
        raise _no_header(name, required, (cells for n, _, cells in options if n < 10), remedy)
    _, skipped, width, option = min(found)
    delimiter = option if width < -1 or delimiter else _NO_DELIMITER
    padded = f"{delimiter} " in start[skipped]
    split = _split(chain(start[skipped:], lines), skipped + 1, delimiter, padded=padded)
    return _named_rows(split, name, required, optional)


def read_sheet(
    rows: Iterator[list[str]], name: str, required: Sequence[str], remedy: str
) -> Iterator[Row]:
    """The same for a spreadsheet's cells, whose rows may stop short of the last column."""
    start = list(islice(rows, HEADER_WITHIN))
    found = [(-rank, n) for n, cells in enumerate(start) if (rank := _header_rank(cells, required))]
    if not found:
        raise _no_header(name, required, start[:10], remedy)
    skipped, width = min(found)[1], max(map(len, start))
    numbered = enumerate(chain(start[skipped:], rows), skipped + 1)
    split = (Split(number, cells + [""] * (width - len(cells))) for number, cells in numbered)
    return _named_rows(split, name, required, ())
