"""The text that a reader of HTML or Markdown sees, with a blank line between blocks."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

from senseindex._util.checks import MAX_CHARACTERS
from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.formats.plain import whole_text
from senseindex.formats.records import Reading, Record, text_record

CODE_MARK = "\ufffc"  # stands where code was, so that the sentence round it keeps its shape
_UNSEEN = frozenset("script style template noscript svg math iframe object rt rp -comment".split())  # noqa: SIM905
_BLOCKS = re.compile(
    r"address|article|aside|blockquote|body|button|caption|d[dlt]|details|div|fieldset|figcaption"
    r"|figure|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|option|p|pre|section|summary"
    r"|t[dhr]|table|textarea|title"
)


def html_text(html: str, *, skipped: Collection[str] = (), code: bool = True) -> str:
    from selectolax.lexbor import LexborHTMLParser

    parts: list[str] = []
    waiting: list[tuple[Any, bool]] = [(LexborHTMLParser(html).root, False)]
    while waiting:  # a page may be nested deeper than Python recurses
        node, preformatted = waiting.pop()
        if node is None:
            parts.append("\n\n")
        elif node.tag == "-text":
            text = node.text_content or ""
            parts.append(text if preformatted else re.sub(r"[ \t\r\n\f]+", " ", text))
        elif node.tag == "br":
            parts.append("\n")
        elif node.tag == "code" and not code:
            parts.append("" if preformatted else CODE_MARK)
        elif node.tag and not (
            node.tag in _UNSEEN or node.tag in skipped or "hidden" in node.attributes
        ):
            edge = [(None, False)] if _BLOCKS.fullmatch(node.tag) else []
            inner = [(x, preformatted or node.tag == "pre") for x in node.iter(include_text=True)]
            waiting += [*edge, *reversed(inner), *edge]
    trimmed = (" ".join(filter(None, line.split(" "))) for line in "".join(parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(trimmed)).strip()


def markup(source: Source) -> str:
    if len(text := whole_text(source)) > MAX_CHARACTERS:
        raise InputError(f"{source.name} is over the limit of {MAX_CHARACTERS:,} characters.")
    return text


def read_html(source: Source, _: Reading) -> Iterator[Record]:
    yield text_record(source.name, html_text(markup(source)), {})


def read_markdown(source: Source, _: Reading) -> Iterator[Record]:
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markup(source))
    yield text_record(source.name, html_text(html, code=False), {})
