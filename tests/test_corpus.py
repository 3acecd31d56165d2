"""The written corpus, and the tools that extend it."""

import subprocess
import sys

import pytest
from helpers import DATA, ROOT

from senseindex.inventories.written import WrittenSense, read_part, unbracket

GOOD = "The old [{}] stood beside the gate for about {} years."


def tool(*arguments):
    command = [sys.executable, "-m", "scripts.corpus", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_the_whole_corpus_passes_its_check():
    test_sets = ["--test-sets", DATA / "english"] if (DATA / "english").is_dir() else []
    done = tool("check", *test_sets)
    assert done.returncode == 0, done.stdout[:3000]


def test_two_per_cent_are_held_out():
    senses = [sense for _, sense in read_part(ROOT / "build/corpus/senses", WrittenSense)]
    held = [sense for sense in senses if sense.held_out is not None]
    assert {len(sense.sentences) for sense in held} == {3}
    assert len(held) / sum(len(x.sentences) for x in senses) == pytest.approx(0.02, abs=0.003)


def test_brackets_become_spans():
    assert unbracket("She [picked] it [up].") == ("She picked it up.", ((4, 10), (14, 16)))


def test_a_batch_is_merged_only_without_a_fault(tmp_path):
    shown = tool("next", "senses", "--batch", 112).stdout.partition("## Batch 112")[2]
    names = [line.split()[0] for line in shown.splitlines() if line and line[0] != "#"]
    lemmas = [name.rsplit(".", 2)[0].replace("_", " ") for name in names]
    lines = [
        f"{name} 0 1 | {GOOD.format(lemma, 2 * n)} | {GOOD.format(lemma, 2 * n + 1)}"
        for n, (name, lemma) in enumerate(zip(names, lemmas, strict=True))
    ]
    secret = "one two three four five six seven eight nine ten"
    (tmp_path / "t.data.xml").write_text(f"<corpus><text><wf>{secret}</wf></text></corpus>")
    faults = {
        "zzz.n.1 0 1 | a | b": "not a sense of this batch",
        f"{names[1]} s1 | {GOOD.format('horse', 9999)}": "no form of",
        f"{names[2]} s2 | {GOOD.format(lemmas[2], 4)}": "repeats",
        f"{names[3]} s1 | [{lemmas[3]}] {secret}": "10 words in a row",
    }

    def merge(draft):
        (tmp_path / "a.txt").write_text("\n".join(draft), "utf-8")
        return tool(
            "merge",
            "senses",
            112,
            tmp_path / "a.txt",
            "--corpus",
            tmp_path,
            "--test-sets",
            tmp_path,
        )

    refused = merge([*lines[1:], *faults])
    for message in (*faults.values(), f"{names[0]}: this sense is missing", "a.txt:1 "):
        assert message in refused.stdout
    assert refused.returncode == 1 and not (tmp_path / "senses").exists()
    assert merge(lines).returncode == 0
    assert len(list(read_part(tmp_path / "senses", WrittenSense))) == len(names)
