"""Lexicons for other languages: from the Open Multilingual Wordnet, or from a user's inventory."""

from __future__ import annotations

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from senseindex._util import cache
from senseindex._util.nltk_files import CorpusFolder, corpus, walk
from senseindex._util.source import Source
from senseindex.errors import IndexFileError, InputError, ResourceError
from senseindex.store.arrays import Records, Table, map_arrays, save_arrays
from senseindex.store.folder import bundled, checksum
from senseindex.store.lexicon import (
    Entry,
    Lexicon,
    Words,
    foreign_key,
)
from senseindex.text.languages import LANGUAGES
from senseindex.text.morphology import strip_accents
from senseindex.text.tags import TO_CLASS, upos_or_none

log = logging.getLogger(__name__)
WRITTEN_WEIGHT = 2
_VERSION = 2  # raise it when what is written changes, so that caches are made anew
_OFFSET = re.compile(r"\d{8}-[nvasr]")


class WordnetFile(NamedTuple):
    about: dict[str, Any]  # name, url and licence
    pairs: list[tuple[str, int]]  # lemma and row
    weight: int = 1  # how many sources it counts as


def _tab_lemma(fields: Sequence[str]) -> str | None:
    """The lemma on a line of an OMW `.tab` file, which also has lines of other kinds."""
    if len(fields) < 3 or fields[1].rpartition(":")[2].lower() != "lemma":
        return None
    return fields[2].partition("+")[0].strip().replace(" ", "_") or None


def _own_rows(rows: Sequence[Sequence[str]]) -> Iterator[Sequence[str]]:
    """A file may hold stray rows of another language, and label its own with an odd code."""
    labelled = [(fields[1].rpartition(":")[0], fields) for fields in rows if _tab_lemma(fields)]
    counts = Counter(label for label, _ in labelled)
    usual = max(counts, key=counts.__getitem__, default="")
    return (fields for label, fields in labelled if label in (usual, ""))


def read_omw(lang: str, english: Lexicon) -> Iterator[WordnetFile]:
    """Every open wordnet of a language, as NLTK distributes them."""
    codes, rows = LANGUAGES[lang][1:], english.rows_by_offset()
    folders: list[CorpusFolder] = [corpus(name, "multi") for name in ("omw-1.4", "extended_omw")]
    for file in (file for folder in folders for file in walk(folder)):
        if file.name.removesuffix(".tab").rpartition("-")[2] not in codes:
            continue
        header, *lines = file.read_text(encoding="utf-8").splitlines()
        name, *_, url, licence = (field.strip("# \ufeff") for field in header.strip().split("\t"))
        split = _own_rows([line.split("\t") for line in lines])
        found = ((_tab_lemma(fields), rows.get(fields[0].replace("-s", "-a"))) for fields in split)
        pairs = list(
            dict.fromkeys((lemma, row) for lemma, row in found if lemma and row is not None)
        )
        if lang in ("hr", "sr", "sl"):  # their dictionaries mark tone on vowels
            pairs = [
                ("".join(c if c in "čćšžČĆŠŽйЙ" else strip_accents(c) for c in x), r)
                for x, r in pairs
            ]
        yield WordnetFile(
            {"name": name, "url": url, "licence": licence, "senses": len(pairs)}, pairs
        )


def _written_files() -> list[Path]:
    return sorted((bundled("build") / "corpus" / "lexicon").glob("*.jsonl"))


def read_written(lang: str, english: Lexicon) -> Iterator[WordnetFile]:
    """The written corpus's lexicon, if it has the language."""
    rows = english.rows_by_offset()
    lines = (json.loads(x) for path in _written_files() for x in path.read_bytes().splitlines())
    found = (
        (line.get(lang, ()), rows.get(f"{line['synset'][:-1]}-{line['synset'][-1]}"))
        for line in lines
    )
    if pairs := [
        (x.replace(" ", "_"), row) for lemmas, row in found if row is not None for x in lemmas
    ]:
        about = {"name": "senseindex's lexicon (model-written)", "url": "", "licence": "MIT"}
        yield WordnetFile({**about, "senses": len(pairs)}, pairs, WRITTEN_WEIGHT)


def read_inventory(path: Path, english: Lexicon) -> WordnetFile:
    """A user's file: OMW `.tab` lines, or `lemma#POS<TAB>ids` with WordNet or BabelNet ids."""
    rows, pairs, unknown = english.rows_by_offset(), [], 0
    with Source(path).open() as stream:
        for number, line in enumerate(stream, 1):
            fields = [field.strip().strip('"') for field in line.strip().split("\t")]
            if not fields[0] or fields[0].startswith("#"):
                continue
            if _OFFSET.fullmatch(fields[0]) and len(fields) > 2:
                lemma, ids = _tab_lemma(fields), fields[:1]
            else:
                lemma, _, pos = fields[0].rpartition("#")
                ids = " ".join(fields[1:]).split()
                if not (lemma and ids and upos_or_none(pos) in TO_CLASS):
                    raise InputError(
                        f"{path}, line {number}: expected 'lemma#NOUN<TAB>ids', or an OMW line "
                        "such as '09213565-n<TAB>lemma<TAB>riva'."
                    )
            for name in ids if lemma else ():
                row = rows.get(name.replace("-s", "-a")) or english.find(name)
                unknown += row is None
                pairs += [] if row is None else [(str(lemma).replace(" ", "_"), row)]
    if not pairs:
        raise InputError(
            f"{path} names no WordNet 3.0 sense. Use offsets, sense keys or BabelNet ids."
        )
    if unknown:
        log.warning("%s: %d ids are not in WordNet 3.0, and are left out.", path, unknown)
    about = {"name": path.name, "url": "", "licence": "your own", "senses": len(pairs)}
    return WordnetFile(about, list(dict.fromkeys(pairs)))


def _write(path: Path, files: Iterable[WordnetFile], english: Lexicon) -> None:
    """A sense's count is the number of sources that list it. Commoner senses come first."""
    sources = []
    senses: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    lemmas: dict[str, dict[str, None]] = defaultdict(dict)
    for about, pairs, weight in files:
        sources.append(about)
        for lemma, row in pairs:
            senses[chr(english.pos[row]), lemma][row] += weight
            lemmas[str(row)][lemma] = None
    uses = english.uses.tolist()
    entries = (
        Entry(pos, lemma, [[row, own[row], None] for row in sorted(own, key=lambda r: -uses[r])])
        for (pos, lemma), own in senses.items()
    )
    reverse = Table.pack("lemmas", {row: list(own) for row, own in lemmas.items()})
    save_arrays(
        path,
        {**Words.pack(entries, {}, foreign_key), **reverse, **Records.pack("sources", sources)},
    )


class ForeignLexicon:
    def __init__(self, path: Path) -> None:
        try:
            arrays = map_arrays(path)
            self.words, self._lemmas = Words(Table(arrays, "words")), Table(arrays, "lemmas")
            self.sources: list[dict[str, Any]] = list(Records(arrays, "sources"))
        except (ValueError, KeyError) as error:
            raise IndexFileError(f"{path} is damaged. Delete it; it is made again.") from error

    def lemmas(self, row: int) -> list[str]:
        return list(self._lemmas.get(str(row)) or ())


def open_lexicon(
    lang: str, english: Lexicon, inventory: Path | None = None, *, extend: bool = False
) -> ForeignLexicon:
    """Open a language's lexicon, which is built into the cache on first use.

    A user's `inventory` replaces it, or with `extend` adds to it.
    """

    def build(path: Path) -> None:
        files = [read_inventory(inventory, english)] if inventory else []
        if extend or not inventory:
            files += [*read_written(lang, english), *read_omw(lang, english)]
        if not files:
            raise ResourceError(
                f"The Open Multilingual Wordnet here has no file for {lang!r}. Give an inventory."
            )
        _write(path, files, english)
        credits = "; ".join(f"{file.about['name']} ({file.about['licence']})" for file in files)
        log.warning("Built the %s lexicon from: %s.", LANGUAGES[lang][0], credits)

    if inventory and not inventory.is_file():
        raise InputError(f"Cannot read the inventory {inventory}: there is no such file.")
    # A lexicon holds rows, and a user's inventory may name added senses.
    own = f"-{checksum(inventory)[:16]}-{english.own_names()}" if inventory else ""
    origin = xxhash.xxh3_64_hexdigest(
        repr([english.wordnet_rows(), own, extend, *map(checksum, _written_files())]).encode()
    )
    path = cache.home() / "lexicons" / f"{lang}-{origin}-{_VERSION}.safetensors"
    return ForeignLexicon(cache.cached(path, build))
