"""Every expected failure. Each message names the cause and the remedy."""

from __future__ import annotations

import importlib
from types import ModuleType


class SenseIndexError(Exception):
    """The base of all of senseindex's errors."""


class InputError(SenseIndexError, ValueError):
    """A text, argument or input file cannot be used as given."""


class UnknownSenseError(InputError):
    """No sense has the given name or id."""


class IndexFileError(SenseIndexError):
    """An index or checkpoint is missing, damaged, too new, or made for another sense space."""


class ResourceError(SenseIndexError):
    """A package, model, data set or device is not available."""


class OutputError(SenseIndexError):
    """A result cannot be written where it was asked for."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ResourceError(
            f"This needs the package {error.name or module}, which is in the '{extra}' extra: "
            f'pip install "senseindex[{extra}]" (from a clone, ".[{extra}]").'
        ) from error
