"""The `senseindex` command."""

from __future__ import annotations

import logging
import os
import sys

import click

from senseindex import SenseIndexError, __version__
from senseindex.cli import annotate, corpus, lookup, manage
from senseindex.formats.writers import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="senseindex")
def cli() -> None:
    """Word sense disambiguation in milliseconds on a CPU.

    Try: senseindex annotate "She sat on the bank of the river."
    """


for _module in (annotate, corpus, lookup, manage):
    for _command in _module.COMMANDS:
        cli.add_command(_command)


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def main() -> None:
    """Run the command. A user's mistake ends in one line on standard error, never a traceback."""
    log = logging.getLogger("senseindex")
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    log.addHandler(handler)
    if sys.stdout is None:
        sys.exit("Error: standard output is closed.")
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        cli.main(prog_name="senseindex", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        _fail(error.format_message(), 2, "")
    except click.ClickException as error:
        _fail(" ".join(error.format_message().split()), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("Interrupted.", 130, "")
    except BrokenPipeError:
        _silence()
    except (SenseIndexError, OSError) as error:
        _fail(" ".join(str(error).split()), 1)


def _silence() -> None:
    """Keep Python from failing again as it flushes standard output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int, prefix: str = "Error: ") -> None:
    print(prefix + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        _silence()
    sys.exit(status)
