"""Where downloads and derived files live, and how they are written whole or not at all."""

from __future__ import annotations

import hashlib
import os
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs

from senseindex.errors import ResourceError


def home() -> Path:
    """The cache folder: `SENSEINDEX_HOME`, else the platform's."""
    return Path(os.environ.get("SENSEINDEX_HOME") or platformdirs.user_cache_dir("senseindex"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    """Return `path`, first calling `make(scratch)` if it is absent. Processes take turns."""
    if not path.exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(f"{path}.lock"):
                if not path.exists():
                    with replacing(path) as scratch:
                        make(scratch)
        except OSError as error:
            raise ResourceError(
                f"Cannot write {path}: {error}. Set SENSEINDEX_HOME to a writable folder with room."
            ) from error
    return path


def download(url: str, sha256: str, remedy: str) -> Path:
    """Fetch `url` into the cache once, and check it. `remedy` tells how to do without a network."""

    def fetch(scratch: Path) -> None:
        try:
            with urllib.request.urlopen(url, timeout=60) as reply:
                data = reply.read()
        except OSError as error:
            raise ResourceError(f"Cannot download {url} ({error}). {remedy}") from error
        if hashlib.sha256(data).hexdigest() != sha256:
            raise ResourceError(f"The download of {url} has the wrong checksum. {remedy}")
        scratch.write_bytes(data)

    return cached(home() / "downloads" / url.rsplit("/", 1)[-1], fetch)
