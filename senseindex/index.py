"""`SenseIndex`, the one object that the command, the server and the integrations all use."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from senseindex._util import checks
from senseindex._util.cpus import usable_cpus
from senseindex._util.memo import Once
from senseindex.candidates.english import English
from senseindex.encoders.loading import Encoders
from senseindex.encoders.phrase import PHRASE_WORDS, phrase_words
from senseindex.encoders.session import providers
from senseindex.errors import InputError, UnknownSenseError
from senseindex.finder import WordFinder
from senseindex.layers import open_store
from senseindex.pipeline import Pipeline
from senseindex.results import Document, Group, Mention, Sense
from senseindex.scoring import search
from senseindex.scoring.groups import english_groups, foreign_groups
from senseindex.settings import Settings
from senseindex.store.folder import Folder
from senseindex.store.lexicon import Entry
from senseindex.store.senses import SenseStore
from senseindex.text.given import Given, Tokens, own_tokens
from senseindex.text.languages import language_code, language_of, language_or_auto
from senseindex.text.spans import stored_spans
from senseindex.text.tags import TO_CLASS, as_upos
from senseindex.text.tokens import find_tokens, mend_words

if TYPE_CHECKING:
    from senseindex.candidates.wordnets import ForeignLexicon

_MAX_THREADS = 4  # by default; a sentence's products are too small to gain from more
Paths = Mapping[str, str | os.PathLike[str]]


class SenseIndex:
    """An index of word senses with its context encoder. One may be shared between threads.

    >>> index = SenseIndex.load()
    >>> index.disambiguate("Willows grow along the bank of the stream.", 23, 27).sense
    Sense('bank.n.01')
    """

    def __init__(
        self,
        store: SenseStore,
        encoders: Encoders,
        threads: int,
        device: str,
        inventories: dict[str, Path],
        changes: dict[str, Any],
    ) -> None:
        """Use `SenseIndex.load`."""
        self._store, self._encoders, self._once = store, encoders, Once()
        self._threads, self._device = threads, device
        self._inventories, self._changes = inventories, changes
        self._finder = lru_cache(32)(lambda word, lang: WordFinder(self._pipeline(lang), word))
        self._settings = self._settings_of(store.base)

    @classmethod
    def load(
        cls,
        name: str | os.PathLike[str] = "en-small",
        *,
        threads: int | None = None,
        device: str = "cpu",
        inventories: Paths | None = None,
        settings: Settings | None = None,
        **changes: Any,
    ) -> SenseIndex:
        """Open "en-small", "en-modern", "en-large" or "multi", or a folder by its path.

        `inventories` maps a language to a file of candidate senses that replaces its lexicon.
        Other keywords change the index's `Settings`, such as `min_probability=0.6`. Of `settings`,
        what differs from `Settings()` is taken, so the index keeps its own fitted numbers.
        """
        providers(device)
        threads = (
            min(usable_cpus(), _MAX_THREADS)
            if threads is None
            else checks.count(threads, "threads")
        )
        files = {
            language_code(lang): Path(path).resolve() for lang, path in (inventories or {}).items()
        }
        if "en" in files:
            raise InputError("English senses come from the index. Add yours with `build --add`.")
        store = open_store(name)
        index = cls(
            store, Encoders(store, device), threads, device, files, {**_chosen(settings), **changes}
        )
        if not store.base.manifest["encoder"].get("multilingual"):
            index.annotate_tokens(["a"])  # loads the encoder, and no preprocessor
        return index

    def with_settings(self, **settings: Any) -> SenseIndex:
        """A copy with other settings, which shares this one's files and encoders."""
        shared = (self._store, self._encoders, self._threads, self._device, self._inventories)
        return SenseIndex(*shared, {**self._changes, **settings})

    @property
    def settings(self) -> Settings:
        return self._settings

    def prepare(self, lang: str = "en") -> None:
        """Fetch and load now all that `lang` needs, which otherwise happens on its first use."""
        self.annotate("a", lang)

    def annotate(self, text: str, lang: str = "en") -> Document:
        """Find the tokens of `text`, and give a sense to each content word and expression.

        With `lang="auto"` the language is detected, and the result's `lang` names it.
        """
        lang = language_of(checks.text(text), lang)
        return self._pipeline(lang).run(self._tokenize(text, lang))

    def annotate_many(self, texts: Iterable[str], lang: str = "en") -> Iterator[Document]:
        """Annotate each text in turn. It is lazy, and holds no text after its turn."""
        if isinstance(texts, str | bytes):
            raise InputError("annotate_many takes an iterable of texts. For one, use annotate.")
        lang = language_or_auto(lang)
        return (self.annotate(text, lang) for text in texts)

    def annotate_tokens(
        self,
        tokens: Sequence[str],
        lang: str = "en",
        *,
        lemmas: Sequence[str | None] | None = None,
        pos: Sequence[str | None] | None = None,
        targets: Iterable[int] | None = None,
        sentence_lengths: Sequence[int] | None = None,
    ) -> Document:
        """Annotate your own tokens. `tokens` and `token_mentions()` of the result line up with them.

        `lemmas` and `pos` may have gaps. With `targets`, just those tokens get a sense, each by
        itself and whatever its tag; without, neighbouring tokens may join into an expression.
        """
        given = own_tokens(tokens, lemmas, pos, targets, sentence_lengths)
        return self._pipeline(language_of(given.text, lang)).run(given)

    def disambiguate(
        self,
        text: str,
        start: int,
        end: int,
        lemma: str | None = None,
        pos: str | None = None,
        *,
        lang: str = "en",
    ) -> Mention | None:
        """The sense of `text[start:end]`, or None if it has none. Only its window is encoded.

        A word of an expression gives the expression's mention, unless `lemma` or `pos` is given.
        """
        start, end = checks.span(checks.text(text), start, end)
        lang = language_of(text, lang)
        pipeline, tokens = self._pipeline(lang), self._tokenize(text, lang)
        spans = tokens.spans
        first = bisect_right(spans, start, key=lambda span: span[1])
        last = bisect_left(spans, end, key=lambda span: span[0])
        if first == last:
            return None
        if not (lemma or pos) and (spans[first][0], spans[last - 1][1]) == (start, end):
            found = pipeline.run(tokens, only=[first]).token_mentions()[first]
            if last - first == 1 or (found and (found.start, found.end) == (start, end)):
                return found
        before = [*spans[:first], *([(spans[first][0], start)] if spans[first][0] < start else [])]
        after = [*([(end, spans[last - 1][1])] if spans[last - 1][1] > end else []), *spans[last:]]
        given = [Given(wanted=False)] * (len(before) + 1 + len(after))
        given[len(before)] = Given(lemma and checks.text(lemma), pos and as_upos(pos), wanted=True)
        merged = Tokens(text, [*before, (start, end), *after], given)
        return next(iter(pipeline.run(merged, only=[len(before)]).mentions), None)

    def sense(self, name: Any) -> Sense:
        """The sense with this name, offset, sense key, BabelNet or ImageNet id; or NLTK's synset."""
        if isinstance(name, Sense):
            name = name.offset or name.name
        elif callable(getattr(name, "offset", None)):
            name = f"{name.offset():08d}{name.pos()}"
        row = self._store.lexicon.find(checks.text(name))
        if row is None:
            raise UnknownSenseError(
                f"No sense {name[:80]!r}. Give a name (bank.n.01), an offset (09213565n), a sense "
                "key (bank%1:17:01::) or a BabelNet id (bn:00008363n)."
            )
        return Sense(self._store, row)

    def senses(self, word: str, pos: str | None = None, *, lang: str = "en") -> list[Sense]:
        """The senses that a word may have, in WordNet's order. It may be inflected."""
        rows = dict.fromkeys(s[0] for entry in self._entries(word, pos, lang) for s in entry.senses)
        return [Sense(self._store, row) for row in rows]

    def groups(self, word: str, pos: str | None = None, *, lang: str = "en") -> list[Group]:
        """A word's senses as a learner's dictionary would number them.

        >>> SenseIndex.load().groups("bank", "n")[0].name
        'bank.n.g1'
        """
        pairs = [(e.lemma, s[0]) for e in self._entries(word, pos, lang) for s in e.senses]
        lemmas, rows = [lemma for lemma, _ in pairs], [row for _, row in pairs]
        english = language_code(lang) == "en"
        found = (
            english_groups(self._store, lemmas, rows)
            if english
            else foreign_groups(self._store, rows)
        )
        return [Group.of(self._store, group) for group in dict.fromkeys(found)]

    def synonyms(self, sense: str | Sense) -> list[tuple[str, float]]:
        """A sense's lemmas, each with the part of its uses that have this sense, highest first."""
        return search.synonyms(self._store, self.sense(sense)._row)

    def find(self, word: str, text: str, lang: str = "en") -> list[Mention]:
        """The mentions of one word or expression in `text`, in any of its forms.

        They are those that `annotate` gives, and only the windows that have the word are encoded.
        """
        lang = language_of(checks.text(text), lang)
        return self._finder(checks.text(word), lang)(self._tokenize(text, lang))

    def search(self, text: str, k: int = 10) -> list[tuple[Sense, float]]:
        """The `k` senses of the whole index that are nearest to an English description."""
        words = phrase_words(checks.text(text)[: 100 * PHRASE_WORDS])
        if not 0 < len(words) <= PHRASE_WORDS or len(text) > 100 * PHRASE_WORDS:
            raise InputError(f"A search takes a description of 1 to {PHRASE_WORDS} words.")
        vector, k = self._encoders.phrase(words, self._threads), checks.count(k, "k")
        return self._scored(search.search(self._store, text, vector, k))

    def similar(self, sense: str | Sense, k: int = 10) -> list[tuple[Sense, float]]:
        """The `k` other senses that are nearest to one."""
        own = self.sense(sense)
        found = self._scored(self._store.vectors.search(own.vector, checks.count(k, "k") + 1))
        return [pair for pair in found if pair[0] != own][:k]

    def translations(self, sense: str | Sense, lang: str) -> list[str]:
        """The lemmas that `lang`'s lexicon lists for a sense."""
        own, lang = self.sense(sense), language_code(lang)
        return list(own.lemmas) if lang == "en" else self._lexicon(lang).lemmas(own._row)

    def lexicon_sources(self, lang: str) -> list[dict[str, Any]]:
        """Where the lexicon of a language other than English comes from, with each licence."""
        return deepcopy(self._lexicon(language_code(lang)).sources)

    def info(self) -> dict[str, Any]:
        """The manifest: number of senses, format version, space, clusters, data and licences."""
        return {
            **self._store.base.about(),
            **self._store.folder.about(),
            "settings": asdict(self.settings),
        }

    def _entries(self, word: str, pos: str | None, lang: str) -> list[Entry]:
        classes = "nvar" if pos is None else {**TO_CLASS, "AUX": "v"}.get(as_upos(pos), "")
        analyzer, word = self._pipeline(language_code(lang)).analyzer, checks.text(word).strip()
        return [entry for own in classes for entry in analyzer.entries(word, own)]

    def _scored(self, found: Iterable[tuple[int, float]]) -> list[tuple[Sense, float]]:
        return [(Sense(self._store, row), round(score, 6)) for row, score in found]

    def _settings_of(self, folder: Folder) -> Settings:
        return Settings().changed(**{**folder.manifest["settings"], **self._changes})

    def _lexicon(self, lang: str) -> ForeignLexicon:
        from senseindex.candidates.wordnets import open_lexicon

        own = self._inventories.get(lang)
        return self._once(
            ("lexicon", lang),
            lambda: open_lexicon(
                lang, self._store.lexicon, own, extend=self.settings.extend_lexicon
            ),
        )

    def _pipeline(self, lang: str) -> Pipeline:
        return self._once(lang, lambda: self._make_pipeline(lang))

    def _make_pipeline(self, lang: str) -> Pipeline:
        store, encoders = self._store, self._encoders
        if lang == "en":
            english = English(store.lexicon.words, self.settings, store, store.groups)
            encoder = partial(encoders.english, student_weight=self.settings.student_weight)
            return Pipeline(lang, store, encoder, english, self.settings, self._threads)
        from senseindex.candidates.multilingual import Foreign

        settings = self._settings_of(encoders.folder(english=False))
        foreign = Foreign(lang, self._lexicon(lang), store, settings)
        return Pipeline(lang, store, encoders.foreign, foreign, settings, self._threads)

    def _tokenize(self, text: str, lang: str) -> Tokens:
        if lang == "en" and self.settings.preprocessor in ("auto", "builtin"):
            spans = mend_words(text, find_tokens(text), lambda word: bool(self.senses(word)))
            return Tokens(text, stored_spans(text, spans))
        from senseindex.candidates.preprocessors import choose

        name, words = self.settings.preprocessor, lambda: self._lexicon(lang).words
        return self._once(("preprocessor", lang), lambda: choose(name, lang, words))(text)

    def __len__(self) -> int:
        return len(self._store.lexicon)

    def __repr__(self) -> str:
        return f"SenseIndex({self._store.folder.manifest['name']!r}, {len(self):,} senses)"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the index's place and settings, and opens it once."""
        folder = self._store.folder
        place = folder.shipped_name or folder.path
        options = (tuple(self._inventories.items()), tuple(self._changes.items()))
        return _reopen, (place, folder.manifest["checksum"], self._threads, self._device, *options)


def _chosen(settings: Settings | None) -> dict[str, Any]:
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings must be a Settings, not {type(settings).__name__}.")
    defaults = asdict(Settings())
    return {k: v for k, v in asdict(settings or Settings()).items() if v != defaults[k]}


@lru_cache(4)
def _reopen(
    place: str | Path, checksum: str, threads: int, device: str, inventories: Any, changes: Any
) -> SenseIndex:
    return SenseIndex.load(
        place, threads=threads, device=device, inventories=dict(inventories), **dict(changes)
    )
