"""Web pages, books, office files and subtitles."""

import io
import zipfile

import openpyxl
import pyarrow.parquet
import pytest
from helpers import MONEY, RIVER, failure, json_lines, output, run, senses
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from senseindex import InputError
from senseindex.formats import documents

PAGE = """<!doctype html><title>Owls</title><style>p { color: red }</style>
<script>var dog = "cat";</script><!-- a note --><p>Fish &amp; <b>chi</b>ps
  are   hot.<br>Eat them.</p><ul><li>One</li><li hidden>None</li><li>Two</li></ul>"""
SRT = """1
00:00:01,000 --> 00:00:02,500
<i>Willows grow along</i>

2
00:00:02,600 --> 00:00:04,000
{\\an8}the bank of the stream.

3
01:00:05,000 --> 01:00:06,000
Fish &amp; chips!
"""
VTT = "WEBVTT\n\nNOTE a comment\n\n" + SRT.replace(",", ".").replace("<i>", "<v Ann><i>")


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def docx(*paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    table = "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>A cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xml = f'<w:document xmlns:w="{space}"><w:body>{body}{table}</w:body></w:document>'
    return zipped({"word/document.xml": xml})


def pdf(*pages):
    buffer = io.BytesIO()
    with PdfPages(buffer) as file:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            file.savefig(figure)
    return buffer.getvalue()


def contents(records):
    return [(record.content, record.fields) for record in records]


def test_html_gives_what_a_reader_sees(read):
    [record] = read("a.html", PAGE)
    assert record.content == "Owls\n\nFish & chips are hot.\nEat them.\n\nOne\n\nTwo"


def test_markdowns_code_gets_no_sense(read, index):
    text = (
        "# Dogs\n\nRun `cat file` to see [the river](https://x.org/bank).\n\n```\nimport fox\n```\n"
    )
    found = senses(index.annotate(read("a.md", text)[0].content))
    assert {"Dogs", "river"} <= set(found) and not {"cat", "file", "fox", "bank"} & set(found)


def test_colour_codes_get_no_sense(index):
    text = "The \x1b[1;31mdog\x1b[0m barked."
    assert [(m.text, m.start) for m in index.annotate(text).mentions] == [
        ("dog", 11),
        ("barked", 19),
    ]


@pytest.mark.parametrize(("name", "text"), [("a.srt", SRT), ("a.vtt", VTT)])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_sentence_runs_across_cues(read, name, text, end):
    assert contents(read(name, text.replace("\n", end).encode("utf-8-sig"))) == [
        (
            RIVER.replace("along ", "along\n"),
            {"cue_start": "00:00:01.000", "cue_end": "00:00:04.000"},
        ),
        ("Fish & chips!", {"cue_start": "01:00:05.000", "cue_end": "01:00:06.000"}),
    ]


def test_an_epub_is_read_in_the_order_of_its_spine(read):
    book = {
        "META-INF/container.xml": '<container xmlns="c"><rootfile full-path="o/p.opf"/></container>',
        "o/p.opf": '<package xmlns="p"><item id="a" href="a%20a.xhtml"/><item id="b" href="b.xhtml"/>'
        '<itemref idref="b"/><itemref idref="a"/></package>',
        "o/a a.xhtml": f"<html><head><title/></head><body><p>{MONEY}</p></body></html>",
        "o/b.xhtml": f"<html><head><title>Book</title></head><body>{RIVER}</body></html>",
    }
    assert contents(read("a.epub", zipped(book))) == [
        (RIVER, {"chapter": 1}),
        (MONEY, {"chapter": 2}),
    ]


def test_a_word_file_keeps_its_tables(read):
    assert read("a.docx", docx(RIVER, MONEY))[0].content == f"{RIVER}\n\n{MONEY}\n\nA cell"


def test_a_pdf_keeps_its_page_numbers(read, caplog):
    assert contents(read("a.pdf", pdf(RIVER, "", MONEY))) == [
        (RIVER, {"page": 1}),
        (MONEY, {"page": 3}),
    ]
    assert "no text on page 2" in caplog.text
    with pytest.raises(InputError, match="OCR"):
        read("a.pdf", pdf(""))


def test_each_sheet_with_the_column_is_read(read):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in (["Our reviews"], [], ["year", "Text"], [2020, RIVER], [2021]):
        book.active.append(row)
    book.create_sheet("Notes").append(["nothing"])
    book.save(buffer)
    assert contents(read("a.xlsx", buffer.getvalue())) == [
        (RIVER, {"sheet": "Sheet", "row": 4, "year": "2020"}),
        ("", {"sheet": "Sheet", "row": 5, "year": "2021"}),
    ]


@pytest.mark.parametrize("name", ["a.docx", "a.epub", "a.xlsx"])
def test_a_zip_that_unpacks_past_the_limit_is_refused(read, monkeypatch, name):
    monkeypatch.setattr(documents, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(name, docx("a" * 2_000_000))


def test_a_folder_names_what_it_passes_over(tmp_path):
    (tmp_path / "a.html").write_text(PAGE)
    (tmp_path / "b\x1b[2J.png").write_bytes(b"")
    (tmp_path / "c.jsonl").write_text('{"text": "A dog.", "file": "mine"}')
    done = run("annotate", "--input", tmp_path, "--format", "csv")
    assert b"b [2J.png" in done.stderr
    row = json_lines("annotate", "--input", tmp_path, "--format", "ndjson")[-1]
    assert (row["file"], row["input_file"]) == ("c.jsonl", "mine")


def test_the_outputs_name_gives_its_format(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "A dog.", "start": 1, "input_start": "=2"}')
    for suffix in ("tsv", "parquet", "xlsx"):
        output("annotate", "--input", tmp_path / "a.jsonl", "--output", tmp_path / f"b.{suffix}")
    header, row = openpyxl.load_workbook(tmp_path / "b.xlsx").active.iter_rows()
    assert row[2].data_type == "s"
    cells = {name.value: cell.value for name, cell in zip(header, row, strict=True)}
    assert [cells] == pyarrow.parquet.read_table(tmp_path / "b.parquet").to_pylist()
    assert [cells[x] for x in ("input_input_start", "input_start", "start", "sense")] == [
        1,
        "=2",
        2,
        "dog.n.01",
    ]
    assert '\t"dog.n.01"\t' in (tmp_path / "b.tsv").read_text("utf-8")
    assert len(list(tmp_path.iterdir())) == 4
    assert "--output" in failure("annotate", "A dog.", "--format", "parquet")
