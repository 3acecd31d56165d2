"""A second, blind reading of random sentences, to measure how well they fit their senses."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from scripts.corpus import files, senses, words

SENTENCES = 1_000
INSTRUCTIONS = """For each numbered sentence, choose the sense that the bracketed word has in it.
Answer with one line a sentence: its number, a space, and the sense's number.
"""


def sample(batches: int) -> list[files.Record]:
    """The same sentences every time, from the first so many batches, in order of their words."""
    paths = sorted((words.CORPUS / "senses").glob("*.jsonl"))[:batches]
    every = [
        {"batch": place.partition(".")[0], "key": record["key"], "sentence": sentence}
        for place, record in files.read(paths)
        for sentence in record["sentences"]
    ]
    drawn = random.Random(0).sample(every, min(SENTENCES, len(every)))
    return sorted(drawn, key=lambda item: item["key"].partition("%")[0])


def sheet(batches: int) -> Iterator[str]:
    yield INSTRUCTIONS
    for number, item in enumerate(sample(batches), 1):
        entry = senses.entry_of(item["key"])
        assert entry
        yield f"# {number} {item['sentence']}"
        options = (senses.describe(entry, row)[:110] for row, _, _ in entry.senses)
        yield " | ".join(f"{n} {text}" for n, text in enumerate(options, 1))


def score(batches: int, answers: Path) -> Iterator[str]:
    """Agreement by sense and by group, and the batches that have the least."""
    pairs = (line.split() for _, line in files.lines([answers]))
    chosen = {int(number): int(sense) for number, sense in pairs}
    written, by_batch = senses.written(), defaultdict(list)
    for number, item in enumerate(sample(batches), 1):
        entry = senses.entry_of(item["key"])
        keys = dict(enumerate(words.sense_keys(entry), 1)) if entry else {}
        answer = keys.get(chosen.get(number, 0))
        same_group = bool(answer) and written[str(answer)]["group"] == written[item["key"]]["group"]
        by_batch[item["batch"]].append((answer == item["key"], same_group))
    marks = [mark for batch in by_batch.values() for mark in batch]
    by_sense, by_group = (sum(column) for column in zip(*marks, strict=True))
    yield f"Of {len(marks):,} sentences, {by_sense} agree by sense and {by_group} by group."
    for name, own in sorted(by_batch.items(), key=lambda x: sum(a for a, _ in x[1]) / len(x[1]))[
        :3
    ]:
        yield f"Batch {name}: {sum(a for a, _ in own)} of {len(own)} agree by sense."
