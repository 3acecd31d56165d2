"""AMuSE-WSD's two routes, so that its clients change only the address."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, Field

from senseindex.formats.writers import to_json
from senseindex.results import Document
from senseindex.server.lanes import Lanes
from senseindex.server.replies import (
    DOCUMENT_COST,
    DetectedLanguage,
    Items,
    Language,
    detect_languages,
    each,
    json_list,
    reply,
)
from senseindex.text.tags import upos_or_none

_NO_SENSE = "O"
_TOKENS_A_PART = 64


class RawDocument(BaseModel):
    text: str = Field(examples=["The quick brown fox jumps over the lazy dog."])
    lang: DetectedLanguage = "en"


class GivenToken(BaseModel):
    index: int | None = None
    text: str
    pos: str | None = None
    lemma: str | None = None


class PreprocessedDocument(BaseModel):
    doc_id: int | str | None = None
    sid: int | str | None = None
    lang: Language = "en"
    tokens: Items[GivenToken]


def _tokens(document: Document) -> Iterator[dict[str, Any]]:
    pairs = zip(document.tokens, document.token_mentions(), strict=True)
    for number, (token, mention) in enumerate(pairs):
        sense = mention.sense if mention else None
        offset = sense.offset if sense else None
        yield {
            "index": number,
            "text": token.text,
            "pos": token.pos,
            "lemma": token.lemma,
            "bnSynsetId": (sense and sense.babelnet_id) or _NO_SENSE,
            "wnSynsetOffset": offset.lstrip("0") if offset else _NO_SENSE,
            "nltkSynset": sense.name if sense else _NO_SENSE,
        }


def _raw_parts(document: Document) -> Iterator[str]:
    yield '{"tokens":'
    tokens = _tokens(document)
    chunks = iter(lambda: list(islice(tokens, _TOKENS_A_PART)), [])
    yield from json_list([to_json(chunk)[1:-1]] for chunk in chunks)
    yield "}"


def _preprocessed_parts(given: PreprocessedDocument, document: Document) -> Sequence[str]:
    """The client's own numbers, tags and lemmas come back as they were sent."""
    pairs = zip(_tokens(document), given.tokens, strict=True)
    tokens = [token | own.model_dump(exclude_none=True) for token, own in pairs]
    return [to_json({"doc_id": given.doc_id, "sid": given.sid, "tokens": tokens})]


def routes(lanes: Lanes) -> APIRouter:
    router, index = APIRouter(prefix="/api/model", tags=["AMuSE-WSD"]), lanes.index

    @router.post("")
    async def model(documents: Annotated[Items[RawDocument], Body()]) -> Response:
        """Every token of each document. One without a sense has "O" in the three sense fields."""
        await detect_languages(lanes, documents)

        def work() -> Iterator[str]:
            results = each(lambda own: index.annotate(own.text, own.lang), documents)
            return json_list(map(_raw_parts, results))

        size = sum(len(own.text) + DOCUMENT_COST for own in documents)
        return await reply(lanes, work, size, (own.lang for own in documents))

    @router.post("/from-preprocessed")
    async def from_preprocessed(
        documents: Annotated[Items[PreprocessedDocument], Body()],
    ) -> Response:
        """The same, for your own tokens, with or without tags and lemmas."""

        def annotate(own: PreprocessedDocument) -> Document:
            return index.annotate_tokens(
                [token.text for token in own.tokens],
                own.lang,
                lemmas=[token.lemma for token in own.tokens],
                pos=[upos_or_none(token.pos) for token in own.tokens],
            )

        def work() -> Iterator[str]:
            return json_list(map(_preprocessed_parts, documents, each(annotate, documents)))

        size = sum(len(token.text) + 1 for own in documents for token in own.tokens)
        return await reply(lanes, work, size, (own.lang for own in documents))

    return router
