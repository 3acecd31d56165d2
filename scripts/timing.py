"""Time one system in this process, for scripts/benchmark.py."""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from scripts import rivals
from scripts.rivals import Sentence, System
from senseindex import SenseIndex
from senseindex.encoders.pretrained import prepare_pretrained
from senseindex.store.folder import Folder
from senseindex.text.tokens import tokenize


def whole(index: SenseIndex, text: str) -> Any:
    return [(m.start, m.end, m.sense, m.probability) for m in index.annotate(text).mentions]


def encoder_seconds(index: SenseIndex, text: str) -> Any:
    """The model's run alone, on pieces that are made before the clock starts."""
    student = index._encoders.student(index._threads)
    feed = student.feed([text[a:b] for a, b in tokenize(text)])
    began = time.perf_counter()
    student.session.run(["vectors", "tags"], feed)
    return time.perf_counter() - began


def ours(name: str, threads: int) -> tuple[System, int]:
    index = SenseIndex.load(
        name.partition(",")[0].removesuffix("'s encoder alone"), threads=threads
    )
    folder = index._store.folder
    size = sum(entry["size"] for entry in folder.manifest["files"].values())
    if folder.manifest["encoder"]["kind"] != "student":
        size += sum(path.stat().st_size for path in prepare_pretrained(folder))

    def one_word(sentence: Sentence) -> Any:
        start, end = sentence.targets[0][:2] if sentence.targets else (0, 1)
        return index.disambiguate(sentence.text, start, end)

    run = encoder_seconds if name.endswith("alone") else whole
    return one_word if name.endswith("word") else lambda own: run(index, own.text), size


def system(name: str, threads: int) -> tuple[System, int]:
    makers: dict[str, Callable[[], tuple[System, int]]] = {
        "AMuSE-WSD small": lambda: rivals.amuse(threads),
        "AMuSE-WSD, multi's size": lambda: rivals.amuse(
            threads, Folder.open("multi").manifest["encoder"]["model"]
        ),
        "bi-encoder": lambda: rivals.bi_encoder(threads),
        "cross-encoder": lambda: rivals.cross_encoder(threads),
        "NLTK Lesk": lambda: rivals.lesk("nltk"),
        "pywsd Lesk": lambda: rivals.lesk("pywsd"),
    }
    return makers[name]() if name in makers else ours(name, threads)


def peak_megabytes() -> int:
    """Linux's own count, which unlike getrusage's does not start from the parent's."""
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 // 10**6
    )


def long_document(lines: list[str], threads: int) -> tuple[float, float]:
    """Words a second for en-small, and for a bare float MiniLM-L6 on windows of 100 pieces."""
    text, index = " ".join(lines), SenseIndex.load(threads=threads)
    bare = rivals.FloatModel(rivals.MINILM_L6, threads)

    def encode() -> None:
        ids = bare.tokenizer.encode(text).ids
        for at in range(0, len(ids), 100):
            bare.session.run(None, {"ids": [ids[at : at + 100]]})

    def rate(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return len(text.split()) / (time.perf_counter() - began)

    index.prepare()
    return rate(lambda: [m.sense for m in index.annotate(text).mentions]), rate(encode)


def overhead(index: SenseIndex, lines: list[str]) -> tuple[float, float]:
    """Median milliseconds from end to end, and in the encoder alone.

    The two take turns on each sentence, since a shared host drifts by more than their difference.
    """
    pairs = []
    for line in lines:
        began = time.perf_counter()
        whole(index, line)
        pairs.append((time.perf_counter() - began, encoder_seconds(index, line)))
    total, alone = (1000 * np.median(pairs, axis=0)).tolist()
    return total, alone


def main(name: str, threads: str, stride: str, path: str, spawned: str) -> None:
    run, size = system(name, int(threads))
    run(Sentence("She sat on the bank.", [(15, 19, "bank", ["sloping land", "a lender"])]))
    start, peak, times = time.time() - float(spawned), peak_megabytes(), []
    sentences = [Sentence(*row) for row in json.loads(Path(path).read_text())[:: int(stride)]]
    for sentence in sentences:
        began = time.perf_counter()
        result = run(sentence)
        times.append(1000 * (result if isinstance(result, float) else time.perf_counter() - began))
    words = 1000 * sum(len(sentence.text.split()) for sentence in sentences) / sum(times)
    median, p99 = np.percentile(times, [50, 99]).round(3).tolist()
    about = {"median": median, "p99": p99, "words": round(words), "start": round(start, 2)}
    print(
        json.dumps(
            {**about, "peak": peak, "size": size // 10**6, "times": np.round(times, 2).tolist()}
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
