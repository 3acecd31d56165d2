"""spaCy, NLTK, pywsd's call, `wn` and notebooks."""

import inspect
import subprocess
import sys

import pytest
import spacy
import wn
from helpers import MONEY, RIVER
from nltk.wsd import lesk as nltk_lesk
from spacy.tokens import DocBin

from senseindex.compat import disambiguate, lesk, simple_lesk
from senseindex.integrations.wordnets import nltk_wordnet

LENDER = "depository_financial_institution.n.01"
LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="mini" label="Mini" language="en" email="" license="MIT" version="1">
<LexicalEntry id="mini-bank"><Lemma writtenForm="bank" partOfSpeech="n"/>
  <Sense id="mini-bank__1.14.00.." synset="mini-lender"/>
  <Sense id="mini-bank__1.17.01.." synset="mini-shore"/></LexicalEntry>
<LexicalEntry id="mini-dog"><Lemma writtenForm="Canis familiaris" partOfSpeech="n"/>
  <Sense id="mini-1" synset="mini-canine" dc:identifier="canis_familiaris%1:05:00::"/></LexicalEntry>
<Synset id="mini-lender" ili="" partOfSpeech="n"/><Synset id="mini-shore" ili="" partOfSpeech="n"/>
<Synset id="mini-canine" ili="" partOfSpeech="n"/>
</Lexicon></LexicalResource>"""


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("senseindex")
    return nlp


def test_spacy_tokens_and_spans(nlp):
    doc = nlp(f"{RIVER}  The grand jury met.")
    assert (doc[4]._.sense.name, doc[3]._.sense) == ("bank.n.01", None)
    assert 0 < doc[4]._.sense_probability <= 1
    assert {span.text: span._.sense.name for span in doc.spans["senses"]}[
        "grand jury"
    ] == "grand_jury.n.01"


def test_spacy_pipe_matches_single_calls(nlp):
    texts = [RIVER, "", MONEY] * 3
    piped = [[token._.sense for token in doc] for doc in nlp.pipe(texts, batch_size=4)]
    assert piped == [[token._.sense for token in nlp(text)] for text in texts]


def test_spacy_survives_saving(nlp, tmp_path):
    nlp.to_disk(tmp_path / "nlp")
    DocBin(docs=[nlp(RIVER)], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    code = (
        "import spacy; nlp = spacy.load('nlp')\n"
        "[doc] = spacy.tokens.DocBin().from_disk('docs.spacy').get_docs(nlp.vocab)\n"
        f"print(doc[4]._.sense.name, doc.spans['senses'][2].label_, nlp({MONEY!r})[6]._.sense.name)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split() == ["bank.n.01", "bank.n.01", LENDER]


def test_spacy_with_a_real_model():
    pytest.importorskip("en_core_web_sm")
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("senseindex")
    assert nlp(MONEY)[6]._.sense.name == LENDER


def test_lesk_is_called_as_nltks_is(wordnet_data):
    ours, theirs = (inspect.signature(f).parameters.values() for f in (lesk, nltk_lesk))
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs]
    wordnet = nltk_wordnet()
    assert lesk(RIVER.split(), "bank", "n") == wordnet.synset("bank.n.01")
    assert lesk(MONEY, "bank").name() == LENDER
    assert lesk(["The", "banks", "lend", "money"], "bank").name() == LENDER
    assert lesk(RIVER.split(), "bank", "v").pos() == "v"
    assert lesk(["money", "loan"], "bank", "n").name() == LENDER
    assert lesk(RIVER.split(), "bank", synsets=[wordnet.synset(LENDER)]).name() == LENDER
    assert lesk(RIVER.split(), "zzzq") is lesk(RIVER.split(), "bank", synsets=[]) is None


def test_lesk_takes_the_word_as_it_stands(wordnet_data):
    assert lesk(["She", "crossed", "her", "arms"], "arms", "n").name() == "arm.n.01"
    ranked = simple_lesk(MONEY, "bank", "n", nbest=True, keepscore=True)
    assert ranked[0][1] == simple_lesk(MONEY, "bank") and len(ranked) == 10
    assert sum(score for score, _ in ranked) == pytest.approx(1, abs=1e-4)


def test_first_calls_from_several_threads(wordnet_data):
    code = (
        "from concurrent.futures import ThreadPoolExecutor\nfrom senseindex.compat import lesk\n"
        "print({s.name() for s in ThreadPoolExecutor(6).map(lesk, ['A dog.'] * 6, ['dog'] * 6)})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'dog.n.01'}\n"


def test_another_linkers_span_has_no_sense(nlp):
    doc = nlp("Paris is big.")
    assert spacy.tokens.Span(doc, 0, 1, "GPE", kb_id="Q90")._.sense is None


def test_pywsds_call(wordnet_data):
    pairs = disambiguate(RIVER)
    assert (pairs[3], pairs[4][1].name()) == (("the", None), "bank.n.01")
    assert disambiguate(RIVER, keepLemmas=True)[0][:2] == ("Willows", "willow")


def test_to_nltk_is_the_same_synset(index, wordnet_data):
    for sense in [
        sense for word in ("bank", "run", "light", "well") for sense in index.senses(word)
    ]:
        synset = sense.to_nltk()
        definition = synset.definition().rstrip(";, ")  # NLTK keeps the examples' separators.
        assert (synset.offset(), definition) == (int(sense.offset[:-1]), sense.definition)


def test_to_wn_goes_by_sense_key(index, tmp_path):
    wn.config.data_directory = tmp_path
    (tmp_path / "mini.xml").write_text(LMF)
    wn.add(tmp_path / "mini.xml", progress_handler=None)
    found = [
        index.sense(name).to_wn(wn.Wordnet("mini"))
        for name in ("bank.n.01", "dog.n.01", "bank.n.03")
    ]
    assert [synset and synset.id for synset in found] == ["mini-shore", "mini-canine", None]


def test_a_notebook_shows_markup_as_text(index):
    html = index.annotate(f"<script>alert(1)</script> {RIVER}")._repr_html_()
    assert 'data-sense="bank.n.01"' in html and "<script" not in html
