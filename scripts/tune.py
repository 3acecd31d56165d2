"""Try settings on the development sets. No test set is read.

python -m scripts.tune en-small beta=0,0.1,0.2 try_again=bounded,exact
python -m scripts.tune multi --langs de,it,nl --raw guess_penalty=2,4,6
"""

from __future__ import annotations

import itertools
import math
from statistics import mean

import click

from scripts import common
from scripts.common import print_header, print_row, recall, results
from senseindex import SenseIndex
from senseindex.cli.options import load_arguments
from senseindex.formats.evaluation import calibration_error


@click.command()
@click.argument("name")
@click.argument("grid", nargs=-1)
@click.option("--langs", help="Use these languages' PMB development sets, in place of English.")
@click.option("--raw", is_flag=True)
def main(name: str, grid: tuple[str, ...], langs: str | None, raw: bool) -> None:
    """Score index NAME with every combination of the SETTING=VALUE,VALUE lists in GRID."""
    common.remember_encodings()
    index = SenseIndex.load(name, preprocessor="builtin")
    if langs:
        sets = {lang: common.corpus(f"multilingual/pmb-{lang}-dev") for lang in langs.split(",")}
    else:
        sets = common.english_development()
    axes = [
        [f"{key}={x}" for x in values.split(",")] for key, values in (a.split("=") for a in grid)
    ]
    print_header("settings", *sets, "mean", "not first sense", "calibration error")
    for changes in itertools.product(*axes):
        own = index.with_settings(**load_arguments(changes))
        found = [results(own, path, raw=raw) for path in sets.values()]
        rare = [x for part in found for x in part if "other sense" in x.groups]
        errors = " ".join(f"{calibration_error(part):.3f}" for part in found)
        scores = list(map(recall, found))
        print_row(
            " ".join(changes),
            *scores,
            f"{mean(scores):.2f}",
            recall(rare) if rare else math.nan,
            errors,
        )


if __name__ == "__main__":
    main()
