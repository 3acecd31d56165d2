"""What each part of the method is worth at query time: `python -m scripts.ablate [INDEX]`."""

from __future__ import annotations

import math
import sys
import time
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from scripts import common
from scripts.common import ALL, difference, print_header, print_row, recall, results
from senseindex import SenseIndex
from senseindex.building.index import derive
from senseindex.building.recipe import data_path

_TIMED_SENTENCES = 60
CHANGES: dict[str, dict[str, Any]] = {
    "as shipped": {},
    "sense attention at query time": {"attention": True},
    "single sentences": {"context": "sentence"},
    "no try-again": {"try_again": "off"},
    "no prior": {"count_weight": 0, "rank_weight": 0, "share_weight": 0},
}


def milliseconds(variants: dict[str, SenseIndex], lines: list[str]) -> dict[str, float]:
    """For each sentence of one running text: the best of five runs, taken in turns."""
    best = dict.fromkeys(variants, math.inf)
    for label, index in [*variants.items()] * 5:
        began = time.perf_counter()
        index.annotate(" ".join(lines))
        best[label] = min(best[label], 1000 * (time.perf_counter() - began) / len(lines))
    return best


def main(name: str = "en-small") -> None:
    shipped = SenseIndex.load(name, threads=1)
    variants = {label: shipped.with_settings(**changes) for label, changes in CHANGES.items()}
    with TemporaryDirectory() as folder:
        derive(name, Path(folder, "csi"), csi=data_path("csi/csi_data.zip"))
        csi = SenseIndex.load(Path(folder, "csi"), threads=1)
        variants["try-again on CSI"] = csi
        derive(name, Path(folder, "groups"), "groups")
        variants["try-again on the corpus's groups"] = SenseIndex.load(
            Path(folder, "groups"), threads=1
        )
        lines = common.sentences(data_path(ALL))[:_TIMED_SENTENCES]
        times = milliseconds(variants, lines)
        common.remember_encodings()
        print_header(name, "development F1", "ALL", "change (95% interval)", "ms a sentence")
        base: list[bool] = []
        for label, index in variants.items():
            development = mean(
                recall(results(index, x)) for x in common.english_development().values()
            )
            found = results(index, data_path(ALL))
            right = [outcome.right for outcome in found]
            change, base = difference(right, base) if base else "", base or right
            print_row(label, development, recall(found), change, f"{times[label]:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
