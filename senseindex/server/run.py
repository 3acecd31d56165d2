"""Start the server, in this process or in several."""

from __future__ import annotations

import json
import logging
import os
import socket
import sys
import tempfile
from dataclasses import asdict
from typing import Any

import uvicorn

from senseindex.errors import ResourceError
from senseindex.server.config import Config

log = logging.getLogger(__name__)
_CONFIG = "SENSEINDEX_SERVER_CONFIG"
# The access log is off, because query strings hold users' text.
_QUIET: dict[str, Any] = {"access_log": False, "log_level": "warning", "server_header": False}
_SWITCH_SECONDS = 0.001  # how long a long document's Python code may keep a short request waiting


def _free_port(host: str, port: int) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise ResourceError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error


def _app(config: Config) -> Any:
    from senseindex.server.app import create_app

    sys.setswitchinterval(_SWITCH_SECONDS)
    return create_app(config)


def worker_app() -> Any:
    return _app(Config(**json.loads(os.environ[_CONFIG])))


def run(config: Config, host: str, port: int) -> None:
    """Serve until stopped. Requests in flight get `config.timeout` seconds to finish."""
    port = _free_port(host, port)
    app = _app(config)  # with several workers too: it fills the caches, and fails in one line
    log.info("Serving on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    options = {"host": host, "port": port, "timeout_graceful_shutdown": config.timeout, **_QUIET}
    if config.workers == 1:
        uvicorn.run(app, **options)
        return
    del app
    with tempfile.TemporaryDirectory(prefix="senseindex-metrics-") as folder:
        os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", folder)
        os.environ[_CONFIG] = json.dumps(asdict(config))
        factory = f"{__name__}:worker_app"
        uvicorn.run(factory, factory=True, workers=config.workers, **options)
