"""The part of the corpus that has each common synset's words in six other languages."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from scripts.corpus import files, senses, words
from scripts.corpus.checks import Checker

LANGUAGES = ("de", "nl", "es", "fr", "it", "pt")
SYNSETS, BATCH_SYNSETS = 25_000, 1_250
USES = (0.003, 0.025, 0.11, 0.33, 0.75)  # the part of a word's uses that each share stands for
_WORD = re.compile(r"[^\W_][\w'’. /&+-]{0,59}")


def plan() -> Iterator[list[str]]:
    """Synsets by their words' frequencies and shares. A word with no shares goes by its order."""
    written, weights = senses.written(), defaultdict[int, float](float)
    for word, frequency in words.frequencies().items():
        entry = words.entries()[word]
        for rank, key in enumerate(words.sense_keys(entry), 1):
            part = USES[written[key]["share"]] if key in written else 0.75 / rank**2
            weights[entry.senses[rank - 1][0]] += frequency * part
    records = map(words.lexicon().record, sorted(weights, key=lambda row: -weights[row])[:SYNSETS])
    offsets = [f"{record.offset:08d}{record.pos}" for record in records]
    yield from (offsets[i : i + BATCH_SYNSETS] for i in range(0, len(offsets), BATCH_SYNSETS))


def _records(batch: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each synset's label in a draft, its offset, and what its writer is told of it."""
    rows = words.lexicon().rows_by_offset()
    for number, offset in enumerate(batch, 1):
        record = words.lexicon().record(rows[f"{offset[:-1]}-{offset[-1]}"])
        about = ", ".join([f"({record.pos})", *record.lemmas[1:3]]).replace("),", ")")
        yield f"{number} {record.lemmas[0]}", offset, f"{about}: {record.definition[:80]}"


def show(batch: list[str]) -> Iterator[str]:
    return (f"{label} {about}" for label, _, about in _records(batch))


def parse(batch: list[str], drafts: list[Path]) -> tuple[list[files.Placed], list[str]]:
    """A later line for a synset replaces an earlier one."""
    offsets = {label.lower(): offset for label, offset, _ in _records(batch)}
    found: dict[str, files.Placed] = {}
    faults = {}
    for place, (head, *cells) in files.draft_lines(drafts):
        number, label = head.partition(" ")[0], head.lower()
        if label not in offsets or len(cells) != len(LANGUAGES):
            faults[number] = f"{place}: expected a number and word of this batch, and six cells"
            continue
        faults.pop(number, None)
        lemmas = ([x.strip() for x in cell.split(",") if x.strip("- ")] for cell in cells)
        record = {
            lang: list(dict.fromkeys(own)) for lang, own in zip(LANGUAGES, lemmas, strict=True)
        }
        found[label] = f"{place} {head}", {"synset": offsets[label], **record}
    missing = [f"{label}: this synset is missing" for label in offsets if label not in found]
    return [found[label] for label in offsets if label in found], [*faults.values(), *missing]


def check(records: list[files.Placed], checker: Checker) -> Iterator[str]:
    rows = words.lexicon().rows_by_offset()
    for place, record in records:
        offset = record["synset"]
        if f"{offset[:-1]}-{offset[-1]}" not in rows or not checker.is_new(offset):
            yield f"{place}: the synset {offset} is unknown or repeated"
        for word in (word for lang in LANGUAGES for word in record[lang]):
            if not _WORD.fullmatch(word.lstrip("'")):
                yield f"{place}: {word!r} is not a plain word or phrase"
