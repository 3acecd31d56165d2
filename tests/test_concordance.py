"""Concordances and counts."""

import csv
import io
import json

import pytest
from helpers import MONEY, RIVER, failure, json_lines, output

from senseindex import InputError
from senseindex.concordance import concordance, count

LENDER = "depository_financial_institution.n.01"
ROWS = [
    {"year": 999, "text": RIVER},
    {"year": 2001, "text": f"{MONEY}\n\nThe <b>banks</b> raised their interest rates."},
    {"year": 2001, "text": "The dog barked."},
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "a.jsonl"
    path.write_text("\n".join(map(json.dumps, ROWS)))
    return path


def test_finding_gives_what_annotating_does(index):
    text = " ".join(
        [RIVER, *["The geese flew south before the snow came."] * 30, MONEY, "She picked it up."]
    )
    every = index.annotate(text).mentions
    for word, lemma in [("bank", "bank"), ("geese", "goose"), ("pick up", "pick_up")]:
        assert index.find(word, text) == [m for m in every if m.lemma == lemma] != []


def test_a_word_is_found_inside_an_expression(index, corpus):
    [row] = concordance(index, "interest", corpus, width=6)
    assert [row[x] for x in ("left", "word", "right", "year")] == [
        "their ",
        "interest",
        " rates",
        2001,
    ]


def test_counts_by_a_field(index):
    rows = count(index, ROWS, lemma="bank", by="year")
    assert [(x["year"], x["sense"], x["count"], x["share"]) for x in rows] == [
        (999, "bank.n.01", 1, 1),
        (2001, LENDER, 2, 1),
    ]
    assert [x for x in count(index, ROWS, by="year") if x["lemma"] == "bank"] == rows


def test_mistakes_are_explained(index, corpus):
    with pytest.raises(InputError, match="no sense of 'bank'"):
        list(concordance(index, "bank", ROWS, sense="dog.n.01"))
    with pytest.raises(InputError, match="The fields: 'file, year'"):
        count(index, ROWS, by="yaer")
    assert "no senses" in failure("concordance", "zzzq", "--input", corpus)
    assert "is the input" in failure("count", "--input", corpus, "--output", corpus)


def test_the_commands(index, corpus, tmp_path):
    asked = ("concordance", "bank", "--input", corpus)
    assert "along the [bank] of the stream" in output(*asked)
    assert json_lines(*asked, "--sense", LENDER, "--format", "jsonl") == list(
        concordance(index, "bank", corpus, sense=LENDER, width=40)
    )
    output(*asked, "--output", tmp_path / "a.html")
    assert "The &lt;b&gt;</td>" in (tmp_path / "a.html").read_text("utf-8")
    table = output("count", "--input", corpus, "--lemma", "bank", "--by", "year", "--grain", "coarse",
                   "--format", "csv", "--plot", tmp_path / "a.png")  # fmt: skip
    assert [row["count"] for row in csv.DictReader(io.StringIO(table))] == ["1", "2"]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_annotate_adds_the_sentence():
    rows = csv.DictReader(
        io.StringIO(output("annotate", f"{RIVER} {MONEY}", "--format", "csv", "--sentences"))
    )
    assert [row["sentence"] for row in rows if row["text"] == "bank"] == [RIVER, MONEY]
