"""An English wordnet in WN-LMF, such as Open English WordNet, read through `wn`."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from senseindex._util.source import Source
from senseindex.errors import InputError, require
from senseindex.inventories import Inventory
from senseindex.store.lexicon import Entry, Lexicon, SenseRecord
from senseindex.text.morphology import fold

_SYMBOLS = {
    "hypernym": "@", "instance_hypernym": "@", "hyponym": "~", "instance_hyponym": "~",
    "similar": "&", "antonym": "!", "holo_member": "#", "holo_part": "#", "holo_substance": "#",
    "mero_member": "%", "mero_part": "%", "mero_substance": "%", "entails": "*", "causes": ">",
    "also": "^", "derivation": "+", "pertainym": "\\", "attribute": "=", "domain_topic": ";",
    "domain_region": ";", "exemplifies": ";",
}  # fmt: skip
_POS = {"n": "n", "v": "v", "a": "a", "s": "a", "r": "r"}
WORDNET_SYNSETS = 117_659


def _load(path: Path) -> dict[str, Any]:
    wn, lmf = require("wn", "wn"), require("wn.lmf", "wn")
    with TemporaryDirectory() as scratch, Source(path).open_bytes() as raw:
        with (plain := Path(scratch, "wordnet.xml")).open("wb") as file:
            shutil.copyfileobj(raw, file)
        try:
            lexicons = lmf.load(plain, progress_handler=None)["lexicons"]
        except (wn.Error, AssertionError, KeyError, ValueError) as error:
            cause = (
                str(error.__cause__ or error) or "an element lacks an attribute that it must have"
            )
            raise InputError(f"{path} is not a wordnet in WN-LMF: {cause}.") from error
    english = [x for x in lexicons if x["language"].lower().partition("-")[0] == "en"]
    if len(english) != 1 or "extends" in english[0]:
        raise InputError(f"{path} must hold one whole English lexicon, and has {len(english)}.")
    return dict(english[0])


def _fault(path: Path, name: str, problem: str) -> InputError:
    """`wn` keeps no line numbers, so the line is that of the id's first appearance."""
    with Source(path).open() as stream:
        number = next((n for n, line in enumerate(stream, 1) if f'"{name}"' in line), 1)
    return InputError(f"{path}, line {number}: {name} {problem}.")


def _rows_by_ili(known: Lexicon) -> dict[str, int]:
    """The interlingual index numbers WordNet 3.0's adjectives, adverbs, verbs and nouns by offset."""
    offsets = {k: row for k, row in known.rows_by_offset().items() if not k.startswith("-")}
    order = sorted(offsets, key=lambda offset: ("arvn".index(offset[-1]), offset))
    whole = len(order) == WORDNET_SYNSETS
    return {f"i{number}": offsets[offset] for number, offset in enumerate(order, 1) if whole}


def _key(sense: dict[str, Any]) -> str:
    """The sense key after its "%", from the metadata or the id; "" if there is none."""
    unescape = require("wn.compat.sensekey", "wn").unescape
    key = (sense.get("meta") or {}).get("identifier") or unescape(sense["id"])
    return str(key).partition("%")[2].lower()


def _relations(element: dict[str, Any]) -> Iterator[tuple[str, str]]:
    listed = element.get("relations", ())
    return ((_SYMBOLS[x["relType"]], x["target"]) for x in listed if x["relType"] in _SYMBOLS)


def read_lmf(path: Path, known: Lexicon) -> Inventory:
    """Synsets whose ILI is that of one in `known` come first, and keep its offset."""
    lexicon, by_ili = _load(path), _rows_by_ili(known)
    words = [x for x in lexicon.get("entries", ()) if x["lemma"]["partOfSpeech"] in _POS]
    synsets = {x["id"]: x for x in lexicon.get("synsets", ())}
    members: dict[str, list[tuple[dict[str, Any], dict[str, Any]]]] = defaultdict(list)
    for word in words:
        for sense in word.get("senses", ()):
            if sense["synset"] not in synsets:
                raise _fault(
                    path, sense["synset"], "is named by a sense, and no synset has that id"
                )
            members[sense["synset"]].append((word, sense))
    if not members:
        raise InputError(f"{path} has no noun, verb, adjective or adverb with a sense.")
    origins = {
        name: row for name in members if (row := by_ili.pop(synsets[name]["ili"], None)) is not None
    }
    rows = {name: row for row, name in enumerate(dict.fromkeys([*origins, *members]))}
    rows |= {sense["id"]: rows[name] for name, own in members.items() for _, sense in own}
    title = f"{lexicon['label']} {lexicon['version']}"

    def record(name: str) -> SenseRecord:
        synset, old = synsets[name], known.record(origins[name]) if name in origins else None
        order = {member: place for place, member in enumerate(synset.get("members", ()))}
        own = sorted(members[name], key=lambda pair: order.get(pair[0]["id"], len(order)))
        relations: dict[str, list[int]] = {}
        for symbol, target in (x for y in (synset, *(s for _, s in own)) for x in _relations(y)):
            if target in rows and rows[target] not in relations.setdefault(symbol, []):
                relations[symbol].append(rows[target])
        ids = {lexicon["id"]: name} | (
            {"ili": synset["ili"]} if synset["ili"] not in ("", "in") else {}
        )
        pos = _POS[own[0][0]["lemma"]["partOfSpeech"]]
        if old:
            ids["babelnet"] = f"bn:{origins[name] + 1:08d}{old.pos}"
        return SenseRecord(
            name, pos, old.offset if old and old.pos == pos else None, synset.get("lexfile"),
            [word["lemma"]["writtenForm"].replace(" ", "_") for word, _ in own],
            "; ".join(x["text"] for x in synset.get("definitions", ())),
            [x["text"] for x in synset.get("examples", ())], relations, title, ids,
        )  # fmt: skip

    entries: dict[tuple[str, str], Entry] = {}
    exceptions = defaultdict(list)
    for word in sorted(words, key=lambda x: not x["lemma"]["writtenForm"].islower()):
        lemma, pos = (
            word["lemma"]["writtenForm"].lower().replace(" ", "_"),
            _POS[word["lemma"]["partOfSpeech"]],
        )
        senses = entries.setdefault((lemma, pos), Entry(pos, lemma, [])).senses
        trained = {s[0]: s[1:] for entry in known.entries(lemma) for s in entry.senses}
        for sense in word.get("senses", ()):
            if all(rows[sense["synset"]] != row for row, _, _ in senses):
                old = trained.get(origins.get(sense["synset"]))
                senses.append([rows[sense["synset"]], *(old or (0, _key(sense)))])
        for form in word.get("forms", ()):
            exceptions[fold(form["writtenForm"]), pos].append(fold(lemma))
    records = list(map(record, dict.fromkeys([*origins, *members])))
    used = [entry for entry in entries.values() if entry.senses]
    return Inventory(title, lexicon["license"], records, used, exceptions, list(origins.values()))
