"""The FastAPI application: routes, the page, and every error as a JSON message."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST

from senseindex import InputError, SenseIndexError, UnknownSenseError, __version__
from senseindex.formats.writers import to_bytes, to_json
from senseindex.server import amuse, metrics, v1
from senseindex.server.config import Config
from senseindex.server.guard import Guard
from senseindex.server.lanes import Lanes
from senseindex.server.replies import Problem

_STATIC = Path(__file__).with_name("static")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'"}
_PROBLEMS = {
    400: "The body cannot be read.",
    401: "The API key is missing or wrong.",
    404: "There is no such sense.",
    408: "The body did not arrive in time.",
    413: "The body is over the limit.",
    422: "The input cannot be used. The message names the place and the cause.",
    424: "A model or lexicon is missing on the server.",
    503: "The queue is full.",
}


def _problem(status: int, message: str) -> Response:
    return Response(to_bytes(to_json({"detail": message})), status, media_type="application/json")


async def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, InputError):
        return _problem(404 if isinstance(error, UnknownSenseError) else 422, str(error))
    return _problem(424, str(error))


async def _on_invalid(_: Request, error: Exception) -> Response:
    """Name the first bad place, without echoing what was sent."""
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    place, message = list(first["loc"][1:]), first["msg"].removeprefix("Value error, ")
    if first["type"] == "json_invalid":
        return _problem(422, f"The body is not valid JSON, at character {place[0]}.")
    if isinstance(first.get("input"), bytes):
        return _problem(422, "Send JSON, with the header 'Content-Type: application/json'.")
    where = [f"Document {place.pop(0)}"] if place and isinstance(place[0], int) else []
    where += [".".join(map(str, place))] if place else []
    return _problem(422, f"{', '.join(where) or 'The body'}: {message.rstrip('.')}.")


def create_app(config: Config) -> FastAPI:
    """Load the index and the languages of `config`, and return the application that serves them."""
    lanes = Lanes(config)
    app: FastAPI = FastAPIOffline(  # whose /docs fetches nothing from elsewhere
        title="senseindex",
        version=__version__,
        summary="Word sense disambiguation in milliseconds on a CPU.",
        redoc_url=None,
    )
    problems: dict[int | str, dict[str, Any]] = {
        status: {"model": Problem, "description": text} for status, text in _PROBLEMS.items()
    }
    for module in (v1, amuse):
        app.include_router(module.routes(lanes), responses=problems)

    @app.get("/health", tags=["operations"])
    async def health() -> dict[str, Any]:
        """It answers once the index is loaded, however busy the server is."""
        return {"status": "ready", "queued": lanes.waiting}

    @app.get("/metrics", tags=["operations"], response_class=Response)
    def prometheus() -> Response:
        """Counts and times of requests, for Prometheus."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(SenseIndexError, _on_error)
    app.add_exception_handler(RequestValidationError, _on_invalid)
    app.add_middleware(Guard, lanes=lanes)
    if config.cors:
        app.add_middleware(
            CORSMiddleware, allow_origins=config.cors, allow_methods=["*"], allow_headers=["*"]
        )
    app.add_middleware(metrics.Measure)
    return app
