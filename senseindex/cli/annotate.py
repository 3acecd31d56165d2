"""`senseindex annotate`."""

from __future__ import annotations

import codecs
import logging
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from senseindex import InputError, OutputError, __version__
from senseindex._util import checks
from senseindex._util.cpus import usable_cpus
from senseindex._util.source import COMPRESSED_SUFFIXES
from senseindex.cli.options import PATH, index_options, inventory_option, lang_option, load_index
from senseindex.cli.reading import Input, grain_option, input_options, warn_unless_english
from senseindex.errors import require
from senseindex.formats.readers import ONE_DOCUMENT
from senseindex.formats.records import Record, suffix_of
from senseindex.formats.typed import CONVERTERS
from senseindex.formats.writers import FORMATS, Writer
from senseindex.jobs.output import ConvertedOutput, FileOutput, Output, journal_path
from senseindex.jobs.run import Job, Runner, run_here
from senseindex.jobs.work import Work
from senseindex.text.languages import language_or_auto

log = logging.getLogger(__name__)


def _format_for(output: Path | None, kind: str) -> str:
    """By the output's name; else CoNLL-U for CoNLL-U; else the table."""
    suffix = suffix_of(output)[1:] if output else ""
    return suffix if suffix in FORMATS else "conllu" if kind == "conllu" else "table"


def _is_finished(output: Path, given: Input) -> bool:
    """A job removes its journal when it ends, so an output without one is whole."""
    if not output.is_file() or journal_path(output).exists():
        return False
    if any(file and file.stat().st_mtime_ns > output.stat().st_mtime_ns for file in given.files):
        raise OutputError(
            f"{output} is finished, and older than the input. Run without --resume to replace it."
        )
    return True


def _open_output(output: Path | None, form: str, about: Any, resume: bool) -> Output:
    is_device = output is not None and output.exists() and not output.is_file()
    if form in CONVERTERS:
        convert, module, extra = CONVERTERS[form]
        if output is None or is_device or output.suffix.lower() in COMPRESSED_SUFFIXES:
            raise InputError(f"--format {form} needs a plain file as --output.")
        require(module, extra)
        return ConvertedOutput(output, about, convert, resume=resume)
    if output and is_device:
        return Output(click.get_current_context().with_resource(output.open("wb")))
    return FileOutput(output, about, resume=resume) if output else Output()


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
@input_options
@click.option("--output", type=PATH, help="A file to write, in place of standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS),
    help="By default from --output's name, else table.",
)
@lang_option
@grain_option
@click.option("--sentences", is_flag=True, help="Give each row of a CSV its sentence.")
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
    text: str | None, output: Path | None, form: str | None, lang: str | None, grain: str,
    sentences: bool, workers: int | None, cluster: str | None, resume: bool, **options: Any,
) -> None:  # fmt: skip
    """Give a sense to each content word of TEXT, of --input, or of standard input."""
    if text is not None and options["source"] is not None:
        raise InputError("Give TEXT or --input, not both.")
    if text is None and options["source"] is None and sys.stdin and sys.stdin.isatty():
        raise InputError(
            'Give some text: senseindex annotate "She sat on the bank.", or --input FILE.'
        )
    given, output = Input.of(options), None if str(output) == "-" else output
    if resume and not (given.source and output):
        raise InputError("--resume needs a file or folder as --input, and a file as --output.")
    lang = lang and language_or_auto(lang)
    kind = (
        "text"
        if text is not None
        else "folder"
        if given.root
        else given.reading.format_of(given.source)
    )
    if output and text is None:
        given.refuse_overwrite(output)
    if output and resume and _is_finished(output, given):
        log.info("%s is finished already. Run without --resume to replace it.", output)
        return
    if cluster or workers is not None:
        options["threads"] = options["threads"] or 1
    index = load_index(lang=lang, **options)
    writer = Writer(
        form or _format_for(output, kind), kind not in ONE_DOCUMENT, (), grain, sentences
    )
    about = [__version__, given.reading, writer, lang, options["inventory"], index.info()]
    target = _open_output(output, writer.format, about, resume)
    job = Job(Work(index, writer, lang), target, _runner(workers, cluster), given.skip_bad)
    if isinstance(target, FileOutput):
        job.mark = codecs.BOM_UTF8 * (
            writer.format in ("csv", "tsv")
        )  # Excel needs it to read UTF-8
    elif given.source is None and job.runner is run_here:
        job.batch_records = 1  # in a pipeline, answer each line as it comes
    records = (
        given.records() if text is None else iter([Record("TEXT", "text", checks.text(text), {})])
    )
    job.run(records if lang else warn_unless_english(index, records))


COMMANDS = [annotate]
