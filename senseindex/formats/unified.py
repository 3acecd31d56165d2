"""The unified WSD format of Raganato et al. (2017): an XML corpus and a file of keys."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from senseindex._util.source import Source
from senseindex.errors import InputError
from senseindex.index import SenseIndex
from senseindex.results import Document
from senseindex.text.tags import upos_or_none
from senseindex.text.tokens import plain_token


class XmlToken(NamedTuple):
    text: str
    lemma: str | None
    pos: str | None
    id: str | None  # only an instance has one


class XmlText(NamedTuple):
    id: str
    lang: str | None
    sentences: list[list[XmlToken]]


def _sentence(element: Element, name: str) -> list[XmlToken]:
    tokens = []
    for child in element:
        if child.tag == "instance" and not child.get("id"):
            raise InputError(f"{name}: an instance in sentence {element.get('id')} has no id.")
        identity = child.get("id") if child.tag == "instance" else None
        text = " ".join((child.text or "").split()) or child.get("lemma") or "_"
        tokens.append(XmlToken(text, child.get("lemma"), child.get("pos"), identity))
    return tokens


def read_texts(source: Source) -> Iterator[XmlText]:
    """Stream the corpus's texts. Entity declarations are refused, and nothing is fetched."""
    lang, root = None, None
    try:
        with source.open() as stream:
            for event, element in ElementTree.iterparse(stream, ("start", "end")):
                if root is None:
                    root, lang = element, element.get("lang")
                    if element.tag != "corpus":
                        raise InputError(
                            f"{source.name} is not in the unified WSD format: its root is "
                            f"<{element.tag}>, not <corpus>. To read it as text, use "
                            "--input-format text."
                        )
                elif event == "end" and element.tag == "text":
                    sentences = [_sentence(s, source.name) for s in element.iter("sentence")]
                    yield XmlText(element.get("id", ""), lang, [s for s in sentences if s])
                    root.clear()
    except DefusedXmlException as error:
        raise InputError(f"{source.name} declares XML entities. Replace them with text.") from error
    except ParseError as error:
        raise InputError(f"{source.name} is not well-formed XML: {error}.") from error


def annotate_text(index: SenseIndex, text: XmlText, lang: str) -> Document:
    """Give each instance a sense, from its lemma and tag where it has them."""
    tokens = [token for sentence in text.sentences for token in sentence]
    return index.annotate_tokens(
        [plain_token(token.text) for token in tokens],
        lang,
        lemmas=[token.lemma for token in tokens],
        pos=[upos_or_none(token.pos) for token in tokens],
        targets=[number for number, token in enumerate(tokens) if token.id],
        sentence_lengths=list(map(len, text.sentences)),
    )


def gold_path(data: Path) -> Path:
    """The key file that by convention lies beside `X.data.xml`."""
    stem = data.name.removesuffix(".gz").removesuffix(".xml").removesuffix(".data")
    return data.with_name(f"{stem}.gold.key.txt")


def read_keys(path: Path) -> dict[str, list[str]]:
    keys: dict[str, list[str]] = {}
    with Source(path).open() as stream:
        for number, line in enumerate(stream, 1):
            fields = line.split()
            if len(fields) == 1:
                raise InputError(f"{path}, line {number}: expected an id and at least one key.")
            if fields:
                keys.setdefault(fields[0], []).extend(fields[1:])
    return keys
