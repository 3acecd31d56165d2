"""Sense-tagged and plain corpora, all read into passages of ordinary text."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from senseindex._util.nltk_files import corpus, walk
from senseindex._util.source import Source
from senseindex._util.types import Span
from senseindex.errors import ResourceError
from senseindex.formats.unified import XmlToken, gold_path, read_keys, read_texts
from senseindex.inventories.wordnet import WordNet
from senseindex.text.morphology import fold
from senseindex.text.tokens import join_tokens, pack, split_sentences, tokenize

_LEAST_DRAWN = 2_000  # paragraphs from each file, so that a smaller draw is the start of a larger
GLOSS_WORDS = 18  # the rest of a long definition adds cost and little meaning


@dataclass(frozen=True)
class Tag:
    """Words with their right senses."""

    spans: tuple[Span, ...]
    lemma: str
    pos: str
    rows: tuple[int, ...]


@dataclass
class Passage:
    """One window of text."""

    text: str
    source: str  # one of the recipe's SOURCES, or a corpus's own name
    document: str
    tags: list[Tag] = field(default_factory=list)
    names: list[Span] = field(default_factory=list)  # names that WordNet lacks
    penn: list[tuple[Span, str]] = field(default_factory=list)  # the corpus's own tags
    complete: str = ""  # the parts of speech whose every use is tagged
    defines: int = -1  # in a "lemma: definition" passage, the synset's row
    balanced: bool = False  # whether its corpus has rare senses about as often as common ones


@dataclass
class Word:
    """A corpus's own token, before the tokens are joined."""

    text: str
    keys: Sequence[str] = ()
    name: bool = False
    penn: str = ""
    group: str = ""  # words of one group in one sentence make one expression


def make_passage(words: Sequence[Word], wordnet: WordNet, source: str, document: str) -> Passage:
    text, spans = join_tokens([word.text for word in words], treebank=True)
    passage = Passage(text, source, document)
    for word, span in zip(words, spans, strict=True):
        if word.name:
            passage.names.append(span)
        if word.penn:
            passage.penn.append((span, word.penn))
        rows = [row for row in map(wordnet.resolve, word.keys) if row is not None]
        if not rows:
            continue
        pos = wordnet.synsets[rows[0]].pos
        lemma = word.keys[0].split("%")[0].lower()
        rows = [row for row in rows if row in wordnet.senses.get((lemma, pos), ())]
        parts = [span]
        if word.group:
            parts = [s for w, s in zip(words, spans, strict=True) if w.group == word.group]
        if rows:
            passage.tags.append(Tag(tuple(parts), lemma, pos, tuple(rows)))
    return passage


def windows(
    sentences: Iterable[Sequence[Word]], size: int, wordnet: WordNet, source: str, document: str
) -> Iterator[Passage]:
    words: list[Word] = []
    ranges = []
    for sentence in sentences:
        ranges.append((len(words), len(words) + len(sentence)))
        words += sentence
    for first, last in pack(ranges, size):
        yield make_passage(words[first:last], wordnet, source, document)


def read_semcor(wordnet: WordNet, size: int, limit: int | None = None) -> Iterator[Passage]:
    """SemCor in windows of `size` tokens, without the tags that map names to person or group."""

    def word(element: Element) -> Word:
        if element.get("pn"):
            return Word(element.text or "", name=True, penn="NNP")
        senses = element.get("lexsn", "").split(";") if element.get("lemma") else []
        penn = element.get("pos", ".")
        if penn.startswith("VB") and not senses:
            penn = "MD" if element.get("ot") == "notag" else ""  # how SemCor marks auxiliaries
        keys = [f"{element.get('lemma')}%{sense}" for sense in senses]
        return Word(element.text or "", keys, penn=penn)

    for file in [f for f in walk(corpus("semcor")) if f.name.endswith(".xml")][:limit]:
        root = ElementTree.fromstring(file.read_bytes())
        sentences = [[word(element) for element in sentence] for sentence in root.iter("s")]
        for passage in windows(sentences, size, wordnet, "semcor", file.name[:-4]):
            yield replace(passage, complete="v" if "brownv" in str(file) else "nvar")


def read_examples(wordnet: WordNet) -> Iterator[Passage]:
    """WordNet's examples in which an ambiguous lemma of the synset, or an expression, is found."""
    for row, synset in enumerate(wordnet.synsets):
        for number, text in enumerate(synset.examples):
            spans = [span for span in tokenize(text) if text[slice(*span)] != "-"]
            forms = [wordnet.bases(text[a:b], synset.pos) for a, b in spans]
            for lemma in sorted(map(str.lower, synset.lemmas), key=len, reverse=True):
                found = find_lemma(fold(lemma).split("_"), forms, split=synset.pos == "v")
                if not found:
                    continue
                if len(found) > 1 or len(wordnet.senses[lemma, synset.pos]) > 1:
                    tag = Tag(tuple(spans[i] for i in found), lemma, synset.pos, (row,))
                    yield Passage(text, "example", f"example-{row}-{number}", [tag], balanced=True)
                break


def find_lemma(parts: Sequence[str], forms: Sequence[set[str]], *, split: bool) -> list[int]:
    """Where a lemma's words stand. With `split`, an object may part a verb from its particle."""
    for gap in range(5 if split and len(parts) == 2 else 1):
        for start in range(len(forms) - len(parts) - gap + 1):
            places = [start, *range(start + 1 + gap, start + gap + len(parts))]
            if all(part in forms[i] for part, i in zip(parts, places, strict=True)):
                return places
    return []


def read_gloss_corpus(path: Path, wordnet: WordNet) -> dict[int, list[Word]]:
    """The tagged definitions in a folder of the Gloss Corpus's merged files, gzipped or not."""
    files = [f for f in sorted(path.rglob("*.xml*")) if re.match(r"(noun|verb|adj|adv)\.", f.name)]
    if not files:
        raise ResourceError(
            f"No Gloss Corpus file (verb.xml and the like) is under {path}. Unpack https://"
            "wordnetcode.princeton.edu/glosstag-files/WordNet-3.0-glosstag.tar.bz2 there."
        )
    definitions = {}
    for file in files:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag != "synset":
                    continue
                row = wordnet.resolve(element.get("ofs") + element.get("pos"))
                tokens = [e for d in element.iter("def") for e in d.iter() if e.tag in ("wf", "cf")]
                if row is not None and tokens:
                    definitions[row] = [_gloss_word(token) for token in tokens]
                element.clear()
    return definitions


def _gloss_word(element: Element) -> Word:
    ids = element.findall("glob/id") or element.findall("id")
    keys = [key for found in ids if (key := found.get("sk"))]
    return Word("".join(element.itertext()).strip(), keys, group=element.get("coll", "")[:1])


def read_glosses(wordnet: WordNet, tagged: dict[int, list[Word]]) -> Iterator[Passage]:
    """Each synset of an ambiguous lemma as "lemma: definition", which is one more use of it."""
    for row, synset in enumerate(wordnet.synsets):
        lemmas = [x for x in synset.lemmas if len(wordnet.senses[x.lower(), synset.pos]) > 1]
        if not lemmas and row not in tagged:
            continue
        text = synset.definition
        body = tagged.get(row) or [Word(part) for part in text.split()]
        body = body[: min(GLOSS_WORDS, len(body) - (body[-1].text == ";"))]
        head = [Word((lemmas or synset.lemmas)[0].replace(":", " ")), Word(":")]
        yield replace(make_passage(head + body, wordnet, "gloss", f"gloss-{row}"), defines=row)


def read_plain(name: str, size: int, wordnet: WordNet, words_a_file: int) -> Iterator[Passage]:
    """The start of each file of an untagged NLTK corpus, less Wall Street Journal and speech."""
    for file in walk(corpus(name)):
        if re.match(r"wsj_|README|categories|tweets", file.name) or "spoken" in str(file):
            continue
        text = file.read_text(encoding="utf-8", errors="replace")
        if name.endswith("_tagged"):
            lines = [[t.rpartition("_")[0] for t in line.split()] for line in text.splitlines()]
        else:
            spans = tokenize(text)
            tokens = [text[a:b] for a, b in spans]
            lines = [tokens[a:b] for a, b in split_sentences(text, spans, tokens)]
        sentences, count = [], 0
        for line in lines:
            if count < words_a_file and sum(map(str.isalpha, line)) > 0.6 * len(line):
                sentences.append([Word(token) for token in line if token])
                count += len(line)
        yield from windows(sentences, size, wordnet, "plain", f"{name}-{file.name}")


def read_unified(path: Path, size: int, wordnet: WordNet) -> Iterator[Passage]:
    """A corpus in the unified XML format, with the key file that lies beside it."""
    gold = read_keys(gold_path(path))

    def keys(token: XmlToken) -> list[str]:
        """Sense keys as they are; for an offset, the key of the synset's lemma that fits."""
        found = []
        for key in gold.get(token.id or "", ()):
            row = wordnet.resolve(key)
            if "%" in key or row is None:
                found.append(key)
                continue
            synset = wordnet.synsets[row]
            forms = wordnet.bases(token.lemma or token.text, synset.pos)
            found += [wordnet.key(x, row) for x in synset.lemmas if fold(x) in forms][:1]
        return found

    for text in read_texts(Source(path)):
        sentences = [[Word(t.text, keys(t)) for t in sentence] for sentence in text.sentences]
        yield from windows(sentences, size, wordnet, "xml", f"{path.name}-{text.id}")


def drop_overlap(passages: Sequence[Passage], texts: Iterable[str]) -> list[Passage]:
    """Leave out every document that shares a run of twelve words with one of `texts`."""

    def runs(text: str) -> Iterator[int]:
        words = re.findall(r"[a-z]+", text.lower())
        return (hash(tuple(words[i : i + 12])) for i in range(len(words) - 11))

    known = {run for text in texts for run in runs(text)}
    tainted = {p.document for p in passages if not known.isdisjoint(runs(p.text))}
    return [passage for passage in passages if passage.document not in tainted]


def read_paragraphs(folder: Path, size: int, count: int) -> list[Passage]:
    """`count` windows, drawn by hash, from text files with a paragraph on each line."""
    passages = []
    for path in sorted(folder.glob("*.txt*")):
        with Source(path).open() as stream:
            lines = stream.read().split("\n")
        for number, line in sorted(enumerate(lines), key=lambda x: _drawn(x[1]))[
            : max(count // 4, _LEAST_DRAWN)
        ]:
            spans = tokenize(line)
            words = [line[a:b] for a, b in spans]
            for first, last in pack(split_sentences(line, spans, words), size):
                if sum(map(str.isalpha, words[first:last])) > max(5, 0.7 * (last - first)):
                    text = line[spans[first][0] : spans[last - 1][1]]
                    passages.append(Passage(text, "text", f"{path.name}-{number}"))
    return sorted(passages, key=lambda passage: _drawn(passage.text))[:count]


def _drawn(text: str) -> int:
    return zlib.crc32(text.encode())
