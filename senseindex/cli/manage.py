"""The commands that make, fetch and serve indices."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

import click

from senseindex import InputError, SenseIndex
from senseindex.cli import options as shared
from senseindex.cli.options import COUNT, PATH
from senseindex.errors import require
from senseindex.text.languages import LANGUAGES, language_code

log = logging.getLogger(__name__)
_out_option = click.option("--out", type=PATH, required=True, help="The folder to write.")


@click.command()
@click.argument("recipe")
@_out_option
@click.option(
    "--checkpoint",
    default="checkpoint",
    metavar="DIR",
    help="What the recipe goes on from; by default the shipped one.",
)
def train(recipe: str, out: Path, checkpoint: str) -> None:
    """Train RECIPE, a TOML file or a shipped recipe's name. Run it again to resume."""
    from senseindex.building.recipe import Recipe

    loaded = Recipe.load(recipe)
    for module in ("torch", "transformers", "h5py", "onnx"):
        require(module, "build")
    from senseindex.training.run import train as run

    run(loaded, out, checkpoint)
    log.info("Wrote %s. Next: senseindex build %s --checkpoint %s --out INDEX", out, recipe, out)


@click.command()
@click.argument("recipe", required=False)
@_out_option
@click.option("--checkpoint", metavar="DIR", help="What `train` wrote; by default the shipped one.")
@click.option(
    "--from", "parent", metavar="NAME|DIR", help="Change an existing index, in place of RECIPE."
)
@click.option(
    "--clusters", metavar="KIND", help="csi, supersenses, groups, domains, kmeans or none."
)
@click.option("--csi", type=PATH, help="CSI's zip or text file, in place of downloading it.")
@click.option("--add", type=PATH, help="With --from: a CSV file of your own senses.")
@click.option(
    "--standalone", is_flag=True, help="With --add: write a whole index, and not a small layer."
)
@click.option("--wordnet", type=PATH, help="With --from: a WN-LMF file, in place of WordNet 3.0.")
@click.option("--dictionary", type=PATH, help="With --from: a CSV file of the only senses to have.")
@click.option("--encoding", help="That file's encoding, if not Unicode or Windows-1252.")
def build(
    recipe: str | None,
    out: Path,
    checkpoint: str | None,
    parent: str | None,
    clusters: str | None,
    csi: Path | None,
    add: Path | None,
    encoding: str | None,
    **inventory: Any,
) -> None:
    """Embed WordNet into an index by RECIPE, or make one --from another."""
    from senseindex.building import index
    from senseindex.building.recipe import Recipe

    if recipe and not (parent or add or any(inventory.values())):
        index.build(
            Recipe.load(recipe),
            out,
            checkpoint or "checkpoint",
            clusters or ("csi" if csi else None),
            csi,
        )
    elif parent and not (recipe or checkpoint):
        index.derive(parent, out, clusters, csi, add, encoding, **inventory)
    else:
        raise InputError(
            "Use `build RECIPE [--checkpoint DIR]`, or `build --from NAME [--add FILE]`."
        )
    log.info("Wrote %s. Use it with --index %s", out, out)


@click.command()
@click.argument("name")
@click.argument("more", nargs=-1, metavar="")
@click.option(
    "--lang", "langs", multiple=True, help="Languages to prepare: --lang it de, or --lang all."
)
def download(name: str, more: tuple[str, ...], langs: tuple[str, ...]) -> None:
    """Prepare en-large or multi now, for an image or a machine that will be offline."""
    codes = [code for item in (*langs, *more) for code in item.replace(",", " ").split()]
    codes = list(LANGUAGES) if "all" in codes else list(map(language_code, codes))
    index = SenseIndex.load(name)
    for code in dict.fromkeys(["en", *codes]):
        index.prepare(code)
    log.info("%s is ready%s.", name, f" for {', '.join(codes)}" if codes else "")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--workers", type=COUNT, default=1, help="Processes, which share the mapped index.")
@click.option(
    "--max-body", type=COUNT, default=1_000_000, show_default=True, help="Bytes in a request."
)
@click.option(
    "--max-documents", type=COUNT, default=256, show_default=True, help="Texts for annotate-many."
)
@click.option(
    "--max-queue", type=COUNT, default=128, show_default=True, help="Requests at work or waiting."
)
@click.option(
    "--timeout",
    type=COUNT,
    default=20,
    show_default=True,
    help="Seconds for a body to arrive, a client to read on, and a shutdown.",
)
@click.option(
    "--api-key", envvar="SENSEINDEX_API_KEY", help="Ask for this key; or set SENSEINDEX_API_KEY."
)
@click.option(
    "--cors", multiple=True, metavar="ORIGIN", help="Let pages from this origin call the API."
)
@shared.index_options
def serve(
    host: str, port: int, workers: int, max_body: int, max_documents: int, max_queue: int,
    timeout: int, api_key: str | None, cors: tuple[str, ...], **options: Any,
) -> None:  # fmt: skip
    """Serve the API and the web page. LANGUAGES="EN FR" loads languages at the start."""
    for module in ("fastapi", "fastapi_offline", "uvicorn", "prometheus_client"):
        require(module, "serve")
    from senseindex.server.config import Config
    from senseindex.server.run import run

    languages = list(map(language_code, os.environ.get("LANGUAGES", "").replace(",", " ").split()))
    limits = (max_body, max_documents, max_queue)
    config = Config(
        shared.load_arguments(**options), languages, *limits, api_key, list(cors), workers, timeout
    )
    run(config, host, port)


COMMANDS = [train, build, download, serve]
