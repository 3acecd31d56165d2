"""Time senseindex and its rivals on the same sentences of ALL: `python -m scripts.benchmark`.

Each system runs in a new process, at one and two threads. Run it on an idle machine. It prints the
tables of docs/speed.md, and writes docs/benchmark.json for scripts/chart.py.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import Any

import click

from scripts import common, timing
from scripts.common import ALL, print_header, print_row
from senseindex import SenseIndex
from senseindex._util import cache
from senseindex._util.source import Source
from senseindex.building.recipe import data_path
from senseindex.formats.unified import gold_path, read_keys, read_texts

OUT = Path(__file__).parents[1] / "docs" / "benchmark.json"
# Every nth sentence is timed, so that slow systems finish. Ratios compare the same sentences.
STRIDES = {"en-small": 1, "en-small, one word": 4, "en-small's encoder alone": 1, "en-large": 16,
           "multi": 8, "AMuSE-WSD small": 8, "AMuSE-WSD, multi's size": 16, "bi-encoder": 128,
           "cross-encoder": 384, "NLTK Lesk": 4, "pywsd Lesk": 8}  # fmt: skip
RATIOS = (
    ("AMuSE-WSD small", "en-small"),
    ("bi-encoder", "en-small"),
    ("cross-encoder", "en-small"),
    ("AMuSE-WSD, multi's size", "multi"),
)
PUBLISHED = {"AMuSE-WSD small": 75.1, "bi-encoder": 80.9, "cross-encoder": 76.8}
FIRST_ANSWER = (
    "from senseindex import SenseIndex; SenseIndex.load().annotate('She sat on the bank.').mentions"
)


def write_sentences(path: Path) -> None:
    """Content words and candidates come from en-small, so that every system has the same work."""
    index, rows = SenseIndex.load(), []
    for text in common.sentences(data_path(ALL)):
        mentions = index.annotate(text).mentions
        rows.append(
            (text, [(m.start, m.end, m.lemma, [s.definition for s in m.listed]) for m in mentions])
        )
    path.write_text(json.dumps(rows))


def in_new_process(*arguments: Any) -> dict[str, Any] | None:
    command = [sys.executable, "-m", "scripts.timing", *map(str, arguments), str(time.time())]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(
            f"{arguments[0]} did not run: {done.stderr.strip().splitlines()[-1]}", file=sys.stderr
        )
        return None
    return dict(json.loads(done.stdout.splitlines()[-1]))


def lesk_f1(name: str) -> float:
    from scripts.rivals import lesk_function

    choose, gold, right = lesk_function(name), read_keys(gold_path(data_path(ALL))), 0
    for sentence in (s for text in read_texts(Source(data_path(ALL))) for s in text.sentences):
        text = " ".join(token.text for token in sentence)
        for token in (token for token in sentence if token.id):
            pos = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}[str(token.pos)]
            synset = choose(text, str(token.lemma), pos)
            keys = {lemma.key() for lemma in synset.lemmas()} if synset else set()
            right += not keys.isdisjoint(gold[str(token.id)])
    return 100 * right / len(gold)


def accuracy(name: str) -> float | None:
    if name in ("en-small", "en-large", "multi"):
        return common.recall(common.results(SenseIndex.load(name), data_path(ALL)))
    return lesk_f1("nltk") if name == "NLTK Lesk" else PUBLISHED.get(name)


def start_seconds() -> tuple[float, float]:
    """A new process's time to its first answer, and to import the libraries: medians of nine."""

    def once(code: str) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", code], check=True)
        return time.perf_counter() - began

    pairs = [(once(FIRST_ANSWER), once("import faiss, onnxruntime, tokenizers")) for _ in range(9)]
    ours, imports = map(median, zip(*pairs, strict=True))
    return ours, imports


def middle_runs(names: list[str], sentences: Path, rounds: int) -> dict[str, dict[str, Any]]:
    """Each system's run with the middle median, by threads.

    A shared host's speed drifts over minutes, so every system has its turn in every round.
    """
    names = [name for name in names if in_new_process(name, 1, 10**6, sentences)]  # fills caches
    runs: dict[str, dict[str, list[Any]]] = {name: {"1": [], "2": []} for name in names}
    for _ in range(rounds):
        for name in names:
            for threads, own in runs[name].items():
                own.append(in_new_process(name, threads, STRIDES[name], sentences))
    return {
        name: {n: sorted(own, key=itemgetter("median"))[rounds // 2] for n, own in both.items()}
        for name, both in runs.items()
        if all(map(all, both.values()))
    }


def _sentences_table(systems: dict[str, Any], timed: dict[str, dict[str, Any]]) -> None:
    print_header(
        "system",
        "threads",
        "sentences",
        "median ms",
        "99th ms",
        "words/s",
        "start s",
        "peak MB",
        "size MB",
        "F1",
    )
    for name, runs in timed.items():
        systems[name] = {"f1": accuracy(name), "published": name in PUBLISHED, **runs}
        for threads, run in runs.items():
            speed = (f"{run['median']:.2f}", run["p99"], round(run["words"]), f"{run['start']:.2f}")
            print_row(
                name,
                threads,
                len(run["times"]),
                *speed,
                run["peak"],
                run["size"] or "",
                systems[name]["f1"] or "",
            )


def _ratios(systems: dict[str, Any]) -> None:
    def ratio(slow: str, fast: str, threads: str) -> float:
        step = STRIDES[slow] // STRIDES[fast]
        return float(
            systems[slow][threads]["median"] / median(systems[fast][threads]["times"][::step])
        )

    print_header("median sentence", "one thread", "two threads")
    for slow, fast in RATIOS:
        if slow in systems and fast in systems:
            print_row(f"{slow} over {fast}", *(f"{ratio(slow, fast, n):.2f}" for n in "12"))


def _overhead_table(lines: list[str]) -> None:
    print_header("median sentence, ms", "end to end", "encoder alone", "ratio")
    for threads in (1, 2):
        index = SenseIndex.load(threads=threads)
        for caches in ("empty at first", "full"):
            total, alone = timing.overhead(index, lines)
            figures = (f"{x:.2f}" for x in (total, alone, total / alone))
            print_row(f"{threads} thread(s), caches {caches}", *figures)


def _long_table(lines: list[str]) -> None:
    print_header("long document, words/s", "en-small", "bare float MiniLM-L6", "ratio")
    for threads in (1, 2):
        ours, bare = timing.long_document(lines, threads)
        print_row(f"{threads} thread(s)", round(ours), round(bare), f"{ours / bare:.2f}")


def _scaling_table(lines: list[str], longest: int) -> None:
    index, text = SenseIndex.load(), " ".join(lines)
    index.annotate(text)
    print_header("characters", "seconds", "µs a character")
    for size in (longest // 100, longest // 10, longest):
        began = time.perf_counter()
        len(index.annotate((text * (size // len(text) + 1))[:size]).mentions)
        seconds = time.perf_counter() - began
        print_row(f"{size:,}", seconds, 1e6 * seconds / size)


@click.command()
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(["sentences", "overhead", "start", "long", "scaling"]),
)
@click.option("--system", "only", multiple=True, type=click.Choice(list(STRIDES)))
@click.option("--longest", default=10_000_000, help="Characters in the longest text.")
@click.option("--rounds", default=3, type=click.IntRange(1), help="Runs of each system.")
def main(parts: tuple[str, ...], only: tuple[str, ...], longest: int, rounds: int) -> None:
    """Run every part, or those that are named."""
    found = json.loads(OUT.read_text()) if OUT.exists() else {}
    sentences = cache.cached(cache.home() / "benchmark" / "sentences.json", write_sentences)
    lines = common.sentences(data_path(ALL))

    def each_sentence() -> None:
        timed = middle_runs(list(only or STRIDES), sentences, rounds)
        _sentences_table(found.setdefault("systems", {}), timed)
        _ratios(found["systems"])
        OUT.write_text(json.dumps(found) + "\n")

    def start() -> None:
        ours, imports = start_seconds()
        print(
            f"First answer {ours:.3f} s, imports alone {imports:.3f} s, ratio {ours / imports:.2f}"
        )

    steps: dict[str, Callable[[], None]] = {
        "sentences": each_sentence,
        "overhead": lambda: _overhead_table(lines),
        "start": start,
        "long": lambda: _long_table(lines),
        "scaling": lambda: _scaling_table(lines, longest),
    }
    for name in parts or steps:
        steps[name]()
        print()


if __name__ == "__main__":
    main()
