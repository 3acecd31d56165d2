"""Files as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
from xml.sax.saxutils import escape

import pyarrow
import pyarrow.parquet
import pytest
from helpers import MONEY, RIVER, failure, json_lines, output, run
from hypothesis import given
from hypothesis import strategies as st

from senseindex import InputError
from senseindex.formats.readers import READERS
from senseindex.formats.records import Record
from senseindex.formats.writers import Writer, spreadsheet_safe

CAFE = "The café’s bank, by the river."
CSV = f'id,text\n1,"{CAFE}"\n2,{MONEY}\n'
XML = """<corpus lang="en"><text id="d"><sentence id="s"><wf>Willows</wf><wf>line</wf><wf>the</wf>
<instance id="t0" lemma="bank" pos="NOUN">bank</instance><wf>of</wf><wf>the</wf>
<instance id="t1">rivers</instance><instance id="t2">zzzq</instance></sentence></text></corpus>"""
CONLLU = """# sent_id = 1
1-2\tDogs'll\t_\t_\t_\t_\t_\t_\t_\t_
1\tDogs\tdog\tNOUN\tNNS\tNumber=Plur\t3\tnsubj\t_\tNote=x
2\t'll\twill\tAUX\tMD\t_\t3\taux\t_\t_
3\tbark\t_\t_\t_\t_\t0\troot\t_\tSpaceAfter=No
3.1\tloud\t_\t_\t_\t_\t_\t_\t_\t_

"""
CELLS = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\r\x00\ufeff"), max_size=20
)


def parquet(columns):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("utf-16-be"),
        CSV.encode("cp1252"),
        gzip.compress(CSV.encode(), mtime=0),
        bz2.compress(CSV.encode()),
        lzma.compress(CSV.encode("utf-16")),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace("text", " TEXT "),
        f"id;text\n1;{CAFE}\n2;{MONEY}\n",
        f"sep=;\nid;text\n1;{CAFE}\n2;{MONEY}\n",
        f"id\ttext\n1\t{CAFE}\n2\t{MONEY}\n",
        "Our text, for March\n\n" + CSV.replace("\n2", "\n,\n\n2") + ",\n",
    ],
    ids=range(14),
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert [r[1:] for r in read("a.csv", content)] == [
        ("text", CAFE, {"id": "1"}),
        ("text", MONEY, {"id": "2"}),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,x\n", "id, body.*--column"),
        ("a.txt", "Берег реки был крутой".encode("cp1251"), "--encoding"),
        ("a.csv", b"PK\x03\x04...", "Office file"),
        ("a.txt.gz", gzip.compress(b"bank " * 999, mtime=0)[:30], "damaged gzip"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.xml", "<corpus><text>", "not well-formed"),
        (
            "a.xml",
            '<!DOCTYPE c [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><corpus>&b;</corpus>',
            "entities",
        ),
        ("a.xml", '<!DOCTYPE c [<!ENTITY a SYSTEM "a.txt">]><corpus>&a;</corpus>', "entities"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_is_explained(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@given(
    st.lists(CELLS, min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_any_texts_come_back_from_each_reader(read, texts, delimiter, encoding):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("n", "text"), *enumerate(texts)])
    lines = "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts)
    files = {
        "a.csv": table.getvalue().encode(encoding),
        "a.jsonl": lines.encode(encoding),
        "a.parquet": parquet({"text": texts}),
    }
    for name, content in files.items():
        assert [record.content for record in read(name, content)] == texts
    assert read("a.txt", f"a{texts[0]}".encode(encoding))[0].content == f"a{texts[0]}"


@given(
    st.lists(st.text(st.characters(categories=["L", "P", "S"]), min_size=1), min_size=1, max_size=5)
)
def test_any_tokens_come_back_from_xml_and_conllu(read, words):
    tags = "".join(f"<wf>{escape(word)}</wf>" for word in words)
    [text] = read("a.xml", f"<corpus><text><sentence>{tags}</sentence></text></corpus>")
    assert [token.text for token in text.content.sentences[0]] == words
    lines = [f"{number}\t{word}" + "\t_" * 8 for number, word in enumerate(words, 1)]
    assert [record.content for record in read("a.conllu", "\r\n".join(lines))] == [lines]


@pytest.mark.parametrize("kind", READERS)
@given(
    content=st.binary(max_size=60),
    start=st.sampled_from([b"", b"text\n", b"\xff\xfe", b"\x1f\x8b"]),
)
def test_any_bytes_give_records_or_a_clear_error(read, kind, content, start):
    try:
        assert all(record.where for record in read("any", start + content, format=kind))
    except InputError as error:
        assert "any" in str(error)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_reads_as_json_lines_do(read, indent):
    content = json.dumps([{"id": 1, "text": CAFE}, MONEY], indent=indent)
    assert [r[1:] for r in read("a.json", content)] == [
        ("text", CAFE, {"id": 1}),
        ("text", MONEY, {}),
    ]
    assert [r.kind for r in read("a.jsonl", '[1]\n"a dog"\n')] == ["bad", "text"]


@given(
    st.lists(st.sampled_from([RIVER, '"sense": 0', '"candidates": 0', " "]) | st.text(max_size=3))
)
def test_written_json_is_to_dict(index, parts):
    document = index.annotate("".join(parts))
    written = "".join(Writer("jsonl").render(1, Record("", "text", "", {}), document))
    assert written == json.dumps(document.to_dict(), ensure_ascii=False) + "\n"


def test_a_row_that_has_the_columns_name_is_no_header(read):
    records = read("a.csv", ",kind,text\n0,text,An owl hooted.\n1,text,The judge left.\n")
    assert [record.content for record in records] == ["An owl hooted.", "The judge left."]


def test_a_stray_quote_spoils_no_other_row(read):
    texts = ['"Oh no', "plain", '"Fine" is what he said.', '"Up', 'to 12"', *map(str, range(500))]
    rows = [("n", "text"), *enumerate(texts)]
    assert [x.content for x in read("a.tsv", "".join(f"{n}\t{t}\n" for n, t in rows))] == texts
    records = read("a.csv", "".join(f"{n},{t}\n" for n, t in [rows[0], rows[1], *rows[6:]]))
    assert (records[0].kind, [x.content for x in records[1:]]) == ("bad", texts[5:])
    assert records[-1].where.endswith("line 502")


def test_a_late_accent_is_read(read):
    assert read("a.txt", ("word\n" * 50_000 + CAFE).encode("cp1252"))[0].content.endswith(CAFE)


def test_json_that_is_unusual(read):
    assert read("a.json", json.dumps({"text": RIVER, "n": [1]}, indent=2))[0][2:] == (
        RIVER,
        {"n": [1]},
    )
    assert read("a.jsonl", '{"text": "a", "n": 1e999}')[0].fields == {"n": "1e999"}
    assert "nested" in read("a.jsonl", f'{{"text": "a", "n": {"[" * 400}{"]" * 400}}}')[0].content


def test_parquet_that_is_unusual(read):
    [record] = read("a.parquet", parquet({"text": [CAFE.encode()], "raw": [b"\xff"]}))
    assert record[2:] == (CAFE, {"raw": {"base64": "/w=="}})
    with pytest.raises(InputError, match="Parquet"):
        read(
            "a.parquet",
            parquet({"text": ["a"], "at": pyarrow.array([2**62], pyarrow.timestamp("us"))}),
        )


@pytest.mark.parametrize("kind", ["lines", "paragraphs"])
def test_a_line_past_the_limit_is_refused(read, kind):
    with pytest.raises(InputError, match="line 1 is over the limit"):
        read("a.txt.gz", gzip.compress(b"word " * 5_000_000, 1), format=kind)


def test_a_wrong_column_leaves_the_output_alone(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"body": "A dog."}')
    (tmp_path / "b.csv").write_text("mine")
    done = run(
        "annotate",
        "--input",
        tmp_path / "a.jsonl",
        "--output",
        tmp_path / "b.csv",
        "--on-error",
        "skip",
    )
    assert (done.returncode, (tmp_path / "b.csv").read_text()) == (1, "mine")


def test_other_fields_are_kept(tmp_path):
    (tmp_path / "a.parquet").write_bytes(parquet({"id": [7], "Body": [RIVER], "tokens": [["x"]]}))
    [row] = json_lines(
        "annotate", "--input", tmp_path / "a.parquet", "--column", "body", "--format", "jsonl"
    )
    assert (row["id"], row["text"], row["input_tokens"]) == (7, RIVER, ["x"])


def test_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "b.txt").write_text(MONEY)
    (tmp_path / "sub/a.txt.gz").write_bytes(gzip.compress(RIVER.encode()))
    rows = json_lines("annotate", "--input", tmp_path, "--format", "jsonl")
    assert [(row["file"], row["text"]) for row in rows] == [
        ("b.txt", MONEY),
        ("sub/a.txt.gz", RIVER),
    ]


def test_conllu_keeps_all_but_misc():
    arguments = ("annotate", "--input-format", "conllu")
    result = output(*arguments, stdin=CONLLU.encode())
    assert [line.split("\t")[:9] for line in result.split("\n")] == [
        x.split("\t")[:9] for x in CONLLU.split("\n")
    ]
    assert "Note=x|Sense=dog.n.01|SenseOffset=02084071n" in result
    assert "SpaceAfter=No|Sense=bark.v." in result
    assert output(*arguments, stdin=result.encode()) == result


def test_keys_from_the_unified_format(tmp_path):
    (tmp_path / "a.data.xml").write_text(XML)
    keys = output("annotate", "--input", tmp_path / "a.data.xml", "--format", "key")
    assert keys == "t0 bank%1:17:01::\nt1 river%1:17:00::\n"


def test_a_bad_record_stops_or_is_skipped(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"text": "a dog"}\n{"text": \n{"text": 3}\n{"text": "a cat"}\n'
    )
    arguments = ("annotate", "--input", tmp_path / "a.jsonl", "--format", "jsonl")
    assert "line 2" in failure(*arguments)
    done = run(*arguments, "--on-error", "skip")
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == ["a dog", "a cat"]
    assert b"line 3" in done.stderr and b"Skipped 2 bad records" in done.stderr


def test_csv_output_runs_no_formula(tmp_path):
    (tmp_path / "a.csv").write_text("text,=who\na dog,=1+1\nof,@x\n")
    output("annotate", "--input", tmp_path / "a.csv", "--output", tmp_path / "b.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "b.csv").read_text("utf-8-sig"))))
    assert [(row["'=who"], row["sense"]) for row in rows] == [("'=1+1", "dog.n.01"), ("'@x", "")]
    assert list(map(spreadsheet_safe, ["-1.5", "-1+1", " =A1", "\tx"])) == [
        "-1.5",
        "'-1+1",
        "' =A1",
        "'\tx",
    ]


def test_output_never_overwrites_the_input(tmp_path):
    (tmp_path / "a.txt").write_text(RIVER)
    (tmp_path / "link.txt").hardlink_to(tmp_path / "a.txt")
    assert "is the input" in failure(
        "annotate", "--input", tmp_path / "a.txt", "--output", tmp_path / "link.txt"
    )
    assert (tmp_path / "a.txt").read_text() == RIVER
