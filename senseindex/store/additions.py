"""Senses and examples that are added to an index without training, and what they do to its lexicon."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from itertools import count

import msgspec

from senseindex.errors import InputError
from senseindex.store.lexicon import Entry, Lexicon, SenseRecord, word_key

log = logging.getLogger(__name__)
CREDITED_USES = 3  # what an added sense counts as, for the prior
_WORDNET_ID = re.compile(r"(wn:)?\d{5,8}-?[nvasr]|bn:\d+[nvar]|.+%\d:.*")


class Addition(msgspec.Struct, frozen=True, omit_defaults=True):
    """A new sense; or, where `id` names a known one, more examples or another lemma for it."""

    lemma: str
    pos: str  # WordNet's letter, or "" where the id gives it
    definition: str
    id: str
    examples: list[str]
    where: str = ""  # for messages
    hypernym: str = ""
    inventory: str | None = None
    ids: dict[str, str] | None = None


class Draft:
    """A lexicon as it is being changed."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._named = lexicon, dict[str, int]()
        self.records: dict[int, SenseRecord] = {}
        self.entries: dict[tuple[str, str], Entry] = {}

    def _find(self, name: str) -> int | None:
        return self._named.get(name, self._lexicon.find(name))

    def _new(self, addition: Addition) -> int:
        where, pos, lemma = addition.where, addition.pos, addition.lemma
        if _WORDNET_ID.fullmatch(addition.id):
            raise InputError(
                f"{where}: {addition.id} looks like a WordNet id, but no sense has it."
            )
        needed = {"lemma": word_key(lemma), "pos": pos, "definition": addition.definition}
        if missing := [name for name, value in needed.items() if not value]:
            raise InputError(f"{where}: a new sense needs a {' and a '.join(missing)}.")
        made = (f"{lemma.lower()}.{pos}.user{number:02d}" for number in count(1))
        name = addition.id or next(name for name in made if self._find(name) is None)
        row = self._named[name] = len(self._lexicon) + len(self._named)
        above = self._lexicon.find(addition.hypernym) if addition.hypernym else None
        supersense = None if above is None else self._lexicon.record(above).supersense
        relations = {} if above is None else {"@" if pos in "nv" else "&": [above]}
        self.records[row] = SenseRecord(
            name,
            pos,
            None,
            supersense,
            [],
            addition.definition,
            [],
            relations,
            addition.inventory,
            addition.ids,
        )
        return row

    def _entry(self, lemma: str, pos: str) -> Entry:
        if (lemma, pos) not in self.entries:
            known = [
                s
                for entry in self._lexicon.entries(lemma)
                if entry.pos == pos
                for s in entry.senses
            ]
            self.entries[lemma, pos] = Entry(pos, lemma, known)
        return self.entries[lemma, pos]

    def add(self, addition: Addition) -> int:
        """Enter one addition, and return its sense's row."""
        found = self._find(addition.id) if addition.id else None
        row = self._new(addition) if found is None else found
        record = self.records.get(row) or self._lexicon.record(row)
        if addition.pos not in ("", record.pos):
            raise InputError(f"{addition.where}: {record.name} is of another part of speech.")
        if (
            found is not None
            and addition.where
            and addition.definition not in ("", record.definition)
        ):
            log.warning("%s: %s keeps its own definition.", addition.where, record.name)
        lemma, lemmas = addition.lemma.lower(), record.lemmas
        if lemma and lemma not in map(str.lower, lemmas):
            lemmas = [*lemmas, addition.lemma]
            self._entry(lemma, record.pos).senses.append([row, CREDITED_USES, None])
        examples = list(dict.fromkeys([*record.examples, *addition.examples]))
        self.records[row] = record._replace(lemmas=lemmas, examples=examples)
        return row


def with_additions(lexicon: Lexicon, additions: Sequence[Addition]) -> tuple[Lexicon, list[int]]:
    """The changed lexicon, and each addition's row in it."""
    draft = Draft(lexicon)
    rows = list(map(draft.add, additions))
    return lexicon.changed(draft.records, draft.entries.values()), rows
