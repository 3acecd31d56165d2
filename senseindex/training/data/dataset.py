"""The passages that a recipe names, split into training and development data."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import xxhash

from senseindex._util.source import Source
from senseindex.building.recipe import Corpus, Data, data_path
from senseindex.errors import ResourceError
from senseindex.formats.unified import read_texts
from senseindex.inventories.wordnet import WordNet, read_wordnet
from senseindex.store.folder import bundled
from senseindex.training.data import corpora
from senseindex.training.data.corpora import Passage
from senseindex.training.data.relatives import tag_relatives
from senseindex.training.data.written import HELD_OUT_WRITTEN, WordGroups, read_groups, read_written
from senseindex.training.stage import digest

log = logging.getLogger(__name__)
HELD_OUT = "held-out"


@dataclass
class Dataset:
    wordnet: WordNet
    groups: dict[str, list[Passage]]  # by source; each group's features are cached by themselves
    development: list[str]  # the groups that are never trained on
    held_out: set[str]  # SemCor documents that are never trained on
    sources: list[str]  # what was read, for the manifest
    licences: dict[str, str] = field(default_factory=dict)  # of those that the recipe names
    word_groups: WordGroups = field(default_factory=dict)

    def split(self, group: str, passage: Passage) -> str:
        """The development set that a passage belongs to, or "" for training data."""
        if group in self.development:
            return group
        return HELD_OUT if passage.document in self.held_out else ""

    def sample(self) -> list[str]:
        """A few texts of each kind, to measure activation ranges on."""
        groups = [v for name, v in self.groups.items() if name not in self.development]
        return [p.text for group in groups for p in group[:: max(1, len(group) // 5)]]

    def digest(self) -> str:
        """It covers every text and label, and WordNet itself."""
        content = (self.groups, self.wordnet.synsets, list(self.word_groups.items()))
        encoded = xxhash.xxh3_128_hexdigest(msgspec.msgpack.encode(content))
        return digest(encoded, sorted(self.held_out), self.development)


def _present(name: str, use: str) -> Path | None:
    path = data_path(name)
    if not path.exists():
        log.warning("%s is absent, so it is not used %s. See docs/training.md.", path, use)
    return path if path.exists() else None


def _written_folder(name: str) -> Path:
    for folder in (data_path(name), bundled("build") / name):
        if (folder / "senses").is_dir():
            return folder
    raise ResourceError(
        f"The written corpus is not at {data_path(name)}. It is in the repository, as build/corpus: "
        "train in a clone, or give its path as data.written."
    )


def load_dataset(config: Data) -> Dataset:
    log.info("Reading WordNet and the corpora")
    wordnet = read_wordnet()
    groups = {"semcor": list(corpora.read_semcor(wordnet, config.window, config.semcor_documents))}
    sources = ["WordNet 3.0", "SemCor 3.0"]
    if config.examples:
        groups["example"] = list(corpora.read_examples(wordnet))
        sources.append("WordNet's examples")
    if config.glosses:
        path = _present(config.gloss_corpus, "for training") if config.gloss_corpus else None
        tagged = corpora.read_gloss_corpus(path, wordnet) if path else {}
        groups["gloss"] = list(corpora.read_glosses(wordnet, tagged))
        if config.gloss_relatives:
            tag_relatives((p for p in groups["gloss"] if p.defines not in tagged), wordnet)
            sources.append("WordNet 3.0 (definitions, tagged by its links)")
        if tagged:
            letters = ", ".join(sorted({wordnet.synsets[row].pos for row in tagged}))
            sources.append(f"Princeton WordNet Gloss Corpus ({letters})")
    for corpus in config.corpora:
        if isinstance(corpus, str):
            groups[corpus] = list(corpora.read_unified(data_path(corpus), config.window, wordnet))
            sources.append(Path(corpus).name)
            continue
        passages = corpora.read_unified(data_path(corpus.path), config.window, wordnet)
        groups[corpus.path] = [
            replace(p, source=corpus.name, balanced=not corpus.prior) for p in passages
        ]
        sources.append(corpus.name)
    if config.text and (path := _present(config.text, "for training")):
        groups["text"] = corpora.read_paragraphs(path, config.window, config.text_windows)
        sources.append("Modern text (untagged)")
    development, word_groups = [], {}
    if config.written:
        folder = _written_folder(config.written)
        groups |= read_written(folder, wordnet, config.written_batches, config.contrast_batches)
        word_groups = read_groups(folder, wordnet, config.written_batches)
        development.append(HELD_OUT_WRITTEN)
        sources.append("The written corpus (model-written)")
    for name in config.plain:
        groups[name] = list(corpora.read_plain(name, config.window, wordnet, config.plain_words))
        sources.append(f"{name} (untagged)")
    tests = [
        " ".join(token.text for sentence in text.sentences for token in sentence)
        for name in config.tests
        if (path := _present(name, "to find overlapping documents"))
        for text in read_texts(Source(path))
    ]
    groups = {name: corpora.drop_overlap(group, tests) for name, group in groups.items()}
    for name in config.development:
        if path := _present(name, "for development"):
            development.append(path.name.split(".")[0])
            groups[development[-1]] = list(corpora.read_unified(path, config.window, wordnet))
    complete = sorted({p.document for p in groups["semcor"] if p.complete == "nvar"})
    step = max(1, len(complete) // max(1, config.held_out))
    held_out = set(complete[step // 2 :: step][: config.held_out])
    licences = {c.name: c.licence for c in config.corpora if isinstance(c, Corpus)}
    return Dataset(wordnet, groups, development, held_out, sources, licences, word_groups)
