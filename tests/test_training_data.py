"""What training may see, and what its caches and scores depend on."""

import json
import shutil

import miniature
import pytest
import torch
from msgspec.structs import replace

from senseindex import ResourceError
from senseindex.building.recipe import Corpus, Data, Recipe, Teacher
from senseindex.encoders.export.base_model import BaseModel
from senseindex.formats.evaluation import Outcome, calibration_error
from senseindex.training import run
from senseindex.training.adapt import train as adapting
from senseindex.training.calibration import calibrate
from senseindex.training.data.dataset import load_dataset
from senseindex.training.data.instances import Instances
from senseindex.training.stage import result, stage
from senseindex.training.student import train as distilling
from senseindex.training.teacher import train as teaching


def dataset(root, **changes):
    return load_dataset(replace(Recipe.load(root / "tiny.toml").table(Data), **changes))


def test_corrected_labels_are_other_data(root, tmp_path):
    shutil.copy(root / "extra.data.xml", tmp_path)
    digests = set()
    for name in ("shore", "lender", "shore"):
        (tmp_path / "extra.gold.key.txt").write_text(f"d.s.t {miniature.KEYS[name]}\n")
        digests.add(dataset(root, corpora=[str(tmp_path / "extra.data.xml")]).digest())
    assert len(digests) == 2


def test_a_stage_runs_once_for_the_same_inputs(root):
    runs = []
    for inputs in ("a", "b", "a"):
        folder = stage("test", [inputs], lambda out: runs.append(out) or {"run": len(runs)})
    assert (len(runs), result(folder)) == (2, {"run": 1})


def test_a_balanced_corpus_stays_out_of_the_prior(root):
    def counts(*corpora):
        instances = Instances(dataset(root, corpora=list(corpora)))
        return instances.counts(instances.training).sum()

    corpus = Corpus(str(root / "extra.data.xml"), "mine", "CC0")
    assert counts() == counts(replace(corpus, prior=False)) == counts(corpus) - 1
    assert dataset(root, corpora=[corpus]).licences == {"mine": "CC0"}


def test_a_document_in_a_test_set_is_not_loaded(root, tmp_path):
    passage = next(x for x in dataset(root).groups["semcor"] if len(x.text.split()) >= 10)
    same = [
        x.text for x in dataset(root, window=72).groups["semcor"] if x.document == passage.document
    ]
    words = "".join(f"<wf>{word}</wf>" for word in same[0].split())
    (tmp_path / "t.data.xml").write_text(
        f"<corpus><text><sentence>{words}</sentence></text></corpus>"
    )
    kept = dataset(root, window=72, tests=[str(tmp_path / "t.data.xml")]).groups["semcor"]
    assert kept and passage.document not in {x.document for x in kept}


def test_no_stage_trains_on_development_data_or_its_own_label(root, tmp_path, monkeypatch):
    seen = {}

    def spy(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a: seen.update({name: a}) or real(*a))

    spy(teaching, "train_teacher"), spy(distilling, "train_student"), spy(adapting, "label")
    recipe = root / "spied.toml"
    recipe.write_text(
        f'extends = "tiny"\n[data]\ncorpora = []\ndevelopment = ["{root.as_posix()}/extra.data.xml"]\n'
        "[teacher]\nepochs = 1\n[student]\npasses = { semcor = 1 }\nphrase_epochs = 1\n[adapt]\n"
        "passes = { semcor = 1, xml = 1 }\ncorrection_rate = 0\ncorrection_damping = 1\n"
        "balanced_share_weight = 0\nlosses = { gold = 1, batch = 1 }\n"
    )
    loaded = Recipe.load(recipe)
    run.train(loaded, tmp_path / "a")
    run.train(Recipe("adapt", {**loaded.values, "method": "adapt"}), tmp_path / "b", tmp_path / "a")
    data = load_dataset(loaded.table(Data))
    barred = data.held_out | {x.document for x in data.groups["extra"]}
    assert len(barred) == 3
    documents = [x.document for group in data.groups.values() for x in group]
    _, instances, numbers, _, folds, _ = seen["train_teacher"]
    assert barred.isdisjoint(documents[i] for i in instances.passage[numbers].tolist())
    assert barred.isdisjoint(x.item.passage.document for x in seen["train_student"][2])
    assert barred.isdisjoint(x.document for x in seen["label"][0])
    assert len(folds) == loaded.table(Teacher).folds
    for fold, evidence in enumerate(folds):
        assert evidence.uses.sum() == (instances.fold[numbers] != fold).sum() < len(numbers)


def test_calibration_trusts_vectors_as_far_as_they_are_right(root):
    instances = Instances(dataset(root))
    vectors, counts = torch.eye(len(miniature.SENSES)), torch.zeros(len(instances.slot_rows))

    def scale(sign):
        return calibrate(
            instances, lambda n: sign * 0.1 * vectors[instances.gold[n, 0]], vectors, counts
        )[0]["scale"]

    assert scale(-1) < 0 and scale(1) > 25


def test_the_calibration_error():
    def outcomes(probability, *right):
        return [Outcome("", (), True, x, probability, True, False) for x in right]

    assert calibration_error(outcomes(0.75, True, True, True, False)) == 0
    assert calibration_error(outcomes(0.95, True, False) + outcomes(0.55, True, True)) == 0.45


@pytest.mark.parametrize(
    "change",
    [{"model_type": x} for x in ("electra", "modernbert", "deberta-v2", "mpnet")]
    + [{"hidden_act": "relu"}],
)
def test_a_model_that_would_be_computed_wrongly_is_refused(root, tmp_path, change):
    shutil.copytree(root / "model", tmp_path / "model")
    path = tmp_path / "model/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ResourceError, match=next(iter(change.values()))):
        BaseModel.find(str(tmp_path / "model"))
