"""The written corpus as passages, and as a table of groups."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from senseindex._util.types import Span
from senseindex.errors import InputError
from senseindex.inventories.wordnet import WordNet
from senseindex.inventories.written import Contrast, WrittenSense, read_part, unbracket
from senseindex.store.groups import Standing
from senseindex.training.data.corpora import Passage, Tag

HELD_OUT_WRITTEN = "written-held-out"
WordGroups = dict[tuple[str, str], dict[int, Standing]]


def _tag(wordnet: WordNet, key: str, spans: tuple[Span, ...]) -> Tag:
    row = wordnet.resolve(key)
    if row is None:
        raise InputError(f"The written corpus has the key {key}, which this WordNet lacks.")
    return Tag(spans, key.partition("%")[0], wordnet.synsets[row].pos, (row,))


def batch_of(passage: Passage) -> int:
    return int(passage.document.split(" ")[0])


def read_written(
    folder: Path, wordnet: WordNet, batches: int | None, contrasts: int | None
) -> dict[str, list[Passage]]:
    """The passages to train on, those that are held out, and the contrasts."""
    parts: dict[str, list[Passage]] = {"written": [], HELD_OUT_WRITTEN: [], "contrast": []}
    for batch, sense in read_part(folder / "senses", WrittenSense, batches):
        for number, (text, spans) in enumerate(map(unbracket, sense.sentences)):
            tags, name = [_tag(wordnet, sense.key, spans)], f"{batch} {sense.key} {number}"
            part = HELD_OUT_WRITTEN if number == sense.held_out else "written"
            parts[part].append(Passage(text, "written", name, tags, balanced=True))
    for batch, contrast in read_part(folder / "contrasts", Contrast, contrasts):
        text, spans = unbracket(contrast.sentence)
        tags = [_tag(wordnet, k, (span,)) for k, span in zip(contrast.keys, spans, strict=True)]
        name = f"{batch} {' '.join(contrast.keys)}"
        parts["contrast"].append(Passage(text, "contrast", name, tags, balanced=True))
    return parts


def read_groups(folder: Path, wordnet: WordNet, batches: int | None) -> WordGroups:
    """A group is numbered by its first sense, which stays the same however writers count."""
    words: WordGroups = defaultdict(dict)
    for _, sense in read_part(folder / "senses", WrittenSense, batches):
        tag = _tag(wordnet, sense.key, ())
        words[tag.lemma, tag.pos][tag.rows[0]] = Standing(sense.share, sense.group)
    for word, standings in words.items():
        firsts: dict[int, int] = {}
        for number, row in enumerate(wordnet.senses[word], 1):
            if row in standings:
                share, group = standings[row]
                standings[row] = Standing(share, firsts.setdefault(group, number))
    return dict(words)
