"""Split text into tokens and sentences, and join given tokens back into ordinary text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter

import regex

from senseindex._util.types import Span
from senseindex.text.spans import stored_spans, token_texts

_TITLES = (
    "Mrs?|Ms|Messrs|Dr|Prof|Sr|Jr|St|Mt|Gen|Gov|Sen|Rep|Rev|Col|Lt|Sgt|Capt|Inc|Corp|Ltd|Co|Bros"
    "|Ave|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs|etc"
)
_LETTER = r"[\p{L}\p{N}\p{M}\u00ad\u200c]"
_CLITIC = r"(?i:s|re|ve|ll|d|m)(?![\p{L}])"
# Every repeat that can fail after it has run is bounded, so that time stays linear in the text.
_ADDRESS = (
    r"(?:(?:https?|ftp)://|www\.)[^\s<>\"\p{C}]{0,2000}[\w/]"
    r"|\w[\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|@\w+"
    r"|[\w-]{1,63}(?:\.[\w-]{1,63}){0,4}\.(?:com|org|net|edu|gov|io)\b(?:/[\w/.-]{0,500}\w)?"
)
_MARKUP = r"</?[a-z][a-z0-9]{0,9} ?/?>"  # or the "b" of "<b>" would be boron
_COMMON = rf"{_ADDRESS}|{_MARKUP}|(?:[\p{{L}}]\.){{2,}}|\d+(?:[.,:/]\d+)+"
_FLAG = "[\U0001f1e6-\U0001f1ff]{1,2}"  # for a grapheme, `regex` counts back through a run of them
_REST = _FLAG + r"|\.{2,}|-{2,}|[!?]+|``|''|[\ud800-\udfff\p{Co}\p{Cn}]|(?![\s\p{C}])\X"
# Nearly every English token is one of these, so they are tried first.
_PLAIN = r"(?![Cc]annot)(?:[A-Za-z]+(?=[ ,;])|(?!vs|etc)[a-z]+(?=\.(?: |$)))|[,;.](?= |$)"
_ENGLISH = (
    rf"{_PLAIN}|{_COMMON}|(?:{_TITLES})\.|[A-HJ-Z]\.(?= [A-Z])"
    rf"|(?i:[a-z]{{1,6}}(?=n['’]t\b)|n['’]t\b|can(?=not\b))|(?<=[\w.])['’]{_CLITIC}"
    rf"|(?i:e|co|re|non|pre|anti|semi)-[\p{{L}}]{_LETTER}*"
    rf"|[\p{{L}}\p{{N}}]{_LETTER}*(?:['’](?!{_CLITIC})[\p{{L}}]{_LETTER}*)*|{_REST}"
)
_OTHER = (
    rf"{_COMMON}|(?i:[cdjlmnst]|qu|un|(?:d[ae]|[an]e?|su|que)ll|(?:jus|lors|puis)qu)['’](?=[\p{{L}}])"
    rf"|[\p{{L}}\p{{N}}]{_LETTER}*(?:[-·ʼ][\p{{L}}]{_LETTER}*)*|{_REST}"
)
# Most English text has only ASCII and these marks. There `re` can stand in for `regex`, at twice
# the speed, once Unicode's classes are spelt out.
_UNUSUAL = re.compile("[^\0-\x7f‘’“”–—…]")
_SPELT_OUT = {r"\p{L}": "A-Za-z", r"\p{N}": "0-9", r"\p{C}": r"\0-\x1f\x7f", r"\X": "."}
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]{0,99}[ -/]{0,9}[@-~]|\][^\a\x1b]{0,2000}(?:\a|\x1b\\)|\(B)"
)
_UNSEEN = re.compile("[\xad\u200b\u200d\u2060\ufeff]")
_SOFT_BREAK = re.compile(r"\xad[ \t]*\r?\n[ \t]*|\w[\u200b\u200d\u2060\ufeff]+")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_REACH = 1_000  # characters each way, in a text with no full stops
_ENDS = frozenset(".!?…。！？؟।")
_CLOSERS = frozenset("\"'”’)]»」』")
_NO_SPACE_BEFORE = frozenset(
    [*".,;:!?%)]}”’»", "...", "''", "n't", "'s", "'re", "'ve", "'ll", "'d", "'m", "'"]
)
_NO_SPACE_AFTER = frozenset([*"([{$£“‘«¿¡`", "``"])
_TREEBANK = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}


@cache
def _pattern(source: str) -> regex.Pattern[str]:
    return regex.compile(source)


@cache
def _usual_english() -> re.Pattern[str]:
    source = re.sub(r"\\p{\w+}|\\X", lambda match: _SPELT_OUT.get(match[0], ""), _ENGLISH)
    return re.compile(rf"(?=\S)(?:{source})")


def tokenize(text: str, *, english: bool = True) -> list[Span]:
    """The spans of the tokens. White space and control characters belong to none.

    >>> [("It's ok."[a:b]) for a, b in tokenize("It's ok.")]
    ['It', "'s", 'ok', '.']
    """
    return list(find_tokens(text, english=english))


def find_tokens(text: str, *, english: bool = True) -> Iterator[Span]:
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub(lambda code: " " * len(code[0]), text)
    if english and (text.isascii() or not _UNUSUAL.search(text)):
        return map(re.Match.span, _usual_english().finditer(text))
    return (match.span() for match in _pattern(_ENGLISH if english else _OTHER).finditer(text))


def mend_words(text: str, spans: Iterable[Span], is_word: Callable[[str], bool]) -> Iterable[Span]:
    """Join the halves of a word that a typesetter's soft hyphen or an unseen character parts."""
    if text.isascii() or not _UNSEEN.search(text):
        return spans

    def mended() -> Iterator[Span]:
        held: Span | None = None
        for start, end in spans:
            gap = text[held[1] - 1 : start] if held else ""
            if (
                held
                and _SOFT_BREAK.fullmatch(gap)
                and ("\xad" in gap or is_word(text[held[0] : end]))
            ):
                held = held[0], end
                continue
            if held:
                yield held
            held = start, end
        if held:
            yield held

    return mended()


def paragraph_starts(text: str, spans: Sequence[Span]) -> list[int]:
    """The numbers of the tokens that follow a blank line."""
    if "\n" not in text:
        return []
    found = (bisect_left(spans, m.end(), key=itemgetter(0)) for m in _BLANK_LINE.finditer(text))
    return [number for number in dict.fromkeys(found) if 0 < number < len(spans)]


def spacing(spans: Sequence[Span]) -> Iterator[bool]:
    """Whether each token stands apart from the one before."""
    return (i == 0 or spans[i][0] > spans[i - 1][1] for i in range(len(spans)))


def is_address(word: str) -> bool:
    """Whether a token is a web address, a mail address or a handle."""
    return ("." in word or "@" in word) and _pattern(_ADDRESS).fullmatch(word) is not None


def split_sentences(text: str, spans: Sequence[Span], words: Sequence[str]) -> list[Span]:
    """Token ranges of the sentences. A blank line ends one; a single line break does not."""
    ranges, first, ended, last_end = [], 0, False, 0
    for number, ((start, end), word) in enumerate(zip(spans, words, strict=True)):
        if ended and start == last_end and word in _CLOSERS:
            last_end = end
            continue
        stop = ended and not word[:1].islower() and word[:1] not in _ENDS
        if number and (stop or (start - last_end > 1 and text.count("\n", last_end, start) > 1)):
            ranges.append((first, number))
            first = number
        ended, last_end = word[:1] in _ENDS, end
    if first < len(spans):
        ranges.append((first, len(spans)))
    return ranges


def sentence_finder(text: str) -> Callable[[int], str]:
    """A function that gives the sentence round a character's offset, on one line."""
    spans = stored_spans(text, find_tokens(text))
    starts = [
        spans[first][0] for first, _ in split_sentences(text, spans, token_texts(text, spans))
    ]
    edges = [0, *starts[1:], len(text)]

    def sentence(offset: int) -> str:
        number = bisect_left(edges, offset + 1)
        start, end = max(edges[number - 1], offset - _REACH), min(edges[number], offset + _REACH)
        return " ".join(text[start:end].split())

    return sentence


def plain_token(token: str) -> str:
    """Undo the treebank's spellings of quotes and brackets, and its underscores between words."""
    return _TREEBANK.get(token) or token.replace("_", " ").strip() or token


def join_tokens(tokens: Sequence[str], *, treebank: bool = False) -> tuple[str, list[Span]]:
    """Ordinary text made of `tokens`, which may be in `treebank` style, and each one's span."""
    parts, spans, length, glue, quoted = [], [], 0, True, False
    for token in tokens:
        opens, closes = token in _NO_SPACE_AFTER, token.lower() in _NO_SPACE_BEFORE
        if token == '"':
            opens, closes, quoted = not quoted, quoted, not quoted
        if treebank:
            token = plain_token(token)
        if not (glue or closes):
            parts.append(" ")
            length += 1
        parts.append(token)
        spans.append((length, length + len(token)))
        length += len(token)
        glue = opens
    return "".join(parts), spans


def pack(sentences: Sequence[Span], size: int, breaks: Container[int] = ()) -> Iterator[Span]:
    """Pack consecutive sentences into ranges of at most `size` tokens; cut longer ones evenly.

    A sentence that starts at one of `breaks` starts a range.
    """
    start = end = sentences[0][0] if sentences else 0
    for first, last in sentences:
        if (last - start > size or first in breaks) and end > start:
            yield start, end
            start = first
        end = last
        while end - start > size:
            step = (end - start) // -(-(end - start) // size)
            yield start, start + step
            start += step
    if end > start:
        yield start, end
