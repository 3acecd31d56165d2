"""What the routes share: checks that name a bad document, and replies made off the event loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import AfterValidator, BaseModel, FailFast, Field
from starlette.types import Receive, Scope, Send

from senseindex.errors import InputError
from senseindex.formats.writers import to_bytes
from senseindex.server.lanes import LONG, Lanes
from senseindex.text.languages import AUTO, detect, language_code, language_or_auto

T = TypeVar("T")
R = TypeVar("R")
Language = Annotated[
    str,
    Field(description="One of the forty languages, in either letter case.", examples=["en"]),
    AfterValidator(language_code),
]
DetectedLanguage = Annotated[
    str,
    Field(description='One of the forty languages, or "auto" to detect it.', examples=["en"]),
    AfterValidator(language_or_auto),
]
# Validation stops at the first bad item. An error for each of 300,000 would take seconds.
Items = Annotated[list[T], FailFast()]
_PARTS_A_CHUNK = 32
DOCUMENT_COST = 20  # in characters, so that many tiny documents count as long work


class Problem(BaseModel):
    detail: str


def check_count(lanes: Lanes, documents: Sequence[Any]) -> None:
    if len(documents) > lanes.config.max_documents:
        raise InputError(
            f"The request has {len(documents):,} documents, and the limit is "
            f"{lanes.config.max_documents:,}. Send fewer, or raise --max-documents."
        )


def each(work: Callable[[T], R], documents: Iterable[T]) -> list[R]:
    results = []
    for number, document in enumerate(documents):
        try:
            results.append(work(document))
        except InputError as error:
            raise InputError(f"Document {number}: {error}") from error
    return results


def json_list(items: Iterable[Iterable[str]]) -> Iterator[str]:
    """A JSON array of values that each come in parts."""
    yield "["
    for number, parts in enumerate(items):
        yield "," * bool(number)
        yield from parts
    yield "]"


class _Streamed(StreamingResponse):
    def __init__(self, lanes: Lanes, chunks: Iterator[bytes], media_type: str) -> None:
        super().__init__(chunks, media_type=media_type)
        self._lanes = lanes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._lanes.streaming():
            await super().__call__(scope, receive, send)


async def detect_languages(lanes: Lanes, documents: Sequence[Any]) -> None:
    """Put each text's own language in the place of "auto"."""
    if unknown := [document for document in documents if document.lang == AUTO]:
        codes = await lanes.run(
            lambda: [detect(x.text) for x in unknown], DOCUMENT_COST * len(unknown)
        )
        for document, code in zip(unknown, codes, strict=True):
            document.lang = code


async def reply(
    lanes: Lanes,
    work: Callable[[], Iterable[str]],
    size: int = 0,
    languages: Iterable[str] = (),
    media_type: str = "application/json",
) -> Response:
    """`work` annotates, then returns the reply's parts. A long reply is written as it is sent,
    since it can be hundreds of times the size of its text."""
    if size < LONG:
        body = await lanes.run(lambda: to_bytes("".join(work())), size, languages)
        return Response(body, media_type=media_type)
    parts = iter(await lanes.run(work, size, languages))
    chunks = iter(lambda: list(islice(parts, _PARTS_A_CHUNK)), [])
    return _Streamed(lanes, (to_bytes("".join(chunk)) for chunk in chunks), media_type)
