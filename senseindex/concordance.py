"""Read a corpus by its senses: a word's uses in context, and counts of them.

Both give plain rows, so `pandas.DataFrame(rows)` takes them as they are.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from senseindex.errors import InputError
from senseindex.formats.readers import annotate_record, list_files, read_records
from senseindex.formats.records import Reading, Record, from_fields, renamed, text_record
from senseindex.formats.writers import meaning, to_json
from senseindex.index import SenseIndex
from senseindex.results import Mention

Corpus = os.PathLike[str] | Iterable[str | Mapping[str, Any] | Record]
Grain = Literal["fine", "coarse"]
Row = dict[str, Any]
COLUMNS = ("document", "start", "end", "left", "word", "right", "lemma", "sense", "group",
           "probability", "fit", "definition")  # fmt: skip
_COUNT_COLUMNS = ("lemma", "sense", "group", "count", "share", "definition")


def _records(corpus: Corpus) -> Iterator[Record]:
    if isinstance(corpus, str | bytes):
        raise InputError("Give a list of texts, or a pathlib.Path to a file or folder.")
    if isinstance(corpus, os.PathLike):
        path = Path(corpus)
        corpus = read_records(
            list_files(path, Reading()), Reading(), path if path.is_dir() else None
        )
    for number, item in enumerate(corpus, 1):
        if isinstance(item, Mapping):
            item = from_fields(f"Item {number}", dict(item), "text")
        record = item if isinstance(item, Record) else text_record(f"Item {number}", item, {})
        if record.kind == "bad":
            raise InputError(f"{record.where}: {record.content}.")
        yield record


def _mentions(
    index: SenseIndex, record: Record, word: str | None, lang: str | None
) -> Sequence[Mention]:
    if word and record.kind == "text":
        return index.find(word, record.content, lang or "en")
    document = annotate_record(index, record, lang)
    return (
        index._finder(word, document.lang).among(document.mentions) if word else document.mentions
    )


def _wanted(index: SenseIndex, word: str, sense: str, lang: str | None) -> set[str]:
    """The names of the senses that an id stands for, be it a sense's or a group's."""
    lang = "en" if lang in (None, "auto") else lang
    groups = index.groups(word, lang=lang or "en")
    if named := [group for group in groups if group.name == sense]:
        return {own.name for own in named[0].senses}
    found = index.sense(sense)
    if lang == "en" and not any(found in group.senses for group in groups):
        raise InputError(
            f"{found.name} is no sense of {word!r}. `senseindex senses {word}` lists them."
        )
    return {found.name}


def concordance(
    index: SenseIndex, word: str, corpus: Corpus, *, sense: str | None = None,
    grain: Grain = "fine", width: int = 60, lang: str | None = None,
) -> Iterator[Row]:  # fmt: skip
    """A row for each use of `word`, with `width` characters on each side, in the corpus's order.

    `corpus` is a path, or texts, or mappings with a "text" whose other fields are kept.
    `sense` keeps only the uses of one sense or group.
    """
    wanted = _wanted(index, word, sense, lang) if sense else None
    for number, record in enumerate(_records(corpus), 1):
        for mention in _mentions(index, record, word, lang):
            if wanted is not None and mention.sense.name not in wanted:
                continue
            text, start, end = mention._document.text, mention.start, mention.end
            sides = (
                text[max(0, start - 2 * width) : start],
                mention.text,
                text[end : end + 2 * width],
            )
            left, middle, right = (re.sub(r"\s+", " ", part) for part in sides)
            _, probability, definition = meaning(mention, grain)
            cells = (
                number, start, end, left[-width:], middle, right[:width], mention.lemma,
                mention.sense.name, mention.groups[0].group.name, probability, mention.fit, definition,
            )  # fmt: skip
            yield {**renamed(record.fields, COLUMNS), **dict(zip(COLUMNS, cells, strict=True))}


def _value(record: Record, field: str) -> Any:
    value = record.fields.get(field, record.where if field == "file" else None)
    return to_json(value) if isinstance(value, list | dict) else value


def _order(value: Any) -> tuple[int, float, str]:
    """Numbers by size, even if they are written as text; then all else by its spelling."""
    text = str(value)
    return (0, float(text), text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else (1, 0, text)


def count(
    index: SenseIndex, corpus: Corpus, *, lemma: str | None = None, by: str | None = None,
    grain: Grain = "fine", lang: str | None = None,
) -> list[Row]:  # fmt: skip
    """How often each word has each sense or group, for each value of the field `by`.

    A row's `share` is its part of that word's uses there.
    """
    counts: Counter[tuple[Any, str, str, str]] = Counter()
    totals: Counter[tuple[Any, str]] = Counter()
    fields: dict[str, None] = {"file": None}
    for record in _records(corpus):
        fields |= dict.fromkeys(record.fields)
        value = _value(record, by) if by else None
        for mention in _mentions(index, record, lemma, lang):
            name, _, definition = meaning(mention, grain)
            counts[value, mention.lemma, name, definition] += 1
            totals[value, mention.lemma] += 1
    if by and by not in fields:
        raise InputError(f"No record has the field {by!r}. The fields: {', '.join(fields)!r:.200}.")
    rows = []
    for (value, word, name, definition), uses in sorted(
        counts.items(), key=lambda x: (_order(x[0][0]), -x[1], x[0][1:])
    ):
        split = renamed({by: value}, _COUNT_COLUMNS) if by else {}
        kind, share = (
            "group" if grain == "coarse" else "sense",
            round(uses / totals[value, word], 4),
        )
        rows.append(
            {
                **split,
                "lemma": word,
                kind: name,
                "count": uses,
                "share": share,
                "definition": definition,
            }
        )
    return rows
