"""Write the lexicon from WordNet and the training data's counts."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from senseindex._util.types import Array
from senseindex.inventories.wordnet import WordNet
from senseindex.store.lexicon import RELATIONS, Entry, Lexicon, SenseRecord


def lemma_senses(wordnet: WordNet) -> Iterator[tuple[str, str, int]]:
    """Every (lemma, part of speech, row), in the order that arrays of counts follow."""
    return ((lemma, pos, row) for (lemma, pos), rows in wordnet.senses.items() for row in rows)


def write_lexicon(path: Path, wordnet: WordNet, counts: Array, uses: Array) -> None:
    """`counts` has one number for each of `lemma_senses`, and `uses` one for each synset."""
    records = []
    for synset in wordnet.synsets:
        relations: dict[str, list[int]] = {}
        for symbol, row in synset.pointers:
            if symbol[0] in RELATIONS and row not in relations.setdefault(symbol[0], []):
                relations[symbol[0]].append(row)
        supersense = wordnet.lexfiles[synset.lexfile]
        about = (synset.lemmas, synset.definition, synset.examples, relations)
        records.append(SenseRecord(synset.name, synset.pos, synset.offset, supersense, *about))
    count = iter(counts.tolist())
    entries = [
        Entry(pos, lemma, [[r, next(count), wordnet.key(lemma, r).split("%")[1]] for r in rows])
        for (lemma, pos), rows in wordnet.senses.items()
    ]
    Lexicon.write(path, records, entries, wordnet.exceptions, uses.tolist())
