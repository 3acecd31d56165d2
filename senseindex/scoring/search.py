"""Search the whole index by a description, and weigh a sense's synonyms."""

from __future__ import annotations

import math
import re

from senseindex._util.types import Array
from senseindex.store.senses import SenseStore

RERANKED = 500  # the nearest senses, which are then scored in full
WORDING = 0.2  # a much-used sense's vector says more of its uses than of its definition
FAMILIARITY = 0.015  # people describe common things more often than rare ones
SHARE_USES = (
    0.003,
    0.025,
    0.11,
    0.33,
    0.75,
)  # the part of a word's uses that each share stands for


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w{4,}", text.lower())}


def search(store: SenseStore, text: str, vector: Array, k: int) -> list[tuple[int, float]]:
    wanted, lexicon, found = _stems(text), store.lexicon, []
    for row, similarity in store.vectors.search(vector, max(k, RERANKED)):
        record = lexicon.record(row)
        shared = len(wanted & _stems(" ".join([record.definition, *record.examples[:2]]))) / max(
            1, len(wanted)
        )
        familiar = FAMILIARITY * math.log1p(lexicon.uses[row])
        found.append((row, (1 - WORDING) * similarity + WORDING * shared + familiar))
    return sorted(found, key=lambda pair: -pair[1])[:k]


def synonyms(store: SenseStore, row: int) -> list[tuple[str, float]]:
    """Each lemma, with the part of its uses that have this sense.

    The written corpus's shares count as a few uses beside SemCor's, and are all that a word
    which SemCor lacks has. A lemma's other parts of speech count against it.
    """
    weights = {}
    for lemma in store.lexicon.record(row).lemmas:
        uses = {}
        for entry in store.lexicon.entries(lemma.lower()):
            standings, tagged = (
                store.groups.of(entry.lemma, entry.pos),
                sum(s[1] for s in entry.senses),
            )
            expected = [
                SHARE_USES[standings[other].share] if other in standings else 1 / rank**2
                for rank, (other, _, _) in enumerate(entry.senses, 1)
            ]
            for (other, count, _), part in zip(entry.senses, expected, strict=True):
                uses[other] = count + (1 + tagged) * part / sum(expected)
        weights[lemma] = round(uses.get(row, 0) / (sum(uses.values()) or 1), 4)
    return sorted(weights.items(), key=lambda pair: -pair[1])
