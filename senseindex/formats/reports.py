"""A concordance for the terminal or a browser, and a chart of counts."""

from __future__ import annotations

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from senseindex.errors import require
from senseindex.formats.writers import POOR_FIT, printable

Row = Mapping[str, Any]
PLACE_FIELDS = ("file", "sheet", "chapter", "page", "cue_start", "row", "line")
PLOTTED_MEANINGS, LABELLED_VALUES = 8, 30
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 78rem; padding: 0 1rem }
h2 { font-size: 1.05rem; margin: 2rem 0 .3rem }
h2 span, td.place, td.sure { color: #555; font-weight: normal }
section { overflow-x: auto } table { border-collapse: collapse; width: 100% }
td { padding: .1rem .3rem; white-space: pre } tr:nth-child(even) { background: #f4f4f4 }
td.left { text-align: right; width: 42% } td.right { width: 42% }
td.word { font-weight: bold; text-align: center }
"""


def _by_meaning(rows: Sequence[Row], key: str) -> list[tuple[str, list[Row]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return sorted(groups.items(), key=lambda pair: -len(pair[1]))


def _place(row: Row) -> str:
    named = [f"{'' if x == 'file' else x + ' '}{row[x]}" for x in PLACE_FIELDS if x in row]
    unnamed = [] if named else [f"document {row['document']}"]
    return ", ".join([*named, *unnamed, f"at {row['start']}"])


def _sureness(row: Row) -> str:
    return f"{row['probability']:.2f}" + " poor fit" * (row["fit"] < POOR_FIT)


def concordance_text(rows: Sequence[Row], key: str, width: int) -> Iterator[str]:
    for name, uses in _by_meaning(rows, key):
        yield f"{printable(name)} ({len(uses):,}): {printable(uses[0]['definition'])}\n"
        longest = max(len(row["word"]) for row in uses) + width + 2
        for row in uses:
            context = f"{row['left']:>{width}}" + f"[{row['word']}]{row['right']}".ljust(longest)
            yield printable(f"  {context}  {_sureness(row)}  {_place(row)}") + "\n"
        yield "\n"


def concordance_html(rows: Sequence[Row], key: str, word: str) -> Iterator[str]:
    """One file, with no script and nothing to fetch."""
    title, groups = escape(f"Uses of “{word}”"), _by_meaning(rows, key)
    yield '<!doctype html><html lang="en"><meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width">'
    yield f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1><ul>"
    headings = [
        f"{escape(name)} <span>({len(uses):,}) {escape(uses[0]['definition'])}</span>"
        for name, uses in groups
    ]
    yield from (f'<li><a href="#m{number}">{x}</a></li>' for number, x in enumerate(headings))
    yield "</ul>"
    for number, (heading, (_, uses)) in enumerate(zip(headings, groups, strict=True)):
        yield f'<h2 id="m{number}">{heading}</h2><section><table>'
        for row in uses:
            cells = {x: row[x] for x in ("left", "word", "right")} | {
                "sure": _sureness(row),
                "place": _place(row),
            }
            yield (
                "<tr>"
                + "".join(f'<td class="{k}">{escape(v)}</td>' for k, v in cells.items())
                + "</tr>\n"
            )
        yield "</table></section>"


def plot_counts(rows: Sequence[Row], key: str, by: str | None, path: Path) -> None:
    """Bars for the commonest meanings; with `by`, stacked for each of that field's values."""
    matplotlib = require("matplotlib", "plot")
    totals: Counter[str] = Counter()
    for row in rows:
        totals[row[key]] += row["count"]
    shown = [name for name, _ in totals.most_common(PLOTTED_MEANINGS)]
    labels = {
        x[key]: f"{x['lemma']}: {textwrap.shorten(x['definition'], 50, placeholder='…')}"
        for x in rows
    }
    with matplotlib.rc_context({"text.parse_math": False}):  # a "$" in a field is only text
        figure = require("matplotlib.figure", "plot").Figure((10, 5), layout="constrained")
        axes = figure.subplots()
        if by is None:
            axes.barh(
                range(len(shown)), [totals[x] for x in shown], tick_label=[labels[x] for x in shown]
            )
            axes.invert_yaxis()
        else:
            values = list(dict.fromkeys(str(row[by]) for row in rows))
            heights: Counter[tuple[str | None, str]] = Counter()
            for row in rows:
                heights[row[key] if row[key] in shown else None, str(row[by])] += row["count"]
            bottoms = [0] * len(values)
            for name in [*shown, *([None] if len(totals) > len(shown) else [])]:
                bars = [heights[name, value] for value in values]
                axes.bar(range(len(values)), bars, bottom=bottoms, label=labels.get(name, "other"))
                bottoms = [a + b for a, b in zip(bottoms, bars, strict=True)]
            ticks = range(0, len(values), len(values) // LABELLED_VALUES + 1)
            axes.set_xticks(ticks, [values[i][-30:] for i in ticks], rotation=45, ha="right")
            axes.set_xlabel(by)
            figure.legend(loc="outside right upper", frameon=False)
        counted = axes.xaxis if by is None else axes.yaxis
        counted.set_label_text("uses")
        counted.get_major_locator().set_params(integer=True)
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path)
