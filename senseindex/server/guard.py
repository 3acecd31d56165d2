"""Refuse a request before its body is read: for its key, its size, or a full queue."""

from __future__ import annotations

import secrets

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from senseindex.server.lanes import Lanes, busy

_WORK = ("/api/", "/v1/")
_PRIVATE = (*_WORK, "/metrics")


class Guard:
    def __init__(self, app: ASGIApp, lanes: Lanes) -> None:
        self._app, self._lanes, self._config = app, lanes, lanes.config

    def _too_large(self) -> HTTPException:
        limit = f"{self._config.max_body:,} bytes"
        return HTTPException(413, f"The body is over {limit}. Send less, or raise --max-body.")

    def _has_key(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = token if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        return secrets.compare_digest(given.encode("latin-1"), str(self._config.api_key).encode())

    def _refusal(self, path: str, headers: Headers) -> HTTPException | None:
        if self._config.api_key and path.startswith(_PRIVATE) and not self._has_key(headers):
            message = "Send the API key as 'Authorization: Bearer KEY' or 'X-API-Key: KEY'."
            return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > self._config.max_body:
            return self._too_large()
        return busy() if path.startswith(_WORK) and self._lanes.full else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if refusal := self._refusal(path, Headers(scope=scope)):
            reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await reply(scope, receive, send)
        size = 0

        async def counted() -> Message:
            """A chunked body states no length, so it is counted as it comes."""
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self._config.max_body:
                raise self._too_large()
            return message

        await self._app(scope, counted, send)
