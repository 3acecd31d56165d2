"""Index folders: damage, other clusters, and a user's own senses."""

import json
import re
import shutil

import pytest
from helpers import MONEY, RIVER, failure, output, run, senses

from senseindex import IndexFileError, InputError, OutputError, SenseIndex
from senseindex.building.clusters import read_csi
from senseindex.building.index import derive
from senseindex.inventories.table import read_additions
from senseindex.store.folder import Folder, describe, write_manifest

OWN = """lemma,pos,definition,id,examples
cloud,NOUN,a network of remote servers that store and process data,,We keep our backups in the cloud.|The app runs in the cloud on rented servers.
rage quit,verb,leave a video game in sudden anger,ragequit,He rage quit after losing the match.
zorble,v,waste time pleasantly,,They zorbled all day.
Quingle,NOUN,a company that makes billing software,,She works at Quingle.
,,,bank.n.01,Otters slid down the muddy banks.
"""  # noqa: E501


@pytest.fixture
def copy(tmp_path):
    derive("en-small", tmp_path / "índice")
    return tmp_path / "índice"


@pytest.mark.parametrize("name", ["en-small", "en-large", "multi"])
def test_shipped_indices_are_whole_and_free(name):
    about = describe(Folder.open(name))
    assert (about["senses"], about["format"]) == (117_659, 1)
    assert about["space"] == describe(Folder.open("checkpoint", "checkpoint"))["space"]
    assert about["clusters"]["name"] != "csi"


def test_a_copy_gives_the_same_results(index, copy):
    assert SenseIndex.load(copy).annotate(RIVER) == index.annotate(RIVER)


def test_a_copied_shipped_folder_outlives_the_encoder_that_it_shared(tmp_path):
    shipped = Folder.open("en-large")
    shutil.copytree(shipped.path, tmp_path / "large")
    files = shipped.manifest["files"]
    older = {**files, "encoder.onnx": {**files["encoder.onnx"], "size": 1, "xxh3": "0"}}
    write_manifest(tmp_path / "large", {**shipped.manifest, "files": older})
    assert Folder.open(tmp_path / "large").file("encoder.onnx") == shipped.file("encoder.onnx")
    shutil.copytree(Folder.open("en-small").path, tmp_path / "en-small")
    assert Folder.open(tmp_path / "large").file("encoder.onnx").parent == tmp_path / "en-small"
    write_manifest(tmp_path / "large", {**shipped.manifest, "space": "another"})
    with pytest.raises(IndexFileError, match="shares its files"):
        describe(Folder.open(tmp_path / "large"))


@pytest.mark.parametrize(
    "name", ["senses.faiss", "encoder.onnx", "lexicon.safetensors", "manifest.json"]
)
def test_damage_is_named(copy, name):
    whole = (copy / name).read_bytes()
    middle = whole.index(b"117659") if name == "manifest.json" else len(whole) // 2
    for damaged in (
        whole[:middle],
        whole[:middle] + bytes([whole[middle] ^ 2]) + whole[middle + 1 :],
    ):
        (copy / name).write_bytes(damaged)
        with pytest.raises(IndexFileError, match=f"{re.escape(name)}.*Reinstall"):
            SenseIndex.load(copy)
    (copy / name).unlink()
    assert name in failure("annotate", "bank", "--index", copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps({**manifest, "format": 2}))
    with pytest.raises(IndexFileError, match="format version 2.*Upgrade"):
        SenseIndex.load(copy)


def test_other_files_are_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(OutputError, match="left alone"):
        derive("en-small", tmp_path)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_csi_from_a_text_file(tmp_path):
    (tmp_path / "csi.txt").write_text(
        "wn:09213565n\tLAND_\tWATER_\r\nwn:00032733s\tSPEED_\r\n", "utf-16"
    )
    done = run("build", "--from", "en-small", "--clusters", "csi", "--csi", tmp_path / "csi.txt",
               "--out", tmp_path / "out")  # fmt: skip
    assert b"non-commercial" in done.stderr
    built = SenseIndex.load(tmp_path / "out")
    assert built.sense("bank.n.01").clusters == ("LAND_", "WATER_")
    assert (built.sense("agile.s.01").clusters, built.sense("dog.n.01").clusters) == (
        ("SPEED_",),
        (),
    )
    assert senses(built.annotate(RIVER))["bank"] == "bank.n.01"


def test_the_real_csi(data):
    labels = read_csi(data / "csi/csi_data.zip")
    assert (len(labels), len({label for own in labels.values() for label in own})) == (82_884, 45)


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
    assert [row[1:4] for row in read_additions(tmp_path / "a.csv")] == [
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
