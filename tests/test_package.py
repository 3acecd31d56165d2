"""The wheel, and the examples in the docs."""

import doctest
import os
import re
import subprocess
import sys
import zipfile

import pytest
from helpers import RIVER, ROOT


def test_the_wheel_runs_from_another_folder(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 100_000_000
    with zipfile.ZipFile(wheel) as archive:
        assert max(item.file_size for item in archive.infolist()) < 50_000_000
        archive.extractall(tmp_path / "site")
    for name in ("py.typed", "NOTICE.txt", "build/en-small.toml", "server/static/index.html"):
        assert (tmp_path / "site/senseindex" / name).exists()
    code = "from senseindex import SenseIndex; index = SenseIndex.load()\n"
    code += f"print(index.info()['path'], index.annotate({RIVER!r}).mentions)"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True
    )
    assert printed.startswith(str(tmp_path.resolve() / "site")) and "bank.n.01" in printed


def blocks(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/api.md", "docs/recipes.md", "docs/migrating.md"]
)
def test_the_docs_python_examples(page, wordnet_data):
    """Each `>>>` example must print what the page says that it does."""
    parser, runner = doctest.DocTestParser(), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    examples = parser.get_doctest("\n".join(blocks(page, "pycon")), {}, page, page, 0)
    failed, tried = runner.run(examples)
    assert tried and not failed


def test_the_docs_shell_recipes(tmp_path):
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    script = "\n".join(blocks("docs/recipes.md", "bash"))
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    assert b"cloud.n.user01" in done.stdout
    assert '"bank.n.01"' in (tmp_path / "senses.csv").read_text("utf-8-sig")
