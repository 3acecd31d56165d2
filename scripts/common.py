"""What the measuring scripts share: data, tables, and intervals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from msgspec.structs import replace

from senseindex import SenseIndex
from senseindex._util import cache
from senseindex._util.source import Source
from senseindex.building.recipe import Data, Recipe, data_path
from senseindex.formats.evaluation import Outcome, outcomes
from senseindex.formats.unified import read_texts
from senseindex.text.tokens import join_tokens, tokenize

ALL = "english/ALL/ALL.data.xml"


def corpus(name: str) -> Path:
    """Such as "english/semeval2007", under `SENSEINDEX_DATA`."""
    return data_path(f"{name}/{Path(name).name}.data.xml")


def sentences(path: Path) -> list[str]:
    """A corpus's sentences as ordinary text."""
    texts = read_texts(Source(path))
    return [join_tokens([t.text for t in s], treebank=True)[0] for x in texts for s in x.sentences]


def held_out_semcor() -> Path:
    """The SemCor documents that en-small is not trained on, written in the unified format."""
    path = cache.home() / "development" / "held-out.data.xml"

    def write(scratch: Path) -> None:
        from senseindex.training.data.dataset import load_dataset

        config = Recipe.load("en-small").table(Data)
        data = load_dataset(replace(config, examples=False, glosses=False, plain=[]))
        documents, keys = dict[str, list[str]](), list[str]()
        for passage in (p for p in data.groups["semcor"] if p.document in data.held_out):
            tags = {tag.spans[0]: tag for tag in passage.tags}
            rest = [
                s for s in tokenize(passage.text) if not any(a < s[1] and s[0] < b for a, b in tags)
            ]
            parts = []
            for span in sorted([*tags, *rest]):
                text = escape(passage.text[slice(*span)])
                if tag := tags.get(span):
                    about = f'id="t{len(keys)}" lemma={quoteattr(tag.lemma)} pos="{tag.pos}"'
                    parts.append(f"<instance {about}>{text}</instance>")
                    own = (data.wordnet.key(tag.lemma, row) for row in tag.rows)
                    keys.append(f"t{len(keys)} {' '.join(own)}\n")
                else:
                    parts.append(f"<wf>{text}</wf>")
            documents.setdefault(passage.document, []).append(
                f"<sentence>{''.join(parts)}</sentence>"
            )
        path.with_name("held-out.gold.key.txt").write_text("".join(keys), "utf-8")
        texts = "".join(f"<text>{''.join(own)}</text>" for own in documents.values())
        scratch.write_text(f"<corpus>{texts}</corpus>", "utf-8")

    return cache.cached(path, write)


def english_development() -> dict[str, Path]:
    named = {"SE07": "english/semeval2007", "PMB": "multilingual/pmb-en-dev"}
    return {**{name: corpus(path) for name, path in named.items()}, "SemCor": held_out_semcor()}


def remember_encodings() -> None:
    """Run each encoder once on each window, however many settings are then tried."""
    from senseindex.encoders.pretrained import PretrainedEncoder
    from senseindex.encoders.student import StudentEncoder

    def remembering(encode: Any) -> Any:
        known: dict[Any, Any] = {}

        def wrapper(self: Any, words: Sequence[str], spaced: Iterable[bool] = ()) -> Any:
            key = (id(self), tuple(words), flags := tuple(spaced))
            if key not in known:
                known[key] = self, encode(self, words, flags)
            return known[key][1]

        return wrapper

    summary, summaries = StudentEncoder.summary, dict[Any, Any]()

    def remembered(self: Any, words: Sequence[str]) -> Any:
        if (key := (id(self), *words)) not in summaries:
            summaries[key] = self, summary(self, words)
        return summaries[key][1]

    StudentEncoder.summary = remembered  # type: ignore[method-assign]
    for kind in (StudentEncoder, PretrainedEncoder):
        kind.encode = remembering(kind.encode)  # type: ignore[method-assign]


def results(index: SenseIndex, path: Path, **options: Any) -> list[Outcome]:
    return list(outcomes(index, path, **options))


def recall(found: Sequence[Outcome]) -> float:
    return 100 * sum(x.right for x in found) / max(1, len(found))


def difference(right: Sequence[bool], base: Sequence[bool]) -> str:
    """The change in per cent right, with a 95% paired bootstrap interval over instances."""
    changes = 100 * (np.array(right, float) - np.array(base, float))
    draws = np.random.default_rng(0).choice(changes, (2000, len(changes))).mean(axis=1)
    low, high = np.percentile(draws, [2.5, 97.5])
    return f"{changes.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def print_row(*cells: Any) -> None:
    print(
        "|",
        " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))
