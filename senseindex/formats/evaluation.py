"""Score an index on a corpus in the unified WSD format, with the papers' breakdowns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from senseindex._util.source import Source
from senseindex.errors import InputError, UnknownSenseError
from senseindex.formats.unified import XmlText, annotate_text, gold_path, read_keys, read_texts
from senseindex.index import SenseIndex
from senseindex.results import Mention, Sense
from senseindex.text.tags import upos_or_none
from senseindex.text.tokens import join_tokens

CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Outcome:
    """One instance."""

    id: str
    groups: tuple[str, ...]
    answered: bool
    right: bool
    probability: float
    covered: bool  # whether a right sense was among the lexicon's candidates
    guessed: bool


def _raw_mentions(index: SenseIndex, text: XmlText, lang: str) -> list[Mention | None]:
    """For each token, the narrowest mention over its first character, from the text alone."""
    joined, spans = join_tokens([t.text for s in text.sentences for t in s], treebank=True)
    over: list[Mention | None] = [None] * (len(joined) + 1)
    for mention in sorted(index.annotate(joined, lang).mentions, key=lambda m: m.start - m.end):
        over[mention.start : mention.end] = [mention] * (mention.end - mention.start)
    return [over[start] for start, _ in spans]


def _english_groups(index: SenseIndex, key: str, gold: set[Sense]) -> list[str]:
    """SACE's subsets, by the lemma of a gold sense key. "Seen" is in the index's SemCor counts."""
    rows, pos = {sense._row for sense in gold}, index.sense(key)._record.pos
    entries = index._store.lexicon.entries(key.partition("%")[0].lower())
    senses = next(entry.senses for entry in entries if entry.pos == pos)
    groups = ["first sense" if senses[0][0] in rows else "other sense"]
    if len(senses) > 1 and not any(count for row, count, _ in senses if row in rows):
        groups.append("unseen sense, polysemous")
    if len(senses) > 1 and not any(count for _, count, _ in senses):
        groups.append("unseen lemma, polysemous")
    return groups


def outcomes(
    index: SenseIndex,
    data: Path,
    gold: Path | None = None,
    *,
    raw: bool = False,
    lang: str | None = None,
    first_sense: bool = False,
    grain: str = "fine",
) -> Iterator[Outcome]:
    """Each gold instance's outcome. With `first_sense`, the answer is the lexicon's first.

    At "coarse" grain an answer is right if its group has a gold sense.
    """
    texts = list(read_texts(Source(data)))
    gold = gold or gold_path(data)
    if not gold.exists():
        raise InputError(f"There is no gold file {gold}. Name it with --gold.")
    keys = read_keys(gold)
    if not any(t.id in keys for text in texts for sentence in text.sentences for t in sentence):
        raise InputError(f"No instance of {data} is in {gold}. Name its key file with --gold.")
    for text in texts:
        code, tokens = lang or text.lang or "en", [t for s in text.sentences for t in s]
        mentions = (
            _raw_mentions(index, text, code)
            if raw
            else annotate_text(index, text, code).token_mentions()
        )
        for token, mention in zip(tokens, mentions, strict=True):
            if token.id not in keys:
                continue
            own = keys.pop(token.id)
            if "inventory" in index._store.base.manifest:  # which may have dropped a gold sense
                own = [key for key in own if index._store.lexicon.find(key) is not None]
                if not own:
                    continue
            try:
                right = {index.sense(key) for key in own}
            except UnknownSenseError as error:
                raise InputError(f"{gold}, {token.id}: {error}") from error
            groups = [upos_or_none(token.pos) or index.sense(own[0]).pos]
            if token.id.count(".") > 2:
                groups.append(token.id.partition(".")[0])
            if "%" in own[0]:
                groups += _english_groups(index, own[0], right)
            listed = mention.listed if mention else []
            answer = (listed[0] if listed else None) if first_sense else mention and mention.sense
            probability = mention.probability if mention and not first_sense else 1.0
            is_right = answer in right
            if mention and grain == "coarse":
                groups_of = (
                    x for x in mention.groups if not first_sense or answer in x.group.senses
                )
                group, probability = next(groups_of)
                is_right = not right.isdisjoint(group.senses)
            guessed = bool(mention and mention.guessed and not first_sense)
            covered = not right.isdisjoint(listed)
            yield Outcome(
                token.id,
                tuple(groups),
                bool(answer),
                is_right,
                probability,
                covered,
                guessed,
            )
    for missing in keys:  # the framework's scorer counts these against recall
        yield Outcome(missing, (), False, False, 0.0, False, False)


def score(results: Sequence[Outcome]) -> dict[str, Any]:
    """Precision, recall and F1 in per cent, as the framework's scorer defines them."""
    right, answered = sum(x.right for x in results), sum(x.answered for x in results)
    return {
        "precision": round(100 * right / max(1, answered), 2),
        "recall": round(100 * right / max(1, len(results)), 2),
        "f1": round(200 * right / max(1, answered + len(results)), 2),
        "instances": len(results),
        "answered": answered,
    }


def calibration_error(results: Iterable[Outcome]) -> float:
    """The gap between confidence and accuracy, averaged over equal-width bins by their sizes."""
    pairs = np.array([(x.probability, x.right) for x in results if x.answered]).reshape(-1, 2)
    bins = np.minimum(pairs[:, 0] * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, pairs[:, 0] - pairs[:, 1])
    return round(float(np.abs(gaps).sum() / max(1, len(pairs))), 4)


def report(results: Sequence[Outcome]) -> dict[str, Any]:
    names = sorted(
        {group for x in results for group in x.groups}, key=lambda g: (" " in g, g.isupper(), g)
    )
    parts = {name: [x for x in results if name in x.groups] for name in names}
    parts["gold is a candidate"] = [x for x in results if x.covered]
    parts["guessed"] = [x for x in results if x.guessed]
    breakdown = {name: score(part) for name, part in parts.items() if part}
    return {
        **score(results),
        "calibration_error": calibration_error(results),
        "breakdown": breakdown,
    }
