"""Index folders: damage, copies and other clusters."""

import json
import re
import shutil

import pytest
from helpers import RIVER, failure, run, senses

from senseindex import IndexFileError, OutputError, SenseIndex
from senseindex.building.clusters import read_csi
from senseindex.building.index import derive
from senseindex.store.folder import Folder, describe, write_manifest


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
    (copy / "manifest.json").write_text(json.dumps({**manifest, "format": 3}))
    with pytest.raises(IndexFileError, match="format version 3.*Upgrade"):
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
