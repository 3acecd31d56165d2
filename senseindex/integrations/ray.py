"""Ray Data: annotate a dataset, or a corpus job, on a cluster."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from itertools import islice
from typing import Any

import numpy as np

from senseindex.errors import InputError, ResourceError, SenseIndexError, require
from senseindex.formats.writers import to_bytes, to_json
from senseindex.index import SenseIndex
from senseindex.jobs.work import Batch, Work

_ROUND = 512  # batches given to the cluster at a time, which bounds the driver's memory


class Annotator:
    """For `Dataset.map_batches`. Each worker loads the index once.

    It adds the column `output`, with each text's `Document.to_dict()` as JSON.
    """

    def __init__(
        self,
        column: str = "text",
        *,
        output: str = "senses",
        lang: str = "en",
        index: str | os.PathLike[str] = "en-small",
        threads: int = 1,
        **settings: Any,
    ) -> None:
        self._column, self._output, self._lang = column, output, lang
        self._index = SenseIndex.load(index, threads=threads, **settings)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        if self._column not in batch:
            raise InputError(
                f"The dataset has no column {self._column!r}, only {', '.join(batch)}."
            )
        texts = ("" if text is None else text for text in batch[self._column])
        documents = self._index.annotate_many(texts, self._lang)
        results = [to_bytes(to_json(document.to_dict())).decode() for document in documents]
        return {**batch, self._output: np.array(results, object)}


class _Renderer:
    """Renders the batches of one round, which lie in Ray's object store."""

    def __init__(self, work: Work, batches: Any) -> None:
        import ray

        self._work, self._batches = work, ray.get(batches[0])

    def __call__(self, block: dict[str, Any]) -> dict[str, Any]:
        outputs, errors = [], []
        for number in block["id"]:
            try:
                outputs.append(self._work(self._batches[number])[0])
                errors.append("")
            except SenseIndexError as error:
                outputs.append(b"")
                errors.append(str(error))
        return {**block, "output": np.array(outputs, object), "error": np.array(errors, object)}


def _connect(address: str) -> Any:
    ray = require("ray", "ray")
    require("ray.data", "ray")
    try:
        with redirect_stdout(sys.stderr):
            ray.init(
                address, logging_level=logging.ERROR, log_to_driver=False, ignore_reinit_error=True
            )
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ResourceError(f"Cannot reach a Ray cluster at {address}: {error}") from error
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    return ray


def run_on_ray(
    work: Work, batches: Iterable[Batch], address: str, workers: int | None
) -> Iterator[tuple[Batch, list[bytes]]]:
    """Ray restarts a worker that dies and gives its batch out again; the order is restored here."""
    ray, waiting = _connect(address), iter(batches)
    most = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
    failure: InputError | None = None
    while failure is None:
        some: list[Batch] = []
        try:
            some.extend(islice(waiting, _ROUND * most))
        except InputError as error:  # what came before a bad record is still written
            failure = error
        if not some:
            break
        # Made on the driver, so that no reading task has to wait for a core that a worker holds.
        numbers = ray.data.from_items(
            [{"id": i} for i in range(len(some))], override_num_blocks=min(len(some), 64 * most)
        )
        results = numbers.map_batches(
            _Renderer,
            fn_constructor_args=(work, [ray.put(some)]),
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most),
            num_cpus=1,
        )
        ready, following = {}, 0
        for row in results.iter_rows():
            ready[row["id"]] = row
            while following in ready:
                done = ready.pop(following)
                if done["error"]:
                    raise InputError(done["error"])
                yield some[following], [done["output"]]
                following += 1
    if failure:
        raise failure
