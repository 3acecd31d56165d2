"""The part of the corpus whose sentences use one word in two meanings."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from scripts.corpus import files, senses, words
from scripts.corpus.checks import BRACKETS, Checker
from senseindex.store.lexicon import Entry

WORDS, BATCH_WORDS = 1_560, 780  # a writer may pass over a word whose meanings are too close
SHOWN = 5


def _meanings(entry: Entry) -> list[int]:
    """The number of the commonest sense of each of a word's groups that is in ordinary use."""
    written, best = senses.written(), dict[int, int]()
    known = [
        (n, written[key]) for n, key in enumerate(words.sense_keys(entry), 1) if key in written
    ]
    for number, record in sorted(known, key=lambda pair: -pair[1]["share"]):
        if record["share"]:
            best.setdefault(record["group"], number)
    return list(best.values())[:SHOWN]


def plan() -> Iterator[list[str]]:
    names = [name for batch in senses.plan() for name in batch]
    chosen = [
        f"{entry.lemma}.{entry.pos}"
        for entry in words.named(names)
        if entry.lemma.isalpha() and entry.pos != "r" and len(_meanings(entry)) > 1
    ]
    yield from (chosen[first : first + BATCH_WORDS] for first in range(0, WORDS, BATCH_WORDS))


def show(batch: list[str]) -> Iterator[str]:
    for entry in words.named(batch):
        for number in _meanings(entry):
            definition = words.lexicon().record(entry.senses[number - 1][0]).definition
            yield f"{entry.lemma}.{entry.pos}.{number} {definition[:70]}"


def parse(batch: list[str], drafts: list[Path]) -> tuple[list[files.Placed], list[str]]:
    """A later line for a word replaces an earlier one."""
    keys, found, faults = senses.keys_by_name(batch), dict[str, files.Placed](), []
    for place, (head, *rest) in files.draft_lines(drafts):
        word, *numbers = head.split() or [""]
        names = [f"{word}.{number}" for number in numbers]
        if len(names) == 2 and len(rest) == 1 and set(names) <= keys.keys():
            record = {"keys": [keys[name] for name in names], "sentence": rest[0]}
            found[word] = f"{place} {word}", record
        else:
            faults.append(
                f"{place}: expected a word of this batch, two of its numbers, | and a sentence"
            )
    return [found[word] for word in batch if word in found], faults


def check(records: list[files.Placed], checker: Checker) -> Iterator[str]:
    for place, record in records:
        first, second = map(senses.entry_of, record["keys"])
        if not first or first != second or len(set(record["keys"])) != 2:
            yield f"{place}: needs the keys of two senses of one word"
            continue
        marked = BRACKETS.findall(record["sentence"])
        if len(marked) != 2 or not all(words.is_form(x, first.lemma, first.pos) for x in marked):
            yield f"{place}: needs brackets round two forms of '{first.lemma}'"
        yield from (f"{place}: the sentence {f}" for f in checker.text_faults(record["sentence"]))
