"""What every written sentence must satisfy, whichever part of the corpus it is in."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from defusedxml import ElementTree

from scripts.corpus.words import is_form

BRACKETS = re.compile(r"\[([^\[\]]+)\]")
SHORTEST, LONGEST = 10, 30
RUN = 10  # words in a row that a sentence may not share with a test set


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _plain(sentence: str) -> str:
    return sentence.lower().replace("[", "").replace("]", "").rstrip(".!? ")


def _runs(text: str) -> Iterator[tuple[str, ...]]:
    words = _words(text)
    return (tuple(words[i : i + RUN]) for i in range(len(words) - RUN + 1))


class Checker:
    """Checks sentences one by one, and remembers them so as to refuse repeats."""

    def __init__(self, test_sets: Iterable[Path] = ()) -> None:
        self._seen: set[str] = set()
        self._test_runs: set[tuple[str, ...]] = set()
        for path in test_sets:
            for text in ElementTree.parse(path).iter("text"):
                self._test_runs.update(_runs(" ".join(text.itertext())))

    def remember(self, sentences: Iterable[str]) -> None:
        self._seen.update(map(_plain, sentences))

    def is_new(self, name: str) -> bool:
        """Whether this is the first time that an id is met."""
        seen = _plain(name) in self._seen
        self.remember([name])
        return not seen

    def text_faults(self, sentence: str) -> Iterator[str]:
        if not SHORTEST <= (length := len(sentence.split())) <= LONGEST:
            yield f"has {length} words, not {SHORTEST} to {LONGEST}"
        if _plain(sentence) in self._seen:
            yield "repeats another sentence"
        if not self._test_runs.isdisjoint(_runs(sentence)):
            yield f"shares {RUN} words in a row with a test set"
        self.remember([sentence])

    def faults(self, sentences: list[str], lemma: str, pos: str) -> Iterator[str]:
        """Of the sentences of one sense."""
        for number, sentence in enumerate(sentences, 1):
            faults = [*self.text_faults(sentence), *bracket_faults(sentence, lemma, pos)]
            yield from (f"sentence {number} {fault}" for fault in faults)


def bracket_faults(sentence: str, lemma: str, pos: str) -> Iterator[str]:
    marked = " ".join(BRACKETS.findall(sentence))
    if not marked or re.search(r"[\[\]]", BRACKETS.sub("", sentence)):
        yield "needs one pair of brackets round the word"
    elif not is_form(marked, lemma, pos):
        yield f"has brackets round '{marked}', which is no form of '{lemma}'"
    elif re.search(r"\w\[|\]\w", sentence):
        yield "has brackets round part of a word"
