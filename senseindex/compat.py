"""Stand-ins for NLTK's and pywsd's calls. They return NLTK's synsets, so they need `nltk`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from senseindex._util.checks import text as checked_text
from senseindex.index import SenseIndex
from senseindex.results import Sense
from senseindex.text.languages import LANGUAGES, language_code
from senseindex.text.morphology import fold
from senseindex.text.tags import TO_UPOS, as_upos
from senseindex.text.tokens import join_tokens, tokenize

_CODES = {own: code for code, (_, *wordnets) in LANGUAGES.items() for own in wordnets}


@cache
def _index() -> SenseIndex:
    return SenseIndex.load()


def _find(text: str, word: str, senses: list[Sense], lang: str) -> tuple[int, int] | None:
    """The first place where `word` stands as it is spelt, or else in another form."""
    spans, size = tokenize(text), max(1, len(tokenize(word.replace("_", " "))))
    runs = [(a, b) for (a, _), (_, b) in zip(spans, spans[size - 1 :], strict=False)]
    spelt = (run for run in runs if fold(text[slice(*run)]) == fold(word))
    inflected = (
        run for run in runs if set(senses) <= set(_index().senses(text[slice(*run)], lang=lang))
    )
    return next(spelt, None) or next(inflected, None)


def lesk(
    context_sentence: Iterable[str] | str,
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Any] | None = None,
    lang: str = "eng",
) -> Any:
    """The synset of a word in a sentence, or None. It takes what `nltk.wsd.lesk` takes.

    >>> lesk("Willows grow along the bank of the stream".split(), "bank", "n")
    Synset('bank.n.01')
    """
    index, code = _index(), language_code(_CODES.get(lang, lang))
    text = context_sentence
    if not isinstance(text, str):
        text = join_tokens(list(map(checked_text, text)), treebank=True)[0]
    senses = index.senses(ambiguous_word, pos or None, lang=code)
    given = {} if synsets is None else {_as_sense(synset): synset for synset in synsets}
    if synsets is not None:
        allowed = [sense for sense in given if not pos or sense.pos == as_upos(pos)]
    else:
        allowed = senses
    if not allowed:
        return None
    span = _find(text, ambiguous_word, senses or allowed, code)
    if span is None:  # NLTK allows a word that is not in its context
        text, span = f"{ambiguous_word}: {text}", (0, len(ambiguous_word))
    classes = {sense.pos for sense in allowed}
    only = classes.pop() if len(classes) == 1 else None
    mention = index.disambiguate(text, *span, ambiguous_word, only, lang=code)
    if mention is None:
        best = allowed[0]
    elif ranked := [sense for sense, _ in mention.candidates if sense in allowed]:
        best = ranked[0]
    else:
        best = max(allowed, key=lambda sense: float(sense.vector @ mention.vector))
    return given.get(best) or best.to_nltk()


def _as_sense(synset: Any) -> Sense:
    return _index().sense(f"{synset.offset():08d}{synset.pos()}")


def disambiguate(
    sentence: str,
    algorithm: Any = None,
    context_is_lemmatized: bool = False,
    similarity_option: str = "path",
    keepLemmas: bool = False,
    prefersNone: bool = True,
    from_cache: bool = True,
    tokenizer: Any = None,
) -> list[tuple[Any, ...]]:
    """(word, synset) for every token, or (word, lemma, synset), as `pywsd.disambiguate` gives.

    The arguments that choose and tune pywsd's algorithms are accepted, and have no effect.
    """
    index = _index()
    document = index.annotate_tokens(tokenizer(sentence)) if tokenizer else index.annotate(sentence)
    results = []
    for token, mention in zip(document.tokens, document.token_mentions(), strict=True):
        absent = "#NOT_IN_WN#" if token.pos in TO_UPOS.values() else "#STOPWORD/PUNCTUATION#"
        synset = mention.sense.to_nltk() if mention else None if prefersNone else absent
        results.append((token.text, token.lemma, synset) if keepLemmas else (token.text, synset))
    return results
