"""Run a job's batches in worker processes, in order and with few in flight."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from senseindex.errors import InputError, ResourceError
from senseindex.jobs.work import Batch, Work

_AHEAD = 4  # batches in flight for each worker


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def run_in_processes(
    work: Work, batches: Iterable[Batch], workers: int
) -> Iterator[tuple[Batch, list[bytes]]]:
    # Spawned, because FAISS and onnxruntime hang in a child that was forked after threaded use.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    waiting: deque[tuple[Batch, Future[list[bytes]]]] = deque()

    def finished(leave: int) -> Iterator[tuple[Batch, list[bytes]]]:
        while len(waiting) > leave:
            batch, future = waiting.popleft()
            if future.exception():
                waiting.clear()
            yield batch, future.result()

    try:
        try:
            for batch in batches:
                waiting.append((batch, pool.submit(work, batch)))
                yield from finished(_AHEAD * workers)
        except InputError:
            yield from finished(0)  # what came before a bad record is still written
            raise
        yield from finished(0)
    except BrokenProcessPool as error:
        raise ResourceError(
            "A worker died, perhaps for lack of memory. Go on with --resume."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
