"""The output formats. Each renders one record at a time, so workers can do it apart."""

from __future__ import annotations

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from senseindex.errors import InputError
from senseindex.formats import conllu
from senseindex.formats.readers import Record
from senseindex.results import Document, Mention, Sense

FORMATS = ("table", "json", "jsonl", "csv", "conllu", "key")
COLUMNS = ("text", "start", "end", "lemma", "pos", "sense", "offset", "sense_key", "babelnet_id",
           "probability", "guessed", "definition")  # fmt: skip
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MAX_SENSES = 20_000  # kept as JSON: about 10 MB
_WIDEST = 40  # a longer cell does not widen its column


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def to_json(value: Any) -> str:
    return _encode(value)


def mention_json(mention: Mention) -> str:
    """`to_json(mention.to_dict())`. Nearly all of that is senses, each of which is written once."""
    store, ranked = mention._document._store, mention._ranked()
    known = store.sense_json
    if len(known) > _MAX_SENSES:
        known.clear()
    senses = [
        known.get(row) or known.setdefault(row, to_json(Sense(store, row).to_dict()))
        for row, _ in ranked
    ]
    candidates = ", ".join(
        f'{{"sense": {sense}, "probability": {probability!r}}}'
        for sense, (_, probability) in zip(senses, ranked, strict=True)
    )
    # A quotation mark inside a string is escaped, so these keys cannot be mistaken for a user's text.
    text = to_json(mention._as_dict(0, 0)).replace(
        '"candidates": 0', f'"candidates": [{candidates}]'
    )
    return text.replace('"sense": 0', f'"sense": {senses[0]}', 1)


def to_bytes(text: str) -> bytes:
    """UTF-8. A lone surrogate becomes `\\udXXX`, which is also its right spelling in JSON."""
    return text.encode("utf-8", "backslashreplace")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c)
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns, with nothing in them that a terminal would act on."""
    cells = [[_CONTROL.sub(" ", " ".join(cell.split())) for cell in row] for row in [header, *rows]]
    widths = [min(_WIDEST, max(_width(row[i]) for row in cells)) for i in range(len(header))]
    return "".join(
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        + "\n"
        for row in cells
    )


def spreadsheet_safe(value: Any) -> str:
    """A cell that a spreadsheet shows as it is, and never runs as a formula."""
    text = value if isinstance(value, str) else "" if value is None else to_json(value)
    risky = text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r")
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text


def _csv_line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    # All quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(spreadsheet_safe, cells))
    return line.getvalue()


def _free_name(name: str, taken: Iterable[str]) -> str:
    """An input field's name, changed if the output uses it for something else."""
    while name in taken:
        name = f"input_{name}"
    return name


def _mention_cells(m: Mention) -> tuple[Any, ...]:
    sense = m.sense
    ids = (sense.name, sense.offset, m.sense_key, sense.babelnet_id)
    return (
        m.text,
        m.start,
        m.end,
        m.lemma,
        m.pos,
        *ids,
        m.probability,
        m.guessed,
        sense.definition,
    )


@dataclass(frozen=True)
class Writer:
    format: str
    several: bool = False  # whether the input is a kind that holds several documents
    fields: Sequence[str] = ()  # the first record's other fields, which become CSV columns

    def header(self) -> str:
        if self.format != "csv":
            return "[" if self.format == "json" and self.several else ""
        own = ["document", *COLUMNS, *["other_fields"] * self.several]
        names = [_free_name(name, own) for name in self.fields]
        return _csv_line([own[0], *names, *own[1:]])

    def footer(self) -> str:
        return "]\n" if self.format == "json" and self.several else ""

    def render(self, number: int, record: Record, document: Document) -> Iterator[str]:
        """`number` counts the documents from 1."""
        parts: Iterator[str] = getattr(self, f"_{self.format}")(number, record, document)
        return parts

    def _table(self, number: int, record: Record, document: Document) -> Iterator[str]:
        if self.several:
            yield "\n" * (number > 1) + f"# {_CONTROL.sub(' ', record.where)}\n"
        rows = (
            (
                m.text,
                m.sense.name + " (guessed)" * m.guessed,
                f"{m.probability:.2f}",
                m.sense.definition,
            )
            for m in document.mentions
        )
        yield table(("word", "sense", "confidence", "definition"), rows)

    def _jsonl(self, number: int, record: Record, document: Document) -> Iterator[str]:
        """`Document.to_dict()` after the other fields, a mention at a time so that a book fits."""
        own = ("text", "tokens", "mentions")
        fields = {
            _free_name(k, {*own, *record.fields}) if k in own else k: v
            for k, v in record.fields.items()
        }
        start = {
            **fields,
            "text": document.text,
            "tokens": [token.to_dict() for token in document.tokens],
        }
        yield to_json(start)[:-1] + ', "mentions": ['
        for place, mention in enumerate(document.mentions):
            yield ", " * bool(place) + mention_json(mention)
        yield "]}\n"

    def _json(self, number: int, record: Record, document: Document) -> Iterator[str]:
        yield "," * (number > 1)
        yield from self._jsonl(number, record, document)

    def _csv(self, number: int, record: Record, document: Document) -> Iterator[str]:
        start = [number, *(record.fields.get(name) for name in self.fields)]
        rest = [
            {k: v for k, v in record.fields.items() if k not in self.fields} or None
        ] * self.several
        if not document.mentions and self.several:  # or its other fields would be lost
            yield _csv_line([*start, *[None] * len(COLUMNS), *rest])
        for mention in document.mentions:
            yield _csv_line([*start, *_mention_cells(mention), *rest])

    def _conllu(self, number: int, record: Record, document: Document) -> Iterator[str]:
        if record.kind == "conllu":
            yield conllu.with_senses(record.content, document)
        else:
            notes = [
                f"newdoc id = {number}",
                *(f"meta::{k} = {v}" for k, v in record.fields.items()),
            ]
            yield from conllu.from_document(document, notes)

    def _key(self, number: int, record: Record, document: Document) -> Iterator[str]:
        if record.kind != "xml":
            raise InputError("--format key needs instance ids: give --input a unified XML corpus.")
        ids = [token[3] for sentence in record.content[2] for token in sentence]
        for identity, mention in zip(ids, document.token_mentions(), strict=True):
            if mention:
                offset = mention.sense.offset
                unkeyed = f"wn:{offset}" if offset else mention.sense.name
                yield f"{identity} {mention.sense_key or unkeyed}\n"
