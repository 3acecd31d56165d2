"""What senseindex returns. Each is an immutable view, and works out an attribute when it is read."""

from senseindex.results.document import Document
from senseindex.results.mention import Candidate, GroupCandidate, Mention
from senseindex.results.sense import Group, Sense
from senseindex.results.token import Token

__all__ = ["Candidate", "Document", "Group", "GroupCandidate", "Mention", "Sense", "Token"]
