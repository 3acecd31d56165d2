"""Stand-ins for NLTK's and pywsd's calls. They return NLTK's synsets, so they need `nltk`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from senseindex._util.checks import text as checked_text
from senseindex._util.memo import Once
from senseindex.index import SenseIndex
from senseindex.results import Sense
from senseindex.text.languages import LANGUAGES, language_code
from senseindex.text.morphology import fold
from senseindex.text.tags import TO_UPOS, as_upos
from senseindex.text.tokens import join_tokens, tokenize

_OTHER_CLASS = 1e-6  # ranks the senses of a part of speech that the word does not have here
_once = Once()
_CODES = {own: code for code, (_, *wordnets) in LANGUAGES.items() for own in wordnets}


def _index() -> SenseIndex:
    return _once("index", SenseIndex.load)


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
    ranked = _ranked(context_sentence, ambiguous_word, pos, synsets, lang)
    return ranked[0][1] if ranked else None


def simple_lesk(
    context_sentence: str,
    ambiguous_word: str,
    pos: str | None = None,
    lemma: bool = True,
    stem: bool = False,
    hyperhypo: bool = True,
    stop: bool = True,
    context_is_lemmatized: bool = False,
    nbest: bool = False,
    keepscore: bool = False,
    normalizescore: bool = False,
    from_cache: bool = True,
) -> Any:
    """As `pywsd.lesk.simple_lesk`: a synset, or with `nbest` all of them, best first.

    With `keepscore` too, they come as (probability, synset). The other options have no effect.
    """
    ranked = _ranked(context_sentence, ambiguous_word, pos, None, "eng")
    if not (nbest and ranked):
        return ranked[0][1] if ranked else None
    return ranked if keepscore else [synset for _, synset in ranked]


def _ranked(
    context_sentence: Iterable[str] | str,
    ambiguous_word: str,
    pos: str | None,
    synsets: Iterable[Any] | None,
    lang: str,
) -> list[tuple[float, Any]]:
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
        return []
    span = _find(text, ambiguous_word, senses or allowed, code)
    if span is None:  # NLTK allows a word that is not in its context
        text, span = f"{ambiguous_word}: {text}", (0, len(ambiguous_word))
    classes = {sense.pos for sense in allowed}
    asked = [index.disambiguate(text, *span, pos=own, lang=code) for own in sorted(classes)]
    found = {sense: p for mention in asked if mention for sense, p in mention.candidates}
    if len(classes) > 1 and (free := index.disambiguate(text, *span, lang=code)):
        found = {sense: p * _OTHER_CLASS for sense, p in found.items()} | dict(free.candidates)
    if found.keys().isdisjoint(allowed) and (mention := next(filter(None, asked), None)):
        found = {sense: float(sense.vector @ mention.vector) for sense in allowed}
    order = sorted(allowed, key=lambda sense: -found.get(sense, -1))
    return [(found.get(sense, 0.0), given.get(sense) or sense.to_nltk()) for sense in order]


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
