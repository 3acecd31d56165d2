"""Train, build and query with tiny recipes."""

import gzip
import json

import miniature
import numpy as np
import pytest
import torch
from helpers import ROOT, failure, output, senses
from msgspec.structs import replace

from senseindex import IndexFileError, InputError, SenseIndex
from senseindex.building.index import build
from senseindex.building.recipe import Recipe, Student
from senseindex.encoders.export.base_model import BaseModel
from senseindex.encoders.export.read_back import read_student
from senseindex.encoders.session import open_session
from senseindex.inventories.wordnet import read_wordnet
from senseindex.scoring import normalise
from senseindex.store.arrays import map_arrays
from senseindex.store.folder import Folder
from senseindex.training import loop
from senseindex.training.data import corpora
from senseindex.training.run import train
from senseindex.training.sace import Sentence, batches_by_candidates
from senseindex.training.student.model import StudentModel
from senseindex.training.teacher.folds import fit_gates

PROBES = {
    "The bank river water mud.": ("bank", "bank.n.01"),
    "The bank money loan cash.": ("bank", "bank.n.02"),
    "The mouse cheese tail cat.": ("mouse", "mouse.n.01"),
    "The mouse click screen computer.": ("mouse", "mouse.n.02"),
}


@pytest.fixture(scope="module")
def built(root):
    output("train", root / "tiny.toml", "--out", root / "checkpoint")
    output(
        "build", root / "tiny.toml", "--checkpoint", root / "checkpoint", "--out", root / "index"
    )
    return root / "index"


def assert_learned(index):
    for text, (word, sense) in PROBES.items():
        assert senses(index.annotate(text))[word] == sense


def test_the_student_learns(built):
    index = SenseIndex.load(built)
    assert_learned(index)
    assert len(index) == len(miniature.SENSES)
    assert "extra.data.xml" in index.info()["training_data"]


def test_the_teacher_makes_an_index_in_the_same_space(root, built):
    recipe = root / "large.toml"
    recipe.write_text('extends = "tiny"\n[index]\nencoder = "teacher"\n')
    output("build", recipe, "--checkpoint", root / "checkpoint", "--out", root / "large")
    large = SenseIndex.load(root / "large")
    assert_learned(large)
    teacher, mixed, student = (
        index.annotate("The bank river water mud.").mentions[0].vector
        for index in (
            large.with_settings(student_weight=0),
            large.with_settings(student_weight=0.25),
            SenseIndex.load(built),
        )
    )
    np.testing.assert_allclose(mixed, normalise(0.75 * teacher + 0.25 * student), atol=1e-5)
    assert (root / "large/senses.faiss").read_bytes() == (built / "senses.faiss").read_bytes()


def test_a_second_head_joins_the_teachers_in_the_same_space(root, built):
    def vector(share):
        recipe, checkpoint, out = (root / f"deep{share}{end}" for end in (".toml", "", "-index"))
        recipe.write_text(
            'extends = "tiny"\nmethod = "deepen"\n[index]\nencoder = "teacher"\n[upper]\n'
            "layers = [[2]]\nhidden = 32\nepochs = 10\nbatch = 32\nlearning_rate = 5e-3\n"
            f"count_weight = 0\nshare = {share}\n"
        )
        train(Recipe.load(recipe), checkpoint, root / "checkpoint")
        build(Recipe.load(recipe), out, checkpoint)
        assert (out / "senses.faiss").read_bytes() == (built / "senses.faiss").read_bytes()
        assert_learned(index := SenseIndex.load(out))
        return index.annotate("The bank river water mud.").mentions[0].vector

    lower, upper, mixed = map(vector, (0, 1, 0.25))
    assert lower @ upper < 0.999
    np.testing.assert_allclose(mixed, normalise(0.75 * lower + 0.25 * upper), atol=1e-4)


def test_the_gates_are_found_again_from_their_sum():
    torch.manual_seed(0)
    others, buckets = torch.randn(400, 6), torch.arange(400) % 8
    centroids, gates = torch.randn(400, 4) + others[:, :4], torch.linspace(1, 3, 8)
    usage = gates[buckets, None] * centroids + others @ torch.randn(6, 4)
    torch.testing.assert_close(
        fit_gates(usage, centroids, others, buckets), gates, atol=0.01, rtol=0
    )


def test_training_is_seeded(root, built):
    output(
        "train", root / "tiny.toml", "--out", root / "again", env={"SENSEINDEX_HOME": root / "new"}
    )
    first, second = (Folder.open(root / name, "checkpoint") for name in ("checkpoint", "again"))
    assert first.manifest["files"] == second.manifest["files"]


def test_refining_goes_on_from_the_student_in_the_same_space(root, built):
    recipe = root / "more.toml"
    recipe.write_text(  # far too little to learn from nothing
        'extends = "tiny"\nmethod = "refine"\n[student]\nnames = true\nwhole_forms = true\n'
        "passes = { semcor = 0.2, example = 0, gloss = 0, xml = 0 }\nlearning_rate = 1e-5\n"
        "head_learning_rate = 1e-5\n"
    )
    output("train", recipe, "--checkpoint", root / "checkpoint", "--out", root / "refined")
    output("build", recipe, "--checkpoint", root / "refined", "--out", root / "more")
    assert_learned(SenseIndex.load(root / "more"))
    for name, same in (("senses.faiss", True), ("encoder.onnx", False)):
        assert ((root / "more" / name).read_bytes() == (built / name).read_bytes()) == same


ADAPT = """extends = "tiny"
method = "adapt"
[data]
written = "{root}/written"
[adapt]
passes = {{ written = 40, semcor = 3, example = 1 }}
repeated_batches = 1
teacher_batches = 1
learning_rate = {rate}
head_learning_rate = {rate}
batch_rows = 1
correction_rate = 0.2
correction_damping = 1e-3
balanced_share_weight = 0
losses = {{ gold = 1, batch = 0.1, teacher = 1, cosine = 1, tags = 0.4, links = 0.3 }}
tagged_share = 1
joined_share = 0.3
recased_share = 0.1
fragments = 5
"""


@pytest.mark.parametrize("rate", [0, 1e-3], ids=["senses alone", "encoder too"])
def test_adapting_learns_the_written_corpus_and_keeps_the_space(root, built, rate):
    recipe, checkpoint, out = (root / f"adapt{rate}{end}" for end in (".toml", "", "-index"))
    recipe.write_text(ADAPT.format(root=root.as_posix(), rate=rate))
    train(Recipe.load(recipe), checkpoint, root / "checkpoint")
    build(Recipe.load(recipe), out, checkpoint)
    old, new = SenseIndex.load(built), SenseIndex.load(out)
    assert_learned(new)
    before, after = (
        dict(x.disambiguate("The bank click screen computer.", 4, 8, "bank", "n").candidates)[
            x.sense("bank.n.02")
        ]
        for x in (old, new)
    )
    assert after > max(before, 0.9)
    assert [(x.name, len(x.senses)) for x in new.groups("bank")] == [("bank.n.g1", 2)]
    assert (new.info()["space"], new.info()["sense_attention"]) == (old.info()["space"], True)
    assert ((out / "encoder.onnx").read_bytes() == (built / "encoder.onnx").read_bytes()) == (
        not rate
    )


def test_weights_are_read_back_by_name_and_from_older_encoders(root, built):
    named, numbered = (
        read_student(x / "encoder.onnx") for x in (built, ROOT / "tests/data/format-1/index")
    )
    assert {k: v.shape for k, v in named.items()} == {k: v.shape for k, v in numbered.items()}
    assert "usage_gates" in map_arrays(root / "checkpoint/gloss.safetensors")


def test_calibration_is_fitted(built):
    settings = SenseIndex.load(built).settings
    assert (settings.scale, settings.count_weight) != (20, 0.5)


def test_a_student_of_another_shape_is_not_resumed(root, built):
    config = Recipe.load(root / "tiny.toml").table(Student)
    with pytest.raises(InputError, match="another shape"):
        StudentModel(replace(config, layers=1), 16).resume(built / "encoder.onnx")


def test_folders_of_format_1_still_work(root, tmp_path):
    stored = ROOT / "tests/data/format-1"
    assert_learned(SenseIndex.load(stored / "index"))
    output("build", "tiny.toml", "--checkpoint", stored / "checkpoint", "--out", tmp_path, cwd=root)
    assert_learned(SenseIndex.load(tmp_path))


def test_multilingual_heads_train_into_the_space(root, built):
    recipe = root / "many.toml"
    recipe.write_text(
        f'extends = "tiny"\nmethod = "multi"\n[multi]\nmodel = "{root.as_posix()}/model"\n'
        "layers = [[1], [2]]\nhidden = 64\nepochs = 300\nlearning_rate = 1e-2\ndropout = 0\n"
        "share = { semcor = 1 }\n"
        'wordnets = []\nswitched_share = 0\n[index]\nencoder = "multi"\n'
    )
    output("train", recipe, "--checkpoint", root / "checkpoint", "--out", root / "with-multi")
    output("build", recipe, "--checkpoint", root / "with-multi", "--out", root / "many")
    assert_learned(SenseIndex.load(root / "many"))


def test_an_encoder_of_another_space_is_refused(built):
    with pytest.raises(IndexFileError, match="sense space"):
        SenseIndex.load(built).annotate("banca", "it")


def test_the_papers_own_training_learns_and_builds(root, built):
    recipe = root / "tiny-sace.toml"
    output("train", recipe, "--checkpoint", root / "checkpoint", "--out", root / "sace")
    output("build", recipe, "--checkpoint", root / "sace", "--out", root / "sace-index")
    index = SenseIndex.load(root / "sace-index")
    before, *after = index.info()["encoder"]["development"]["by epoch"]
    assert max(after) > max(before, 90)
    assert_learned(index)


def test_a_failed_build_leaves_the_old_index(root, built):
    before = {file.name: file.read_bytes() for file in built.iterdir()}
    (root / "bad.csv").write_text("lemma,pos,definition\ncloud,thing,servers\n")
    assert "line 2" in failure("build", "--from", built, "--add", root / "bad.csv", "--out", built)
    assert {file.name: file.read_bytes() for file in built.iterdir()} == before
    assert not list(root.glob(".index*"))


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)

    def train(state, killed_at=None):
        torch.manual_seed(0)
        model = torch.nn.Linear(3, 1)

        def loss_at(step):
            if step == killed_at:
                raise KeyboardInterrupt
            return (model(torch.randn(4, 3)) ** 2).mean()

        loop.fit(model, [torch.optim.AdamW(model.parameters(), 0.1)], 10, loss_at, state, "")
        return model.weight

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "killed", killed_at=6)
    assert torch.equal(train(tmp_path / "killed", killed_at=2), train(tmp_path / "whole"))


@pytest.mark.parametrize(("quantised", "tolerance"), [(False, 1e-4), (True, 0.1)])
def test_our_graph_computes_what_transformers_does(root, quantised, tolerance):
    base = BaseModel.find(str(root / "model"))
    ids = [base.tokenizer().encode("the bank lends money.").ids]
    ranges = base.measure_ranges([[2]], ["the mouse runs fast"]) if quantised else None
    ours = open_session(base.feature_graph([[2]], ranges)).run(None, {"ids": ids})[0]
    theirs = loop.load_body(base).eval()(torch.tensor(ids)).last_hidden_state.detach().numpy()
    np.testing.assert_allclose(ours, theirs, atol=tolerance)


def test_batches_are_sized_by_candidates():
    items = [Sentence([], [], [], [number], "") for number in range(4)]
    batches = batches_by_candidates(items, torch.tensor([6, 5, 4, 30]), 10)
    assert [[item.numbers[0] for item in batch] for batch in batches] == [[0], [1, 2], [3]]


def test_the_gloss_corpus_is_read_in_its_release_format(root, tmp_path):
    xml = (
        f'<wordnet><synset ofs="{miniature.OFFSETS["shore"]:08d}" pos="n"><gloss desc="wsd"><def>'
        f'<wf>by</wf><wf><id sk="{miniature.KEYS["river"]}"/>rivers</wf>'
        f'<cf coll="a"><glob><id sk="{miniature.KEYS["loan"]}"/></glob>bank</cf><cf coll="a">loans</cf>'
        "</def></gloss></synset></wordnet>"
    )
    (tmp_path / "merged").mkdir()
    (tmp_path / "merged/noun.xml.gz").write_bytes(gzip.compress(xml.encode()))
    wordnet = read_wordnet()
    passage = next(corpora.read_glosses(wordnet, corpora.read_gloss_corpus(tmp_path, wordnet)))
    found = {tag.lemma: [passage.text[a:b] for a, b in tag.spans] for tag in passage.tags}
    assert found == {"river": ["rivers"], "bank_loan": ["bank", "loans"]}


def test_a_document_that_overlaps_a_test_set_is_dropped():
    long = "one two three four five six seven eight nine ten eleven twelve"
    passages = [corpora.Passage(t, "plain", d) for t, d in [(long, "a"), ("x", "a"), ("y", "b")]]
    assert [p.text for p in corpora.drop_overlap(passages, [f"And {long.upper()}!"])] == ["y"]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "build").glob("*.toml")), ids=lambda path: path.stem
)
def test_shipped_recipes_are_valid(path):
    assert Recipe.load(path.stem).values["index"]["clusters"] == "csi"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[teacher", "not valid TOML"),
        ("sead = 1", "sead"),
        ('extends = "en-small"\n[teacher]\nwidht = 3', "widht"),
        (
            'extends = "en-small"\n[teacher]\nwidth = "wide"',
            "Expected `int`, got `str` - at `width`",
        ),
        ('extends = "en-small"\n[teacher]\nlayers = "x"', "at `layers`"),
        ('extends = "en-small"\n[student]\npasses = {semcorr = 9}', "semcorr"),
        ('extends = "en-small"\nteacher = 3', "Expected `object`"),
        ('extends = "en-small"\n[settings]\nwindow = -5', "window cannot be -5"),
        ('extends = "bad"', "extends itself"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        Recipe.load(tmp_path / "bad.toml")


def test_the_manifest_has_provenance(built):
    manifest = json.loads((built / "manifest.json").read_text())
    assert manifest["format"] == 1
    assert {"senses.faiss", "encoder.onnx", "NOTICE.txt"} <= set(manifest["files"])
    assert manifest["licences"]["WordNet 3.0"] == "WordNet licence"
