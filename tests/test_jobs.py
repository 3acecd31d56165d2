"""Corpora: workers, resuming, a full disk, and Ray."""

import gzip
import json
import os
import resource
import signal
import subprocess
import tempfile

import psutil
import pytest
from helpers import COMMAND, MONEY, RIVER, failure, output, wait_until

from senseindex.integrations.ray import Annotator


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "in.jsonl"
    rows = ({"id": i, "text": f"{(RIVER, MONEY)[i % 2]} Room {i}."} for i in range(600))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def expected(corpus):
    return output("annotate", "--input", corpus, "--format", "jsonl").encode()


def job(corpus, out, *more):
    return [str(part) for part in ("annotate", "--input", corpus, "--output", out, *more)]


def test_workers_keep_the_order(corpus, expected, tmp_path):
    output(*job(corpus, tmp_path / "out.jsonl.gz", "--workers", 2))
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()) == expected


@pytest.mark.parametrize(("share", "workers"), [(0.0, 1), (0.4, 2)])
def test_a_killed_job_resumes_to_the_same_bytes(corpus, expected, tmp_path, share, workers):
    out = tmp_path / "out.jsonl"
    with subprocess.Popen([*COMMAND, *job(corpus, out, "--workers", workers)]) as process:
        wait_until(lambda: out.exists() and out.stat().st_size > share * len(expected))
        process.kill()
    with out.open("ab") as torn:
        torn.write(b'{"half a rec')
    assert "other input, options" in failure(
        *job(corpus, out, "--resume", "--min-probability", 0.5)
    )
    output(*job(corpus, out, "--resume"))
    assert out.read_bytes() == expected
    assert [file.name for file in tmp_path.iterdir()] == ["out.jsonl"]


def test_resuming_keeps_finished_work(tmp_path):
    source, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text('"A dog."\n"A cat\n"A fox."\n')
    assert "line 2" in failure(*job(source, out))
    source.write_text('"A hen."\n"A cat."\n"A fox."\n')
    assert "first 1 records have changed" in failure(*job(source, out, "--resume"))
    source.write_text('"A dog."\n"A cat."\n"A fox."\n')
    out.write_bytes(out.read_bytes().replace(b"A dog.", b"A DOG."))  # which shows that it is kept
    output(*job(source, out, "--resume"))
    written = out.stat().st_mtime_ns
    output(*job(source, out, "--resume"))
    assert [json.loads(x)["text"] for x in out.read_bytes().splitlines()] == [
        "A DOG.",
        "A cat.",
        "A fox.",
    ]
    assert out.stat().st_mtime_ns == written


def test_a_full_disk_loses_nothing(corpus, expected, tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(expected) // 2,) * 2)

    out = tmp_path / "out.jsonl"
    assert "--resume" in failure(*job(corpus, out), preexec_fn=fill_up)
    assert out.read_bytes().endswith(b"\n") and expected.startswith(out.read_bytes())
    output(*job(corpus, out, "--resume"))
    assert out.read_bytes() == expected


@pytest.fixture(scope="module")
def cluster():
    import ray

    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with tempfile.TemporaryDirectory() as folder:  # short, since Ray puts sockets in it
        options = {"include_dashboard": False, "_temp_dir": folder, "_node_ip_address": "127.0.0.1"}
        context = ray.init("local", num_cpus=2, object_store_memory=300_000_000, **options)
        yield context.address_info["gcs_address"]
        ray.shutdown()


def test_ray_gives_the_local_result_though_a_worker_is_killed(corpus, expected, cluster, tmp_path):
    out = tmp_path / "out.jsonl"
    with subprocess.Popen([*COMMAND, *job(corpus, out, "--ray", cluster)]) as process:
        wait_until(lambda: process.poll() is not None or (out.exists() and out.stat().st_size), 240)
        workers = []
        for child in psutil.Process().children(recursive=True):
            try:
                workers += [child] if "_Renderer" in " ".join(child.cmdline()) else []
            except psutil.NoSuchProcess:
                continue
        workers[0].send_signal(signal.SIGKILL)
        assert process.wait(240) == 0
    assert out.read_bytes() == expected


def test_map_batches(index, cluster):
    import ray

    texts = [RIVER, MONEY, ""]
    dataset = ray.data.from_items([{"id": i, "text": text} for i, text in enumerate(texts)])
    rows = dataset.map_batches(Annotator, compute=ray.data.ActorPoolStrategy(size=1)).take_all()
    found = [json.loads(row["senses"]) for row in sorted(rows, key=lambda row: row["id"])]
    assert found == [index.annotate(text).to_dict() for text in texts]
