"""A user's own senses, other wordnets and dictionaries."""

import gzip
import pickle
import shutil

import pytest
from helpers import MONEY, RIVER, output, senses

from senseindex import InputError, SenseIndex
from senseindex.building.index import derive
from senseindex.inventories.table import read_additions
from senseindex.store.folder import Folder, writing

OWN = """lemma,pos,definition,id,examples
cloud,NOUN,a network of remote servers that store and process data,,We keep our backups in the cloud.|The app runs in the cloud on rented servers.
rage quit,verb,leave a video game in sudden anger,ragequit,He rage quit after losing the match.
zorble,v,waste time pleasantly,,They zorbled all day.
Quingle,NOUN,a company that makes billing software,,She works at Quingle.
,,,bank.n.01,Otters slid down the muddy banks.
"""  # noqa: E501


LMF = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="my" label="Mine" language="en" email="a@example.org" license="CC0" version="1">
<LexicalEntry id="w"><Lemma writtenForm="bank" partOfSpeech="n"/>
<Sense id="s1" synset="my-new"/><Sense id="s2" synset="my-shore"/></LexicalEntry>
<Synset id="my-shore" ili="i85041" partOfSpeech="n"><Definition>a slope by water</Definition></Synset>
<Synset id="my-new" ili="in" partOfSpeech="n"><Definition>a firm that keeps money</Definition>
<Example>She owes the bank a lot of money.</Example></Synset>
</Lexicon></LexicalResource>"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "senses.csv").write_text(OWN)
    output("build", "--from", "en-small", "--add", folder / "senses.csv", "--out", folder / "index")
    yield SenseIndex.load(folder / "index")
    shutil.rmtree(folder)


def test_an_own_sense_competes_fairly(own):
    assert senses(own.annotate("Upload your files to the cloud."))["cloud"] == "cloud.n.user01"
    assert senses(own.annotate("A dark cloud brought rain."))["cloud"] in (
        "cloud.n.01",
        "cloud.n.02",
    )
    assert senses(own.annotate(MONEY))["bank"] == "depository_financial_institution.n.01"
    cloud = own.sense("cloud.n.user01")
    assert (cloud.offset, cloud.babelnet_id, len(own)) == (None, None, 117_663)
    assert cloud in dict(own.search("remote servers that store data"))


def test_own_words_and_phrases(own):
    found = senses(own.annotate("She rage quits every game, and we zorbled the afternoon."))
    assert (found["rage quits"], found["zorbled"]) == ("ragequit", "zorble.v.user01")
    assert senses(own.annotate("We met Quingle in May."))["Quingle"] == "quingle.n.user01"


def test_examples_join_a_known_sense(index, own):
    before, after = (x.sense("bank.n.01") for x in (index, own))
    assert after.examples == (*before.examples, "Otters slid down the muddy banks.")
    assert before.vector @ after.vector > 0.8 and (before.vector != after.vector).any()
    assert (index.sense("dog.n.01").vector == own.sense("dog.n.01").vector).all()


def test_a_spreadsheets_senses_file(tmp_path):
    text = "Our senses;;\r\n;;\r\nLemma;POS;Definition\r\ncafé;Noun;a small, cosy place\r\n;;\r\n"
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    assert [(row.lemma, row.pos, row.definition) for row in read_additions(tmp_path / "a.csv")] == [
        ("café", "n", "a small, cosy place")
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("cloud,n,,,", "line 2: a new sense needs a definition"),
        ("cloud,v,,cloud.n.01,", "line 2: .*another part of speech"),
        ("cloud,n,servers,00000001n,", "line 2: .*looks like a WordNet id"),
        ("cloud,n,servers,,It rains.", "line 2: .*does not have the word"),
        ("", "no rows"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"lemma,pos,definition,id,examples\n{rows}\n")
    with pytest.raises(InputError, match=message):
        derive("en-small", tmp_path / "out", add=tmp_path / "a.csv")
    assert not (tmp_path / "out").exists()


def test_additions_are_a_small_layer_that_can_be_made_whole(own, tmp_path):
    layer = Folder.open(own.info()["path"])
    assert sum(file.stat().st_size for file in layer.path.iterdir()) < 10_000
    output("build", "--from", layer.path, "--standalone", "--out", tmp_path / "whole")
    text = "We zorbled, and uploaded the files to the cloud."
    assert "base" not in Folder.open(tmp_path / "whole").manifest
    assert SenseIndex.load(tmp_path / "whole").annotate(text) == own.annotate(text)
    assert pickle.loads(pickle.dumps(own.annotate(text))) == own.annotate(
        text
    )  # as between processes


def test_a_layer_is_embedded_again_for_another_release(own, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEINDEX_HOME", str(tmp_path / "home"))
    layer = Folder.open(own.info()["path"])
    with writing(
        tmp_path / "old", {**layer.manifest, "base_checksum": "old", "space": "old"}
    ) as folder:
        layer.copy(["additions.json.gz"], folder)
        (folder / "additions.safetensors").write_bytes(b"of no use any more")
    name = "cloud.n.user01"
    assert (SenseIndex.load(tmp_path / "old").sense(name).vector == own.sense(name).vector).all()


def test_a_layer_on_a_layer_and_two_users_senses(own, tmp_path):
    (tmp_path / "a.csv").write_text("lemma,pos,definition\ncloud,n,a swarm of small drones\n")
    derive(own.info()["path"], tmp_path / "both", add=tmp_path / "a.csv")
    derive("en-small", tmp_path / "other", add=tmp_path / "a.csv")
    both, other = (SenseIndex.load(tmp_path / name) for name in ("both", "other"))
    assert [s.name for s in both.senses("cloud", "n")[-2:]] == ["cloud.n.user01", "cloud.n.user02"]
    assert (
        both.sense("cloud.n.user01") == own.sense("cloud.n.user01") != other.sense("cloud.n.user01")
    )
    assert own._store.lexicon.own_names() != other._store.lexicon.own_names()


def test_a_dictionary_has_only_its_own_senses(tmp_path):
    (tmp_path / "a.csv").write_text(
        "lemma,pos,definition,id\nbank,n,the land along the side of a river,shore\n"
        "bank,n,a business that keeps and lends money,lender\nmouse,n,a small rodent,\n"
    )
    output(
        "build", "--from", "en-small", "--dictionary", tmp_path / "a.csv", "--out", tmp_path / "d"
    )
    index = SenseIndex.load(tmp_path / "d")
    assert (senses(index.annotate(RIVER)), senses(index.annotate(MONEY))) == (
        {"bank": "shore"},
        {"bank": "lender"},
    )
    assert senses(index.annotate("Two mice ran off.")) == {"mice": "mouse.n.user01"}
    assert len(index) == len(index.search("water")) == 3


def test_another_wordnet_keeps_the_vectors_that_it_shares(index, tmp_path):
    (tmp_path / "a.xml.gz").write_bytes(gzip.compress(LMF.encode()))
    output(
        "build", "--from", "en-small", "--wordnet", tmp_path / "a.xml.gz", "--out", tmp_path / "w"
    )
    other = SenseIndex.load(tmp_path / "w")
    shore, old = other.annotate(RIVER).mentions[0].sense, index.sense("bank.n.01")
    assert (shore.name, shore.ids["ili"], shore.inventory) == ("my-shore", "i85041", "Mine 1")
    assert (shore.offset, shore.babelnet_id) == (old.offset, old.babelnet_id)
    assert (shore.vector == old.vector).all()
    assert senses(other.annotate(MONEY)) == {"bank": "my-new"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</Definition></Synset>", "</Synset>", "line 7"),
        ('synset="my-new"', 'synset="x"', "line 6: x "),
    ],
)
def test_a_malformed_wordnet_is_explained(tmp_path, old, new, message):
    (tmp_path / "a.xml").write_text(LMF.replace(old, new))
    with pytest.raises(InputError, match=message):
        derive("en-small", tmp_path / "out", wordnet=tmp_path / "a.xml")
    assert not (tmp_path / "out").exists()
