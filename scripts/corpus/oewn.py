"""The senses that Open English WordNet has added since WordNet 3.0."""

from __future__ import annotations

import gzip
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

from defusedxml import ElementTree

from senseindex._util.cache import cached, home
from senseindex.building.recipe import data_path


def _extract(target: Path) -> None:
    with gzip.open(data_path("oewn/ili-map-pwn30.tab.gz"), "rt") as stream:
        old = {line.split()[0] for line in stream}
    lemmas, added = defaultdict(list), defaultdict(list)
    with gzip.open(data_path("oewn/english-wordnet-2024.xml.gz")) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == "LexicalEntry":
                for sense in element.iter("Sense"):
                    lemmas[sense.get("synset")].append(element.find("Lemma").get("writtenForm"))
            elif element.tag == "Synset" and element.get("ili") not in old:
                for lemma in lemmas[element.get("id")]:
                    about = [element.get("id"), element.findtext("Definition")]
                    added[lemma.lower().replace(" ", "_")].append(about)
    target.write_text(json.dumps(added))


@cache
def added_senses() -> dict[str, list[list[str]]]:
    """[id, definition] by lemma. It reads `oewn/` under `SENSEINDEX_DATA`."""
    return dict(json.loads(cached(home() / "oewn-2024-added.json", _extract).read_text()))
