"""Measure on the written corpus's held-out sentences: `python -m scripts.written [INDEX] [--tune]`.

`--tune` prints the weights of `fit` for a recipe. They are fitted on half of the words, by hash,
and `fit` is measured on the other half.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import click
import numpy as np

from scripts.common import print_header, print_row
from senseindex import Mention, Sense, SenseIndex
from senseindex._util.types import Array
from senseindex.candidates import Candidates
from senseindex.inventories.written import ModernSense, WrittenSense, read_part, unbracket
from senseindex.scoring.fit import fit_features, fit_logits
from senseindex.store.folder import bundled

CORPUS = bundled("build") / "corpus"
MISSING_SHARE = 0.25  # of the uses that `fit` is calibrated for; software texts have a third
FALSE_ALARMS = 0.1


class Use(NamedTuple):
    text: str
    start: int
    end: int
    lemma: str
    pos: str
    sense: str

    def mention(self, index: SenseIndex, before: str = "", after: str = "") -> Mention | None:
        text, shift = before + self.text + after, len(before)
        return index.disambiguate(text, self.start + shift, self.end + shift, self.lemma, self.pos)

    def is_right(self, index: SenseIndex, before: str = "", after: str = "") -> bool:
        mention = self.mention(index, before, after)
        return mention is not None and mention.sense == index.sense(self.sense)


def _use(sentence: str, lemma: str, pos: str, sense: str) -> Use:
    text, spans = unbracket(sentence)
    return Use(text, spans[0][0], spans[-1][1], lemma, pos, sense)


def held_out() -> Iterator[Use]:
    for _, x in read_part(CORPUS / "senses", WrittenSense):
        if x.held_out is not None:
            lemma, _, rest = x.key.partition("%")
            yield _use(x.sentences[x.held_out], lemma, "nvara"[int(rest[0]) - 1], x.key)


def modern(*, all_meanings: bool = False) -> Iterator[Use]:
    for _, x in read_part(CORPUS / "modern", ModernSense):
        if x.held_out is not None or all_meanings:
            yield _use(x.sentences[x.held_out or 0], x.lemma, x.pos, x.id)


def per_cent(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return f"{100 * sum(listed) / max(1, len(listed)):.1f} of {len(listed):,}"


def overridden(index: SenseIndex, right: Sequence[Use]) -> Iterator[bool]:
    """For pairs of sentences with two senses of one word: whether joined they get just one."""
    by_word = defaultdict(list)
    for use in right:
        by_word[use.lemma, use.pos].append(use)
    for first, second in (pair for same in by_word.values() for pair in permutations(same, 2)):
        a, b = (
            first.mention(index, after=f" {second.text}"),
            second.mention(index, f"{first.text} "),
        )
        yield bool(a and b and a.sense == b.sense)


def _features(index: SenseIndex, mention: Mention, hidden: Iterable[Sense] = ()) -> Array | None:
    rows = {sense._row for sense in hidden}
    kept: Candidates | None = mention._candidates.only(
        r not in rows for r in mention._candidates.rows
    )
    return fit_features(index._store, mention.vector[None], [kept])[0] if kept else None


def fit_tables(index: SenseIndex, uses: Sequence[Use], half: int) -> dict[str, Array]:
    """The features of uses whose sense is there, has its group hidden, or is a modern one."""
    tables: dict[str, list[Array | None]] = defaultdict(list)
    for use in [*uses, *modern(all_meanings=True)]:
        if zlib.crc32(use.lemma.lower().encode()) % 2 != half or not (
            mention := use.mention(index)
        ):
            continue
        if "%" not in use.sense:
            tables["modern"].append(_features(index, mention))
            continue
        gold = index.sense(use.sense)
        hidden = [
            sense for group, _ in mention.groups if gold in group.senses for sense in group.senses
        ]
        tables["there"].append(_features(index, mention))
        tables["hidden"].append(_features(index, mention, hidden))
    return {name: np.array([x for x in rows if x is not None]) for name, rows in tables.items()}


def tune_fit(tables: dict[str, Array]) -> None:
    import torch

    weights = torch.zeros(4, dtype=torch.float64, requires_grad=True)

    def loss(name: str, sign: int) -> torch.Tensor:
        logits = fit_logits(torch.tensor(tables[name]), weights[:3], weights[3])
        return torch.nn.functional.softplus(-sign * logits).mean()

    def closure() -> torch.Tensor:
        weights.grad = None
        missing = (loss("modern", -1) + loss("hidden", -1)) / 2
        total = (1 - MISSING_SHARE) * loss("there", 1) + MISSING_SHARE * missing
        total.backward()
        return total

    torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe").step(closure)
    for name, weight in zip(
        ("similarity", "uses", "candidates", "bias"), weights.tolist(), strict=True
    ):
        print(f"fit_{name} = {weight:.3f}")


def report_fit(index: SenseIndex, tables: dict[str, Array]) -> None:
    settings = index.settings
    weights = np.array([settings.fit_similarity, settings.fit_uses, settings.fit_candidates])
    logits = {name: fit_logits(x, weights, settings.fit_bias) for name, x in tables.items()}
    alarm = np.quantile(logits["there"], FALSE_ALARMS)
    print_row("fit under 0.5, the sense being there", per_cent(logits["there"] < 0))
    for name in ("modern", "hidden"):
        print_row(f"fit: {name} senses caught at 10% false alarms", per_cent(logits[name] < alarm))
        print_row(f"fit: {name} senses under 0.5", per_cent(logits[name] < 0))


@click.command(help=__doc__)
@click.argument("name", default="en-small")
@click.option("--tune", is_flag=True)
def main(name: str, tune: bool) -> None:
    index, uses = SenseIndex.load(name, threads=1), list(held_out())
    if tune:
        tune_fit(fit_tables(index, uses, 0))
        return
    print_header(name, "per cent")
    if name == "en-modern":
        words = {(use.lemma.lower(), use.pos) for use in modern(all_meanings=True)}
        mentions = (use.mention(index) for use in uses if (use.lemma, use.pos) in words)
        print_row("modern meanings found", per_cent(use.is_right(index) for use in modern()))
        print_row(
            "those words' WordNet uses taken",
            per_cent(bool(m and not m.sense.offset) for m in mentions),
        )
        return
    right = [use.is_right(index) for use in uses]
    print_row("held-out sentences right", per_cent(right))
    alone = [use for use, is_right in zip(uses, right, strict=True) if is_right]
    print_row("pairs that fall to one sense when joined", per_cent(overridden(index, alone)))
    report_fit(index, fit_tables(index, uses, 1))


if __name__ == "__main__":
    main()
