"""Tag the words of untagged definitions by WordNet's own links.

A word in a definition that has just one sense close to the defined synset usually has that
sense: "fish" in the definition of a kind of fish. This stands in for the Gloss Corpus where a
definition is not in it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from senseindex.inventories.wordnet import WordNet
from senseindex.text.tokens import tokenize
from senseindex.training.data.corpora import Passage, Tag

_ABOVE = ("@", "@i")
_MAX_POINTERS = 30  # a synset with more, such as "person", is close to too much
_TRUSTED = "na"  # a verb has so many senses that one is often close by chance
_SHORTEST = 3  # letters; shorter words are mostly function words that are spelt like lemmas


def _close(wordnet: WordNet, row: int) -> set[int]:
    """Its neighbours, the neighbours of those that have few, and all that lies above it."""
    synsets = wordnet.synsets
    first = {other for _, other in synsets[row].pointers}
    second = [synsets[other].pointers for other in first]
    close = first | {other for own in second if len(own) <= _MAX_POINTERS for _, other in own}
    above, level = set[int](), {row}
    while level := {other for own in level for other in synsets[own].related(*_ABOVE)} - above:
        above |= level
    return (close | above) - {row}


def tag_relatives(passages: Iterable[Passage], wordnet: WordNet) -> None:
    """Add tags to "lemma: definition" passages."""
    for passage in passages:
        senses = defaultdict(list)
        for row in _close(wordnet, passage.defines):
            synset = wordnet.synsets[row]
            for lemma in set(map(str.lower, synset.lemmas)):
                senses[lemma, synset.pos].append(row)
        own = {lemma.lower() for lemma in wordnet.synsets[passage.defines].lemmas}
        for start, end in tokenize(passage.text):
            word = passage.text[start:end]
            if start < passage.text.index(":") or len(word) < _SHORTEST:
                continue
            keys = [(base, pos) for pos in "nvar" for base in wordnet.bases(word, pos)]
            found = [(*key, row) for key in keys for row in senses.get(key, ())]
            if len(found) == 1 and found[0][0] not in own and found[0][1] in _TRUSTED:
                lemma, pos, row = found[0]
                passage.tags.append(Tag(((start, end),), lemma, pos, (row,)))
