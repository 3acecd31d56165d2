"""Read WordNet 3.0's database files.

A synset's row is its place in the order in which the four index files first name it. That is also
its id in the FAISS index, and one less than its BabelNet number.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from senseindex._util.nltk_files import CorpusFolder, corpus
from senseindex.errors import ResourceError
from senseindex.text.morphology import CONTRACTIONS, fold, regular_bases

FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
KEY_POS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
_MARKER = re.compile(r"\((?:a|p|ip)\)")
# The first quotation that starts a clause, and is in no bracket.
_EXAMPLES = re.compile(
    r"""(?:[;:]|,(?: e\.g\.,?)?|(?<=\)))\s*"(?![^(]*\))|(?<=\w) "(?=[^"]*"\s*(?:;\s*"|$))"""
)
_QUOTED = re.compile(r'"([^"]*)"')


@dataclass
class Synset:
    offset: int
    pos: str  # "a" for satellites too
    satellite: bool
    lexfile: int
    lemmas: list[str]
    definition: str
    examples: list[str]
    pointers: list[tuple[str, int]]  # (WordNet's symbol, row)
    name: str = ""

    def related(self, *symbols: str) -> list[int]:
        return [row for symbol, row in self.pointers if symbol in symbols]


@dataclass
class WordNet:
    synsets: list[Synset] = field(default_factory=list)
    senses: dict[tuple[str, str], list[int]] = field(default_factory=dict)  # (lemma, pos): rows
    keys: dict[str, int] = field(default_factory=dict)  # sense key: row
    exceptions: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    rows: dict[tuple[int, str], int] = field(default_factory=dict)  # (offset, pos): row
    lexfiles: list[str] = field(default_factory=list)

    def resolve(self, key: str) -> int | None:
        """The row of a sense key as corpora spell it, or of a `wn:` offset."""
        if match := re.fullmatch(r"(?:wn:)?(\d{8})-?([nvasr])", key):
            return self.rows.get((int(match[1]), match[2].replace("s", "a")))
        key = _MARKER.sub("", key.lower())
        return self.keys.get(key, self.keys.get(key.replace("%3", "%5")))

    @cached_property
    def _keys_by_sense(self) -> dict[tuple[str, int], str]:
        return {(key.split("%")[0], row): key for key, row in self.keys.items()}

    def key(self, lemma: str, row: int) -> str:
        return self._keys_by_sense[lemma.lower(), row]

    def bases(self, word: str, pos: str) -> set[str]:
        """The folded forms that `word` may be an inflection of, itself included."""
        form = fold(word)
        return {form, *self.exceptions.get((form, pos), ()), *regular_bases(form, pos)}


def read_wordnet(folder: CorpusFolder | None = None) -> WordNet:
    """Read WordNet from `folder`, by default NLTK's copy."""
    source = folder or corpus("wordnet")

    def lines(name: str) -> list[str]:
        text = (source / name).read_text(encoding="utf-8")
        return [line for line in text.splitlines() if line and not line.startswith(" ")]

    wordnet = WordNet(lexfiles=[line.split()[1] for line in lines("lexnames")])
    rows = wordnet.rows
    for pos, name in FILES.items():
        for fields in map(str.split, lines(f"index.{name}")):
            offsets = fields[-int(fields[2]) :]
            wordnet.senses[fields[0], pos] = [
                rows.setdefault((int(offset), pos), len(rows)) for offset in offsets
            ]
        for form, *bases in map(str.split, lines(f"{name}.exc")):
            wordnet.exceptions.setdefault((fold(form), pos), []).extend(map(fold, bases))
        for form, bases in CONTRACTIONS.get(pos, {}).items():
            wordnet.exceptions[form, pos] = bases
    # Other packagings of 3.0, such as Debian's, were re-ground and have other offsets.
    happen = wordnet.senses.get(("happen", "v"))
    if happen and rows.get((339934, "v")) != happen[0]:
        raise ResourceError(f"{source} does not have WordNet 3.0's offsets. Use NLTK's 'wordnet'.")
    parsed = [_parse(line, rows) for name in FILES.values() for line in lines(f"data.{name}")]
    wordnet.synsets = sorted(parsed, key=lambda synset: rows[synset.offset, synset.pos])
    for key, offset, *_ in map(str.split, lines("index.sense")):
        wordnet.keys[key] = rows[int(offset), KEY_POS[key.split("%")[1][0]]]
    _name(wordnet)
    return wordnet


def definition_of(gloss: str) -> str:
    """A gloss without its examples, and without their authors and separators.

    >>> definition_of(' in the habit; "I am used to it"; "as he was wont"- Thoreau')
    'in the habit'
    """
    definition, *examples = _EXAMPLES.split(gloss, maxsplit=1)
    note = re.search(r'";\s*(\([^"]*\))\s*$', "".join(examples))
    return definition.strip(" ;:,") + (f" {note[1]}" if note else "")


def _parse(line: str, rows: dict[tuple[int, str], int]) -> Synset:
    columns, _, gloss = line.partition("|")
    fields = columns.split()
    after = 4 + 2 * int(fields[3], 16)
    pointers = [
        (fields[i], rows[int(fields[i + 1]), fields[i + 2].replace("s", "a")])
        for i in range(after + 1, after + 1 + 4 * int(fields[after]), 4)
    ]
    return Synset(
        offset=int(fields[0]),
        pos=fields[2].replace("s", "a"),
        satellite=fields[2] == "s",
        lexfile=int(fields[1]),
        lemmas=[_MARKER.sub("", lemma) for lemma in fields[4:after:2]],
        definition=definition_of(gloss),
        examples=_QUOTED.findall(gloss),
        pointers=list(dict.fromkeys(pointers)),
    )


def _name(wordnet: WordNet) -> None:
    """Name synsets as NLTK 3.10 does, which numbers a satellite among the satellites alone."""
    for row, synset in enumerate(wordnet.synsets):
        lemma = synset.lemmas[0].lower()
        siblings = wordnet.senses[lemma, synset.pos]
        if synset.satellite:
            siblings = [other for other in siblings if wordnet.synsets[other].satellite]
        letter = "s" if synset.satellite else synset.pos
        synset.name = f"{lemma}.{letter}.{siblings.index(row) + 1:02d}"
