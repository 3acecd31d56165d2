"""SACE's equations, worked by hand, and the array code against a plain reference."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from senseindex import scoring
from senseindex._util.memo import Memo
from senseindex.building.gloss import neighbour_sum
from senseindex.candidates import Candidates
from senseindex.candidates.english import English
from senseindex.scoring.scorer import Scorer
from senseindex.store.arrays import Table
from senseindex.store.clusters import Clusters
from senseindex.store.vectors import Vectors, quantize
from senseindex.text.windows import related_sentences, windows

both = pytest.mark.parametrize("array", [np.array, torch.tensor], ids=["numpy", "torch"])


@both
def test_prior_and_logits(array):
    prior = scoring.prior(array([math.e - 1, 0.0]), array([0.0, math.e - 1]), 0.5, 0.25)
    assert scoring.logits(array([0.3, 0.4]), 10, prior).tolist() == approx([3.5, 3.75])


@both
def test_attention_has_a_gloss_term_and_a_gloss_word_term(array):
    v = array([[1.0, 0.0], [0.6, 0.8]])
    words = array([[[1.0, 0.0], [1.0, 0.0]], [[0.8, 1.0], [0.8, 0.2]]])
    identity = array([[1.0, 0.0], [0.0, 1.0]])
    keys = scoring.attention_keys(v, words.mean(1), identity, identity)
    pairs = [float(a @ b) for a in words[0] for b in words[1]]
    assert float(keys[0] @ keys[1]) == approx(0.6 + sum(pairs) / 4) == approx(1.4)


@both
def test_sense_level_context(array):
    # The weights are 1 for the sense itself, 1/2 and 1/2 for two others, and 0 for one not allowed.
    affinity = array([2 - math.log(2), 2 - math.log(2), 2.0])
    alpha = scoring.attention(array(2.0), affinity, array([True, True, False]), 1.0)
    assert alpha.tolist() == approx([0.25, 0.25, 0])
    assert float(scoring.in_context(array(0.5), alpha, array([0.2, 0.6, 0.9]), 0.5)) == approx(0.6)


def test_attention_over_fixed_neighbours():
    v, keys, others = np.array([[1.0, 0]]), np.array([[1.0]]), np.array([[[0, 1.0], [9, 9]]])
    attended = neighbour_sum(1.0, keys, others, np.ones((1, 2, 1)), np.array([[1, 0]]))
    built = scoring.normalise(v + 1.5 * attended)
    assert built[0].tolist() == approx([0.8, 0.6])  # (1, 0) + 1.5 × ½ × (0, 1), at unit length


def test_try_again():
    assert scoring.try_again(np.array([0.5, 0.48]), np.array([0.5, 0.9]), 0.1) == approx(
        [0.5, 0.522]
    )


def test_mates_are_seen_senses_that_share_a_cluster(tmp_path):
    labels, seen = [["a"], ["a", "b"], ["b"], ["a"], []], np.array([0, 1, 1, 1, 1], bool)
    vectors = np.array([[1, 0], [0.6, 0.8], [0, 1], [0.8, 0.6], [1, 0]], np.float32)
    Clusters.write(tmp_path / "clusters", labels, vectors, seen, 1)
    clusters = Clusters(tmp_path / "clusters")
    assert [set(clusters.mates(row)) for row in (0, 1, 4)] == [{0, 1, 3}, {1, 2, 3}, {4}]
    assert clusters.nearest_mates(np.array([0, 4])).tolist() == [[3], [4]]


def test_document_context_is_neighbours_and_the_closest_by_tfidf():
    sentences = [["the", word] for word in ["cat", "a", "b", "c", "d", "e", "f", "g", "cat"]]
    assert related_sentences(sentences)[0] == [8]
    ranges = [(2 * i, 2 * i + 2) for i in range(9)]
    first = next(windows([word for own in sentences for word in own], ranges, "document", 72))
    assert first == ((0, 2), [(0, 2), (2, 4), (4, 6), (16, 18)])


def reference(inventory, settings, q, candidates):
    """One word and one candidate at a time, with no shortcuts."""

    def v(row):
        return inventory.vectors.index.reconstruct(int(row)).astype(float)

    def logits(own, similarity):
        return settings.scale * np.array(similarity) + own.priors

    plain = [[x @ v(row) for row in own.rows] for x, own in zip(q, candidates, strict=True)]
    chosen = [own.rows[logits(own, p).argmax()] for own, p in zip(candidates, plain, strict=True)]
    trained, results = inventory.attention, []
    for number, (x, own) in enumerate(zip(q, candidates, strict=True)):
        others, similarity = chosen[:number] + chosen[number + 1 :], []
        for row in own.rows:
            weights = np.exp(trained.sharpness * trained.rows([row, *others]) @ trained.rows(row))
            mixed = sum(w * v(p) for w, p in zip(weights[1:] / weights.sum(), others, strict=True))
            similarity.append(x @ (v(row) + settings.attention * trained.gate * mixed))
        beta, best = settings.beta * (settings.try_again != "off"), list(plain[number])
        first = logits(own, (1 - beta) * np.array(similarity) + beta * np.array(best))
        for place in np.argsort(-first)[:3]:
            row = own.rows[place]
            mates = inventory.clusters.mates(row)
            if settings.try_again == "bounded":
                mates = inventory.clusters.nearest_mates(np.array([row]))[0]
            best[place] = max(best[place], (inventory.vectors.rows(mates) @ x).max())
        final = logits(own, (1 - beta) * np.array(similarity) + beta * np.array(best))
        results.append(np.exp(final - np.logaddexp.reduce(final)))
    return results


@pytest.mark.parametrize("attention", [False, True])
@pytest.mark.parametrize("try_again", ["off", "bounded", "exact"])
@given(seed=st.integers(0, 10))
def test_the_scorer_matches_the_reference(index, attention, try_again, seed):
    rng, inventory = np.random.default_rng(seed), index._store
    settings = index.settings.changed(attention=attention, try_again=try_again, beta=0.2)
    candidates = [
        Candidates.of(
            (row, rng.random(), "", None) for row in rng.choice(len(index), size).tolist()
        )
        for size in rng.integers(1, 8, rng.integers(1, 6))
    ]
    blends = [rng.random(len(own.rows)) @ inventory.vectors.rows(own.rows) for own in candidates]
    q = scoring.normalise(np.array(blends, np.float32))
    found = Scorer(inventory, settings).probabilities(q, candidates)
    for row, wanted in zip(found, reference(inventory, settings, q, candidates), strict=True):
        assert np.argmax(row) == wanted.argmax()
        if try_again != "bounded":  # which passes over words whose choice it cannot change
            assert row == approx(wanted, abs=1e-4)


@given(st.integers(1, 9), st.lists(st.integers(0, 19), min_size=1))
def test_rows_decode_as_faiss_does(width, rows):
    vectors = Vectors(quantize(np.random.default_rng(width).normal(size=(20, width))))
    assert vectors.rows(rows) == approx(vectors.index.reconstruct_batch(rows), abs=1e-5)


def test_faiss_search_matches_a_plain_scan(index):
    vectors = index._store.vectors
    query = index.sense("bank.n.01").vector
    best = np.argsort(-(vectors.all() @ query))[:5].tolist()
    assert [row for row, _ in vectors.search(query, 5)] == best
    assert set(best) <= set(index._store.quick_search.rows(query[None], 24)[0])


@given(st.text("abeGinSt19", min_size=1, max_size=5))
def test_cached_word_pieces_match_the_tokenizer(index, word):
    pieces = index._encoders.student(1).pieces
    words = ["Unbelievably", "café", ",", "3.50", "BANK", word]
    assert pieces.inputs(words)[0] == pieces._tokenizer.encode(" ".join(words)).ids


@given(st.lists(st.sampled_from(["a", "Bank", "UNBELIEVABLY", "xQ" * 50])), st.sampled_from([1, 9]))
def test_the_table_of_pieces_matches_plain_lists(index, some, times):
    pieces, words = index._encoders.student(1).pieces, (some * times)[:400]
    splits = [pieces.split(word[:60]) for word in words]
    most = max(n for n in range(1, 9) if sum(len(ids[:n]) for ids, _ in splits) <= 510)
    rows = [[*own, i] for i, x in enumerate(splits) for own in list(zip(*x, strict=True))[:most]]
    assert pieces.table(words).T.tolist() == [[pieces.first, 0, -1], *rows, [pieces.last, 0, -1]]


@given(st.lists(st.text("ab", max_size=4)))
def test_a_memo_answers_as_its_function_does_and_stays_small(words):
    memo = Memo(str.upper, 3, 2)
    for word in words:
        assert memo[word] == word.upper()
        assert len(memo) <= 3 and (word in memo) == (len(word) <= 2)


@given(st.sampled_from(["bank", "Geese", "took", "runnin", "flies", "Men", "axes", "New", "baked"]))
def test_the_shortcuts_for_plain_words_match_the_long_way(index, word):
    english = English(index._store.lexicon.words, index.settings)
    bases = {base for pos in "nv" for base in english._bases(word.lower(), pos)}
    assert set(english.form(word).bases) == bases
    for pos in "nvar":
        repeated = english.entries(word, pos) * 2
        assert english.in_class(english.form(word), pos) == english.candidates(repeated)


@given(st.dictionaries(st.text(max_size=4), st.integers(), min_size=1), st.text(max_size=4))
def test_the_mapped_table_matches_a_dict(values, other):
    table = Table(Table.pack("t", values), "t")
    assert all(table.get(key) == values.get(key) for key in [*values, other])
    assert list(table.keys_from(other)) == sorted(key for key in values if key >= other)
