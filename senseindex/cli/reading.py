"""The input of a command that reads a corpus."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from senseindex import InputError, OutputError, SenseIndex
from senseindex.cli.options import PATH, F
from senseindex.formats.readers import READERS, list_files, read_records
from senseindex.formats.records import Reading, Record
from senseindex.text.languages import LANGUAGES, detect
from senseindex.text.tokens import tokenize

log = logging.getLogger(__name__)
_SAMPLE_CHARACTERS, _LEAST_WORDS, _KNOWN_IN_ENGLISH = 500, 4, 0.45

grain_option = click.option(
    "--grain",
    type=click.Choice(["fine", "coarse"]),
    default="fine",
    help="Report senses, or their groups.",
)


def input_options(command: F) -> F:
    """All that `Input.of` takes."""
    options = [
        click.option(
            "--input", "source", type=PATH, help="A file, a folder, or - for standard input."
        ),
        click.option(
            "--input-format",
            type=click.Choice(list(READERS)),
            help="By default from the file's name.",
        ),
        click.option("--column", help="The field that holds the text, if not 'text'."),
        click.option("--encoding", help="The input's encoding, if not Unicode or Windows-1252."),
        click.option("--delimiter", help="The CSV delimiter, if it is not found right."),
        click.option(
            "--on-error",
            type=click.Choice(["stop", "skip"]),
            default="stop",
            help="What a bad record does.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@dataclass(frozen=True)
class Input:
    source: Path | None  # None for standard input
    reading: Reading
    files: list[Path | None]
    skip_bad: bool

    @classmethod
    def of(cls, options: dict[str, Any]) -> Input:
        """Take `input_options` out of a command's keywords."""
        source, delimiter = options.pop("source"), options.pop("delimiter")
        source = None if str(source) == "-" else source
        delimiter = "\t" if delimiter in ("\\t", "tab") else delimiter
        if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
            raise InputError("--delimiter takes one character, or 'tab'.")
        reading = Reading(
            *map(options.pop, ("input_format", "column", "encoding")), delimiter=delimiter
        )  # type: ignore[misc]
        files: list[Path | None] = [*list_files(source, reading)] if source else [None]
        return cls(source, reading, files, options.pop("on_error") == "skip")

    @property
    def root(self) -> Path | None:
        return self.source if self.source and self.source.is_dir() else None

    def records(self) -> Iterator[Record]:
        return read_records(self.files, self.reading, self.root)

    def refuse_overwrite(self, output: Path) -> None:
        if self.root and output.resolve().is_relative_to(self.root.resolve()):
            raise OutputError(
                f"{output} is inside the input folder. Choose an --output outside it."
            )
        for file in self.files if output.is_file() else ():
            if os.path.samestat(file.stat() if file else os.fstat(0), output.stat()):
                raise OutputError(f"{output} is the input. Choose another --output.")


def warn_unless_english(index: SenseIndex, records: Iterable[Record]) -> Iterator[Record]:
    """Judge by the first text. The detector is slow to load, so the lexicon has the first say."""
    for number, record in enumerate(records):
        if number == 0 and record.kind == "text":
            text = record.content[:_SAMPLE_CHARACTERS]
            words = [
                word for a, b in tokenize(text) if len(word := text[a:b]) > 3 and word.isalpha()
            ]
            known = sum(bool(index.senses(word)) for word in words)
            unlikely = len(text.split()) >= _LEAST_WORDS and known < _KNOWN_IN_ENGLISH * len(words)
            if unlikely and (lang := detect(text)) != "en":
                name = LANGUAGES[lang][0]
                log.warning(
                    "This looks like %s, and is read as English. Add --lang %s.", name, lang
                )
        yield record
