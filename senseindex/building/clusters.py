"""The kinds of cluster that an index can be built with."""

from __future__ import annotations

import logging
import re
import zipfile
from collections import Counter, defaultdict
from pathlib import Path

import faiss

from senseindex._util import cache
from senseindex._util.source import Source
from senseindex._util.types import Array
from senseindex.errors import InputError
from senseindex.store.groups import Groups
from senseindex.store.lexicon import Lexicon

log = logging.getLogger(__name__)
CSI_URL = "https://github.com/SapienzaNLP/csi/raw/master/docs/_download/csi_data.zip"
CSI_SHA256 = "579d5a07aeb9e41c341382a347021ada6b6abcd00472e9331a56799734d50ec7"
LICENCES = {
    "csi": "CC BY-NC-SA 4.0 (Lacerra et al. 2020): non-commercial use only",
    "supersenses": "WordNet 3.0 licence",
    "domains": "WordNet 3.0 licence",
    "groups": "MIT",
    "kmeans": "as the sense vectors",
    "none": "none",
}
KMEANS_CLUSTERS = 200


def read_csi(path: Path | None) -> dict[str, list[str]]:
    """Labels by offset, from CSI's zip or its text file. Without a path it is downloaded."""
    path = path or cache.download(
        CSI_URL, CSI_SHA256, "Fetch it and pass --csi PATH, or use --clusters supersenses."
    )
    if zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as archive:
                name = next(n for n in archive.namelist() if n.endswith("wn_synset2csi.txt"))
                text = archive.read(name).decode()
        except (StopIteration, zipfile.BadZipFile, UnicodeError) as error:
            raise InputError(f"{path} has no readable wn_synset2csi.txt. Use {CSI_URL}.") from error
    else:
        with Source(path).open() as stream:
            text = stream.read()
    labels = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        offset, *own = line.split()
        if not (own and re.fullmatch(r"wn:\d{8}[nvasr]", offset)):
            raise InputError(f"{path}, line {number}: expected CSI's 'wn:08641944n<TAB>LABEL'.")
        labels[offset[3:].replace("s", "a")] = sorted(set(own))
    if not labels:
        raise InputError(f"{path} is empty. Use {CSI_URL}.")
    log.warning("This index will hold CSI, which is under %s.", LICENCES["csi"])
    return labels


class ClusterSource:
    """Made before a build's long work, so that a missing file is found at once."""

    def __init__(self, kind: str, csi: Path | None = None) -> None:
        if kind not in LICENCES:
            raise InputError(f"Unknown clusters {kind!r}. Use one of: {', '.join(LICENCES)}.")
        if csi and kind != "csi":
            raise InputError(f"--csi has no use with --clusters {kind}. Leave one of them out.")
        self.about = {"name": kind, "licence": LICENCES[kind]}
        self._kind, self._csi = kind, read_csi(csi) if kind == "csi" else {}

    def labels(self, lexicon: Lexicon, vectors: Array, groups: Groups) -> list[list[str]]:
        """Each sense's clusters."""
        if self._kind == "kmeans":
            means = faiss.Kmeans(
                vectors.shape[1],
                min(KMEANS_CLUSTERS, len(vectors) // 40 + 1),
                seed=0,
                spherical=True,
            )
            means.train(vectors)
            return [[f"k{number}"] for number in means.assign(vectors)[1]]
        if self._kind == "groups":
            labels: list[list[str]] = [[] for _ in vectors]
            for lemma, pos in groups.words():
                sizes = Counter(standing.group for standing in groups.of(lemma, pos).values())
                for row, (_, group) in groups.of(lemma, pos).items():
                    labels[row] += [f"{lemma}.{pos}.g{group}"] * (sizes[group] > 1)
            return labels
        records = list(lexicon.records())
        if self._kind == "supersenses":
            return [[record.supersense] if record.supersense else [] for record in records]
        if self._kind == "domains":
            domains = defaultdict(set)
            for row, record in enumerate(records):
                for domain in record.relations.get(";", ()):
                    domains[row].add(records[domain].name)
                    domains[domain].add(records[domain].name)
            return [sorted(domains[row]) for row in range(len(records))]
        return [self._csi.get(f"{record.offset or 0:08d}{record.pos}", []) for record in records]
