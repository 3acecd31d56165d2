import os
from pathlib import Path

import miniature
import pytest
from helpers import DATA, Server
from hypothesis import settings

from senseindex import ResourceError, SenseIndex
from senseindex.formats.readers import read_records
from senseindex.formats.records import Reading

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
if (DATA / "nltk_data").is_dir():
    os.environ.setdefault("NLTK_DATA", str(DATA / "nltk_data"))


@pytest.fixture(scope="session")
def index():
    return SenseIndex.load(threads=1)


@pytest.fixture(scope="session")
def data() -> Path:
    if not (DATA / "english").is_dir():
        pytest.skip("needs the evaluation data: set SENSEINDEX_DATA (see docs/results.md)")
    return DATA


def needs_corpora(*names):
    """Skip unless NLTK's corpora are on this machine; tests do not download them."""
    import nltk

    for name in names:
        roots = [*os.environ.get("NLTK_DATA", "").split(os.pathsep), *nltk.data.path]
        if not any(list(Path(root, "corpora").glob(f"{name}*")) for root in roots if root):
            pytest.skip(f"needs NLTK's {name}: run nltk.download({name!r}), or set NLTK_DATA")


@pytest.fixture(scope="session")
def wordnet_data():
    needs_corpora("wordnet")


@pytest.fixture(scope="session")
def multi(index):
    """The default index, with the multilingual encoder ready and the built-in preprocessor."""
    needs_corpora("omw-1.4", "extended_omw")
    builtin = index.with_settings(preprocessor="builtin")
    try:
        builtin.prepare("it")
    except ResourceError as error:
        pytest.skip(str(error))
    return builtin


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def records(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_records([folder / name], Reading(**options)))

    return records


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in miniature.write(root).items():
            patch.setenv(name, value)
        yield root
