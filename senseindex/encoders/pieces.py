"""From words to the pieces that an encoder reads."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from operator import mul
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import WordPiece

from senseindex._util.memo import Memo
from senseindex._util.types import Array
from senseindex.text.morphology import INVISIBLE

MAX_PIECES = 510  # in a window, besides the two special pieces
WORD_PIECES = 8  # a word's later pieces are dropped
WORD_CHARACTERS = 60
SHAPES = 4
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_PLAIN: dict[int, int | str] = {**str.maketrans("’‘“”", "''\"\""), **_LIGATURES}
_UNREADABLE = re.compile("[\x00-\x1f\ud800-\udfff]")


def readable(word: str) -> str:
    word = INVISIBLE.sub("", word[:WORD_CHARACTERS]) or word[:1]
    return _UNREADABLE.sub("\ufffd", word).translate(_PLAIN)


def shape(word: str) -> int:
    """Letter case, which the student's uncased vocabulary would lose."""
    if word[:1].isupper():
        return 2 if len(word) > 1 and word.isupper() else 1
    return 3 if word.lower() != word else 0


def load_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_str(path.read_text(encoding="utf-8"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a literal "[SEP]" in a user's text is only text
    return tokenizer


def _packed(*numbers: int) -> bytes:
    return array("q", numbers).tobytes()


_NUMBERS = list(map(_packed, range(MAX_PIECES)))


class WordPieces:
    """WordPiece splits each word by itself, so each spelling needs splitting only once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._model = tokenizer, tokenizer.model
        self.first, self.last = tokenizer.encode("").ids
        self._unknown = tokenizer.token_to_id("[UNK]") or 0
        uncased = tokenizer.encode("The", add_special_tokens=False).tokens == ["the"]
        self._is_simple = uncased and isinstance(self._model, WordPiece)
        self._known = Memo(self._pack, 30_000, WORD_CHARACTERS)
        self._edges = [_packed(self.first), _packed(self.last, 0), _packed(0, -1), _packed(-1)]

    def split(self, word: str) -> tuple[list[int], list[int]]:
        """A word's pieces, and its shape once for each."""
        if self._is_simple and word.isascii() and word.isalnum():  # nothing to normalise
            ids = [piece.id for piece in self._model.tokenize(word.lower())]
        else:
            ids = self._tokenizer.encode(readable(word), add_special_tokens=False).ids
        ids = ids[:WORD_PIECES] or [self._unknown]
        return ids, [shape(word)] * len(ids)

    def _pack(self, word: str) -> tuple[bytes, bytes, int]:
        ids, shapes = self.split(word[:WORD_CHARACTERS])
        return _packed(*ids), _NUMBERS[shapes[0]] * len(ids), len(ids)

    def table(self, words: Sequence[str]) -> Array:
        """[3, pieces] each piece's id, its word's shape, and its word's number or -1.

        It is joined from bytes, since numpy is slow to read lists.
        """
        known, most = list(map(self._known.__getitem__, words)), WORD_PIECES
        while True:
            ids, shapes, counts = zip(*known, strict=True) if known else ((), (), ())
            if sum(counts) <= MAX_PIECES:
                break
            most -= 1
            known = [(a[: 8 * most], b[: 8 * most], min(count, most)) for a, b, count in known]
        a, b, c, d = self._edges  # the special pieces' entries, before, between and after the rows
        joined = b"".join([a, *ids, b, *shapes, c, *map(mul, _NUMBERS, counts), d])
        return np.frombuffer(joined, np.int64).reshape(3, -1)

    def inputs(self, words: Sequence[str]) -> tuple[list[int], list[int], list[int]]:
        """The rows of `table`."""
        ids, shapes, owners = self.table(words).tolist()
        return ids, shapes, owners


def running_text_inputs(
    tokenizer: Tokenizer, words: Sequence[str], spaced: Iterable[bool]
) -> tuple[Array, Array]:
    """The pieces of the words as running text, and [words, pieces] which word has which."""
    text, spans = "", []
    for word, space in zip(words, spaced, strict=True):
        text += " " if space and text else ""
        spans.append((len(text), len(text := text + readable(word))))
    encoding = tokenizer.encode(text)
    starts, ends = np.array(encoding.offsets, np.int64).T
    first, last = np.array(spans).T
    member = (starts < last[:, None]) & (ends > first[:, None])
    ids = np.array(encoding.ids, np.int64)
    if len(ids) > MAX_PIECES + 2:
        member &= member.cumsum(axis=1) <= MAX_PIECES // len(words)
        kept = np.union1d(np.flatnonzero(member.any(axis=0)), [0, len(ids) - 1])
        ids, member = ids[kept], member[:, kept]
    return ids, member.astype(np.float32)
