"""Which group each of a word's senses is in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from senseindex.store.senses import SenseStore


class GroupRows(NamedTuple):
    name: str
    rows: tuple[int, ...]  # the commonest first


def _under(store: SenseStore, lemma: str, row: int) -> GroupRows | None:
    """The group of a sense of an English lemma, if the corpus has that word."""
    pos = chr(store.lexicon.pos[row])
    standings = store.groups.of(lemma, pos)
    if row not in standings:
        return None
    number = standings[row].group
    members = [other for other, standing in standings.items() if standing.group == number]
    return GroupRows(
        f"{lemma}.{pos}.g{number}", tuple(sorted(members, key=lambda r: -standings[r].share))
    )


def _alone(store: SenseStore, lemma: str, row: int) -> GroupRows:
    for entry in store.lexicon.entries(lemma):
        for number, (other, _, key) in enumerate(entry.senses, 1):
            if other == row and key:
                return GroupRows(f"{lemma}.{entry.pos}.g{number}", (row,))
    return GroupRows(store.lexicon.record(row).name, (row,))


def english_groups(
    store: SenseStore, lemmas: Sequence[str], rows: Sequence[int]
) -> list[GroupRows]:
    """One for each sense of each lemma. A sense that the corpus lacks is a group by itself."""
    pairs = zip(lemmas, rows, strict=True)
    return [_under(store, lemma, row) or _alone(store, lemma, row) for lemma, row in pairs]


def foreign_groups(store: SenseStore, rows: Sequence[int]) -> list[GroupRows]:
    """Each sense takes, of its English lemmas' groups, the one with most of the word's senses."""
    lemmas = [[lemma.lower() for lemma in store.lexicon.record(row).lemmas] for row in rows]
    options = [
        english_groups(store, own, [row] * len(own)) for own, row in zip(lemmas, rows, strict=True)
    ]
    sizes = Counter(group for own in options for group in set(own))
    return [max(own, key=sizes.__getitem__) for own in options]
