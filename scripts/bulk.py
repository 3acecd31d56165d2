"""Measure bulk work: `python -m scripts.bulk memory|workers|building [COUNT]`."""

from __future__ import annotations

import csv
import json
import random
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from scripts import common
from scripts.common import ALL, print_header, print_row
from senseindex import SenseIndex
from senseindex.building.recipe import data_path


def seconds(*arguments: object) -> float:
    """The time of one command, start-up included."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "senseindex", *map(str, arguments)]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def memory(count: int = 1_000_000) -> None:
    """Each text has a lemma from all of WordNet and a number of its own, to fill every cache."""
    index, rng = SenseIndex.load(threads=1), random.Random(0)
    lemmas = [record.lemmas[0].replace("_", " ") for record in index._store.lexicon.records()]
    texts = (f"{rng.choice(lemmas)} {number}" for number in range(count))
    print_header("texts", "MB")
    for number, document in enumerate(index.annotate_many(texts), 1):
        document.to_dict()
        if number % (count // 10) == 0:
            print_row(f"{number:,}", psutil.Process().memory_info().rss // 10**6)


def workers(count: int = 12_000) -> None:
    lines = islice(cycle(common.sentences(data_path(ALL))), count)
    print_header("workers", "seconds", "sentences/s")
    with TemporaryDirectory() as folder:
        source = Path(folder, "in.jsonl")
        source.write_text("".join(json.dumps({"text": line}) + "\n" for line in lines))
        for number in (1, 2):
            files = ("--input", source, "--output", Path(folder, f"{number}.jsonl"))
            taken = seconds("annotate", *files, "--workers", number)
            print_row(number, taken, round(count / taken))
        if Path(folder, "1.jsonl").read_bytes() != Path(folder, "2.jsonl").read_bytes():
            raise SystemExit("The two outputs differ.")


def building(count: int = 1_000) -> None:
    """The new senses borrow WordNet's definitions, and two examples each."""
    rows = [("lemma", "pos", "definition", "examples")]
    for record in SenseIndex.load()._store.lexicon.records():
        examples = [text for text in record.examples if record.lemmas[0] in text.split()]
        if len(examples) > 1 and len(rows) <= count:
            rows.append((record.lemmas[0], record.pos, record.definition, "|".join(examples[:2])))
    print_header("build --from en-small", "seconds")
    with TemporaryDirectory() as folder:
        with Path(folder, "senses.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        start = ("build", "--from", "en-small", "--out", Path(folder, "index"))
        print_row(f"--add, {len(rows) - 1:,} rows", seconds(*start, "--add", file.name))
        print_row("--clusters csi", seconds(*start, "--csi", data_path("csi/csi_data.zip")))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, workers, building)}
    parts[sys.argv[1]](*map(int, sys.argv[2:]))
