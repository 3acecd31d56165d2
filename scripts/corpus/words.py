"""WordNet's words, commonest first, and which strings are forms of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from senseindex.store.lexicon import Entry, Lexicon, word_key
from senseindex.text.morphology import regular_bases

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "build" / "corpus"
POS_NAMES = {"n": "noun", "v": "verb", "a": "adjective", "r": "adverb"}
SEMCOR_WORDS = 700_000


@cache
def lexicon() -> Lexicon:
    return Lexicon(ROOT / "indices" / "en-small" / "lexicon.safetensors")


@cache
def entries() -> dict[tuple[str, str], Entry]:
    """Every word of WordNet, by lemma and part of speech."""
    found = (Entry(*e) for _, value in lexicon().words.table.items() for e in value.get("e", ()))
    return {(entry.lemma, entry.pos): entry for entry in found}


def entry(lemma: str, pos: str) -> Entry | None:
    return next((found for found in lexicon().entries(lemma) if found.pos == pos), None)


def named(names: Iterable[str]) -> list[Entry]:
    """The entries of words that are spelt "bank.n"."""
    return [found for name in names if (found := entry(name[:-2], name[-1]))]


def sense_keys(entry: Entry) -> list[str]:
    return [f"{entry.lemma}%{rest}" for _, _, rest in entry.senses]


def tagged_uses(entry: Entry) -> int:
    return sum(count for _, count, _ in entry.senses)


@cache
def frequencies() -> dict[tuple[str, str], float]:
    """Each word's frequency: `wordfreq`'s, shared among parts of speech by SemCor's counts."""
    from wordfreq import word_frequency

    weights = {word: tagged_uses(e) + 0.3 * len(e.senses) for word, e in entries().items()}
    totals: Counter[str] = Counter()
    for (lemma, _), weight in weights.items():
        totals[lemma] += weight  # type: ignore[assignment]
    found = {}
    for (lemma, pos), weight in weights.items():
        frequency = word_frequency(lemma.replace("_", " "), "en")
        if not lemma.isalpha() or len(lemma) < 3:
            # wordfreq rates a phrase by its rarest word, and counts the article "a" as the noun.
            frequency = min(frequency, (tagged_uses(entries()[lemma, pos]) + 0.3) / SEMCOR_WORDS)
        elif pos in "nv":  # WordNet lists "years" and "used" apart from "year" and "use"
            stem = lemma.removesuffix("e")
            forms = [lemma + "s"] + ([stem + "ed", stem + "ing"] if pos == "v" else [])
            frequency += sum(word_frequency(form, "en") for form in forms) / 2
        found[lemma, pos] = frequency * weight / totals[lemma]
    return found


def commonest_first() -> list[Entry]:
    frequency = frequencies()
    return [entries()[word] for word in sorted(frequency, key=lambda w: (-frequency[w], w))]


def in_batches(words: Iterable[Entry], senses: int) -> Iterator[list[Entry]]:
    """Runs of whole words, each with about so many senses."""
    batch: list[Entry] = []
    for entry in words:
        batch.append(entry)
        if sum(len(e.senses) for e in batch) >= senses:
            yield batch
            batch = []
    if batch:
        yield batch


def _stems(word: str) -> set[str]:
    """What one word could be an inflection of."""
    stems = {word}
    for pos in "nva":
        stems.update(regular_bases(word, pos), lexicon().words.get(word).bases.get(pos, ()))
    for suffix, ending in [("ied", "y"), ("ier", "y"), ("iest", "y"), ("es", ""), ("s", "")]:
        if word.endswith(suffix):
            stems.add(word.removesuffix(suffix) + ending)
    return stems | {stem[:-1] for stem in stems - {word} if stem[-1:] == stem[-2:-1]}


def is_form(text: str, lemma: str, pos: str) -> bool:
    """Whether `text` is the lemma, however inflected, hyphenated or capitalised."""
    key, wanted = word_key(text.replace(".", "")), word_key(lemma.replace(".", ""))
    if "oneself" in wanted:
        key = re.sub(r"[a-z]+sel(f|ves)", "oneself", key)
    if "one_'s" in wanted and "one_'s" not in key:
        stand_in = "someone_'s" if "someone" in wanted else "one_'s"
        key = re.sub(r"(?<![^_])(my|your|his|her|its|our|their)(?=_)", stand_in, key)
    if wanted in lexicon().words.get(key).bases.get(pos, ()):
        return True
    if wanted.replace("_", "") in _stems(key.replace("_", "")):
        return True
    parts, wanted_parts = key.split("_"), wanted.split("_")
    return len(parts) == len(wanted_parts) and all(
        want in _stems(part) for part, want in zip(parts, wanted_parts, strict=True)
    )
