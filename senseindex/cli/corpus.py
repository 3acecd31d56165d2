"""`senseindex concordance` and `senseindex count`."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from senseindex import InputError
from senseindex import concordance as reading
from senseindex._util import cache
from senseindex.cli.options import COUNT, PATH, index_options, lang_option, load_index, show
from senseindex.cli.reading import Input, grain_option, input_options
from senseindex.errors import require
from senseindex.formats import reports
from senseindex.formats.readers import good_records
from senseindex.formats.records import Record
from senseindex.formats.writers import csv_line, table, to_bytes, to_json

_FORMATS = ("table", "csv", "tsv", "jsonl")
_PICTURES = (".png", ".svg", ".pdf")
_output_option = click.option(
    "--output", type=PATH, help="A file to write, whose name gives its format."
)


def _prepare(options: dict[str, Any], *outputs: Path | None) -> Iterable[Record]:
    from tqdm import tqdm

    if options["source"] is None:
        raise InputError("Give --input: a file, a folder, or - for standard input.")
    given = Input.of(options)
    for output in filter(None, outputs):
        given.refuse_overwrite(output)
    records = good_records(given.records(), skip_bad=given.skip_bad)
    return tqdm(records, "Reading", unit=" records", leave=False, disable=not sys.stderr.isatty())


def _format(form: str | None, output: Path | None, known: Sequence[str]) -> str:
    suffix = output.suffix.lower()[1:] if output else ""
    if form or suffix in ("", "txt", *known):
        return form or (suffix if suffix in known else "table")
    raise InputError(f"{output} names no format of this command. Use one of: {', '.join(known)}.")


def _lines(rows: Sequence[reading.Row], form: str, columns: Sequence[str]) -> Iterator[str]:
    if form == "jsonl":
        return (to_json(row) + "\n" for row in rows)
    names = list(dict.fromkeys(name for row in rows for name in row)) or columns
    cells = [[row.get(name) for name in names] for row in rows]
    if form == "table":
        return iter([table(names, ([str(x) for x in row] for row in cells))])
    return (csv_line(row, "\t" if form == "tsv" else ",") for row in [names, *cells])


def _write(parts: Iterable[str], output: Path | None, form: str) -> None:
    if output is None:
        show("".join(parts))
        return
    with cache.replacing(output) as scratch:
        scratch.write_bytes(codecs.BOM_UTF8 * (form in ("csv", "tsv")) + to_bytes("".join(parts)))


@click.command()
@click.argument("word")
@input_options
@click.option("--sense", metavar="ID", help="Only the uses of this sense or group.")
@grain_option
@click.option("--width", type=COUNT, default=40, show_default=True, help="Characters on each side.")
@_output_option
@click.option("--format", "form", type=click.Choice([*_FORMATS, "html"]))
@lang_option
@index_options
def concordance(
    word: str, sense: str | None, grain: reading.Grain, width: int, output: Path | None,
    form: str | None, **options: Any,
) -> None:  # fmt: skip
    """Show each use of WORD in its context, by sense."""
    form, records = _format(form, output, [*_FORMATS, "html"]), _prepare(options, output)
    index, lang = load_index(**options), options["lang"]
    rows = list(
        reading.concordance(index, word, records, sense=sense, grain=grain, width=width, lang=lang)
    )
    if not rows:
        click.echo(f"No use of {word!r:.80} was found.", err=True)
    key = "group" if grain == "coarse" else "sense"
    if form == "table":
        _write(reports.concordance_text(rows, key, width), output, form)
    elif form == "html":
        _write(reports.concordance_html(rows, key, word), output, form)
    else:
        _write(_lines(rows, form, reading.COLUMNS), output, form)


@click.command()
@input_options
@click.option("--lemma", metavar="WORD", help="Count only this word, which is far quicker.")
@click.option("--by", metavar="FIELD", help="Split the counts by a field, such as year or file.")
@grain_option
@click.option("--plot", type=PATH, help="Draw them into a PNG, SVG or PDF file as well.")
@_output_option
@click.option("--format", "form", type=click.Choice(_FORMATS))
@lang_option
@index_options
def count(
    lemma: str | None, by: str | None, grain: reading.Grain, plot: Path | None, output: Path | None,
    form: str | None, **options: Any,
) -> None:  # fmt: skip
    """Count the senses of a word, or of all words."""
    if plot and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"--plot takes a name that ends in {', '.join(_PICTURES)}.")
    if plot:
        require("matplotlib", "plot")
    form, records = _format(form, output, _FORMATS), _prepare(options, output, plot)
    rows = reading.count(
        load_index(**options), records, lemma=lemma, by=by, grain=grain, lang=options["lang"]
    )
    key = "group" if grain == "coarse" else "sense"
    _write(_lines(rows, form, ["lemma", key, "count", "share", "definition"]), output, form)
    if plot and not rows:
        raise InputError("Nothing was found, so there is nothing to plot.")
    if plot:
        reports.plot_counts(rows, key, by and next(iter(rows[0])), plot)


COMMANDS = [concordance, count]
