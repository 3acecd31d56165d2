"""Slurs and obscenities, which a word is given only on evidence from its context."""

from __future__ import annotations

import re

from senseindex._util.types import Array
from senseindex.store.lexicon import Lexicon
from senseindex.store.senses import SenseStore

_SAYS_SO = re.compile(
    r"ethnic slur|\((offensive|obscene|vulgar|derogatory)|(offensive|derogatory|disparaging|obscene"
    r"|vulgar|insulting|pejorative|contemptuous) (terms?|names?|words?|slang) (for|of|used|applied|by)"
)
_HINTS = re.compile("offensive|derogatory|disparag|insulting|slur|contempt")
# Talk of name-calling: a word near one of these senses is the evidence.
_CUES = ("ethnic_slur.n.01", "abuse.n.02", "diss.v.01", "racist.n.01", "call.v.02", "sneer.v.01",
         "tease.v.02", "shout.v.02", "derogative.s.01", "contempt.n.01")  # fmt: skip
CUE_SIMILARITY = 0.5


def is_offensive(lexicon: Lexicon, row: int) -> bool:
    """By the definition and the usage domain. WordNet also puts a whole synset in the domain of
    slurs for the sake of one lemma, so that domain is not enough."""
    record = lexicon.record(row)
    domains = {lexicon.record(other).name for other in record.relations.get(";", ())}
    hinted = domains & {"ethnic_slur.n.01", "disparagement.n.01"} and _HINTS.search(
        record.definition
    )
    return bool(hinted or "obscenity.n.02" in domains or _SAYS_SO.search(record.definition))


def speaks_of_abuse(store: SenseStore, vectors: Array) -> bool:
    """Whether any of these words' vectors is that of insulting or name-calling."""
    rows = [row for row in map(store.lexicon.find, _CUES) if row is not None]
    return (
        bool(rows and len(vectors))
        and (vectors @ store.vectors.rows(rows).T).max() > CUE_SIMILARITY
    )
