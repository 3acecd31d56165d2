"""The part of the corpus that has the meanings which WordNet 3.0 lacks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from scripts.corpus import files, oewn, words
from scripts.corpus.checks import Checker
from senseindex import SenseIndex
from senseindex.store.lexicon import word_key

COMMONEST, BATCH_WORDS = 10_000, 2_000
THEMES = [
    "computing, the_internet, phones, social_media, video_games",
    "business, finance, work, law, politics, the_environment",
    "medicine, science, fitness, sport, food, transport",
    "slang, relationships, entertainment, well-known_brands_and_products_named_with_a_common_word",
]
_THEME = "themes:"
_HEAD = re.compile(r"(.+)\.([nvar])\s+([0-4])\s+(\S+)\s+(\S+)")


def plan() -> Iterator[list[str]]:
    """The commonest words, dealt out so that each batch has common and rarer ones; then themes."""
    from wordfreq import top_n_list

    common = [word for word in top_n_list("en", 2 * COMMONEST) if word.isalpha()][:COMMONEST]
    count = COMMONEST // BATCH_WORDS
    yield from (common[number::count] for number in range(count))
    yield from ([_THEME, *theme.split()] for theme in THEMES)


def show(batch: list[str]) -> Iterator[str]:
    if batch[0] == _THEME:
        yield "Find words and phrases beyond the 10,000 commonest single words, in these fields:"
    yield " ".join(batch).removeprefix(_THEME).replace("_", " ")


def look(lemma: str, written: list[files.Placed]) -> Iterator[str]:
    """What is known of a word, so that a writer can tell whether a meaning is absent."""
    key = lemma.lower().replace(" ", "_")
    yield f"# {lemma}"
    for entry in words.lexicon().words.get(word_key(key)).entries:
        definitions = (words.lexicon().record(row).definition[:60] for row, _, _ in entry.senses)
        yield f"{entry.pos}: {' / '.join(definitions)}"
    yield from (f"{name}: {text[:90]}" for name, text in oewn.added_senses().get(key, ()))
    for _, record in written:
        if record["lemma"].lower() == key:
            yield f"already written, {record['pos']}: {record['definition']}"


@cache
def _index() -> SenseIndex:
    return SenseIndex.load(threads=1)


def _hypernym(name: str, pos: str, definition: str) -> str | None:
    """The offset of a sense's name, or of a word's sense as it is read before the definition."""
    row = words.lexicon().find(name)
    if row is not None:
        record = words.lexicon().record(row)
        return f"{record.offset:08d}{record.pos}"
    word = name.replace("_", " ")
    mention = _index().disambiguate(f"{word}: {definition}", 0, len(word), name, pos)
    return mention.sense.offset if mention else None


def parse(batch: list[str], drafts: list[Path]) -> tuple[list[files.Placed], list[str]]:
    """A batch's records and faults. A line that starts with a label of an earlier one changes it."""
    found: dict[str, files.Placed] = {}
    faults = []
    for place, (head, *rest) in files.draft_lines(drafts):
        label, _, head = head.partition(" ")
        if match := _HEAD.fullmatch(head) if rest else None:
            lemma, pos, share, hypernym, identity = match.groups()
            found[label] = (
                f"{place} {label}",
                {
                    "lemma": lemma.replace(" ", "_"),
                    "pos": pos,
                    "definition": rest[0],
                    "hypernym": _hypernym(hypernym, pos, rest[0]),
                    "oewn": None if identity == "-" else identity,
                    "share": int(share),
                    "sentences": rest[1:],
                },
            )
        elif label in found and head == "drop":
            del found[label]
        elif label in found and re.fullmatch(r"s[1-5]", head):
            found[label][1]["sentences"][int(head[1]) - 1 : int(head[1])] = rest
        elif label in found and head == "hypernym" and rest:
            record = found[label][1]
            record["hypernym"] = _hypernym(rest[0], record["pos"], record["definition"])
        else:
            faults.append(
                f"{place}: expected NUMBER LEMMA.POS SHARE HYPERNYM OEWN | definition | ..."
            )
    numbers: Counter[str] = Counter()
    records = []
    for place, record in found.values():
        numbers[word := f"{record['lemma'].lower()}.{record['pos']}"] += 1
        records.append((place, {"id": f"{word}.new{numbers[word]:02d}", **record}))
    return records, faults


def check(records: list[files.Placed], checker: Checker) -> Iterator[str]:
    for place, record in records:
        if not checker.is_new(record["id"]):
            yield f"{place}: another batch has the word of {record['id']}; drop it"
        if not record["hypernym"] or words.lexicon().find(record["hypernym"]) is None:
            yield f"{place}: its hypernym is not in WordNet, in that part of speech"
        if record["oewn"] and not re.fullmatch(r"oewn-\d{8}-[nvasr]", record["oewn"]):
            yield f"{place}: {record['oewn']} is no id of Open English WordNet"
        if len(record["sentences"]) != 5 or len(record["definition"].split()) < 2:
            yield f"{place}: needs a definition and five sentences"
        faults = checker.faults(record["sentences"], record["lemma"], record["pos"])
        yield from (f"{place}: {fault}" for fault in faults)
