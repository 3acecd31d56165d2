"""Labels for the tag head: UPOS and particles from spaCy, WordNet's classes from the corpora."""

from __future__ import annotations

import json
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from senseindex._util import cache
from senseindex._util.types import Span
from senseindex.errors import InputError, ResourceError, require
from senseindex.text.tags import CLASSES, TO_CLASS, UPOS, as_upos
from senseindex.text.tokens import tokenize
from senseindex.training.data.corpora import Passage
from senseindex.training.stage import digest

UNKNOWN = -100  # the label that torch's losses pass over
_FUNCTION_SHARE = 0.97


@dataclass
class Labelled:
    """A passage in our own tokens, with a label or UNKNOWN for each."""

    passage: Passage
    spans: list[Span]
    words: list[str]
    upos: list[int]
    classes: list[int]
    particles: list[int]

    def covering(self, spans: Sequence[Span]) -> tuple[int, ...]:
        """The words that overlap any of `spans`."""
        return tuple(
            i
            for i, (a, b) in enumerate(self.spans)
            if any(a < end and b > start for start, end in spans)
        )


def _spacy_tags(model: str, items: Sequence[Labelled]) -> list[list[list[str]]]:
    """[UPOS, Penn tag, dependency] for each word. The result is cached."""

    def tag(path: Path) -> None:
        spacy = require("spacy", "spacy")
        try:
            nlp = spacy.load(model, exclude=["ner", "lemmatizer"])
        except OSError as error:
            raise ResourceError(
                f"spaCy's {model} is not installed. Run `python -m spacy download {model}`, or set "
                'tagger = "" in the recipe to learn tags from SemCor alone.'
            ) from error
        docs = (spacy.tokens.Doc(nlp.vocab, [w.replace("’", "'") for w in x.words]) for x in items)
        tagged = tqdm(nlp.pipe(docs, batch_size=64), desc="Tags", total=len(items))
        path.write_text(json.dumps([[[t.pos_, t.tag_, t.dep_] for t in doc] for doc in tagged]))

    name = digest(model, [item.words for item in items])
    return list(json.loads(cache.cached(cache.home() / "tags" / f"{name}.json", tag).read_text()))


def _apply_spacy(item: Labelled, tags: list[list[str]], tagged_words: Mapping[str, int]) -> None:
    for i, (upos, penn, dependency) in enumerate(tags):
        item.upos[i], item.particles[i] = UPOS.index(as_upos(upos)), int(penn == "RP")
        word, pos = item.words[i].lower(), TO_CLASS.get(upos, "")
        if upos == "AUX" and penn != "MD" and not dependency.startswith("aux"):
            pos = "v"
        if upos != "PROPN":  # only SemCor knows which names WordNet has
            closed = upos in ("AUX", "PRON") or pos
            item.classes[i] = CLASSES.index(pos) if closed else tagged_words.get(word, 0)


def _apply_corpus(item: Labelled, *, upos_too: bool) -> None:
    passage, place = item.passage, {span: i for i, span in enumerate(item.spans)}
    for span, penn in passage.penn:
        try:
            upos, i = as_upos(penn), place[span]
        except (InputError, KeyError):
            continue
        if upos_too:
            item.upos[i] = UPOS.index(upos)
        if upos != "PROPN" and (item.classes[i] == UNKNOWN or upos == "AUX") and upos != "NUM":
            item.classes[i] = CLASSES.index(TO_CLASS.get(upos, ""))
    for i in item.covering(passage.names):
        item.classes[i] = 0
    for tag in passage.tags:
        words = item.covering(tag.spans)
        if len(words) == 1 or (words and tag.pos == "v"):
            item.classes[words[0]] = CLASSES.index(tag.pos)


def label_passages(
    passages: Sequence[Passage], tagger: str, share: Mapping[str, float]
) -> list[Labelled]:
    """Tokenise every passage, and tag `share` of each source's with the spaCy model `tagger`."""
    items = []
    for passage in passages:
        spans = tokenize(passage.text)
        words = [passage.text[a:b] for a, b in spans]
        items.append(Labelled(passage, spans, words, *([UNKNOWN] * len(words) for _ in range(3))))
    if tagger:
        # SemCor gives senses to words that UPOS calls closed-class, such as "not" and "two".
        complete = [x for x in items if x.passage.complete == "nvar"]
        seen = Counter(word.lower() for x in complete for word in x.words)
        tagged = Counter(
            (x.passage.text[slice(*tag.spans[0])].lower(), tag.pos)
            for x in complete
            for tag in x.passage.tags
        )
        usual = {w: CLASSES.index(pos) for (w, pos), n in tagged.items() if n > seen[w] / 2 > 0}
        chosen = [
            x for x in items
            if zlib.crc32(x.passage.text.encode()) / 2**32 < share.get(x.passage.source, 0) and x.words
        ]  # fmt: skip
        for item, tags in zip(chosen, _spacy_tags(tagger, chosen), strict=True):
            _apply_spacy(item, tags, usual)
    for item in items:
        _apply_corpus(item, upos_too=not tagger)
    return items


def function_words(items: Sequence[Labelled]) -> set[str]:
    """The words that hardly ever have a sense."""
    labels = Counter(
        (word.lower(), label > 0)
        for item in items
        for word, label in zip(item.words, item.classes, strict=True)
        if label != UNKNOWN and word.islower()
    )
    return {
        word for (word, open_class), n in labels.items()
        if not open_class and n >= 10 and n >= _FUNCTION_SHARE * (n + labels[word, True])
    }  # fmt: skip
