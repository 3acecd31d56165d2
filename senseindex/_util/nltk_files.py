"""Find NLTK's data sets, zipped or not, and fetch them if they are absent."""

from __future__ import annotations

import os
import sys
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

import filelock

from senseindex._util import cache
from senseindex.errors import ResourceError, require

CorpusFolder = Path | zipfile.Path


def _find(name: str, roots: list[str]) -> CorpusFolder | None:
    for root in filter(None, roots):
        corpora = Path(root, "corpora")
        if (corpora / name).is_dir():
            return corpora / name
        if (corpora / f"{name}.zip").is_file():
            try:
                return zipfile.Path(corpora / f"{name}.zip", f"{name}/")
            except zipfile.BadZipFile as error:
                raise ResourceError(f"{corpora / name}.zip is damaged; delete it.") from error
    return None


def corpus(name: str, extra: str = "build") -> CorpusFolder:
    """The folder of one NLTK corpus, from `NLTK_DATA`, the cache, NLTK's places or the network."""
    own = cache.home() / "nltk_data"
    found = _find(name, [*os.environ.get("NLTK_DATA", "").split(os.pathsep), str(own)])
    if found is not None:
        return found
    nltk = require("nltk", extra)
    found = _find(name, [str(path) for path in nltk.data.path])
    if found is None:
        own.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(own / "lock"), redirect_stdout(sys.stderr):
            nltk.download(name, download_dir=str(own), quiet=True)
        found = _find(name, [str(own)])
    if found is None:
        raise ResourceError(
            f"NLTK's '{name}' is missing and could not be downloaded. Fetch {name}.zip from "
            f"https://www.nltk.org/nltk_data/ and put it in {own / 'corpora'}, or set NLTK_DATA."
        )
    return found


def walk(folder: CorpusFolder) -> list[CorpusFolder]:
    """Every file below `folder`, in order of name."""
    files: list[CorpusFolder] = []
    children: list[CorpusFolder] = list(folder.iterdir())
    for child in sorted(children, key=lambda entry: entry.name):
        files += walk(child) if child.is_dir() else [child]
    return files
