"""What the routes share: checks that name a bad document, and replies made off the event loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import AfterValidator, BaseModel, Field

from senseindex.errors import InputError
from senseindex.formats.writers import to_bytes
from senseindex.server.lanes import LONG, Lanes
from senseindex.text.languages import language_code

T = TypeVar("T")
R = TypeVar("R")
Language = Annotated[
    str,
    Field(description="One of the forty languages, in either letter case.", examples=["en"]),
    AfterValidator(language_code),
]
_PARTS_A_CHUNK = 32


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
    return StreamingResponse((to_bytes("".join(chunk)) for chunk in chunks), media_type=media_type)
