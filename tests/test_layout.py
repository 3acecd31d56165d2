"""The direction of imports, and the module paths of earlier releases."""

import ast
import importlib

import pytest
from helpers import ROOT

from senseindex._util.moved import MOVED

# A module may import from its own line, and from those above it.
LAYERS = """
errors
_util
scoring settings
text
store
encoders
candidates
scoring.scorer scoring.search scoring.groups scoring.fit scoring.embedding
results
pipeline layers
finder
index
formats inventories
jobs concordance
building
training
integrations compat
server
cli
"""
RANKS = {name: i for i, line in enumerate(LAYERS.strip().split("\n")) for name in line.split()}
# Methods of results that hand over to another library, and import it only when they are called.
HANDOVERS = {("results", "integrations")}


def layer(module):
    parts = module.split(".")[1:]
    return next((n for n in (".".join(parts[:2]), "".join(parts[:1])) if n in RANKS), None)


def test_imports_point_one_way():
    upward = []
    for path in (ROOT / "senseindex").rglob("*.py"):
        own = layer(".".join(path.relative_to(ROOT).with_suffix("").parts))
        assert own or path.name in ("__init__.py", "__main__.py"), f"{path} is in no layer"
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if own and isinstance(node, ast.ImportFrom) and node.module.startswith("senseindex"):
                for other in filter(None, (layer(f"{node.module}.{x.name}") for x in node.names)):
                    if RANKS[other] > RANKS[own] and (own, other) not in HANDOVERS:
                        upward.append(f"{path.name} imports {node.module}")
    assert upward == []


@pytest.mark.parametrize("old", MOVED)
def test_old_module_paths_still_import(old):
    module = importlib.import_module(f"senseindex.{old}")
    for new in MOVED[old].split():
        names = vars(importlib.import_module(f"senseindex.{new}"))
        assert {name for name in names if name[0].isupper()} <= set(vars(module))
