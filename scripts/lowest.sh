#!/usr/bin/env bash
# Run the tests that need no torch against the lowest versions that pyproject.toml allows.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -m venv "$work"
"$work/bin/pip" install --quiet packaging
"$work/bin/python" - >"$work/lowest.txt" <<'END'
import tomllib

from packaging.requirements import Requirement

with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
extras = [project["optional-dependencies"][x] for x in ("documents", "models", "multi", "parquet", "plot", "serve", "wn")]
for line in sum(extras, project["dependencies"]):
    for bound in Requirement(line).specifier:
        if bound.operator == ">=":
            print(f"{Requirement(line).name}=={bound.version}")
END
"$work/bin/pip" install --quiet --no-compile --constraint "$work/lowest.txt" \
  --editable ".[documents,multi,parquet,plot,serve,wn]" httpx hypothesis psutil pytest pytest-xdist
"$work/bin/python" -m pytest tests/test_{api,concordance,documents,english,inventories,languages,server}.py \
  --deselect tests/test_server.py::test_no_request_of_the_spec_fails_the_server "$@"
