"""The command, as a user runs it."""

import json
import os
import subprocess

import pytest
from helpers import COMMAND, RIVER, failure, json_lines, output, run
from test_formats import XML


def test_the_default_output_is_a_table():
    header, *rows = output("annotate", RIVER).splitlines()
    assert header.split() == ["word", "sense", "confidence", "definition"]
    assert any(
        row.startswith("bank") and "bank.n.01" in row and "sloping land" in row for row in rows
    )


def test_it_gives_what_python_gives(index):
    assert json_lines("annotate", RIVER, "--format", "jsonl") == [index.annotate(RIVER).to_dict()]
    piped = output("annotate", "--input", "-", "--format", "json", stdin=RIVER.encode())
    assert json.loads(piped) == index.annotate(RIVER).to_dict()


def test_lookups():
    assert "bank.v.01" in output("senses", "bank", "--pos", "v")
    assert "bank.n.01" in output("search", "sloping land beside water")
    assert len(json.loads(output("similar", "bank.n.01", "-k", 3, "--json"))) == 3
    assert all(
        part in output("info") for part in ("117659", "format", "space", "SemCor", "licences")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["annotate", "--input", "absent.txt"], "no such file"),
        (["annotate", "bank", "--index", "absent"], "manifest.json is missing"),
        (["annotate", "bank", "--lang", "xx"], "af, ar"),
        (["annotate", "bank", "--format", "key"], "instance ids"),
        (["annotate", "bank", "--threads", "0"], "--threads"),
        (["similar", "bank"], "bank.n.01"),
        (["train", "absent", "--out", "out"], "en-small"),
        (["build", "--out", "out"], "--from"),
        (["frobnicate"], "No such command"),
    ],
)
def test_a_mistake_gives_one_line(arguments, message, tmp_path):
    assert message in failure(*arguments, cwd=tmp_path)


def test_a_closed_pipe_ends_quietly():
    command = [*COMMAND, "annotate", f"{RIVER} " * 100, "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_evaluate_counts_an_unanswered_instance_against_recall(tmp_path):
    (tmp_path / "a.data.xml").write_text(XML)
    (tmp_path / "a.gold.key.txt").write_text(
        "t0 bank%1:17:01::\nt1 wn:02084071n\nt2 dog%1:05:00::\n"
    )
    for mode in ([], ["--raw"]):
        result = json.loads(output("evaluate", tmp_path / "a.data.xml", "--json", *mode))
        assert (result["precision"], result["recall"], result["f1"]) == (50, 33.33, 40)


def test_wordnets_first_sense_scores_as_published(data):
    result = json.loads(
        output("evaluate", data / "english/ALL/ALL.data.xml", "--first-sense", "--json")
    )
    assert (round(result["f1"], 1), result["answered"]) == (65.2, 7253)


@pytest.mark.parametrize(("stream", "name"), [(0, "input is closed"), (1, "output is closed")])
def test_a_closed_stream_is_explained(stream, name):
    assert name in failure("annotate", preexec_fn=lambda: os.close(stream))


def test_a_plain_run_writes_nothing_outside_our_cache(tmp_path):
    places = ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    environment |= dict.fromkeys(places, str(tmp_path))
    subprocess.run(
        [*COMMAND, "annotate", RIVER],
        env=environment,
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    assert list(tmp_path.iterdir()) == []


def test_text_that_is_not_english_gets_a_warning():
    assert (
        b"--lang it" in run("annotate", "Il cane abbaia quando qualcuno suona alla porta.").stderr
    )
    assert run("annotate", RIVER).stderr == b""
