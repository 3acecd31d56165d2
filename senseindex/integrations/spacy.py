"""The spaCy component: `nlp.add_pipe("senseindex")`."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from senseindex._util.cpus import usable_cpus
from senseindex.errors import UnknownSenseError
from senseindex.index import SenseIndex
from senseindex.results import Document, Sense
from senseindex.text.tags import upos_or_none

GROUP = "senses"


@cache
def _shared(index: str) -> SenseIndex:
    return SenseIndex.load(index, threads=1)


def _sense(owner: Any) -> Sense | None:
    """A Doc holds only strings and numbers, so that it can be saved. The Sense is made here."""
    name = owner.label_ if isinstance(owner, Span) else owner._.sense_name
    try:
        sense = _shared(owner.doc._.sense_index or "en-small").sense(name or "")
    except UnknownSenseError:  # a span of another component's
        return None
    ours = not isinstance(owner, Span) or owner.kb_id_ == (sense.offset or sense.name)
    return sense if ours else None


Doc.set_extension("sense_index", default=None, force=True)
Token.set_extension("sense_name", default=None, force=True)
Token.set_extension("sense_probability", default=None, force=True)
Token.set_extension("sense_group", default=None, force=True)
Token.set_extension("sense_fit", default=None, force=True)
Token.set_extension("sense", getter=_sense, force=True)
Span.set_extension("sense", getter=_sense, force=True)


class SenseComponent:
    """Gives senses to spaCy's own tokens, with their tags and lemmas if the pipeline sets them."""

    def __init__(self, index: str, lang: str, group: str, settings: dict[str, Any]) -> None:
        self._name, self._lang, self._group = index, lang, group
        self._index = _shared(index).with_settings(**settings)

    def _annotate(self, tokens: list[Token]) -> Document:
        return self._index.annotate_tokens(
            [token.text for token in tokens],
            self._lang,
            lemmas=[token.lemma_ for token in tokens],
            pos=[upos_or_none(token.pos_) for token in tokens],
        )

    def _store(self, doc: Doc, tokens: list[Token], document: Document) -> Doc:
        spans = []
        for token, mention in zip(tokens, document.token_mentions(), strict=True):
            if mention or token._.sense_name:
                token._.sense_name = mention and mention.sense.name
                token._.sense_probability = mention and mention.probability
                token._.sense_group = mention and mention.groups[0].group.name
                token._.sense_fit = mention and mention.fit
        for mention in document.mentions:
            own, sense = mention.token_indices, mention.sense
            start, end = tokens[own[0]].i, tokens[own[-1]].i + 1
            spans.append(Span(doc, start, end, sense.name, kb_id=sense.offset or sense.name))
        doc.spans[self._group], doc._.sense_index = spans, self._name
        return doc

    def __call__(self, doc: Doc) -> Doc:
        tokens = _words(doc)
        return self._store(doc, tokens, self._annotate(tokens))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        """A batch's documents are shared among the cores, and get the senses they would alone."""
        with ThreadPoolExecutor(usable_cpus()) as pool:
            for batch in minibatch(docs, batch_size):
                tokens = list(map(_words, batch))
                yield from map(self._store, batch, tokens, pool.map(self._annotate, tokens))


def _words(doc: Doc) -> list[Token]:
    return [token for token in doc if not token.is_space]


@Language.factory(
    "senseindex",
    default_config={"index": "en-small", "lang": None, "group": GROUP, "settings": {}},
    assigns=["token._.sense", "doc.spans"],
)
def make_component(
    nlp: Language, name: str, index: str, lang: str | None, group: str, settings: dict[str, Any]
) -> SenseComponent:
    return SenseComponent(index, lang or nlp.lang, group, settings)
