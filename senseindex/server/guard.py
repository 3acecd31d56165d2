"""Refuse a request for its key, its size or a full queue, and end one that stalls or is left."""

from __future__ import annotations

import asyncio
import secrets
from threading import Event

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from senseindex._util.interrupt import ABANDONED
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
        if not path.startswith(_WORK):
            return await self._app(scope, receive, send)
        try:
            body = await self._read(receive)
        except HTTPException as error:
            reply = JSONResponse(
                {"detail": error.detail}, error.status_code, {"Connection": "close"}
            )
            return await reply(scope, receive, send)
        if "content-type" not in Headers(scope=scope):  # as some of AMuSE-WSD's clients send JSON
            scope["headers"] = [*scope["headers"], (b"content-type", b"application/json")]
        await self._serve(scope, body, receive, send)

    async def _read(self, receive: Receive) -> bytes:
        """A chunked body states no length, so it is counted as it comes."""
        body, seconds = bytearray(), self._config.timeout
        try:
            async with asyncio.timeout(seconds):
                while True:
                    message = await receive()
                    body += message.get("body", b"")
                    if len(body) > self._config.max_body:
                        raise self._too_large()
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            raise HTTPException(
                408, f"The body did not arrive in {seconds} s. Raise --timeout."
            ) from None

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """Run the route until it ends, or its client leaves or stops reading."""
        unread: list[Message] = [{"type": "http.request", "body": body}]
        abandoned, sent = Event(), False

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.Future()

        async def send_in_time(message: Message) -> None:
            nonlocal sent
            sent = message["type"] == "http.response.body" and not message.get("more_body")
            try:
                await asyncio.wait_for(send(message), self._config.timeout)
            except TimeoutError:
                route.cancel()

        ABANDONED.set(abandoned)
        route = asyncio.ensure_future(self._app(scope, replay, send_in_time))
        left = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([route, left], return_when=asyncio.FIRST_COMPLETED)
            if sent or (route.done() and not route.cancelled()):
                await route
        finally:
            abandoned.set()
            route.cancel()
            left.cancel()
