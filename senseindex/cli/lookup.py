"""The commands that look things up, and `evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from senseindex import InputError, Sense
from senseindex.cli import options as shared
from senseindex.cli.options import COUNT, PATH, load_index, show, show_json
from senseindex.cli.reading import grain_option
from senseindex.formats.writers import table

_k_option = click.option("-k", "--k", type=COUNT, default=10, help="How many senses to show.")


def _show_nearest(found: list[tuple[Sense, float]], as_json: bool) -> None:
    if as_json:
        show_json([{"sense": sense.to_dict(), "score": score} for sense, score in found])
    else:
        show(
            table(
                ("sense", "score", "definition"),
                ((s.name, f"{x:.2f}", s.definition) for s, x in found),
            )
        )


@click.command()
@click.argument("word")
@click.option("--pos", help="Only this part of speech: NOUN, NN or n.")
@shared.lang_option
@shared.inventory_option
@shared.index_option
@shared.json_option
@grain_option
def senses(word: str, pos: str | None, as_json: bool, grain: str, **options: Any) -> None:
    """List the senses that WORD may have."""
    index, lang = load_index(**options), options["lang"] or "en"
    found, groups = index.senses(word, pos, lang=lang), index.groups(word, pos, lang=lang)
    if as_json:
        show_json([item.to_dict() for item in (groups if grain == "coarse" else found)])
    elif found and grain == "coarse":
        rows = (
            (x.name * (s == x.senses[0]), s.name, s.definition) for x in groups for s in x.senses
        )
        show(table(("group", "sense", "definition"), rows))
    elif found:
        show(
            table(
                ("sense", "offset", "definition"),
                ((s.name, s.offset or "", s.definition) for s in found),
            )
        )
    else:
        raise InputError(f"The lexicon has no senses for {word!r:.80}. Try `senseindex search`.")


@click.command()
@click.argument("text")
@_k_option
@shared.index_option
@shared.json_option
def search(text: str, k: int, as_json: bool, **options: Any) -> None:
    """Find the senses that an English description, TEXT, fits best."""
    _show_nearest(load_index(**options).search(text, k), as_json)


@click.command()
@click.argument("sense")
@_k_option
@shared.index_option
@shared.json_option
def similar(sense: str, k: int, as_json: bool, **options: Any) -> None:
    """Find the senses nearest to SENSE: a name, offset, sense key or BabelNet id."""
    _show_nearest(load_index(**options).similar(sense, k), as_json)


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_flat(item)}" for key, item in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


@click.command()
@click.option("--lang", help="Show this language's lexicon as well.")
@shared.index_option
@shared.json_option
def info(name: str, lang: str | None, as_json: bool) -> None:
    """Describe an index: senses, format, space, clusters, training data and licences."""
    from senseindex.store.folder import Folder, describe

    about = (
        load_index(name=name).info()
        if "base" in (folder := Folder.open(name)).manifest
        else describe(folder)
    )
    if lang and lang.lower() != "en":
        about["lexicon"] = {s["name"]: s["licence"] for s in load_index().lexicon_sources(lang)}
    if as_json:
        show_json(about)
    else:
        rows = [(key.replace("_", " "), _flat(value)) for key, value in about.items()]
        show(table(("index", about["name"]), [row for row in rows if row[0] != "name"]))


@click.command()
@click.argument("data", type=PATH)
@click.option("--gold", type=PATH, help="The key file, if it does not lie beside DATA.")
@click.option("--raw", is_flag=True, help="Hide tokens, lemmas and tags, and start from text.")
@click.option("--first-sense", is_flag=True, help="Score the lexicon's first sense, as a baseline.")
@shared.lang_option
@shared.inventory_option
@shared.json_option
@grain_option
@shared.index_options
def evaluate(
    data: Path,
    gold: Path | None,
    raw: bool,
    first_sense: bool,
    grain: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Score an index on DATA, a corpus in the unified WSD format."""
    from senseindex.formats.evaluation import outcomes, report

    index = load_index(**options)
    result = report(
        list(
            outcomes(
                index,
                data,
                gold,
                raw=raw,
                lang=options["lang"],
                first_sense=first_sense,
                grain=grain,
            )
        )
    )
    if as_json:
        show_json(result)
        return
    rows = [
        (
            name,
            str(part["instances"]),
            *(f"{part[key]:.1f}" for key in ("precision", "recall", "f1")),
        )
        for name, part in {"all": result, **result["breakdown"]}.items()
    ]
    show(table(("", "instances", "precision", "recall", "F1"), rows))
    if not first_sense:
        show(f"\nExpected calibration error: {result['calibration_error']:.3f}\n")


COMMANDS = [senses, search, similar, info, evaluate]
