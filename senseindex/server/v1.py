"""senseindex's own routes. They return the Python API's `to_dict()` results."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from senseindex.formats.readers import text_of
from senseindex.formats.records import Record
from senseindex.formats.writers import Writer, to_json
from senseindex.results import Document, Sense
from senseindex.server.lanes import LONG, Lanes
from senseindex.server.replies import (
    DetectedLanguage,
    Items,
    Language,
    check_count,
    detect_languages,
    each,
    json_list,
    reply,
)
from senseindex.text.languages import LANGUAGES, detect

_EXAMPLE = "She sat on the bank of the river."
_RECORD = Record("", "text", "", {})
Count = Annotated[int, Query(ge=1, le=200, description="How many senses to return.")]


class Text(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(examples=[_EXAMPLE])
    lang: DetectedLanguage = "en"


class Span(Text):
    start: int = Field(examples=[15], description="In code points, as Python counts them.")
    end: int = Field(examples=[19])
    lemma: str | None = Field(None, examples=["bank"])
    pos: str | None = Field(None, examples=["NOUN"], description="UPOS, Penn or a WordNet letter.")


def _json_parts(document: Document) -> Iterator[str]:
    return Writer("json").render(1, _RECORD, document)


def _scored(found: Iterable[tuple[Sense, float]]) -> list[dict[str, Any]]:
    return [{"sense": sense.to_dict(), "score": score} for sense, score in found]


def routes(lanes: Lanes) -> APIRouter:
    router, index = APIRouter(prefix="/v1", tags=["senseindex"]), lanes.index

    async def value(work: Callable[[], Any], lang: str = "en", size: int = 0) -> Response:
        return await reply(lanes, lambda: [to_json(work())], size, [lang])

    @router.post("/annotate")
    async def annotate(body: Text, format: Literal["json", "csv"] = "json") -> Response:
        """A text's tokens and mentions, with offsets, probabilities and ranked candidates."""
        writer = Writer(format)
        await detect_languages(lanes, [body])

        def work() -> Iterator[str]:
            document = index.annotate(body.text, body.lang)
            return chain([writer.header()], writer.render(1, _RECORD, document))

        kind = "text/csv" if format == "csv" else "application/json"
        return await reply(lanes, work, len(body.text), [body.lang], kind)

    @router.post("/annotate-many")
    async def annotate_many(documents: Annotated[Items[Text], Body()]) -> Response:
        """The same for several texts, in order."""
        check_count(lanes, documents)
        await detect_languages(lanes, documents)

        def work() -> Iterator[str]:
            results = each(lambda own: index.annotate(own.text, own.lang), documents)
            return json_list(map(_json_parts, results))

        size = sum(len(own.text) for own in documents)
        return await reply(lanes, work, size, (own.lang for own in documents))

    @router.post("/disambiguate")
    async def disambiguate(body: Span) -> Response:
        """The mention for one span, or null if it has no sense."""
        await detect_languages(lanes, [body])

        def work() -> Any:
            mention = index.disambiguate(**dict(body))
            return mention and mention.to_dict()

        return await value(work, body.lang, len(body.text))

    @router.get("/senses")
    async def senses(
        word: Annotated[str, Query(examples=["bank"], max_length=200)],
        pos: str | None = None,
        lang: Language = "en",
    ) -> Response:
        """The senses that a word may have."""
        return await value(lambda: [s.to_dict() for s in index.senses(word, pos, lang=lang)], lang)

    @router.get("/groups")
    async def groups(
        word: Annotated[str, Query(examples=["bank"], max_length=200)],
        pos: str | None = None,
        lang: Language = "en",
    ) -> Response:
        """A word's senses as a learner's dictionary would number them."""
        return await value(lambda: [x.to_dict() for x in index.groups(word, pos, lang=lang)], lang)

    @router.get("/synonyms")
    async def synonyms(sense: Annotated[str, Query(examples=["repair.v.01"])]) -> Response:
        """A sense's lemmas, each with the part of its uses that have this sense."""
        return await value(lambda: [{"lemma": x, "weight": w} for x, w in index.synonyms(sense)])

    @router.post("/detect")
    async def detect_language(body: Text) -> Response:
        """The language of a text."""
        return await value(lambda: {"lang": detect(body.text)})

    @router.post("/read")
    async def read(
        name: Annotated[
            str,
            Query(examples=["notes.txt"], max_length=300, description="It gives the file's kind."),
        ],
        request: Request,
    ) -> Response:
        """The text of the file that is the request's body, in any kind that the command reads."""
        content = await request.body()
        return await value(
            lambda: {"text": text_of(name, content, lanes.config.max_body)}, size=LONG
        )

    @router.get("/sense/{name:path}")
    async def sense(name: Annotated[str, Path(examples=["bank.n.01"])]) -> Response:
        """A sense with its keys and relations, by name, offset, sense key or BabelNet id."""

        def work() -> dict[str, Any]:
            found = index.sense(name)
            relations = {kind: [s.to_dict() for s in own] for kind, own in found.relations.items()}
            return {**found.to_dict(), "keys": found.keys, "relations": relations}

        return await value(work)

    @router.get("/translations")
    async def translations(
        sense: Annotated[str, Query(examples=["bank.n.01"])], lang: Language
    ) -> Response:
        """A sense's lemmas in one language. It needs that language's lexicon, and no encoder."""
        return Response(
            to_json(await lanes.load(lambda: index.translations(sense, lang))),
            media_type="application/json",
        )

    @router.get("/search")
    async def search(
        text: Annotated[str, Query(examples=["sloping land beside water"])], k: Count = 10
    ) -> Response:
        """The senses that an English description fits best."""
        return await value(lambda: _scored(index.search(text, k)))

    @router.get("/similar")
    async def similar(
        sense: Annotated[str, Query(examples=["bank.n.01"])], k: Count = 10
    ) -> Response:
        """The senses nearest to one."""
        return await value(lambda: _scored(index.similar(sense, k)))

    @router.get("/info")
    async def info() -> dict[str, Any]:
        """The index's manifest, the languages, and this server's limits."""
        about, config = index.info(), lanes.config
        del about["path"]
        limits = {
            name: getattr(config, name) for name in ("max_body", "max_documents", "max_queue")
        }
        languages = {code: names[0] for code, names in LANGUAGES.items()}
        return {**about, "languages": languages, "limits": limits}

    return router
