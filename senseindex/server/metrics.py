"""Prometheus metrics. Labels are route patterns, so users' text never reaches them."""

from __future__ import annotations

import os
import time

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_REGISTRY = CollectorRegistry()
_REQUESTS = Counter("senseindex_requests", "Requests.", ["route", "status"], registry=_REGISTRY)
_ACTIVE = Gauge(
    "senseindex_requests_active",
    "Requests in flight.",
    registry=_REGISTRY,
    multiprocess_mode="livesum",
)
_SECONDS = Histogram(
    "senseindex_request_seconds",
    "Time from a request's headers to the end of its reply.",
    ["route"],
    registry=_REGISTRY,
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)


def exposition() -> bytes:
    """The metrics as text, summed over the workers if there are several."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    return generate_latest(registry)


class Measure:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with _ACTIVE.track_inprogress():
                await self._app(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            _REQUESTS.labels(route, status).inc()
            _SECONDS.labels(route).observe(time.perf_counter() - began)
