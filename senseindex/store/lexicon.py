"""The lexicon: what each sense is, and which senses each word may have."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from senseindex._util.memo import Memo
from senseindex._util.types import Array
from senseindex.store.arrays import OverRecords, OverTable, Records, Table, map_arrays, save_arrays
from senseindex.text.morphology import fold

RELATIONS = {
    "@": "hypernyms", "~": "hyponyms", "&": "similar_to", "!": "antonyms", "#": "holonyms",
    "%": "meronyms", "*": "entailments", ">": "causes", "^": "also_see", "$": "verb_group",
    "+": "derivations", "\\": "pertainyms", "=": "attributes", ";": "domains",
}  # fmt: skip
_OFFSET = re.compile(r"(?:wn:)?(\d{1,8})-?([nvasr])")
_BABELNET = re.compile(r"bn:(\d{8})([nvar])")


class SenseRecord(NamedTuple):
    name: str
    pos: str
    offset: int | None  # in WordNet 3.0
    supersense: str | None
    lemmas: list[str]
    definition: str
    examples: list[str]
    relations: dict[str, list[int]]  # a key of RELATIONS: rows
    inventory: str | None = None  # where it is from, if not from WordNet 3.0 or a user's file
    ids: dict[str, str] | None = None  # that inventory's own, and a BabelNet id if it has one


class Entry(NamedTuple):
    """A lemma in one part of speech. Each sense is [row, count, rest of its sense key]."""

    pos: str
    lemma: str
    senses: list[list[Any]]


class WordRecord(NamedTuple):
    entries: Sequence[Entry] = ()
    bases: Mapping[str, Sequence[str]] = {}  # part of speech: what it is an irregular form of
    followers: frozenset[str] = frozenset()  # the words that continue it in some expression


_NOTHING = WordRecord()


def word_key(lemma: str) -> str:
    """The key of a lemma: folded, with one underscore between each two of its tokens."""
    if lemma.isalpha() and lemma.isascii():
        return lemma.lower()
    key = fold(lemma)
    if "_" in key or "'" in key:
        return "_".join(filter(None, re.sub(r"(?<=\w)'s(?![^_])", "_'s", key).split("_")))
    return key


class Words:
    """The words of one language."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.get = Memo(self._get, 50_000, 200).__getitem__

    def _get(self, key: str) -> WordRecord:
        value = self.table.get(key)
        if value is None:
            return _NOTHING
        entries = list(map(Entry._make, value.get("e", ())))
        return WordRecord(entries, value.get("b", {}), frozenset(value.get("f", ())))

    def changed(self, entries: Iterable[Entry]) -> Words:
        values = Words._values(entries, {}, word_key)
        for key, new in values.items():
            old = self.table.get(key) or {}
            merged = {(e[0], e[1]): e for e in [*old.get("e", ()), *new.get("e", ())]}
            followers = [*old.get("f", ()), *new.get("f", ())]
            values[key] = {**old, "e": list(merged.values()), "f": followers}
        return Words(OverTable(self.table, values))

    @staticmethod
    def pack(
        entries: Iterable[Entry],
        exceptions: Mapping[tuple[str, str], Sequence[str]],
        key_of: Callable[[str], str] = word_key,
    ) -> dict[str, Any]:
        return Table.pack("words", Words._values(entries, exceptions, key_of))

    @staticmethod
    def _values(
        entries: Iterable[Entry],
        exceptions: Mapping[tuple[str, str], Sequence[str]],
        key_of: Callable[[str], str],
    ) -> dict[str, dict[str, Any]]:
        values: dict[str, dict[str, Any]] = defaultdict(dict)
        followers = defaultdict(set)
        for entry in entries:
            key = key_of(entry.lemma)
            values[key].setdefault("e", []).append(entry)
            parts = key.split("_")
            for size in range(1, len(parts)):
                followers["_".join(parts[:size])].add(parts[size])
        for (form, pos), bases in exceptions.items():
            values[form].setdefault("b", {})[pos] = bases
        for key, words in followers.items():
            values[key]["f"] = sorted(words)
        return values


def _own_names(record: SenseRecord) -> list[str]:
    """The names that cannot be worked out as WordNet 3.0's can."""
    if record.offset is not None and not record.inventory:
        return []
    return [*(record.ids or {}).values(), record.name]


class Lexicon:
    def __init__(self, path: Path | Mapping[str, Array]) -> None:
        arrays = map_arrays(path) if isinstance(path, Path) else path
        self._records: Records = Records(arrays, "senses")
        self._names: Table = Table(arrays, "names")
        self._offsets = arrays["offsets"]
        self.pos = arrays["pos"]  # [senses] the letter's code
        self.uses = arrays["uses"]  # [senses] tagged uses in the training data
        self.words = Words(Table(arrays, "words"))
        self.record = lru_cache(20_000)(self._record)

    @classmethod
    def empty(cls) -> Lexicon:
        return cls(cls._arrays([], [], {}, []))

    def __len__(self) -> int:
        return len(self._records)

    def _record(self, row: int) -> SenseRecord:
        return SenseRecord(*self._records[row])

    def records(self) -> Iterator[SenseRecord]:
        return (SenseRecord(*record) for record in self._records)

    def changed(self, records: Mapping[int, SenseRecord], entries: Iterable[Entry]) -> Lexicon:
        """A copy in memory, with `records` at their rows and `entries` in place of their namesakes."""
        other, added = copy(self), [records[row] for row in sorted(records) if row >= len(self)]
        other._records = OverRecords(self._records, records)
        names = {name: row for row, record in records.items() for name in _own_names(record)}
        other._names = OverTable(self._names, names)
        other._offsets = np.append(self._offsets, np.full(len(added), -1, np.int32))
        other.pos = np.append(self.pos, np.array([ord(x.pos) for x in added], np.uint8))
        other.uses = np.append(self.uses, np.zeros(len(added), np.uint16))
        other.words, other.record = self.words.changed(entries), lru_cache(20_000)(other._record)
        return other

    def wordnet_rows(self) -> str:
        """A checksum of which row each WordNet 3.0 synset has."""
        rows = np.flatnonzero(self._offsets >= 0)
        return xxhash.xxh3_64_hexdigest(np.stack([rows, self._offsets[rows]]).tobytes())

    def own_names(self) -> str:
        """A checksum of the added senses' names and rows."""
        return xxhash.xxh3_64_hexdigest(repr(list(self._names.items())).encode())

    def rows_by_offset(self) -> dict[str, int]:
        """For looking up many offsets, spelt "09213565-n"."""
        pairs = zip(self._offsets.tolist(), self.pos.tolist(), strict=True)
        return {f"{offset:08d}-{pos:c}": row for row, (offset, pos) in enumerate(pairs)}

    def find(self, name: str) -> int | None:
        """The row of a sense name, offset, sense key or BabelNet id."""
        own = self._names.get(name)
        if own is not None:
            return int(own)
        name = name.strip().lower()
        if re.fullmatch(r"n\d{8}", name):  # as ImageNet spells an offset
            name = f"{name[1:]}n"
        if match := _OFFSET.fullmatch(name):
            rows = np.flatnonzero(self._offsets == int(match[1])).tolist()
            return next((r for r in rows if self.pos[r] == ord(match[2].replace("s", "a"))), None)
        if match := _BABELNET.fullmatch(name):
            row = int(match[1]) - 1
            known = 0 <= row < len(self) and self._offsets[row] >= 0 and not self.record(row).ids
            return row if known and self.pos[row] == ord(match[2]) else None
        lemma, is_key, rest = name.partition("%")
        if is_key:
            senses = [s for entry in self.entries(lemma) for s in entry.senses]
            return next((row for row, _, key in senses if key and key == rest), None)
        return self._find_name(name)

    def entries(self, lemma: str) -> list[Entry]:
        """The entries of a lemma that is spelt exactly as WordNet's index files spell it."""
        return [e for e in self.words.get(word_key(lemma)).entries if e.lemma == lemma]

    def _find_name(self, name: str) -> int | None:
        """As in NLTK, any of a synset's lemmas may name it: `auto.n.01` is `car.n.01`."""
        match = re.fullmatch(r"(.+)\.([nvasr])\.(\d{1,3})", name)
        if match is None:
            return None
        entries = [e for e in self.entries(match[1]) if e.pos == match[2].replace("s", "a")]
        senses = [s for entry in entries for s in entry.senses if s[2]]
        if match[2] == "s":
            senses = [sense for sense in senses if sense[2].startswith("5")]
        return senses[int(match[3]) - 1][0] if 1 <= int(match[3]) <= len(senses) else None

    def contents(self) -> tuple[list[SenseRecord], list[Entry], dict[tuple[str, str], list[str]]]:
        """Everything that `write` takes, for making a changed copy."""
        entries, exceptions = [], {}
        for key, value in self.words.table.items():
            entries += [Entry(*entry) for entry in value.get("e", ())]
            exceptions.update({(key, pos): bases for pos, bases in value.get("b", {}).items()})
        return list(self.records()), entries, exceptions

    @staticmethod
    def write(
        path: Path,
        records: Sequence[SenseRecord],
        entries: Iterable[Entry],
        exceptions: Mapping[tuple[str, str], Sequence[str]],
        uses: Sequence[int],
    ) -> None:
        save_arrays(path, Lexicon._arrays(records, entries, exceptions, uses))

    @staticmethod
    def _arrays(
        records: Sequence[SenseRecord],
        entries: Iterable[Entry],
        exceptions: Mapping[tuple[str, str], Sequence[str]],
        uses: Sequence[int],
    ) -> dict[str, Array]:
        own = {name: row for row, record in enumerate(records) for name in _own_names(record)}
        return {
            "offsets": np.array([-1 if r.offset is None else r.offset for r in records], np.int32),
            "pos": np.array([ord(record.pos) for record in records], np.uint8),
            "uses": np.minimum(uses, 65535).astype(np.uint16),
            **Records.pack("senses", (r if r.inventory else r[:-2] for r in records)),
            **Table.pack("names", own),
            **Words.pack(entries, exceptions),
        }


# Dictionaries write vowel points and stress marks that running text leaves out.
_POINTS = re.compile("[\u0591-\u05bd\u05bf-\u05c7\u064b-\u0652\u0670\u0640\u0301\u0300\u0307]")
_VARIANTS = str.maketrans("أإآيكёşţ", "ااایکеșț")


def foreign_key(word: str) -> str:
    key = word_key(word)
    if key.isascii():
        return key
    return (
        _POINTS.sub("", key).translate(_VARIANTS).replace("'_", "'").replace("'", "'_").rstrip("_")
    )
