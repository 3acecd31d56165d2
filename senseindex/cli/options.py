"""Options that several commands share, and the index that they open."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from senseindex import InputError, SenseIndex
from senseindex.formats.writers import to_bytes
from senseindex.settings import CHOICES

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=1)

index_option = click.option(
    "--index",
    "name",
    default="en-small",
    metavar="NAME|DIR",
    help="en-small (the default), en-modern, en-large, multi, or a folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
lang_option = click.option(
    "--lang", help="The language: en unless given, or a corpus's own; auto detects it."
)
inventory_option = click.option(
    "--inventory", type=PATH, help="Your own candidate senses for --lang."
)


def index_options(command: F) -> F:
    """All that `load_index` takes, but the language."""
    options = [
        index_option,
        click.option("--threads", type=COUNT, help="Threads for the encoder."),
        click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu"),
        click.option("--min-probability", type=float, help="Give no sense to a word below this."),
        click.option(
            "--min-fit", type=float, help="Give no sense to a word whose fit is below this."
        ),
        click.option(
            "--context",
            type=click.Choice(CHOICES["context"]),
            help="What the encoder reads with a sentence.",
        ),
        click.option(
            "--preprocessor",
            type=click.Choice(CHOICES["preprocessor"]),
            help="What finds tokens, tags and lemmas.",
        ),
        click.option(
            "--set",
            "changes",
            multiple=True,
            metavar="NAME=VALUE",
            help="Change any other setting.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _value(text: str) -> Any:
    """A number, true or false where the text spells one, else the text."""
    for parse in (json.loads, float):
        with suppress(ValueError):
            return parse(text.lower())
    return text


def load_arguments(
    changes: tuple[str, ...] = (),
    inventory: Path | None = None,
    lang: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The keywords for `SenseIndex.load`."""
    arguments = {key: value for key, value in options.items() if value is not None}
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {change!r}.")
        arguments[key.replace("-", "_")] = _value(value)
    if inventory and not lang:
        raise InputError("--inventory needs --lang.")
    return {**arguments, "inventories": {lang: inventory}} if inventory else arguments


def load_index(**options: Any) -> SenseIndex:
    return SenseIndex.load(**load_arguments(**options))


def show(text: str) -> None:
    """Write UTF-8 whatever the terminal's locale."""
    sys.stdout.buffer.write(to_bytes(text))


def show_json(value: Any) -> None:
    show(json.dumps(value, ensure_ascii=False, indent=2) + "\n")
