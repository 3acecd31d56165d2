"""Run the real command and the real server."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SENSEINDEX_DATA", ROOT.parent / "shared" / "data"))
COMMAND = [sys.executable, "-m", "senseindex"]
RIVER = "Willows grow along the bank of the stream."
MONEY = "I paid my wages into the bank on Friday."


def run(*arguments, stdin=b"", env=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    environment = {**os.environ, **{k: str(v) for k, v in (env or {}).items()}}
    return subprocess.run(command, input=stdin, capture_output=True, env=environment, **options)


def output(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    return done.stdout.decode()


def json_lines(*arguments, **options):
    return [json.loads(line) for line in output(*arguments, **options).split("\n") if line]


def failure(*arguments, **options):
    """The message of a command that must fail with one line."""
    done = run(*arguments, **options)
    assert done.returncode != 0
    assert done.stderr.decode().count("\n") == 1, done.stderr.decode()
    return done.stderr.decode()


def senses(document):
    return {mention.text: mention.sense.name for mention in document.mentions}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Server:
    """`senseindex serve` on a free port of the loopback address."""

    def __init__(self, *arguments, env=None):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("wb") as log:
            command = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
            environment = {**os.environ, **(env or {})}
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    @property
    def log(self):
        return self._log.read_text()

    def _ready(self):
        assert self.process.poll() is None, self.log
        if not (found := re.search(r"Serving on (\S+)\n", self.log)):
            return False
        self.url = found[1]
        try:
            return httpx.get(f"{self.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    def __enter__(self):
        wait_until(self._ready)
        self.client = httpx.Client(base_url=self.url, timeout=300, trust_env=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        self.process.wait(120)
        self._folder.cleanup()
