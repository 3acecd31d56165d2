"""Write an index's files for senses that training never saw: added ones, or another inventory's."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from senseindex.encoders.loading import Encoders
from senseindex.inventories import Inventory
from senseindex.inventories.table import read_additions
from senseindex.scoring.embedding import Mix, SenseEmbedder
from senseindex.store import senses as names
from senseindex.store.additions import Addition, with_additions
from senseindex.store.arrays import save_arrays
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Lexicon
from senseindex.store.senses import SenseStore
from senseindex.store.vectors import Vectors, all_codes, write_index

__all__ = ["add_senses", "read_additions", "write_inventory"]
log = logging.getLogger(__name__)


def _embed(
    store: SenseStore,
    known: Vectors,
    additions: Sequence[Addition],
    rows: Sequence[int],
    folder: Path,
) -> None:
    """Write the vectors of the senses of the lexicon in `folder`."""
    embedder = SenseEmbedder(Encoders(store, "cpu"), Lexicon(folder / names.LEXICON), known, Mix())
    found = embedder.embed(additions, rows)
    table = np.array(list(found.values()), np.float32).reshape(-1, known.width)
    vectors = known.changed(list(found), known.encode(table))
    write_index(vectors.index, folder / names.VECTORS)


def _write_attention(store: SenseStore, origins: Sequence[int], size: int, folder: Path) -> None:
    """A new sense has a key of zeros, and so attends evenly."""
    arrays = store.attention.arrays
    keys = np.pad(arrays["keys"][list(origins)], ((0, size - len(origins)), (0, 0)))
    save_arrays(folder / names.ATTENTION, {**arrays, "keys": keys})


def add_senses(store: SenseStore, additions: Sequence[Addition], folder: Path) -> int:
    """Rewrite `folder`, a copy of `store`'s, with the additions. Returns its number of senses."""
    lexicon, rows = with_additions(store.lexicon, additions)
    Lexicon.write(folder / names.LEXICON, *lexicon.contents(), lexicon.uses.tolist())
    _embed(store, store.vectors, additions, rows, folder)
    _write_attention(store, range(len(store.lexicon)), len(lexicon), folder)
    return len(lexicon)


def write_inventory(
    store: SenseStore, inventory: Inventory, folder: Path, additions: Sequence[Addition] = ()
) -> None:
    """Rewrite `folder`, a copy of `store`'s, with `inventory`'s senses in place of its own.

    `additions` are the rows of a user's file that it was made from, whose examples are checked.
    """
    origins, records = inventory.origins, inventory.records
    uses = [*store.lexicon.uses[origins].tolist(), *[0] * (len(records) - len(origins))]
    exceptions = {**inventory.exceptions, **store.lexicon.contents()[2]}
    Lexicon.write(folder / names.LEXICON, records, inventory.entries, exceptions, uses)
    rows: Sequence[int] = range(len(origins), len(records))
    if additions:
        rows = with_additions(Lexicon.empty(), additions)[1]
    else:
        additions = [Addition("", x.pos, "", x.name, x.examples) for x in records[len(origins) :]]
    log.info(
        "%s: %d senses keep their vectors, and %d are embedded.",
        inventory.name,
        len(origins),
        len(set(rows)),
    )
    _embed(
        store,
        store.vectors.with_codes(all_codes(store.vectors.index)[origins]),
        additions,
        rows,
        folder,
    )
    _write_attention(store, origins, len(records), folder)
    moved = {old: new for new, old in enumerate(origins)}
    groups = {
        word: kept
        for word in store.groups.words()
        if (kept := {moved[row]: x for row, x in store.groups.of(*word).items() if row in moved})
    }
    Groups.write(folder / names.GROUPS, groups)
