"""A user's own senses, from a CSV file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.formats.tables import read_rows
from senseindex.inventories import Inventory
from senseindex.store.additions import Addition, with_additions
from senseindex.store.lexicon import Lexicon
from senseindex.text.tags import TO_CLASS, upos_or_none

MAX_ROWS, LONGEST_CELL, LONGEST_LEMMA = 100_000, 20_000, 100
_PARTS_OF_SPEECH = {"adjective": "a", "adverb": "r"}


def read_additions(path: Path, encoding: str | None = None) -> list[Addition]:
    additions = []
    with Source(path, encoding).open() as stream:
        columns = (["lemma", "pos", "definition"], ["id", "examples"])
        for line, cells, problem in read_rows(stream, str(path), *columns):
            where = f"{path}, line {line}"
            if problem or max(map(len, cells.values())) > LONGEST_CELL:
                raise InputError(
                    f"{where}: {problem or f'a cell is over {LONGEST_CELL:,} characters'}."
                )
            cells = {name: " ".join(cell.replace("\0", "").split()) for name, cell in cells.items()}
            tag = cells["pos"].rstrip(".")
            pos = _PARTS_OF_SPEECH.get(tag.lower()) or TO_CLASS.get(upos_or_none(tag) or "", "")
            if tag and not pos:
                raise InputError(f"{where}: pos is {tag!r:.40}. Use NOUN, VERB, ADJ or ADV.")
            if len(cells["lemma"]) > LONGEST_LEMMA:
                raise InputError(f"{where}: the lemma is over {LONGEST_LEMMA} characters.")
            examples = [x.strip() for x in cells.get("examples", "").split("|") if x.strip()]
            lemma = cells["lemma"].replace(" ", "_")
            additions.append(
                Addition(lemma, pos, cells["definition"], cells.get("id", ""), examples, where)
            )
            if len(additions) > MAX_ROWS:
                raise InputError(f"{path} has over {MAX_ROWS:,} rows. Add them in several steps.")
    if not additions:
        raise InputError(f"{path} has no rows below its header.")
    return additions


def as_inventory(additions: Sequence[Addition], name: str) -> Inventory:
    """A dictionary of these senses and no others."""
    records, entries, _ = with_additions(Lexicon.empty(), additions)[0].contents()
    return Inventory(name, "your own", records, entries)
