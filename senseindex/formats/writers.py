"""The output formats. Each renders one record at a time, so workers can do it apart."""

from __future__ import annotations

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from senseindex.errors import InputError
from senseindex.formats import conllu
from senseindex.formats.records import Record, renamed
from senseindex.results import Document, Group, Mention, Sense
from senseindex.scoring.groups import GroupRows
from senseindex.store.senses import SenseStore
from senseindex.text.tokens import sentence_finder

FORMATS = ("table", "json", "jsonl", "csv", "conllu", "key", "tsv", "ndjson", "parquet", "xlsx")
TYPED_FORMATS = ("parquet", "xlsx")  # written as JSON rows, which `formats.typed` then converts
COLUMNS = ("text", "start", "end", "lemma", "pos", "sense", "offset", "sense_key", "babelnet_id",
           "probability", "guessed", "definition")  # fmt: skip
LAST_COLUMNS = ("group", "group_probability", "fit", "offensive")
POOR_FIT = 0.5
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MAX_SENSES = 20_000  # kept as JSON: about 10 MB
_TABLE_ROWS, _TOKENS_A_PART = 50_000, 256  # written at a time
_WIDEST = 40  # a longer cell does not widen its column


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def to_json(value: Any) -> str:
    return _encode(value)


def _object(plain: dict[str, Any], **encoded: str) -> str:
    """A JSON object, some of whose values are JSON already."""
    return "".join([to_json(plain)[:-1], *(f', "{k}": {v}' for k, v in encoded.items()), "}"])


@lru_cache(_MAX_SENSES)
def _sense_json(store: SenseStore, row: int) -> str:
    return to_json(Sense(store, row).to_dict())


@lru_cache(_MAX_SENSES)
def _group_json(store: SenseStore, group: GroupRows) -> str:
    return to_json(Group.of(store, group).to_dict())


def mention_json(mention: Mention) -> str:
    """`to_json(mention.to_dict())`. Nearly all of that is senses, each of which is encoded once."""
    store, ranked = mention._scored.store, mention._ranked()
    senses = (f'{{"sense": {_sense_json(store, row)}, "probability": {p!r}}}' for row, p in ranked)
    groups = (
        f'{{"group": {_group_json(store, x)}, "probability": {p!r}}}'
        for x, p in mention._ranked_groups()
    )
    return _object(
        mention._plain_fields(),
        sense=_sense_json(store, ranked[0][0]),
        candidates=f"[{', '.join(senses)}]",
        groups=f"[{', '.join(groups)}]",
        parts=f"[{', '.join(map(mention_json, mention.parts))}]",
    )


def printable(text: str) -> str:
    """Without the control characters that a terminal would act on."""
    return _CONTROL.sub(" ", text)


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
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in [header, *rows]]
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


def csv_line(cells: Iterable[Any], delimiter: str = ",") -> str:
    line = io.StringIO()
    # All quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
    csv.writer(line, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerow(
        map(spreadsheet_safe, cells)
    )
    return line.getvalue()


def meaning(mention: Mention, grain: str) -> tuple[str, float, str]:
    """The name, probability and definition of a mention's sense, or at "coarse" grain of its group."""
    best, probability = (
        mention.groups[0] if grain == "coarse" else (mention.sense, mention.probability)
    )
    return best.name, probability, best.definition


@dataclass(frozen=True)
class Writer:
    format: str
    several: bool = False  # whether the input is a kind that holds several documents
    fields: Sequence[str] = ()  # the first record's other fields, which become columns
    grain: str = "fine"
    sentences: bool = False  # whether each row has its sentence

    def _line(self, cells: Sequence[Any]) -> str:
        if self.format in TYPED_FORMATS:
            return to_json(cells) + "\n"
        return csv_line(cells, "\t" if self.format == "tsv" else ",")

    def header(self) -> str:
        if WRITERS[self.format] is not Writer._rows:
            return "[" if self.format == "json" and self.several else ""
        own = ["document", *COLUMNS, *["other_fields"] * self.several, *LAST_COLUMNS]
        own += ["sentence"] * self.sentences
        return self._line([own[0], *renamed(dict.fromkeys(self.fields), own), *own[1:]])

    def footer(self) -> str:
        return "]\n" if self.format == "json" and self.several else ""

    def render(self, number: int, record: Record, document: Document) -> Iterator[str]:
        """`number` counts the documents from 1."""
        return WRITERS[self.format](self, number, record, document)

    def _table(self, number: int, record: Record, document: Document) -> Iterator[str]:
        if self.several:
            yield "\n" * (number > 1) + f"# {printable(record.where)}\n"

        def row(mention: Mention) -> tuple[str, ...]:
            name, probability, definition = meaning(mention, self.grain)
            note = " (guessed)" if mention.guessed else " (poor fit)" * (mention.fit < POOR_FIT)
            return mention.text, name + note, f"{probability:.2f}", definition

        header = (
            "word",
            "group" if self.grain == "coarse" else "sense",
            "confidence",
            "definition",
        )
        for first in range(0, max(1, len(document.mentions)), _TABLE_ROWS):
            yield table(header, map(row, document.mentions[first : first + _TABLE_ROWS]))

    def _jsonl(self, number: int, record: Record, document: Document) -> Iterator[str]:
        """`Document.to_dict()` after the other fields, a little at a time so that a book fits."""
        fields = renamed(record.fields, ("text", "tokens", "mentions"))
        yield to_json({**fields, "text": document.text})[:-1] + ', "tokens": ['
        count = len(document._spans)
        for first in range(0, count, _TOKENS_A_PART):
            numbers = range(first, min(count, first + _TOKENS_A_PART))
            yield (
                ", " * bool(first) + to_json([document._token(i).to_dict() for i in numbers])[1:-1]
            )
        yield '], "mentions": ['
        for place, mention in enumerate(document.mentions):
            yield ", " * bool(place) + mention_json(mention)
        yield "]}\n"

    def _json(self, number: int, record: Record, document: Document) -> Iterator[str]:
        yield "," * (number > 1)
        yield from self._jsonl(number, record, document)

    def _rows(self, number: int, record: Record, document: Document) -> Iterator[str]:
        start = [number, *(record.fields.get(name) for name in self.fields)]
        rest = [
            {k: v for k, v in record.fields.items() if k not in self.fields} or None
        ] * self.several
        if not document.mentions and self.several:  # or its other fields would be lost
            yield self._line(
                [
                    *start,
                    *[None] * len(COLUMNS),
                    *rest,
                    *[None] * (len(LAST_COLUMNS) + self.sentences),
                ]
            )
        sentence_at = sentence_finder(document.text) if self.sentences else None
        for m in document.mentions:
            sense, (group, summed) = m.sense, m._ranked_groups()[0]
            ids = (sense.name, sense.offset, m.sense_key, sense.babelnet_id)
            cells = (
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
            last = [group.name, summed, m.fit, sense.offensive]
            yield self._line(
                [*start, *cells, *rest, *last, *([sentence_at(m.start)] if sentence_at else [])]
            )

    def _conllu(self, number: int, record: Record, document: Document) -> Iterator[str]:
        if record.kind == "conllu":
            yield conllu.with_senses(record.content, document)
        else:
            notes = [
                f"newdoc id = {number}",
                *(f"meta::{k} = {v}" for k, v in record.fields.items()),
            ]
            yield from conllu.from_document(document, notes, number)

    def _key(self, number: int, record: Record, document: Document) -> Iterator[str]:
        if record.kind != "xml":
            raise InputError("--format key needs instance ids: give --input a unified XML corpus.")
        ids = [token.id for sentence in record.content.sentences for token in sentence]
        for identity, mention in zip(ids, document.token_mentions(), strict=True):
            if mention and self.grain == "coarse":
                yield f"{identity} {mention.groups[0].group.name}\n"
            elif mention:
                offset = mention.sense.offset
                unkeyed = f"wn:{offset}" if offset else mention.sense.name
                yield f"{identity} {mention.sense_key or unkeyed}\n"


WRITERS: dict[str, Callable[[Writer, int, Record, Document], Iterator[str]]] = {
    "table": Writer._table, "json": Writer._json, "jsonl": Writer._jsonl, "ndjson": Writer._jsonl,
    "conllu": Writer._conllu, "key": Writer._key,
    **dict.fromkeys(("csv", "tsv", *TYPED_FORMATS), Writer._rows),
}  # fmt: skip
