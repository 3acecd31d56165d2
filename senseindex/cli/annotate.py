"""`senseindex annotate`."""

from __future__ import annotations

import codecs
import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

from senseindex import InputError, OutputError, __version__
from senseindex._util import checks
from senseindex._util.cpus import usable_cpus
from senseindex.cli.options import PATH, index_options, inventory_option, lang_option, load_index
from senseindex.formats.readers import READERS, Reading, Record, list_files, read_records
from senseindex.formats.writers import FORMATS, Writer
from senseindex.jobs.output import FileOutput, Output
from senseindex.jobs.run import Job, Runner, run_here
from senseindex.jobs.work import Work
from senseindex.text.languages import language_code


def _refuse_overwrite(output: Path, source: Path | None, files: Iterable[Path | None]) -> None:
    if source and source.is_dir() and output.resolve().is_relative_to(source.resolve()):
        raise OutputError(f"{output} is inside the input folder. Choose an --output outside it.")
    if output.is_file():
        for file in files:
            if os.path.samestat(file.stat() if file else os.fstat(0), output.stat()):
                raise OutputError(f"{output} is the input. Choose another --output.")


def _format_for(output: Path | None, kind: str) -> str:
    """By the output's name; else CoNLL-U for CoNLL-U; else the table."""
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix[1:] if output else ""
    return suffix if suffix in FORMATS else "conllu" if kind == "conllu" else "table"


def _runner(workers: int | None, cluster: str | None) -> Runner:
    if cluster:
        from senseindex.integrations.ray import run_on_ray

        return partial(run_on_ray, address=cluster, workers=workers)
    if workers in (None, 1):
        return run_here
    from senseindex.jobs.pool import run_in_processes

    return partial(run_in_processes, workers=workers or usable_cpus())


@click.command()
@click.argument("text", required=False)
@click.option("--input", "source", type=PATH, help="A file, a folder, or - for standard input.")
@click.option("--output", type=PATH, help="A file to write, in place of standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS),
    help="By default from --output's name, else table.",
)
@lang_option
@click.option(
    "--input-format", type=click.Choice(list(READERS)), help="By default from the file's name."
)
@click.option("--column", help="The field that holds the text, if not 'text'.")
@click.option("--encoding", help="The input's encoding, if not Unicode or Windows-1252.")
@click.option("--delimiter", help="The CSV delimiter, if it is not found right.")
@click.option(
    "--on-error",
    type=click.Choice(["stop", "skip"]),
    default="stop",
    help="What a bad record does.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=0),
    is_flag=False,
    flag_value=0,
    help="Processes, of one thread each; with no number, one a core.",
)
@click.option("--ray", "cluster", metavar="ADDRESS", help="Run on this Ray cluster.")
@click.option("--resume", is_flag=True, help="Go on with a job that stopped.")
@inventory_option
@index_options
def annotate(
    text: str | None,
    source: Path | None,
    output: Path | None,
    form: str | None,
    lang: str | None,
    input_format: str | None,
    column: str | None,
    encoding: str | None,
    delimiter: str | None,
    on_error: str,
    workers: int | None,
    cluster: str | None,
    resume: bool,
    **options: Any,
) -> None:
    """Give a sense to each content word of TEXT, of --input, or of standard input."""
    if text is not None and source is not None:
        raise InputError("Give TEXT or --input, not both.")
    if text is None and source is None and sys.stdin.isatty():
        raise InputError(
            'Give some text: senseindex annotate "She sat on the bank.", or --input FILE.'
        )
    source, output = (None if str(path) == "-" else path for path in (source, output))
    delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError("--delimiter takes one character, or 'tab'.")
    if resume and not (source and output):
        raise InputError("--resume needs a file or folder as --input, and a file as --output.")
    lang = lang and language_code(lang)
    reading = Reading(input_format, column, encoding, delimiter)
    files: list[Path | None] = [*list_files(source, reading)] if source else [None] * (text is None)
    root = source if source and source.is_dir() else None
    kind = "text" if text is not None else "folder" if root else reading.format_of(source)
    if output:
        _refuse_overwrite(output, source, files)
    if cluster or workers is not None:
        options["threads"] = options["threads"] or 1
    index = load_index(lang=lang, **options)
    writer = Writer(form or _format_for(output, kind), several=kind != "text")
    job = Job(Work(index, writer, lang), Output(), _runner(workers, cluster), on_error == "skip")
    if output and output.exists() and not output.is_file():
        job.output = Output(click.get_current_context().with_resource(output.open("wb")))
    elif output:
        stamps = [
            (file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file
        ]
        about = [__version__, stamps, reading, writer, lang, options["inventory"], index.info()]
        job.output = FileOutput(output, about, resume=resume)
        job.mark = codecs.BOM_UTF8 * (writer.format == "csv")  # Excel needs it to read UTF-8
    elif files == [None] and job.runner is run_here:
        job.batch_records = 1  # in a pipeline, answer each line as it comes
    job.run(
        read_records(files, reading, root)
        if text is None
        else [Record("TEXT", "text", checks.text(text), {})]
    )


COMMANDS = [annotate]
