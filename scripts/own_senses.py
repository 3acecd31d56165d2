"""Hide 200 SemCor senses and add them back: `python -m scripts.own_senses [--tune]`.

A sense is hidden by taking it out of its word's entry. It comes back through `build --add`, from
its definition and two of WordNet's examples. The encoder was trained on these senses, which it
never is on a user's, so the uses come only from text that it was not trained on: the development
sets for `--tune`, and otherwise ALL.
"""

from __future__ import annotations

import csv
import itertools
import random
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from scripts import common
from scripts.common import ALL, print_header, print_row
from senseindex import Mention, Sense, SenseIndex, scoring
from senseindex._util.source import Source
from senseindex._util.types import Array
from senseindex.building.additions import Mix, SenseEmbedder
from senseindex.building.index import derive
from senseindex.building.recipe import data_path
from senseindex.formats.unified import annotate_text, gold_path, read_keys, read_texts
from senseindex.store.folder import Folder, writing
from senseindex.store.lexicon import Lexicon
from senseindex.store.senses import LEXICON

HIDDEN = 200
Word = tuple[str, str]  # lemma and WordNet's part of speech


class Use(NamedTuple):
    word: Word
    gold: set[str]
    mention: Mention


class Hidden(NamedTuple):
    sense: Sense
    examples: list[str]


def uses(index: SenseIndex, paths: Sequence[Path]) -> list[Use]:
    found, whole = [], SenseIndex.load()  # which has the hidden senses' keys too
    for path in paths:
        keys = read_keys(gold_path(path))
        for text in read_texts(Source(path)):
            tokens = [token for sentence in text.sentences for token in sentence]
            for token, mention in zip(
                tokens, annotate_text(index, text, "en").token_mentions(), strict=True
            ):
                if mention and token.id in keys:
                    gold = {whole.sense(key).name for key in keys[token.id]}
                    found.append(Use((mention.lemma, mention.sense._record.pos), gold, mention))
    return found


def choose(index: SenseIndex, found: Sequence[Use]) -> dict[Word, Hidden]:
    """At random, one sense a word: seen in SemCor, used in the text, and with two examples."""
    evidence, options = (
        SenseEmbedder(index),
        sorted({(use.word, name) for use in found for name in use.gold}),
    )
    random.Random(0).shuffle(options)
    hidden: dict[Word, Hidden] = {}
    for (lemma, pos), name in options:
        sense = index.sense(name)
        counts = {
            r: n
            for e in index._store.lexicon.entries(lemma)
            if e.pos == pos
            for r, n, _ in e.senses
        }
        if (
            len(hidden) < HIDDEN
            and (lemma, pos) not in hidden
            and len(counts) > 1
            and counts.get(sense._row)
        ):
            examples = [x for x in sense.examples if evidence.example(x, [lemma], pos) is not None]
            if len(examples) >= 2:
                hidden[lemma, pos] = Hidden(sense, examples[:2])
    return hidden


def shares(found: Sequence[Use], hidden: dict[Word, Hidden], answers: Sequence[str]) -> list[float]:
    """Per cent: of the hidden senses' uses, found; of their words' other uses, right and taken."""
    marks: Counter[str] = Counter()
    for use, answer in zip(found, answers, strict=True):
        name = hidden[use.word].sense.name
        kind = "own" if name in use.gold else "other"
        marks.update([kind, f"{kind} {answer in use.gold}", f"{kind} chosen {answer == name}"])
    parts = (("own True", "own"), ("other True", "other"), ("other chosen True", "other"))
    return [100 * marks[part] / marks[whole] for part, whole in parts]


def tune(index: SenseIndex, found: Sequence[Use], hidden: dict[Word, Hidden]) -> None:
    """Every mix of a grid, scored by the same equations but without building an index for each."""
    evidence, settings, inventory, table = SenseEmbedder(index), index.settings, index._store, []
    rest = {}
    for (lemma, pos), own in hidden.items():
        senses = next(e.senses for e in inventory.lexicon.entries(lemma) if e.pos == pos)
        rows, counts = np.array([s[:2] for s in senses if s[0] != own.sense._row]).T
        priors = scoring.prior(
            counts * 1.0, np.arange(len(rows)) * 1.0, settings.count_weight, settings.rank_weight
        )
        rest[lemma, pos] = (
            [inventory.lexicon.record(r).name for r in rows],
            inventory.vectors.rows(rows),
            priors,
        )
    vectors = [use.mention.vector for use in found]
    rivals = [
        settings.scale * rest[u.word][1] @ q + rest[u.word][2]
        for u, q in zip(found, vectors, strict=True)
    ]
    grid = ((0, 1, 2), (0, 1), (1,), (0.8, 0.9, 0.93, 1))

    @cache
    def total(word: Word, *weights: float) -> Array:
        own, mix = hidden[word], Mix(*weights)  # type: ignore[arg-type]
        shown = [example(x, word) for x in own.examples]
        defined = evidence.definition(word[0], own.sense.definition, mix)
        return defined + mix.example * sum(x for x in shown if x is not None)

    @cache
    def example(text: str, word: Word) -> Array | None:
        return evidence.example(text, [word[0]], word[1])

    for mix in itertools.starmap(Mix, itertools.product(*grid)):
        added = {word: scoring.normalise(total(word, *mix[:3])) * mix.length for word in hidden}
        prior = scoring.prior(float(mix.uses), 0, settings.count_weight, 0)
        answers = [
            hidden[use.word].sense.name
            if settings.scale * added[use.word] @ q + prior > others.max()
            else rest[use.word][0][others.argmax()]
            for use, q, others in zip(found, vectors, rivals, strict=True)
        ]
        table.append((shares(found, hidden, answers), mix))
    # A word's other senses have more uses than its new one, so they weigh more.
    for scores, mix in sorted(table, key=lambda row: -row[0][0] - 3 * row[0][1])[:20]:
        print_row(str(mix), *scores)


def rebuilt(index: SenseIndex, hidden: dict[Word, Hidden], work: Path) -> dict[str, SenseIndex]:
    shipped, lexicon = Folder.open("en-small"), index._store.lexicon
    records, entries, exceptions = lexicon.contents()
    for entry in entries:
        if own := hidden.get((entry.lemma, entry.pos)):
            entry.senses[:] = [sense for sense in entry.senses if sense[0] != own.sense._row]
    with writing(work / "hidden", shipped.manifest) as folder:
        shipped.copy(list(shipped.manifest["files"]), folder)
        Lexicon.write(folder / LEXICON, records, entries, exceptions, lexicon.uses.tolist())
    with (work / "senses.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [
            (*w, x.sense.definition, f"own/{w[0]}/{x.sense.name}", "|".join(x.examples))
            for w, x in hidden.items()
        ]
        csv.writer(file).writerows([("lemma", "pos", "definition", "id", "examples"), *rows])
    derive(work / "hidden", work / "added", add=work / "senses.csv")
    return {
        "senses hidden": SenseIndex.load(work / "hidden"),
        "added back": SenseIndex.load(work / "added"),
    }


def main(tuning: bool) -> None:
    common.remember_encodings()
    index = SenseIndex.load()
    paths = list(common.english_development().values()) if tuning else [data_path(ALL)]
    hidden = choose(index, uses(index, paths))
    print_header(
        f"{len(hidden)} senses", "their uses found", "other uses right", "other uses taken"
    )
    with TemporaryDirectory() as work:
        variants = {"as shipped": index, **({} if tuning else rebuilt(index, hidden, Path(work)))}
        for label, own in variants.items():
            found = [use for use in uses(own, paths) if use.word in hidden]
            answers = [use.mention.sense.name.rpartition("/")[2] for use in found]
            print_row(label, *shares(found, hidden, answers))
    if tuning:
        tune(index, found, hidden)


if __name__ == "__main__":
    main("--tune" in sys.argv)
