"""Raw English text. The expected senses are model-labelled."""

import json
from pathlib import Path

import pytest
import regex
from helpers import senses
from hypothesis import given
from hypothesis import strategies as st

from senseindex.text.tokens import _ENGLISH, join_tokens, pack, split_sentences, tokenize

CASES = [
    json.loads(line)
    for path in sorted((Path(__file__).parent / "data").glob("cases*.jsonl"))
    for line in path.read_bytes().splitlines()
]
# How the cases start that en-small is known to get wrong.
KNOWN_MISSES = (
    "I see four lights", "The yellow man", "Who took the minutes", "Bill paid", "The Shell",
    "Storm Batters", "He reeled in", "The firm is stuck", "There was a nip", "The farmer loaded",
    "The bank by the river", "That makes no sense", "The sofa fits", "cold remedies", "A mouse ran",
)  # fmt: skip
PIECES = [
    "bank",
    "pick",
    " up",
    "New York",
    "n't",
    "'s",
    "-",
    ".",
    " ",
    "\n",
    "😀",
    "é",
    "\x00",
    "[SEP]",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=40).map("".join)


def words(text):
    return [text[a:b] for a, b in tokenize(text)]


def test_the_hard_cases(index):
    def passes(case):
        over = [
            m for m in index.annotate(case["text"]).mentions if m.start <= case["start"] < m.end
        ]
        if not over:
            return not case["accept"]
        return min(over, key=lambda m: m.end - m.start).sense.name in case["accept"]

    missed = [case["text"] for case in CASES if not passes(case)]
    assert [text for text in missed if not text.startswith(KNOWN_MISSES)] == []


OVERRIDDEN = pytest.mark.xfail(strict=True, reason="en-small gives the factory twice in one window")


@pytest.mark.parametrize("context", ["sentence", pytest.param(None, marks=OVERRIDDEN)])
def test_a_neighbour_does_not_override_a_clear_sentence(index, context):
    index = index.with_settings(context=context) if context else index
    text = "Water the plant twice a week. The plant employs 900 workers."
    assert [m.sense.name for m in index.find("plant", text)] == ["plant.n.02", "plant.n.01"]


def test_a_split_verb_has_only_its_own_tokens(index):
    picked, coin, *_ = index.annotate("She picked the coin up from the floor.").mentions
    assert (picked.text, picked.lemma) == ("picked the coin up", "pick_up")
    assert [token.text for token in picked.tokens] == ["picked", "up"]
    assert coin.text == "coin"


def test_what_gets_no_sense(index):
    text = "He has sent 12 letters to Zorblat Quingle at dog@cat.org and https://bank.com/river."
    assert set(senses(index.annotate(text))) == {"sent", "letters"}


def test_names_get_senses_but_people_do_not(index):
    found = senses(index.annotate("Tom Baker told the Senate Committee about Stanford University."))
    assert (found["Committee"], found["Stanford University"]) == (
        "committee.n.01",
        "stanford_university.n.01",
    )
    assert found.keys().isdisjoint({"Tom", "Baker"})


def test_hyphens_as_wordnet_has_them_or_not(index):
    assert "takeoff" in [m.lemma for m in index.annotate("The take-off was smooth.").mentions]
    assert "long-range" in senses(index.annotate("They built a long-range missile."))
    strict = index.with_settings(hyphen_penalty=100)
    assert "long range" not in senses(strict.annotate("They built a long range missile."))


def test_open_chance_only_adds_mentions(index):
    text = "Some of them were still there, and no one was tired of each day."
    few, many = (set(senses(index.with_settings(open_chance=x).annotate(text))) for x in (1, 0.01))
    assert few < many


def test_markup_gets_no_sense(index):
    assert set(senses(index.annotate("<p>The <b>dog</b> barked.<br/></p>"))) == {"dog", "barked"}


def test_lemmas_and_tags(index):
    tokens = index.annotate("The geese weren't flying.").tokens
    assert [token.lemma for token in tokens] == ["the", "goose", "be", "not", "fly", "."]
    assert [token.pos for token in tokens] == ["DET", "NOUN", "AUX", "PART", "VERB", "PUNCT"]


@pytest.mark.parametrize(
    "text",
    [
        "😀 dog",
        "e\u0301 dog",
        "a\x00 dog",
        "\ud800 dog",
        "x" * 100_000 + " dog",
        "the dog " * 600,
        "[SEP] dog",
    ],
    ids=["emoji", "accent", "nul", "surrogate", "long word", "no full stop", "special token"],
)
def test_odd_text_keeps_its_offsets(index, text):
    text += " and the dog barked"
    last = index.annotate(text).mentions[-2]
    assert (last.start, last.text) == (text.rindex("dog"), "dog")


@pytest.mark.parametrize("text", ["", " \n\t", "\x00"])
def test_empty_text(index, text):
    document = index.annotate(text)
    assert (document.text, document.tokens, document.mentions) == (text, (), ())


def test_hard_wrapping_changes_no_sense(index):
    text = "The grand jury met on Monday. The judge read out the sentence."
    flat, wrapped = (index.annotate(own) for own in (text, text.replace(" ", "\r\n")))
    assert [m.sense for m in flat.mentions] == [m.sense for m in wrapped.mentions]


def test_tokens():
    assert words("Dr. Li can't pay $3.50, e.g. to a@b.org!") == [
        *["Dr.", "Li", "ca", "n't", "pay", "$", "3.50", ",", "e.g.", "to", "a@b.org", "!"]
    ]


@given(
    st.lists(
        st.sampled_from([*PIECES, "Mr", "etc", "cannot", "co", "www.", "com", *"aB1,@‘’“”–—…"])
        | st.characters(codec="ascii")
    )
)
def test_the_quick_way_to_tokens_matches_the_whole_pattern(parts):
    text = "".join(parts)
    assert tokenize(text) == [match.span() for match in regex.finditer(_ENGLISH, text)]


def test_sentences():
    text = 'Mr. Li said "Go." We\nwent.\n\nA heading\n\nIt ends'
    ranges = split_sentences(text, tokenize(text), words(text))
    assert [words(text)[first] for first, _ in ranges] == ["Mr.", "We", "A", "It"]


@given(TEXTS)
def test_any_text_gives_ordered_mentions_that_slice_back(index, text):
    document = index.annotate(text)
    for item in (*document.tokens, *document.mentions):
        assert text[item.start : item.end] == item.text != ""
    assert all(a.end <= b.start for a, b in zip(document.tokens, document.tokens[1:], strict=False))
    starts = [mention.start for mention in document.mentions]
    assert starts == sorted(set(starts))


@given(st.lists(st.text(max_size=5), max_size=12))
def test_joined_tokens_slice_back(tokens):
    text, spans = join_tokens(tokens)
    assert [text[a:b] for a, b in spans] == tokens


@given(st.lists(st.integers(1, 50), max_size=20), st.integers(4, 30))
def test_windows_cover_every_token_once(lengths, size):
    sentences = [(sum(lengths[:i]), sum(lengths[: i + 1])) for i in range(len(lengths))]
    windows = list(pack(sentences, size))
    assert [i for a, b in windows for i in range(a, b)] == list(range(sum(lengths)))
    assert all(0 < b - a <= size for a, b in windows)


@pytest.mark.parametrize(
    ("text", "word", "lemma"),
    [
        ("She readied the boat.", "readied", "ready"),
        ("He is vlogging and blogging.", "blogging", "blog"),
        ("It was the stickiest cake.", "stickiest", "sticky"),
        ("They will found a school.", "found", "found"),
        ("He lost his temper.", "lost his temper", "lose_one's_temper"),
        ("She made up her mind.", "made up her mind", "make_up_one's_mind"),
        ("A PET scan, and the UN met.", "UN", "un"),
        ("The oﬃce was closed.", "oﬃce", "office"),
        ("The par\xad\r\nliament met.", "par\xad\r\nliament", "parliament"),
        ("The par\u200bliament\u200bmet today.", "par\u200bliament", "parliament"),
        ("Fill the swimming_pool.", "swimming_pool", "swimming_pool"),
    ],
)
def test_a_form_finds_its_lemma(index, text, word, lemma):
    assert {m.text: m.lemma for m in index.annotate(text).mentions}.get(word) == lemma


@pytest.mark.parametrize(
    "text",
    [
        "Ask Paddy about it.",
        "Wait until the red man turns green.",
        "The white trash bag tore.",
        "Hi, Dick!",
    ],
)
def test_harmless_text_gets_no_offensive_sense(index, text):
    assert not any(mention.sense.offensive for mention in index.annotate(text).mentions)


def test_an_insult_is_marked(index):
    document = index.annotate("They insulted him and called him white trash.")
    assert [m.text for m in document.mentions if m.to_dict()["sense"]["offensive"]] == [
        "white trash"
    ]
    assert not index.sense("black.n.05").offensive


def test_flags_are_one_token_each():
    assert len(tokenize("🇫🇷" * 40_000)) == 40_000
