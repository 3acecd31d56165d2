"""A real server process."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest
from helpers import MONEY, RIVER, Server, failure, wait_until

LONG = f"{RIVER} " * 900


@pytest.fixture(scope="module")
def strict():
    limits = ("--max-body", 50_000, "--max-documents", 2, "--max-queue", 2, "--timeout", 5)
    with Server(*limits, "--api-key", "sesame", "--cors", "https://example.org") as running:
        running.client.headers["X-API-Key"] = "sesame"
        yield running


def queued(server):
    return server.client.get("/health").json()["queued"]


def test_amuse_wsds_route(server):
    documents = [{"text": "The quick brown fox jumps.", "lang": "EN"}, {"text": "", "lang": "EN"}]
    first, empty = server.client.post("/api/model", json=documents).json()
    nothing = {"bnSynsetId": "O", "wnSynsetOffset": "O", "nltkSynset": "O"}
    assert first["tokens"][0] == {
        "index": 0,
        "text": "The",
        "pos": "DET",
        "lemma": "the",
        **nothing,
    }
    assert first["tokens"][3] == {
        "index": 3,
        "text": "fox",
        "pos": "NOUN",
        "lemma": "fox",
        "bnSynsetId": "bn:00036129n",
        "wnSynsetOffset": "2118333n",
        "nltkSynset": "fox.n.01",
    }
    assert first["tokens"][1]["wnSynsetOffset"].endswith("a")
    assert empty == {"tokens": []}


def test_amuse_wsds_preprocessed_route(server):
    words = [("The", "DET"), ("grand", "ADJ"), ("jury", "NOUN"), ("met", "VERB")]
    tokens = [
        {"index": i + 5, "text": w, "pos": pos, "lemma": w} for i, (w, pos) in enumerate(words)
    ]
    body = [{"doc_id": 3, "sid": 4, "lang": "EN", "tokens": tokens}]
    [result] = server.client.post("/api/model/from-preprocessed", json=body).json()
    assert (result["doc_id"], result["sid"]) == (3, 4)
    assert [{key: token[key] for key in tokens[0]} for token in result["tokens"]] == tokens
    assert [token["nltkSynset"] for token in result["tokens"][:3]] == [
        "O",
        *["grand_jury.n.01"] * 2,
    ]


@pytest.mark.parametrize(
    "text", [RIVER, "😀 \ud800 dog", f"{MONEY} " * 150], ids=["short", "odd", "long"]
)
def test_v1_gives_what_python_gives(server, index, text):
    headers = {"Content-Type": "application/json"}
    reply = server.client.post("/v1/annotate", content=json.dumps({"text": text}), headers=headers)
    assert reply.json() == index.annotate(text).to_dict()


def test_v1_lookups(server, index):
    get, post = server.client.get, server.client.post
    span = post("/v1/disambiguate", json={"text": RIVER, "start": 23, "end": 27}).json()
    assert span == index.disambiguate(RIVER, 23, 27).to_dict()
    assert post("/v1/disambiguate", json={"text": RIVER, "start": 19, "end": 22}).json() is None
    assert [
        d["text"] for d in post("/v1/annotate-many", json=[{"text": "a"}, {"text": "b"}]).json()
    ] == ["a", "b"]
    assert len(get("/v1/senses", params={"word": "bank", "pos": "n"}).json()) == 10
    assert get("/v1/sense/09213565n").json()["relations"]["hypernyms"][0]["name"] == "slope.n.01"
    assert get("/v1/sense/bank.n.99").status_code == 404
    assert len(get("/v1/search", params={"text": "a young dog", "k": 3}).json()) == 3
    assert (
        get("/v1/similar", params={"sense": "dog.n.01"}).json()[0]["score"]
        == index.similar("dog.n.01")[0][1]
    )
    assert 'senseindex_requests_total{route="/v1/senses",status="200"}' in get("/metrics").text


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ([{"text": "a"}, {"text": "b", "lang": "XX"}], "Document 1, lang: Unknown language"),
        ([{"text": "a"}, {"lang": "EN"}], "Document 1, text: Field required"),
        ({"text": "a"}, "The body: Input should be a valid list"),
        ([0] * 10_000, "Document 0: Input should be"),
    ],
)
def test_a_bad_request_is_explained(strict, body, message):
    reply = strict.client.post("/api/model", json=body)
    assert reply.status_code == 422 and message in reply.json()["detail"]


def test_amuse_wsds_routes_are_limited_by_size_alone(strict):
    documents = [{"text": "a dog"}] * 3
    assert len(strict.client.post("/api/model", content=json.dumps(documents)).json()) == 3
    assert "limit is 2" in strict.client.post("/v1/annotate-many", json=documents).json()["detail"]


def half_sent(server, body, missing=0):
    url = httpx.URL(server.url)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(60)
    connection.connect((url.host, url.port))
    head = "POST /v1/annotate HTTP/1.1\r\nHost: a\r\nX-API-Key: sesame\r\nContent-Length:"
    connection.sendall(f"{head} {len(body) + missing}\r\n\r\n{body}".encode())
    return connection


def test_a_stalled_client_loses_its_place(strict):
    with (
        half_sent(strict, "{", missing=9) as slow,
        half_sent(strict, json.dumps({"text": LONG})) as deaf,
    ):
        assert deaf.recv(100).startswith(b"HTTP/1.1 200")
        assert queued(strict) == 1
        assert slow.recv(100).startswith(b"HTTP/1.1 408")
        wait_until(lambda: not queued(strict))


def test_abandoned_work_is_dropped(server):
    process = psutil.Process(server.process.pid)
    with half_sent(server, json.dumps({"text": LONG * 25})):
        wait_until(lambda: queued(server))
    wait_until(lambda: not queued(server) and process.cpu_percent(0.5) < 5, seconds=15)


def test_groups_synonyms_languages_and_files(server, index):
    get, post = server.client.get, server.client.post
    assert get("/v1/groups?word=bank").json() == [group.to_dict() for group in index.groups("bank")]
    assert get("/v1/synonyms?sense=dog.n.01").json()[0]["lemma"] == index.synonyms("dog.n.01")[0][0]
    assert post("/v1/detect", json={"text": "Il cane abbaia alla luna."}).json() == {"lang": "it"}
    assert post("/v1/annotate", json={"text": RIVER, "lang": "auto"}).json()["text"] == RIVER
    assert post("/v1/read?name=a.html", content=b"<p>A &amp; B</p>").json() == {"text": "A & B"}
    assert "not a readable PDF" in post("/v1/read?name=a.pdf", content=b"x").json()["detail"]
    assert "https://" not in get("/docs").text


def test_a_large_body_is_refused_before_it_is_sent(strict):
    url = httpx.URL(strict.url)
    with socket.create_connection((url.host, url.port), timeout=30) as connection:
        head = "POST /api/model HTTP/1.1\r\nHost: a\r\nX-API-Key: sesame\r\nContent-Length: 9999999"
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    chunked = strict.client.post("/api/model", content=iter([b" " * 30_000] * 2))
    assert chunked.status_code == 413 and "50,000 bytes" in chunked.json()["detail"]


def test_long_work_is_bounded_and_does_not_starve_short_work(strict):
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(strict.client.post, "/api/model", json=[{"text": LONG}])
        wait_until(lambda: queued(strict))
        refused = strict.client.post("/api/model", json=[{"text": LONG}])
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert strict.client.post("/v1/annotate", json={"text": RIVER}).is_success
        assert queued(strict) == 1
        assert slow.result().is_success


def test_the_key_and_cors(server, strict):
    for key, status in [
        ({}, 401),
        ({"X-API-Key": "no"}, 401),
        ({"Authorization": "Bearer sesame"}, 200),
    ]:
        assert (
            httpx.get(f"{strict.url}/v1/info", headers=key, trust_env=False).status_code == status
        )
    assert httpx.get(f"{strict.url}/health", trust_env=False).is_success
    origin = {"Origin": "https://example.org"}
    assert "access-control-allow-origin" in strict.client.get("/v1/info", headers=origin).headers
    assert (
        "access-control-allow-origin" not in server.client.get("/v1/info", headers=origin).headers
    )


def test_users_text_stays_out_of_logs_and_metrics(server):
    server.client.get("/v1/search", params={"text": "secretword"})
    server.client.get("/v1/sense/secretword")
    server.client.post("/api/model", json=[{"text": "secretword", "lang": "secretword"}])
    assert "secretword" not in server.log + server.client.get("/metrics").text


def test_shutdown_finishes_requests_in_flight():
    with Server() as server, ThreadPoolExecutor(1) as pool:
        slow = pool.submit(server.client.post, "/api/model", json=[{"text": LONG}])
        wait_until(lambda: queued(server))
        server.process.terminate()
        assert len(slow.result().json()[0]["tokens"]) == 900 * 9


def test_workers_cross_no_replies():
    with Server("--workers", 2) as server, ThreadPoolExecutor(8) as pool:
        texts = [f"{number} dogs" for number in range(60)]
        replies = pool.map(
            lambda text: server.client.post("/v1/annotate", json={"text": text}), texts
        )
        assert [reply.json()["text"] for reply in replies] == texts
        wait_until(lambda: '"/v1/annotate",status="200"} 60' in server.client.get("/metrics").text)


def test_a_taken_port_is_explained(server):
    assert "--port" in failure("serve", "--port", httpx.URL(server.url).port)


def test_languages_are_preloaded(multi):
    with Server(env={"LANGUAGES": "EN IT"}) as server:
        [result] = server.client.post(
            "/api/model", json=[{"text": "Il cane abbaia.", "lang": "IT"}]
        ).json()
        assert result["tokens"][1]["nltkSynset"] == "dog.n.01"
        assert "cane" in server.client.get("/v1/translations?sense=dog.n.01&lang=it").json()


def test_no_request_of_the_spec_fails_the_server(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += ["--checks", "not_a_server_error", "--max-examples", "25", "--seed", "1"]
    done = subprocess.run(
        [*command, "--phases", "examples,coverage,fuzzing"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()[-3000:]
