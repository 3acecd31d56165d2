"""The Python API, on the shipped index."""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from operator import methodcaller

import numpy as np
import onnxruntime
import pytest
from helpers import MONEY, RIVER, senses

from senseindex import InputError, ResourceError, SenseIndex, Settings, UnknownSenseError
from senseindex._util.cpus import usable_cpus


def test_a_mention_has_all_that_is_promised(index):
    document = index.annotate("She sat on the bank of the river.")
    mention = next(m for m in document.mentions if m.text == "bank")
    assert (mention.start, mention.end, mention.lemma, mention.pos) == (15, 19, "bank", "NOUN")
    assert (mention.sense.name, mention.sense_key) == ("bank.n.01", "bank%1:17:01::")
    assert (mention.sense.offset, mention.sense.babelnet_id) == ("09213565n", "bn:00008363n")
    assert mention.candidates[0] == (mention.sense, mention.probability)
    assert sum(chance for _, chance in mention.candidates) == pytest.approx(1, abs=1e-4)
    assert mention.tokens == (document.tokens[4],)
    assert mention.vector.shape == mention.sense.vector.shape == (256,)
    assert document.tokens[-1] == (".", 32, 33, ".", "PUNCT")
    assert json.loads(json.dumps(document.to_dict())) == document.to_dict()
    with pytest.raises(AttributeError):
        mention.start = 0


@pytest.mark.parametrize(
    "name", ["bank.n.01", "bank.n.1", "09213565n", "wn:09213565n", "bank%1:17:01::", "bn:00008363n"]
)
def test_a_sense_is_found_by_any_id(index, name):
    assert index.sense(name).name == "bank.n.01"


@pytest.mark.parametrize("name", ["", "bank.n.99", "00000001n", "bn:99999999n", "bank%9", "\ud800"])
def test_an_unknown_sense(index, name):
    with pytest.raises(UnknownSenseError):
        index.sense(name)


def test_ids_match_amuse_wsds_documentation(index):
    assert index.sense("river.n.01").babelnet_id == "bn:00067948n"
    assert (index.sense("agile.s.01").offset, len(index)) == ("00032733a", 117_659)
    assert index.sense("agile.s.01").babelnet_id == "bn:00096664a"


@pytest.mark.parametrize("pos", ["NOUN", "nns", "n"])
def test_senses_come_in_wordnets_order(index, pos):
    names = [sense.name for sense in index.senses("bank", pos)]
    assert names[:2] == ["bank.n.01", "depository_financial_institution.n.01"]
    assert len(names) == 10 < len(index.senses("bank"))


def test_relations_need_no_other_package(index):
    bank = index.sense("bank.n.01")
    assert [sense.name for sense in bank.hypernyms] == ["slope.n.01"]
    assert index.sense("riverbank.n.01") in bank.hyponyms
    assert bank.supersense == "noun.object"


def test_search_and_similar(index):
    assert "bank.n.01" in [sense.name for sense, _ in index.search("sloping land beside water")]
    found = index.similar("dog.n.01", k=5)
    assert [score for _, score in found] == sorted((score for _, score in found), reverse=True)
    assert {sense.supersense for sense, _ in found} == {"noun.animal"}
    assert len(found) == 5 and index.sense("dog.n.01") not in dict(found)


def test_one_span(index):
    assert index.disambiguate(RIVER, 23, 27).sense.name == "bank.n.01"
    assert index.disambiguate(RIVER, 23, 27, pos="v").sense.pos == "VERB"
    assert index.disambiguate(RIVER, 23, 27, lemma="shore").lemma == "shore"
    assert index.disambiguate(RIVER, 19, 22) is None
    assert index.disambiguate("The grand jury met.", 4, 14).sense.name == "grand_jury.n.01"


def test_own_tokens_line_up(index):
    tokens = ["Mice", "like", "New York", "", "cheese", "!"]
    document = index.annotate_tokens(tokens, pos=["NNS", "VERB", None, None, "n", None])
    assert [token.text for token in document.tokens] == tokens
    lemmas = [mention and mention.lemma for mention in document.token_mentions()]
    assert lemmas == ["mouse", "like", "new_york", None, "cheese", None]


def test_a_minimum_probability(index):
    text = "They make a run and take the line to get a break."
    kept = index.with_settings(min_probability=0.6).annotate(text).mentions
    everything = index.annotate(text).mentions
    assert list(kept) == [mention for mention in everything if mention.probability >= 0.6]
    assert len(kept) < len(everything)


def test_the_same_senses_alone_in_a_batch_and_on_any_threads(index):
    texts = [RIVER, "", MONEY, f"{RIVER} {MONEY} " * 60]
    alone = [index.annotate(text).to_dict() for text in texts]
    wide = SenseIndex.load(threads=2)
    assert [document.to_dict() for document in wide.annotate_many(texts[::-1])] == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert [document.to_dict() for document in pool.map(wide.annotate, texts * 3)] == alone * 3


def test_annotate_many_is_lazy(index):
    documents = index.annotate_many(f"{number} dogs" for number in count())
    assert [document.text for document in islice(documents, 2)] == ["0 dogs", "1 dogs"]


def test_an_index_goes_to_a_spawned_process(index):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(methodcaller("annotate", RIVER), (index,)) == index.annotate(RIVER)


@pytest.mark.parametrize("context", ["window", "sentence", "document"])
def test_a_long_text_is_windowed_and_not_cut(index, context):
    text = f"{RIVER} The sun was hot. " * 25
    document = index.with_settings(context=context).annotate(text)
    assert [m.start for m in document.mentions if m.text == "bank"] == list(
        range(23, len(text), 60)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.annotate(b"bank"), "Decode it"),
        (lambda index: index.annotate("a" * 20_000_001), "limit is 20,000,000"),
        (lambda index: index.annotate("bank", "xx"), "af, ar, bg"),
        (lambda index: index.annotate_many("bank"), "iterable of texts"),
        (lambda index: index.annotate_tokens("bank"), "list of tokens"),
        (lambda index: index.annotate_tokens(["a"], pos=[]), "0 items for 1 tokens"),
        (lambda index: index.disambiguate("bank", 3, 9), "not a span"),
        (lambda index: index.senses("bank", "thing"), "Unknown part of speech"),
        (lambda index: index.search(" "), "1 to 200 words"),
        (lambda index: index.similar("bank.n.01", 0), "at least 1"),
        (lambda index: index.with_settings(betta=1), "Unknown setting"),
        (lambda index: index.with_settings(min_probability=2), "between 0 and 1"),
        (lambda index: SenseIndex.load(device="tpu"), "Unknown device"),
    ],
)
def test_bad_arguments_are_explained(index, call, message):
    with pytest.raises(InputError, match=message):
        call(index)


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="has CUDA"
)
def test_cuda_says_why_it_cannot_run():
    with pytest.raises(ResourceError, match="onnxruntime-gpu"):
        SenseIndex.load(device="cuda")


def test_a_containers_quota_is_respected(tmp_path):
    (tmp_path / "cpu.max").write_text("max 100000")
    assert usable_cpus(tmp_path) == usable_cpus(tmp_path / "absent")
    (tmp_path / "cpu.max").write_text("150000 100000")
    assert usable_cpus(tmp_path) == 1


def test_the_default_index_needs_no_network_and_no_heavy_package():
    code = (
        "import sys; sys.addaudithook(lambda event, _: event == 'socket.connect' and 1 / 0)\n"
        "from senseindex import SenseIndex\n"
        "index = SenseIndex.load(); index.annotate('a bank').to_dict(); index.search('a bank')\n"
        "print({'torch', 'transformers', 'nltk', 'spacy', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_en_large_shares_the_sense_space(index):
    try:
        large = SenseIndex.load("en-large")
    except ResourceError as error:
        pytest.skip(str(error))
    assert senses(large.annotate(RIVER))["bank"] == "bank.n.01"
    assert senses(large.annotate(MONEY))["bank"] == "depository_financial_institution.n.01"
    assert np.array_equal(large.sense("dog.n.01").vector, index.sense("dog.n.01").vector)


def test_a_setting_keeps_its_type_after_a_whole_number(index):
    assert index.settings.changed(count_weight=0).changed(count_weight=0.5).count_weight == 0.5


def test_settings_are_checked_when_made_and_accepted_by_load(index):
    for bad in ({"window": -5}, {"context": "all"}, {"scale": float("nan")}, {"beta": "x"}):
        with pytest.raises(InputError, match=next(iter(bad))):
            Settings(**bad)
    assert SenseIndex.load(settings=Settings()).settings == index.settings
    assert SenseIndex.load(settings=Settings(window=40)).settings == index.settings.changed(
        window=40
    )


def test_groups_partition_a_words_senses_and_sum_its_probabilities(index):
    groups = index.groups("bank", "n")
    assert sorted(s.name for x in groups for s in x.senses) == sorted(
        s.name for s in index.senses("bank", "n")
    )
    assert 3 < len(groups) < 10 and groups[0].definition == groups[0].senses[0].definition
    mention = index.disambiguate(MONEY, 25, 29, pos="n")
    assert {group for group, _ in mention.groups} == set(groups)
    for group, probability in mention.groups:
        inside = sum(p for sense, p in mention.candidates if sense in group.senses)
        assert probability == pytest.approx(inside, abs=1e-4)
    assert [len(x.senses) for x in index.groups("silverweed")] == [1, 1]


def test_fit_is_low_where_wordnet_lacks_the_meaning(index):
    known, new = "She caught a viral infection.", "The video went viral on social media."
    [sure], [unsure] = index.find("viral", known), index.find("viral", new)
    assert unsure.probability == 1 and unsure.fit < 0.5 < sure.fit
    assert "viral" not in senses(index.with_settings(min_fit=0.5).annotate(new))


def test_en_modern_has_todays_meanings():
    modern = SenseIndex.load("en-modern", threads=1)
    [cloud] = modern.find("cloud", "We keep our backups in the cloud.")
    assert cloud.sense.offset is None and "model-written" in cloud.sense.inventory
    assert modern.find("cloud", "A dark cloud brought rain.")[0].sense.inventory == "WordNet 3.0"


def test_an_expression_has_parts(index):
    rates, rose = index.annotate("Interest rates rose.").mentions
    assert [(part.text, part.lemma) for part in rates.parts] == [
        ("Interest", "interest"),
        ("rates", "rate"),
    ]
    assert rose.parts == ()


def test_synonyms_go_by_use(index):
    weights = dict(index.synonyms("repair.v.01"))
    assert min(weights["repair"], weights["fix"]) > 3 * max(weights["bushel"], weights["doctor"])


def test_imagenet_ids_and_clean_definitions(index):
    assert index.sense("n02084071").name == "dog.n.01"
    assert index.sense("used_to.s.01").definition == "in the habit"


def test_a_long_text_gives_what_its_paragraphs_do(index, monkeypatch):
    text = f"{RIVER}\n\n{MONEY} She picked the coin up."
    whole = index.annotate(text)
    alone = [m for part in text.split("\n\n") for m in index.annotate(part).mentions]
    assert [m.candidates for m in whole.mentions] == [m.candidates for m in alone]
    for module in ("pipeline", "text.spans"):
        monkeypatch.setattr(f"senseindex.{module}.LONG_TEXT", 0)
    packed = index.annotate(text)
    assert packed == whole and (packed.mentions[-1].vector == whole.mentions[-1].vector).all()
