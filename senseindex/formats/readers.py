"""Turn every kind of input into one stream of records."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.formats import conllu, documents, markup, plain, structured, subtitles, unified
from senseindex.formats.records import (
    SUFFIXES,
    Reading,
    Record,
    suffix_of,
)
from senseindex.index import SenseIndex
from senseindex.results import Document

log = logging.getLogger(__name__)
WITH_COLUMNS = ("jsonl", "csv", "tsv", "xlsx", "parquet")
ONE_DOCUMENT = ("text", "markdown", "html", "docx")


def _conllu(source: Source, _: Reading) -> Iterator[Record]:
    with source.open() as stream:
        for line, lines, problem in conllu.read_sentences(stream):
            where = f"{source.name}, line {line}"
            yield (
                Record(where, "bad", problem, {}) if problem else Record(where, "conllu", lines, {})
            )


def _xml(source: Source, _: Reading) -> Iterator[Record]:
    for text in unified.read_texts(source):
        yield Record(f"{source.name}, text {text.id}", "xml", text, {"id": text.id})


READERS: dict[str, Callable[[Source, Reading], Iterator[Record]]] = {
    "text": plain.read_whole, "lines": plain.read_lines, "paragraphs": plain.read_paragraphs,
    "markdown": markup.read_markdown, "html": markup.read_html, "epub": documents.read_epub,
    "docx": documents.read_docx, "pdf": documents.read_pdf, "srt": subtitles.read_srt,
    "vtt": subtitles.read_vtt, "jsonl": structured.read_json, "csv": structured.read_csv,
    "tsv": structured.read_csv, "xlsx": structured.read_xlsx, "parquet": structured.read_parquet,
    "conllu": _conllu, "xml": _xml,
}  # fmt: skip


def list_files(path: Path, reading: Reading) -> list[Path]:
    """A file itself, or a folder's files of known kinds, in order of path. Hidden ones are left out."""
    if not path.exists():
        raise InputError(f"Cannot read {path}: there is no such file or folder.")
    if not path.is_dir():
        return [path]
    visible = [
        file
        for file in sorted(path.rglob("*"), key=Path.as_posix)
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    files = [file for file in visible if reading.format or suffix_of(file) in SUFFIXES]
    if not files:
        raise InputError(
            f"{path} has no file that ends in {', '.join(SUFFIXES)}. For others, use --input-format."
        )
    for file in sorted(set(visible) - set(files)):
        log.warning("Passing over %s, which is of no known kind.", file)
    return files


def read_records(
    files: Iterable[Path | None], reading: Reading, root: Path | None = None
) -> Iterator[Record]:
    """`None` is standard input. Records from a folder, `root`, get their file as a field."""
    for file in files:
        kind = reading.format_of(file)
        if reading.column and root is None and kind not in WITH_COLUMNS:
            raise InputError(
                f"--column has no use for {kind} input. Name its kind with --input-format."
            )
        origin = {"file": file.relative_to(root).as_posix()} if root and file else {}
        try:
            for record in READERS[kind](Source(file, reading.encoding), reading):
                yield record.placed(**origin) if origin else record
        except InputError as error:
            if root is None:
                raise
            yield Record(str(file), "bad", str(error).removeprefix(str(file)).strip(" :."), {})


def annotate_record(index: SenseIndex, record: Record, lang: str | None) -> Document:
    if record.kind == "conllu":
        return conllu.annotate_sentence(index, record.content, lang or "en")
    if record.kind == "xml":
        return unified.annotate_text(index, record.content, lang or record.content.lang or "en")
    return index.annotate(record.content, lang or "en")


def good_records(records: Iterable[Record], *, skip_bad: bool) -> Iterator[Record]:
    """Stop at a bad record, or report it and go on. An input of nothing else is an error."""
    good = bad = 0
    for record in records:
        if record.kind != "bad":
            good += 1
            yield record
        elif skip_bad:
            bad += 1
            log.warning("Skipped %s: %s.", record.where, record.content)
        else:
            raise InputError(
                f"{record.where}: {record.content}. To go on past bad records, use --on-error skip."
            )
    if bad and not good:
        raise InputError(f"Every record was bad ({bad:,}), so nothing was written.")
    if bad:
        log.warning("Skipped %d bad record%s.", bad, "s" * (bad > 1))


def text_of(name: str, content: bytes, limit: int) -> str:
    """All the text of an uploaded file, with a blank line between its records."""
    path, texts, size = Path(name), [], 0
    for record in READERS[Reading().format_of(path)](Source(path, content=content), Reading()):
        if record.kind == "bad":
            raise InputError(f"{record.where}: {record.content}.")
        if record.kind == "xml":
            texts += [" ".join(token.text for token in s) for s in record.content.sentences]
        elif record.kind == "conllu":
            texts.append(
                " ".join(fields[1] for fields in conllu.word_lines(record.content).values())
            )
        else:
            texts.append(record.content)
        if (size := size + len(str(record.content))) > limit * (1 if record.kind == "text" else 20):
            raise InputError(f"{name} has over {limit:,} characters. Use the command for it.")
    return "\n\n".join(texts)
