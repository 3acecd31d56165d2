"""Extend and check the written corpus: `python -m scripts.corpus --help`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from scripts.corpus import files
from scripts.corpus.checks import Checker
from scripts.corpus.words import CORPUS, ROOT

PARTS = ["senses", "modern", "contrasts", "lexicon"]
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

part_argument = click.argument("part", type=click.Choice(PARTS))
corpus_option = click.option("--corpus", type=FOLDER, default=CORPUS, help="The corpus's folder.")
test_sets_option: Callable[[Any], Any] = click.option(
    "--test-sets", type=FOLDER, help="A folder with the test sets' *.data.xml files."
)


def _checker(test_sets: Path | None) -> Checker:
    paths = sorted((test_sets or ROOT.parent / "shared/data/english").rglob("*.data.xml"))
    if not paths:
        click.echo("No test sets found, so overlap is not checked: give --test-sets.", err=True)
    return Checker(paths)


def _module(part: str) -> Any:
    return import_module(f"scripts.corpus.{part}")


def _batch(part: str, number: int) -> list[str]:
    batches = (CORPUS / part / "batches.txt").read_text("utf-8").splitlines()
    if not 1 <= number <= len(batches):
        raise click.ClickException(f"{part} has batches 1 to {len(batches)}")
    return batches[number - 1].split()


def _refuse(faults: Iterable[str]) -> None:
    if listed := list(faults):
        click.echo("\n".join(listed))
        raise click.ClickException(f"{len(listed)} faults; nothing was changed")


@click.group()
def main() -> None:
    """Extend and check the written corpus."""


@main.command()
@part_argument
def plan(part: str) -> None:
    """Print a part's `batches.txt`: a line of words for each batch, commonest first."""
    click.echo("\n".join(" ".join(batch) for batch in _module(part).plan()))


@main.command("next")
@part_argument
@click.option("--batch", type=int, help="This batch, and not the first unwritten one.")
@corpus_option
def next_batch(part: str, batch: int | None, corpus: Path) -> None:
    """Print the instructions and a batch of words."""
    if batch is None:
        batch = next(
            n for n in itertools.count(1) if not (corpus / part / f"{n:03}.jsonl").exists()
        )
    shown = _module(part).show(_batch(part, batch))
    instructions = (CORPUS / "instructions" / f"{part}.md").read_text("utf-8")
    click.echo("\n".join([instructions, f"## Batch {batch}\n", *shown]))


@main.command()
@part_argument
@click.argument("batch", type=int)
@click.argument(
    "drafts", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@corpus_option
@test_sets_option
def merge(
    part: str, batch: int, drafts: tuple[Path, ...], corpus: Path, test_sets: Path | None
) -> None:
    """Check a batch's drafts, and add them to the corpus if they have no fault."""
    module, checker = _module(part), _checker(test_sets)
    target = corpus / part / f"{batch:03}.jsonl"
    for _, record in files.read(path for path in corpus.glob("*/*.jsonl") if path != target):
        names = [record[key] for key in ("sentence", "id", "synset") if key in record]
        checker.remember([*record.get("sentences", ()), *names])
    records, faults = module.parse(_batch(part, batch), list(drafts))
    _refuse([*faults, *module.check(records, checker)])
    files.write(target, (record for _, record in records))
    click.echo(f"{len(records)} lines written to {target}")


@main.command()
@click.argument("lemmas", nargs=-1)
def look(lemmas: tuple[str, ...]) -> None:
    """Print the meanings that WordNet, Open English WordNet and the corpus have for some words."""
    written = files.read((CORPUS / "modern").glob("*.jsonl"))
    click.echo("\n".join(line for x in lemmas for line in _module("modern").look(x, written)))


@main.command()
@click.argument("batches", type=click.IntRange(min=1))
@click.option("--answers", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def audit(batches: int, answers: Path | None) -> None:
    """Print random sentences of the first BATCHES for a blind reading, or score its answers."""
    module = _module("audit")
    click.echo("\n".join(module.score(batches, answers) if answers else module.sheet(batches)))


@main.command()
@corpus_option
@test_sets_option
def check(corpus: Path, test_sets: Path | None) -> None:
    """Check the whole corpus."""
    checker = _checker(test_sets)
    parts = {part: files.read((corpus / part).glob("*.jsonl")) for part in PARTS}
    _refuse(f"{p}/{fault}" for p in PARTS for fault in _module(p).check(parts[p], checker))
    click.echo(", ".join(f"{part}: {len(parts[part]):,} lines" for part in PARTS))


if __name__ == "__main__":
    main()
