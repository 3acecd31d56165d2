"""Tokens, tags and lemmas from spaCy, from Stanza, or from the built-in route."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import regex

from senseindex._util.types import Span
from senseindex.errors import ResourceError, require
from senseindex.store.lexicon import Words, foreign_key
from senseindex.text.given import Given, Tokens
from senseindex.text.tags import TO_CLASS, upos_or_none
from senseindex.text.tokens import tokenize

Preprocessor = Callable[[str], Tokens]
Parsed = Iterable[tuple[int, int, str | None, str | None]]  # start, end, lemma, UPOS

_CHUNK = 50_000  # characters handed to another tool at a time
_LONGEST_MATCH = 8
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_SCRIPT_RUN = regex.compile(r"[\p{Katakana}ー]+|[^\p{Han}\p{Hiragana}\p{Katakana}ー]+|.")
_KANA = regex.compile(r"\p{Hiragana}+")
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff]")


def _segment(text: str, start: int, end: int, words: Words) -> Iterator[Span]:
    """Cut a run of Chinese or Japanese into its lexicon's longest words, from the left."""
    kana_from = None
    while start < end:
        run = _SCRIPT_RUN.match(text, start, end)
        stop = run.end() if run else start + 1
        # Short strings of kana spell many rare words by chance, so they are left as endings.
        shortest = max(stop, start + 3) if _KANA.match(text, start) else stop
        sizes = range(min(end, start + _LONGEST_MATCH), shortest - 1, -1)
        match = next((at for at in sizes if words.get(foreign_key(text[start:at])).entries), None)
        if match is None and _KANA.match(text, start):
            kana_from = start if kana_from is None else kana_from
        else:
            if kana_from is not None:
                yield kana_from, start
            kana_from, stop = None, match or stop
            yield start, stop
        start = stop
    if kana_from is not None:
        yield kana_from, end


def builtin(words: Words | None, text: str) -> Tokens:
    """`words` is the lexicon to cut text by, for a language that is written without spaces."""
    spans = tokenize(text, english=False)
    if words is None:
        return Tokens(text, spans)
    cut = (
        _segment(text, a, b, words) if _UNSPACED.search(text, a, b) else [(a, b)] for a, b in spans
    )
    return Tokens(text, [span for parts in cut for span in parts])


def _through(parse: Callable[[str], Parsed]) -> Preprocessor:
    """Feed a tool text that it can take: in chunks, on one line, and one thread at a time."""
    lock = threading.Lock()

    def preprocess(text: str) -> Tokens:
        plain = re.sub(r"\s", " ", _UNREADABLE.sub(" ", text))
        spans, given, first = [], [], 0
        while first < len(plain):
            last = first + _CHUNK
            if last < len(plain):
                last = (
                    plain.rfind(". ", first, last) + 1 or plain.rfind(" ", first, last) + 1 or last
                )
            # Runs of spaces would become tokens, and change their neighbours' tags.
            places = [
                i
                for i in range(first, min(last, len(plain)))
                if plain[i] != " " or (i > first and plain[i - 1] != " ")
            ]
            with lock:
                parsed = list(parse("".join(plain[i] for i in places))) if places else []
            for start, end, lemma, pos in parsed:
                spans.append((places[start], places[end - 1] + 1))
                given.append(Given(lemma or None, upos_or_none(pos)))
            first = last
        return Tokens(text, spans, given)

    return preprocess


def _spacy_model(lang: str) -> str | None:
    genre = "web" if lang in ("en", "zh") else "news"
    return next(
        filter(find_spec, (f"{lang}_core_{genre}_{size}" for size in ("sm", "md", "lg"))), None
    )


def _spacy(lang: str) -> Preprocessor:
    spacy, model = require("spacy", "spacy"), _spacy_model(lang)
    if model is None:
        raise ResourceError(
            f"No spaCy model for {lang!r} is installed. Install one from https://spacy.io/models "
            "with `python -m spacy download`, or use the preprocessor 'builtin'."
        )
    # Only English needs the parser, to tell auxiliaries from verbs.
    nlp = spacy.load(model, exclude=["ner"] + ["parser"] * (lang != "en"))
    return _through(
        lambda text: (
            # The German model gives "--" as the lemma of all punctuation.
            (t.idx, t.idx + len(t), t.text if t.is_punct else t.lemma_, t.pos_)
            for t in nlp(text)
            if not t.is_space
        )
    )


def _stanza_folder(lang: str) -> Path | None:
    code = "zh-hans" if lang == "zh" else lang
    if given := os.environ.get("STANZA_RESOURCES_DIR"):
        roots = [Path(given)]
    else:
        import platformdirs

        roots = [
            *platformdirs.user_cache_path("stanza").glob("*/resources"),
            Path.home() / "stanza_resources",
        ]
    return next((root for root in roots if (root / code / "tokenize").is_dir()), None)


def _stanza_tokens(pipeline: Any, text: str) -> Parsed:
    """A contraction such as "della" stays one token, since its words have no offsets of their own."""
    for sentence in pipeline(text).sentences:
        for token in sentence.tokens:
            word = next((w for w in token.words if w.upos in TO_CLASS), token.words[0])
            yield token.start_char, token.end_char, word.lemma, word.upos


def _stanza(lang: str) -> Preprocessor:
    stanza, folder = require("stanza", "stanza"), _stanza_folder(lang)
    if folder is None:
        raise ResourceError(
            f"No Stanza model for {lang!r} is installed. Run stanza.download({lang!r}) in Python, "
            "or set STANZA_RESOURCES_DIR to a folder that has it."
        )
    pipeline = stanza.Pipeline(
        lang, dir=str(folder), processors="tokenize,pos,lemma", download_method=None, verbose=False
    )
    return _through(partial(_stanza_tokens, pipeline))


def choose(name: str, lang: str, words: Callable[[], Words]) -> Preprocessor:
    """The named preprocessor. "auto" is spaCy if its model is installed, else Stanza, else ours."""
    if name == "spacy" or (name == "auto" and find_spec("spacy") and _spacy_model(lang)):
        return _spacy(lang)
    if name == "stanza" or (name == "auto" and find_spec("stanza") and _stanza_folder(lang)):
        return _stanza(lang)
    return partial(builtin, words() if lang in ("ja", "zh") else None)
