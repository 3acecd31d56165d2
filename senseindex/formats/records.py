"""One unit of input, and how a file is to be read."""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from senseindex._util.checks import MAX_CHARACTERS
from senseindex._util.source import COMPRESSED_SUFFIXES
from senseindex.formats.tables import column_key

SUFFIXES = {
    ".txt": "text", ".text": "text", ".md": "markdown", ".markdown": "markdown",
    ".jsonl": "jsonl", ".ndjson": "jsonl",
    ".json": "jsonl", ".csv": "csv", ".tsv": "csv", ".tab": "csv", ".parquet": "parquet",
    ".conllu": "conllu", ".xml": "xml", ".html": "html", ".htm": "html", ".xhtml": "html",
    ".epub": "epub", ".docx": "docx", ".pdf": "pdf", ".xlsx": "xlsx", ".srt": "srt", ".vtt": "vtt",
}  # fmt: skip
PICK = "Name the text's column with --column."


class Record(NamedTuple):
    """One unit of work. It holds only what JSON can, so it can go to any worker."""

    where: str
    kind: Literal["text", "conllu", "xml", "bad"]
    content: Any  # the text, the sentence's lines, an XmlText, or the problem
    fields: dict[str, Any]  # the input's other fields

    def placed(self, **place: Any) -> Record:
        """The record with fields that say where it is from, before its own."""
        return self._replace(fields={**place, **renamed(self.fields, place)})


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
        return SUFFIXES.get(suffix_of(path), "text")


def suffix_of(path: Path) -> str:
    """In lower case, and without that of any compression."""
    name = Path(path.name.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED_SUFFIXES else name).suffix


def free_name(name: str, taken: Container[str]) -> str:
    """An input field's name, changed if something else has it."""
    while name in taken:
        name = f"input_{name}"
    return name


def renamed(fields: dict[str, Any], reserved: Collection[str]) -> dict[str, Any]:
    """`fields`, with other names for those that are `reserved`."""
    taken = {*reserved, *fields}
    return {free_name(k, taken) if k in reserved else k: v for k, v in fields.items()}


def text_record(where: str, text: Any, fields: dict[str, Any]) -> Record:
    if not isinstance(text, str):
        return Record(where, "bad", f"its text is {text!r:.40}, which is not a string", {})
    if len(text) > MAX_CHARACTERS:
        problem = f"over the limit of {MAX_CHARACTERS:,} characters; use --input-format paragraphs"
        return Record(where, "bad", problem, {})
    return Record(where, "text", text, fields)


def from_fields(where: str, fields: dict[str, Any], column: str) -> Record:
    names = (
        [column] if column in fields else [n for n in fields if column_key(n) == column_key(column)]
    )
    if len(names) != 1:
        return Record(
            where,
            "bad",
            f"no single field {column!r} among {', '.join(fields)!r:.200}. {PICK[:-1]}",
            {},
        )
    text = fields.pop(names[0])
    return text_record(where, "" if text is None else text, fields)
