"""CoNLL-U: put senses into MISC, and leave all else as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import IO

from senseindex.index import SenseIndex
from senseindex.results import Document, Mention
from senseindex.text.tags import upos_or_none
from senseindex.text.tokens import split_sentences

_ID = re.compile(r"\d+([-.]\d+)?")
_OURS = ("Sense=", "SenseOffset=", "SenseKey=", "SenseProb=", "SenseWords=", "SenseGuessed=")


def read_sentences(stream: IO[str]) -> Iterator[tuple[int, list[str], str]]:
    """Each sentence's first line number, lines and "", or a bad line's number and its problem."""
    lines: list[str] = []
    first, problem = 1, ""
    for number, raw in enumerate(stream, 1):
        line = raw.rstrip("\r\n")
        if not line.strip():
            if lines:
                yield first, lines, problem
            lines, problem = [], ""
            continue
        first = first if lines else number
        lines.append(line)
        fields = line.rstrip().split("\t")
        if not (
            problem or line.startswith("#") or (len(fields) == 10 and _ID.fullmatch(fields[0]))
        ):
            first, problem = (
                number,
                "not a CoNLL-U line, which has an id and ten fields between tabs",
            )
    if lines:
        yield first, lines, problem


def word_lines(lines: Sequence[str]) -> dict[int, list[str]]:
    """The fields of the words, by line. Ranges and empty nodes are not words."""
    split = (line.rstrip().split("\t") for line in lines)
    return {number: fields for number, fields in enumerate(split) if fields[0].isdigit()}


def annotate_sentence(index: SenseIndex, lines: Sequence[str], lang: str) -> Document:
    words = word_lines(lines).values()
    return index.annotate_tokens(
        [fields[1] for fields in words],
        lang,
        lemmas=[None if fields[2] == "_" else fields[2] for fields in words],
        pos=[upos_or_none(fields[3]) for fields in words],
        sentence_lengths=[len(words)] if words else [],
    )


def _misc(mention: Mention | None, first: int) -> list[str]:
    """`first` is the document's number for the sentence's first token."""
    if mention is None:
        return []
    sense, words = mention.sense, mention.token_indices
    values = (
        sense.name,
        sense.offset,
        mention.sense_key,
        f"{mention.probability:.3f}",
        ",".join(str(i - first + 1) for i in words) if len(words) > 1 else None,
        "Yes" if mention.guessed else None,
    )
    return [
        key + re.sub(r"[\s|]", "_", value)
        for key, value in zip(_OURS, values, strict=True)
        if value
    ]


def with_senses(lines: Sequence[str], document: Document) -> str:
    """A sentence's own lines, with the senses of `annotate_sentence` in place of any earlier ones."""
    lines = list(lines)
    for (number, fields), mention in zip(
        word_lines(lines).items(), document.token_mentions(), strict=True
    ):
        kept = [item for item in fields[9].split("|") if item != "_" and not item.startswith(_OURS)]
        lines[number] = "\t".join([*fields[:9], "|".join(kept + _misc(mention, 0)) or "_"])
    return "\n".join(lines) + "\n\n"


def from_document(document: Document, comments: Sequence[str], name: int = 1) -> Iterator[str]:
    """A document as new CoNLL-U sentences. `comments` go before the first."""
    text, tokens, mentions = document.text, document.tokens, document.token_mentions()
    spans = [(token.start, token.end) for token in tokens]
    sentences = split_sentences(text, spans, [token.text for token in tokens])
    for count, (first, last) in enumerate(sentences, 1):
        notes = [
            *(comments if first == 0 else ()),
            f"sent_id = {name}-{count}",
            f"text = {text[spans[first][0] : spans[last - 1][1]]}",
        ]
        lines = [f"# {' '.join(note.split())}" for note in notes]
        for number in range(first, last):
            token = tokens[number]
            glued = number + 1 < len(tokens) and tokens[number + 1].start == token.end
            misc = ["SpaceAfter=No"] * glued + _misc(mentions[number], first)
            form, lemma = (" ".join(x.split()) or "_" for x in (token.text, token.lemma))
            lines.append(
                "\t".join(
                    [
                        str(number - first + 1),
                        form,
                        lemma,
                        token.pos,
                        *"_____",
                        "|".join(misc) or "_",
                    ]
                )
            )
        yield "\n".join(lines) + "\n\n"
