"""EPUB, Word and PDF files."""

from __future__ import annotations

import logging
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from urllib.parse import unquote

from defusedxml import ElementTree

from senseindex._util.source import Source
from senseindex.errors import InputError, SenseIndexError, require
from senseindex.formats.markup import html_text, markup
from senseindex.formats.records import Reading, Record, text_record

log = logging.getLogger(__name__)
MAX_BYTES = 500_000_000  # of a document, and of all that a zipped one unpacks to
MAX_UPLOAD_BYTES = 20_000_000
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")
_NOTE_LINKS = re.compile(r'<a href="#(?:foot|end)note-[^<>]*>[^<>]*</a>')


@contextmanager
def library_errors(source: Source, kind: str) -> Iterator[None]:
    """A damaged file makes each library raise errors of many kinds."""
    try:
        yield
    except SenseIndexError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{source.name} is not a readable {kind} file: {cause}") from error


def _refuse_size(source: Source, size: int) -> None:
    limit = MAX_BYTES if source.content is None else MAX_UPLOAD_BYTES
    if size > limit:
        raise InputError(
            f"{source.name} unpacks to over the limit of {limit // 10**6} MB. Split it up."
        )


def _content(source: Source) -> BytesIO:
    with source.open_bytes() as raw:
        content = raw.read((MAX_BYTES if source.content is None else MAX_UPLOAD_BYTES) + 1)
    _refuse_size(source, len(content))
    return BytesIO(content)


def open_zip(source: Source) -> zipfile.ZipFile:
    """`zipfile` never unpacks more of a member than its stated size."""
    archive = zipfile.ZipFile(_content(source))
    _refuse_size(source, sum(member.file_size for member in archive.infolist()))
    return archive


def read_epub(source: Source, _: Reading) -> Iterator[Record]:
    """A record for each file of the spine, which is as a rule a chapter."""
    with library_errors(source, "EPUB"), open_zip(source) as book:
        container = ElementTree.fromstring(book.read("META-INF/container.xml"))
        path = container.find(".//{*}rootfile").get("full-path")
        package = ElementTree.fromstring(book.read(path))
        links = {item.get("id"): item.get("href") for item in package.iterfind(".//{*}item")}
        has_locks = "META-INF/encryption.xml" in book.namelist()
        locked = book.read("META-INF/encryption.xml").decode() if has_locks else ""
        for number, item in enumerate(package.iterfind(".//{*}itemref"), 1):
            link = links[item.get("idref")]
            if link in locked:
                raise InputError(f"{source.name} is encrypted. Use a copy without DRM.")
            member = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link)))
            page = markup(Source(source.path, content=book.read(member)))
            # XHTML may close these in the start tag; HTML would take the rest as their content.
            if text := html_text(_SELF_CLOSED.sub("", page), skipped={"head"}):
                yield text_record(f"{source.name}, chapter {number}", text, {"chapter": number})


def read_docx(source: Source, _: Reading) -> Iterator[Record]:
    """The body, with its tables, text boxes and notes."""
    mammoth = require("mammoth", "documents")
    with library_errors(source, "Word"), open_zip(source) as archive:
        html = mammoth.convert_to_html(archive.fp, convert_image=lambda image: []).value
    yield text_record(source.name, html_text(_NOTE_LINKS.sub("", html)), {})


def read_pdf(source: Source, _: Reading) -> Iterator[Record]:
    pypdf, blank = require("pypdf", "documents"), []
    with library_errors(source, "PDF"):
        pages = pypdf.PdfReader(_content(source)).pages
        for number, page in enumerate(pages, 1):
            if (text := page.extract_text()).strip():
                yield text_record(f"{source.name}, page {number}", text, {"page": number})
            else:
                blank.append(str(number))
    if len(blank) == len(pages):
        raise InputError(f"{source.name} has no text. If it is a scan, run OCR on it first.")
    if blank:
        log.warning("%s: no text on page %s. A scan needs OCR.", source.name, ", ".join(blank))
