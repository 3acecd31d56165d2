"""The corpus's JSONL files, and the drafts that are merged into them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Placed = tuple[str, Record]  # "file:line", and what stands there


def lines(paths: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its place."""
    for path in paths:
        for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
            if line.strip():
                yield f"{path.name}:{number}", line.strip()


def draft_lines(paths: Iterable[Path]) -> Iterator[tuple[str, list[str]]]:
    """The fields of each line of some drafts."""
    for place, line in lines(paths):
        if not line.startswith("#"):
            yield place, [field.strip() for field in line.strip("|").split("|")]


def read(paths: Iterable[Path]) -> list[Placed]:
    return [(place, json.loads(line)) for place, line in lines(sorted(paths))]


def write(path: Path, records: Iterable[Record]) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
    partial.replace(path)
