"""The accuracy tables of docs/: `python -m scripts.results english|search|multilingual|languages|ud`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from scripts import common
from scripts.common import ALL, corpus, print_header, print_row, recall, results
from senseindex import ResourceError, SenseIndex
from senseindex.building.recipe import data_path
from senseindex.candidates.lemmas import NO_SIMPLEMMA
from senseindex.formats.conllu import read_sentences
from senseindex.formats.evaluation import report
from senseindex.text.languages import LANGUAGES

GROUPS = ("senseval2", "senseval3", "semeval2007", "semeval2013", "semeval2015", "NOUN", "VERB", "ADJ",
          "ADV", "first sense", "other sense", "unseen sense, polysemous",
          "unseen lemma, polysemous")  # fmt: skip


def english(*names: str) -> None:
    print_header("index", "ALL", "recall", *GROUPS, "calibration error")
    for name in names or ("en-small", "en-large"):
        for raw in (False, True) if name == "en-small" else (False,):
            found = report(results(SenseIndex.load(name), data_path(ALL), raw=raw))
            parts = [found["breakdown"][group]["recall"] for group in GROUPS]
            scores = (f"{found[key]:.2f}" for key in ("f1", "recall"))
            print_row(name + " --raw" * raw, *scores, *parts, f"{found['calibration_error']:.3f}")
    print_row(
        "instances",
        found["instances"],
        "",
        *(found["breakdown"][g]["instances"] for g in GROUPS),
        "",
    )


def search(name: str = "en-small") -> None:
    index = SenseIndex.load(name)
    _, *lines = Path(__file__).with_name("descriptions.tsv").read_text("utf-8").splitlines()
    ranks = []
    for text, answers in (line.split("\t") for line in lines):
        found = [sense.name in answers.split() for sense, _ in index.search(text)]
        ranks.append(found.index(True) + 1 if any(found) else None)
    print_header("descriptions", "answered first", "in the first ten")
    print_row(len(ranks), ranks.count(1), len(ranks) - ranks.count(None))


def _coverage(index: SenseIndex, code: str) -> str:
    """The share of a language's 5,000 commonest words, function words too, that have a candidate."""
    import wordfreq

    listed = {"hr": "sh", "sr": "sh"}.get(code, code)
    if listed not in wordfreq.available_languages():
        return "no list"
    words = [
        word for word in wordfreq.top_n_list(listed, 8000) if word.isalpha() or not word.isascii()
    ][:5000]
    found = (index.senses(x, lang=code) or index.senses(x.capitalize(), lang=code) for x in words)
    return f"{100 * sum(map(bool, found)) / len(words):.0f}"


def multilingual(name: str = "multi") -> None:
    common.remember_encodings()
    index = SenseIndex.load(name, preprocessor="builtin")
    print_header("data", "right", "gold is a candidate", "right among those", "without guesses",
                 "commonest sense", "guessed", "guesses right")  # fmt: skip
    for raw, names in ((False, [f"semeval2013-{x}" for x in ("de", "es", "fr", "it")]),
                       (True, [f"pmb-{x}-dev" for x in ("de", "it", "nl")])):  # fmt: skip
        rows = []
        for own in names:
            path = corpus(f"multilingual/{own}")
            found = results(index, path, raw=raw)
            covered, guessed = [x for x in found if x.covered], [x for x in found if x.guessed]
            plain = results(index.with_settings(guess=False), path, raw=raw)
            first = results(index, path, raw=raw, first_sense=True)
            shares = [100 * len(part) / len(found) for part in (covered, guessed)]
            rows.append(
                [
                    recall(found),
                    shares[0],
                    *map(recall, (covered, plain, first)),
                    shares[1],
                    recall(guessed),
                ]
            )
            print_row(own + " --raw" * raw, *rows[-1])
        print_row("mean", *map(mean, zip(*rows, strict=True)))


def languages() -> None:
    index = SenseIndex.load()
    print_header(
        "code", "language", "word senses", "of 5,000 words, %", "licences", "built-in route"
    )
    for code, (name, *_) in LANGUAGES.items():
        if code != "en":
            sources = index.lexicon_sources(code)
            licences = ", ".join(sorted({source["licence"] for source in sources}))
            route = "lexicon matching" if code in NO_SIMPLEMMA else "simplemma"
            print_row(
                code,
                name,
                f"{sum(source['senses'] for source in sources):,}",
                _coverage(index, code),
                licences,
                route,
            )


def _gold(path: Path) -> Iterator[tuple[str, list[tuple[int, int, list[str]]]]]:
    """Each sentence's text, and its words' spans and fields. A contraction that the treebank
    expands into other words has no span for them, and is left out."""
    with path.open(encoding="utf-8") as stream:
        for _, lines, _ in read_sentences(stream):
            text = next(line[9:] for line in lines if line.startswith("# text = "))
            rows = [line.split("\t") for line in lines if line[0].isdigit()]
            words, at, skip = [], 0, 0
            for number, fields in enumerate(rows):
                first, is_range, last = fields[0].partition("-")
                if skip or "." in first:
                    skip = max(0, skip - 1)
                    continue
                if is_range:
                    skip = int(last) - int(first) + 1
                    if "".join(row[1] for row in rows[number + 1 : number + 1 + skip]) == fields[1]:
                        skip = 0
                        continue
                start = text.index(fields[1], at)
                at = start + len(fields[1])
                words += [] if is_range else [(start, at, fields)]
            yield text, words


def ud(*only: str) -> None:
    """A word's tag or lemma is right only if its token is too. Lemmas are compared without case."""
    print_header("treebank", "preprocessor", "tokens", "UPOS", "lemmas")
    for path in sorted(data_path("ud").glob("*/*.conllu")):
        lang = path.name[:2]
        for name in ("builtin", "spacy", "stanza") if lang in (only or [lang]) else ():
            index, marks = SenseIndex.load(preprocessor=name), []
            try:
                for text, words in _gold(path):
                    ours = {(t.start, t.end): t for t in index.annotate(text, lang).tokens}
                    for start, end, fields in words:
                        t = ours.get((start, end))
                        same = t and (
                            True,
                            t.pos == fields[3],
                            t.lemma.lower() == fields[2].lower(),
                        )
                        marks.append(same or (False,) * 3)
            except ResourceError:
                continue
            print_row(
                path.parent.name, name, *(100.0 * mean(own) for own in zip(*marks, strict=True))
            )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (english, search, multilingual, languages, ud)}
    tables[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
