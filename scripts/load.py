"""A bounded load on a server of its own, on loopback: `python -m scripts.load [REQUESTS]`."""

from __future__ import annotations

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil

from scripts import common
from scripts.common import ALL, print_header, print_row
from senseindex import SenseIndex
from senseindex._util.cpus import usable_cpus
from senseindex.building.recipe import data_path

CLIENTS = 32


async def client(port: int, texts: Sequence[str]) -> list[float]:
    """Plain sockets, since a full HTTP client would take much of the server's two cores."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    for text in texts:
        body = json.dumps({"text": text}, ensure_ascii=False).encode()
        head = "POST /v1/annotate HTTP/1.1\r\nHost: load\r\nContent-Type: application/json\r\n"
        began = time.perf_counter()
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        headers = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
        times.append(time.perf_counter() - began)
        if not (headers.startswith(b"HTTP/1.1 200") and reply.startswith(body[:-1] + b",")):
            raise SystemExit(f"A failed or crossed reply: {headers + reply[:200]!r}")
    writer.close()
    return times


async def rate(port: int, texts: Sequence[str]) -> float:
    began = time.perf_counter()
    await asyncio.gather(*(client(port, texts[i::CLIENTS]) for i in range(CLIENTS)))
    return len(texts) / (time.perf_counter() - began)


def library(texts: Sequence[str], threads: int, callers: int) -> tuple[float, float]:
    """The median time and the rate of `annotate(text).to_dict()`."""
    index = SenseIndex.load(threads=threads)

    def timed(text: str) -> float:
        began = time.perf_counter()
        index.annotate(text).to_dict()
        return time.perf_counter() - began

    with ThreadPoolExecutor(callers) as pool:
        for _ in range(2):  # the first round fills the caches, as the server's does
            began = time.perf_counter()
            times = list(pool.map(timed, texts))
    return median(times), len(texts) / (time.perf_counter() - began)


def main(requests: str = "20000") -> None:
    texts, cores = common.sentences(data_path(ALL)), usable_cpus()
    print_header("", "median ms", "sentences/s")
    for threads, callers in ((1, 1), (cores, 1), (1, cores)):
        seconds, speed = library(texts, threads, callers)
        print_row(
            f"library, {callers} caller(s) at {threads} thread(s)", 1000 * seconds, round(speed)
        )
    command = [sys.executable, "-m", "senseindex", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(server.stderr.readline().rpartition(":")[2])
            time.sleep(1)
            asyncio.run(rate(port, texts))
            times = asyncio.run(client(port, texts))
            print_row("server, one client", 1000 * median(times), round(len(times) / sum(times)))
            rates, memory = [], []
            for _ in range(-(-int(requests) // len(texts))):
                rates.append(asyncio.run(rate(port, texts)))
                memory.append(psutil.Process(server.pid).memory_info().rss // 10**6)
            print_row(f"server, {CLIENTS} clients", "", round(median(rates)))
            print(f"\nMB after each {len(texts):,} requests: {memory}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
