"""The parts of the method "tutor" that a whole tiny run would not show to be wrong."""

import miniature
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from senseindex.encoders.context import Pretrained, WordPieces
from senseindex.encoders.pretrained import BaseModel
from senseindex.recipe import Recipe, Student, Tutor
from senseindex.text.tokens import spacing, tokenize
from senseindex.training.folds import fit_gates
from senseindex.training.loop import Head
from senseindex.training.student import StudentModel
from senseindex.training.tutoring import layout
from senseindex.training.tutoring.adapt import AdaptedTeacher
from senseindex.training.tutoring.batches import Windows, link_logits, pool
from senseindex.training.tutoring.pupil import plan
from senseindex.training.tutoring.reader import SOURCES

WORDS = st.sampled_from(["the", "bank", "river", "money", "mouse", "run", ".", "bank.money"])


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    root = tmp_path_factory.mktemp("tutor")
    miniature.write(root)
    return Recipe.load(root / "tiny-tutor.toml")


@pytest.fixture(scope="module")
def body(recipe):
    return StudentModel(recipe.table(Student), 16).body.eval()


@pytest.fixture(scope="module")
def base(recipe):
    return BaseModel.find(recipe.table(Student).model)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.lists(WORDS, min_size=1, max_size=40), min_size=1, max_size=30))
def test_a_packed_window_gets_what_it_would_alone(base, body, texts):
    pieces = WordPieces(base.tokenizer())
    windows = Windows(layout.flatten("s", [layout.split_words(pieces, x) for x in texts]), "s")
    order = np.arange(len(texts))[::-1]
    batch, alone = windows.batch(order), []
    for number in order:
        ids, shapes, owners = map(torch.tensor, pieces.inputs(texts[number]))
        states = body(ids[None], token_type_ids=shapes[None]).last_hidden_state[0]
        alone += [states[owners == word].mean(0) for word in range(len(texts[number]))]
    packed = pool(batch.states(body)[-1], *batch.word_places)
    torch.testing.assert_close(packed, torch.stack(alone), atol=1e-3, rtol=0)
    assert sorted(batch.words.tolist()) == list(range(len(alone)))


def test_an_index_runs_the_teacher_that_was_trained(recipe, base):
    torch.manual_seed(0)
    frozen = {f"vector.{k}": v.numpy() for k, v in Head(64, 32, 16).state_dict().items()}
    model = AdaptedTeacher(recipe, {**frozen, "fingerprint": base.fingerprint()}).eval()
    text = "The bank lends money. The mouse is small."
    spans = tokenize(text)
    words = [text[a:b] for a, b in spans]
    split = layout.split_running(base.tokenizer(), words, spans)
    batch = Windows(layout.flatten("t", [split]), "t").batch(np.arange(1))
    with torch.no_grad():
        before = model(batch)[0]
        model.standardise(batch)
        torch.testing.assert_close(model(batch)[0], before, atol=1e-4, rtol=0)
        for adapter in model.own.adapters:
            adapter.up.normal_(std=0.3)
        after = model(batch)[0].numpy()
    graph = base.encoder_graph(model.layers, model.export())
    run = Pretrained(graph, base.tokenizer(), 1, "cpu").encode(words, spacing(spans))[0]
    assert np.vecdot(run, after).min() > 0.99 > np.vecdot(run, before.numpy()).max()


def test_the_gates_are_found_again_from_their_sum():
    torch.manual_seed(0)
    others, buckets = torch.randn(400, 6), torch.arange(400) % 8
    centroids, gates = torch.randn(400, 4) + others[:, :4], torch.linspace(1, 3, 8)
    usage = gates[buckets, None] * centroids + others @ torch.randn(6, 4)
    torch.testing.assert_close(
        fit_gates(usage, centroids, others, buckets), gates, atol=0.01, rtol=0
    )


def test_a_link_is_scored_by_its_first_and_last_words():
    table = torch.tensor(layout.link_table(4, [(0, 1, 0), (0, 2, 1), (0, 3, 0), (2, 3, 1)])).long()
    assert table[[0, 2]].tolist() == [[[3, 0], [2, 1]], [[1, 1], [0, 0]]]
    tags = torch.zeros(4, 25)
    tags[:, -2], tags[:, -1] = torch.tensor([10, 20, 30, 40]), torch.tensor([1, 2, 3, 4])
    assert link_logits(tags, table[..., 0])[table[..., 0] > 0].tolist() == [14, 13, 34]


def test_each_source_gets_its_passes(recipe, base):
    split = layout.split_words(WordPieces(base.tokenizer()), ["the", "bank"])
    text = {"source": np.array([SOURCES.index(x) for x in ("written", "semcor", "gloss")])}
    steps = plan(recipe.table(Tutor), text, Windows(layout.flatten("s", [split] * 3), "s"), 0)
    assert np.bincount(np.concatenate(steps), minlength=3).tolist() == [3, 6, 0]
