"""Word sense disambiguation in milliseconds on a CPU."""

from senseindex._util import moved
from senseindex.errors import (
    IndexFileError,
    InputError,
    OutputError,
    ResourceError,
    SenseIndexError,
    UnknownSenseError,
)
from senseindex.index import SenseIndex
from senseindex.results import Candidate, Document, Group, Mention, Sense, Token
from senseindex.settings import Settings

__version__ = "0.1.0"

moved.install()
__all__ = [
    "Candidate",
    "Document",
    "Group",
    "IndexFileError",
    "InputError",
    "Mention",
    "OutputError",
    "ResourceError",
    "Sense",
    "SenseIndex",
    "SenseIndexError",
    "Settings",
    "Token",
    "UnknownSenseError",
]
