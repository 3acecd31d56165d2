"""A stage of training, which is run once for the same inputs."""

from __future__ import annotations

import hashlib
import json
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from senseindex._util import cache

log = logging.getLogger(__name__)
CODE_VERSION = 2  # raise it when the same inputs would train another model
_RESULT = "result.json"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def stage(name: str, inputs: Sequence[Any], run: Callable[[Path], dict[str, Any]]) -> Path:
    """The cached folder that `run` fills. A killed run finds its own saved state there.

    `inputs` must cover all that the result depends on: labels, settings and weights.
    """
    folder = cache.home() / "training" / f"{name}-{digest(CODE_VERSION, inputs)}"
    if not (folder / _RESULT).exists():
        folder.mkdir(parents=True, exist_ok=True)
        started, found = time.monotonic(), run(folder)
        cache.cached(folder / _RESULT, lambda path: path.write_text(json.dumps(found)))
        log.info("The stage '%s' took %.0f s.", name, time.monotonic() - started)
    return folder


def result(folder: Path) -> dict[str, Any]:
    """What a finished stage's `run` returned: its fitted settings and its scores."""
    return dict(json.loads((folder / _RESULT).read_text()))
