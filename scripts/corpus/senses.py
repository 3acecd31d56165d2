"""The part of the corpus that has sentences for WordNet's own senses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from scripts.corpus import files, words
from scripts.corpus.checks import Checker
from senseindex.store.lexicon import Entry

BATCH_SENSES = 700
_HEAD = re.compile(r"(\S+)\.([nvar])\.(\d+)\s+([0-4])\s+(\d+)")
_KEY_POS = dict(zip("12345", "nvara", strict=True))


def plan() -> Iterator[list[str]]:
    ambiguous = (entry for entry in words.commonest_first() if len(entry.senses) > 1)
    for batch in words.in_batches(ambiguous, BATCH_SENSES):
        yield [f"{entry.lemma}.{entry.pos}" for entry in batch]


def entry_of(key: str) -> Entry | None:
    lemma, _, rest = key.partition("%")
    entry = words.entry(lemma, _KEY_POS.get(rest[:1], ""))
    return entry if entry and key in words.sense_keys(entry) else None


@cache
def written() -> dict[str, files.Record]:
    """The corpus's senses, by key."""
    return {r["key"]: r for _, r in files.read((words.CORPUS / "senses").glob("*.jsonl"))}


def keys_by_name(batch: list[str]) -> dict[str, str]:
    """A draft names a sense as "bank.n.2", which is easier to copy than its key."""
    return {
        f"{entry.lemma}.{entry.pos}.{number}": key
        for entry in words.named(batch)
        for number, key in enumerate(words.sense_keys(entry), 1)
    }


def describe(entry: Entry, row: int) -> str:
    """A sense as its writer sees it: synonyms, definition and the start of one example."""
    record = words.lexicon().record(row)
    synonyms = [lemma for lemma in record.lemmas if lemma != entry.lemma][:3]
    usable = [text for text in record.examples if entry.lemma[:4] in text.lower()]
    example = f' "{min(usable, key=len)[:70]}"' if usable else ""
    return (f"({', '.join(synonyms)}) " if synonyms else "") + record.definition + example


def show(batch: list[str]) -> Iterator[str]:
    for entry in words.named(batch):
        yield f"# {entry.lemma}, {words.POS_NAMES[entry.pos]}"
        for number, (row, _, _) in enumerate(entry.senses, 1):
            yield f"{entry.lemma}.{entry.pos}.{number} {describe(entry, row)}"


def parse(batch: list[str], drafts: list[Path]) -> tuple[list[files.Placed], list[str]]:
    """A batch's records in order, and its faults. A later line replaces an earlier one."""
    keys = keys_by_name(batch)
    found: dict[str, files.Placed] = {}
    faults = []
    for place, (head, *sentences) in files.draft_lines(drafts):
        name = head.split()[0] if head else ""
        match = _HEAD.fullmatch(head)
        if name not in keys:
            faults.append(f"{place}: '{name}' is not a sense of this batch")
        elif match:
            record = {"share": int(match[4]), "group": int(match[5]), "sentences": sentences}
            found[name] = f"{place} {name}", {"key": keys[name], **record}
        elif name in found and (fix := re.fullmatch(r"\S+\s+s([1-3])", head)):
            found[name][1]["sentences"][int(fix[1]) - 1 : int(fix[1])] = sentences
        else:
            faults.append(f"{place}: a line starts with a sense, a share of 0 to 4, and a group")
    faults += [f"{name}: this sense is missing" for name in keys if name not in found]
    return [found[name] for name in keys if name in found], faults


def check(records: list[files.Placed], checker: Checker) -> Iterator[str]:
    places: dict[str, str] = {}
    for place, record in records:
        key, sentences = record["key"], record["sentences"]
        entry = entry_of(key)
        if entry is None or key in places:
            yield f"{place}: the key {key} is {'repeated' if entry else 'unknown'}"
            continue
        places[key] = place
        if record["share"] not in range(5) or record["group"] < 1:
            yield f"{place}: a share is 0 to 4, and groups count from 1"
        if not (3 if record["share"] else 2) <= len(sentences) <= 3:
            yield f"{place}: needs three sentences (two if its share is 0)"
        yield from (f"{place}: {f}" for f in checker.faults(sentences, entry.lemma, entry.pos))
    for key, place in list(places.items()):
        entry = entry_of(key)
        for other in words.sense_keys(entry) if entry else ():
            if other not in places:
                places[other] = place
                yield f"{place}: the word's sense {other} is missing"
