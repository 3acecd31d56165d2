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
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from scripts import common
from scripts.common import ALL, print_header, print_row
from senseindex import Mention, Sense, SenseIndex, scoring
from senseindex._util.source import Source
from senseindex.building.index import derive
from senseindex.building.recipe import data_path
from senseindex.candidates.english_forms import Spellings
from senseindex.formats.unified import annotate_text, gold_path, read_keys, read_texts
from senseindex.scoring.embedding import Mix, SenseEmbedder
from senseindex.store.additions import CREDITED_USES
from senseindex.store.folder import Folder, writing
from senseindex.store.lexicon import Lexicon, SenseRecord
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


def embedder_of(index: SenseIndex) -> SenseEmbedder:
    return SenseEmbedder(index._encoders, index._store.lexicon, index._store.vectors)


def choose(index: SenseIndex, found: Sequence[Use]) -> dict[Word, Hidden]:
    """At random, one sense a word: seen in SemCor, used in the text, and with two examples."""
    evidence, options = (
        embedder_of(index),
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
    store, settings, table = index._store, index.settings, []
    entries = [
        entry._replace(senses=[s for s in entry.senses if s[0] != own.sense._row])
        for (lemma, pos), own in hidden.items()
        for entry in store.lexicon.entries(lemma)
        if entry.pos == pos
    ]
    lexicon = store.lexicon.changed({}, entries)
    embedder, english = (
        SenseEmbedder(index._encoders, lexicon, store.vectors),
        Spellings(lexicon.words, settings, store.groups),
    )
    rivals = []
    for use in found:
        candidates = english.lemma_candidates(*use.word)
        assert candidates
        logits = (
            settings.scale * store.vectors.rows(candidates.rows) @ use.mention.vector
            + candidates.priors
        )
        rivals.append((logits.max(), lexicon.record(candidates.rows[logits.argmax()]).name))
    prior = scoring.prior(float(CREDITED_USES), 0, settings.count_weight, 0)
    for definition, taken_off, length in itertools.product(
        (1, 2, 3), (0, 0.1, 0.2, 0.3, 0.4), (0.85, 0.9, 0.95, 1, 1.05, 1.1)
    ):
        embedder.mix, added = Mix(definition=definition, rivals=taken_off, length=length), {}
        for (lemma, pos), (sense, examples) in hidden.items():
            shown = [
                x for text in examples if (x := embedder.example(text, [lemma], pos)) is not None
            ]
            record = SenseRecord("", pos, None, None, [lemma], sense.definition, [], {})
            added[lemma, pos] = embedder.new_sense(record, shown)
        answers = [
            hidden[use.word].sense.name
            if settings.scale * added[use.word] @ use.mention.vector + prior > logit
            else name
            for use, (logit, name) in zip(found, rivals, strict=True)
        ]
        table.append((shares(found, hidden, answers), embedder.mix))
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
