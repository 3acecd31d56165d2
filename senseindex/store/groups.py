"""Each word's senses as a dictionary would group them, and each sense's share of its uses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from senseindex.store.arrays import Table, map_arrays, save_arrays


class Standing(NamedTuple):
    """A sense's place among those of one word."""

    share: int  # from 4, over half of the word's uses, down to 0
    group: int  # the number in WordNet's order of the group's first sense


class Groups:
    def __init__(self, path: Path | None = None) -> None:
        """Without a file, no word is grouped."""
        self._table = Table(map_arrays(path), "groups") if path else None

    def of(self, lemma: str, pos: str) -> dict[int, Standing]:
        """By row. It is empty for a word that the written corpus lacks."""
        found = self._table.get(f"{lemma}.{pos}") if self._table else None
        return {row: Standing(share, group) for row, share, group in found or ()}

    def words(self) -> Iterator[tuple[str, str]]:
        return ((key[:-2], key[-1]) for key, _ in (self._table.items() if self._table else ()))

    @staticmethod
    def write(path: Path, words: Mapping[tuple[str, str], Mapping[int, Sequence[int]]]) -> None:
        values = {
            f"{lemma}.{pos}": [[row, *standing] for row, standing in senses.items()]
            for (lemma, pos), senses in words.items()
        }
        save_arrays(path, Table.pack("groups", values))


def relative_shares(standings: Mapping[int, Standing]) -> dict[int, int]:
    """Each sense's share less the word's highest, so that an ungrouped word's 0 is no handicap."""
    top = max((standing.share for standing in standings.values()), default=0)
    return {row: standing.share - top for row, standing in standings.items()}
