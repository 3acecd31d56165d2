#!/usr/bin/env bash
# Make .venv with senseindex and all that the tests need. It does nothing if that is up to date.
set -euo pipefail
cd "$(dirname "$0")/.."
cmp -s pyproject.toml .venv/installed.toml && exit 0

[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --no-compile torch==2.13.0
.venv/bin/pip install --quiet --no-compile --editable ".[dev]"

# spaCy's models are not on PyPI. Without them, the tests that use them skip.
if command -v micromamba >/dev/null; then
  models=$(mktemp -d)
  if micromamba create --yes --quiet --no-deps --prefix "$models/env" --channel conda-forge \
      spacy-model-en_core_web_sm spacy-model-de_core_news_sm; then
    packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    find "$models/env" -name '??_core_*_sm*' -type d -prune -exec cp -r {} "$packages" \;
  fi
  rm -rf "$models"
fi
cp pyproject.toml .venv/installed.toml
