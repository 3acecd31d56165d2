"""A sense, and a group of one word's senses."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from senseindex._util.types import Array
from senseindex.candidates.offensive import is_offensive
from senseindex.scoring.groups import GroupRows
from senseindex.store.lexicon import RELATIONS, SenseRecord
from senseindex.store.senses import SenseStore
from senseindex.text.tags import TO_UPOS


class Sense:
    """A WordNet synset, or a sense from another inventory."""

    __slots__ = ("_store", "_row")

    def __init__(self, store: SenseStore, row: int) -> None:
        self._store, self._row = store, row

    @property
    def _record(self) -> SenseRecord:
        return self._store.lexicon.record(self._row)

    @property
    def name(self) -> str:
        """Such as "bank.n.01", as NLTK spells it from its release 3.9.2."""
        return self._record.name

    @property
    def pos(self) -> str:
        """NOUN, VERB, ADJ or ADV."""
        return TO_UPOS[self._record.pos]

    @property
    def offset(self) -> str | None:
        """Such as "09213565n", in WordNet 3.0. Satellite adjectives end in "a"."""
        record = self._record
        return None if record.offset is None else f"{record.offset:08d}{record.pos}"

    @property
    def babelnet_id(self) -> str | None:
        """Such as "bn:00008363n", as BabelNet first numbered WordNet's synsets."""
        record = self._record
        if record.inventory or record.offset is None:
            return (record.ids or {}).get("babelnet")
        return f"bn:{self._row + 1:08d}{record.pos}"

    @property
    def inventory(self) -> str:
        """Where it is from: "WordNet 3.0", "user", or another source's name."""
        record = self._record
        return record.inventory or ("user" if record.offset is None else "WordNet 3.0")

    @property
    def ids(self) -> dict[str, str]:
        """Its ids in other wordnets, such as "ili" and "oewn", where the inventory gives them."""
        return {k: v for k, v in (self._record.ids or {}).items() if k != "babelnet"}

    @property
    def offensive(self) -> bool:
        """Whether it is a slur or an obscenity."""
        return is_offensive(self._store.lexicon, self._row)

    @property
    def definition(self) -> str:
        """The gloss, without its examples."""
        return self._record.definition

    @property
    def examples(self) -> tuple[str, ...]:
        """The inventory's example sentences."""
        return tuple(self._record.examples)

    @property
    def lemmas(self) -> tuple[str, ...]:
        """The English words that can have it, with underscores for spaces."""
        return tuple(self._record.lemmas)

    @property
    def supersense(self) -> str | None:
        """The lexicographer file, such as "noun.object"."""
        return self._record.supersense

    @property
    def clusters(self) -> tuple[str, ...]:
        """Its labels in the index's clusters."""
        return self._store.cluster_labels(self._row)

    @property
    def vector(self) -> Array:
        """Its place in the sense space, at about unit length."""
        return np.asarray(self._store.vectors.rows([self._row])[0])

    @property
    def relations(self) -> dict[str, tuple[Sense, ...]]:
        """Related senses by kind: "hypernyms", "hyponyms", "antonyms", "meronyms" and so on."""
        return {
            RELATIONS[symbol]: tuple(Sense(self._store, row) for row in rows)
            for symbol, rows in self._record.relations.items()
        }

    @property
    def hypernyms(self) -> tuple[Sense, ...]:
        """What this is a kind or an instance of."""
        return self.relations.get("hypernyms", ())

    @property
    def hyponyms(self) -> tuple[Sense, ...]:
        """Its kinds and instances."""
        return self.relations.get("hyponyms", ())

    @property
    def keys(self) -> tuple[str, ...]:
        """The sense key of each lemma."""
        lexicon = self._store.lexicon
        return tuple(
            f"{entry.lemma}%{key}"
            for lemma in dict.fromkeys(map(str.lower, self.lemmas))
            for entry in lexicon.entries(lemma)
            for row, _, key in entry.senses
            if row == self._row and key
        )

    def to_nltk(self) -> Any:
        """The `Synset` in NLTK's WordNet, found by offset, so it is right in any NLTK release."""
        from senseindex.integrations.wordnets import to_nltk

        return to_nltk(self)

    def to_wn(self, wordnet: Any) -> Any:
        """The synset in a `wn.Wordnet`, found by sense key; None if that wordnet lacks it."""
        from senseindex.integrations.wordnets import to_wn

        return to_wn(self, wordnet)

    def to_dict(self) -> dict[str, Any]:
        """Its main attributes, as JSON can hold them."""
        record = self._record
        return {
            "name": record.name,
            "pos": TO_UPOS[record.pos],
            "offset": self.offset,
            "babelnet_id": self.babelnet_id,
            "definition": record.definition,
            "examples": record.examples.copy(),
            "lemmas": record.lemmas.copy(),
            "supersense": record.supersense,
            "clusters": list(self.clusters),
            "offensive": self.offensive,
            "inventory": self.inventory,
            "ids": self.ids,
        }

    def __eq__(self, other: object) -> bool:
        """Two users may each have a `cloud.n.user01`, so there the definition counts too."""
        if not isinstance(other, Sense) or self.name != other.name:
            return False
        return self._record.offset is not None or self.definition == other.definition

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Sense({self.name!r})"


class Group(NamedTuple):
    """Senses of one word that a learner's dictionary would put under one number.

    `name`, such as "bank.n.g1", has the number of the group's first sense in WordNet's order.
    `senses` has the commonest first.
    """

    name: str
    senses: tuple[Sense, ...]

    @classmethod
    def of(cls, store: SenseStore, group: GroupRows) -> Group:
        return cls(group.name, tuple(Sense(store, row) for row in group.rows))

    @property
    def definition(self) -> str:
        """That of its commonest sense."""
        return self.senses[0].definition

    def to_dict(self) -> dict[str, Any]:
        """Its senses are given by name."""
        senses = [sense.name for sense in self.senses]
        return {"name": self.name, "senses": senses, "definition": self.definition}
