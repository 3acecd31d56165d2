"""From a `Sense` to the same synset in NLTK or in the `wn` package."""

from __future__ import annotations

import threading
import zipfile
from functools import cache
from typing import TYPE_CHECKING, Any

from senseindex._util.nltk_files import corpus
from senseindex.errors import InputError, ResourceError, require

if TYPE_CHECKING:
    from senseindex.results import Sense

_LOADING = threading.Lock()


def nltk_wordnet() -> Any:
    with _LOADING:  # NLTK's lazy loader breaks if two threads start it
        return _load_wordnet()


@cache
def _load_wordnet() -> Any:
    """NLTK's own WordNet reader; where that lacks data, a reader of the same files."""
    nltk = require("nltk", "multi")
    try:
        nltk.corpus.wordnet.ensure_loaded()
        return nltk.corpus.wordnet
    except LookupError:  # its loader also wants whichever OMW release that NLTK was made for
        folder = corpus("wordnet", "multi")

    class English(nltk.corpus.reader.WordNetCorpusReader):  # type: ignore[name-defined]
        def map_wn(self, version: str = "wordnet") -> None:
            """Nothing needs mapping, and NLTK would use its own loader to find that out."""

    if isinstance(folder, zipfile.Path):
        root = nltk.data.ZipFilePathPointer(folder.root.filename, folder.at)
    else:
        root = nltk.data.FileSystemPathPointer(str(folder))
    return English(root, nltk.corpus.reader.CorpusReader(root, []))


def _offset(sense: Sense) -> str:
    if sense.offset is None:
        raise InputError(f"{sense.name} is a user's own sense, so no wordnet has it.")
    return sense.offset


def to_nltk(sense: Sense) -> Any:
    offset, wordnet = _offset(sense), nltk_wordnet()
    with _LOADING:  # its reader seeks in one shared file
        synset = wordnet.synset_from_pos_and_offset(offset[-1], int(offset[:-1]))
    if synset is None or synset.lemma_names()[0] != sense.lemmas[0]:
        raise ResourceError("NLTK's 'wordnet' is not WordNet 3.0. Download it again with NLTK.")
    return synset


def _has_key(own: Any, key: str) -> bool:
    """A wordnet keeps a sense's key in its metadata, or spells it into the sense's id."""
    if own.metadata().get("identifier") == key:
        return True
    spelt = own.id.partition("-")[2]
    sensekey = require("wn.compat.sensekey", "wn")
    return any(sensekey.unescape(spelt, flavor=x).lower() == key for x in ("oewn", "oewn-v2"))


def to_wn(sense: Sense, wordnet: Any) -> Any:
    _offset(sense)
    lemmas = {lemma.lower(): lemma.replace("_", " ") for lemma in sense.lemmas}
    for key in sense.keys:
        for own in wordnet.senses(lemmas[key.partition("%")[0]]):
            if _has_key(own, key):
                return own.synset()
    return None
