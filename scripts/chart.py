"""Draw the README's chart from docs/benchmark.json: `python -m scripts.chart`."""

from __future__ import annotations

import json
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"
OURS, OTHERS = "#1a5fc4", "#59616c"
LABELS = {
    "en-small": "senseindex en-small",
    "en-large": "senseindex en-large",
    "AMuSE-WSD small": "AMuSE-WSD small",
    "bi-encoder": "bi-encoder (SACE)",
    "cross-encoder": "cross-encoder (GlossBERT)",
    "NLTK Lesk": "NLTK Lesk",
}


def main() -> None:
    systems = json.loads((DOCS / "benchmark.json").read_text())["systems"]
    figure, axes = plt.subplots(figsize=(8.5, 4.2), layout="constrained")
    for name, label in LABELS.items():
        own, colour = systems[name], OURS if label.startswith("senseindex") else OTHERS
        x, y = own["1"]["median"], own["f1"]
        axes.scatter(
            x,
            y,
            s=70,
            edgecolors=colour,
            facecolors="white" if own["published"] else colour,
            zorder=3,
        )
        text = f"{label}\n{y:.1f} F1, {x:,.{int(x < 10)}f} ms"
        lift = -26 if own["published"] and name != "bi-encoder" else 9
        axes.annotate(
            text, (x, y), (0, lift), textcoords="offset points", ha="center", color=colour, size=9
        )
    axes.set(xscale="log", xlim=(0.25, 60_000), ylim=(40, 90), ylabel="F1 on ALL")
    axes.set_xlabel(
        "Median time for a sentence on one CPU thread, ms. Hollow: a timed shape, with its published F1."
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eeeeee")
    figure.savefig(DOCS / "chart.png", dpi=130)


if __name__ == "__main__":
    main()
