"""The systems that the benchmark times beside senseindex.

The neural ones are timed shapes: real base models in float ONNX, under heads that are not trained.
They are given their content words and candidates free, so their time leaves out tagging.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from senseindex._util import cache
from senseindex._util.types import Array
from senseindex.encoders.pieces import load_tokenizer
from senseindex.encoders.session import open_session

SYNSETS, AMUSE_HIDDEN = 117_659, 512
MINILM_L6 = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_L12 = "sentence-transformers/all-MiniLM-L12-v2"
BASE = "FacebookAI/roberta-base"


class Sentence(NamedTuple):
    text: str
    targets: list[tuple[int, int, str, list[str]]]  # start, end, lemma, its candidates' glosses


System = Callable[[Sentence], Any]


def _write_graph(model: str, classifier: bool, path: Path) -> None:
    from senseindex.encoders.export.base_model import BaseModel
    from senseindex.encoders.export.graph import Graph

    base, rng = BaseModel.find(model), np.random.default_rng(0)
    weights, config = base.weights(), base.config()
    shapes = {"hidden": (AMUSE_HIDDEN, config["hidden_size"]), "out": (SYNSETS, AMUSE_HIDDEN)}
    for name, shape in shapes.items() if classifier else ():
        weights[f"{name}.weight"] = rng.standard_normal(shape, np.float32) / 20
        weights[f"{name}.bias"] = np.zeros(shape[0], np.float32)
    graph, depth = Graph(weights, quantize=False), config["num_hidden_layers"]
    x = base.features(graph, [list(range(depth - 3, depth + 1)) if classifier else [depth]])
    if classifier:
        hidden = graph.linear(graph.pool(x, graph.input("member", ["words", "pieces"])), "hidden")
        x = graph.linear(graph.op("Mul", hidden, graph.op("Sigmoid", hidden)), "out")
    path.write_bytes(graph.serialize({"output": x}))


def _write_tokenizer(model: str, path: Path) -> None:
    from senseindex.encoders.export.base_model import BaseModel

    path.write_text(BaseModel.find(model).tokenizer().to_str(), "utf-8")


class FloatModel:
    def __init__(self, model: str, threads: int, *, classifier: bool = False) -> None:
        stem = cache.home() / "benchmark" / f"{Path(model).name}-{int(classifier)}"
        graph = cache.cached(
            stem.with_suffix(".onnx"), lambda to: _write_graph(model, classifier, to)
        )
        words = cache.cached(stem.with_suffix(".json"), lambda to: _write_tokenizer(model, to))
        self.session, self.tokenizer = open_session(graph, threads), load_tokenizer(words)
        self.size = graph.stat().st_size + words.stat().st_size

    def states(self, texts: Sequence[Any]) -> list[Array]:
        """Texts, or pairs of texts. Those of one length share a run, so nothing goes on padding."""
        from senseindex.encoders.batches import equal_length_batches

        ids = [self.tokenizer.encode(*([x] if isinstance(x, str) else x)).ids[:512] for x in texts]
        batches = equal_length_batches(ids, 1024)
        return [self.session.run(None, {"ids": [ids[i] for i in own]})[0] for own in batches]


def amuse(threads: int, model: str = MINILM_L12) -> tuple[System, int]:
    net = FloatModel(model, threads, classifier=True)

    def run(sentence: Sentence) -> Any:
        encoding = net.tokenizer.encode(sentence.text)
        starts, ends = np.array(encoding.offsets).T
        spans = np.array([target[:2] for target in sentence.targets] or [(0, 1)])
        member = ((starts < spans[:, 1:]) & (ends > spans[:, :1])).astype(np.float32)
        return net.session.run(None, {"ids": [encoding.ids], "member": member})

    return run, net.size


def bi_encoder(threads: int) -> tuple[System, int]:
    """The sentence once, and every candidate's gloss. One model stands for both of its encoders."""
    net = FloatModel(BASE, threads)

    def run(sentence: Sentence) -> Any:
        glosses = {gloss for *_, own in sentence.targets if len(own) > 1 for gloss in own}
        return net.states([sentence.text, *sorted(glosses)])

    return run, 2 * net.size


def cross_encoder(threads: int) -> tuple[System, int]:
    net = FloatModel(BASE, threads)

    def run(sentence: Sentence) -> Any:
        glosses = [
            f"{lemma}: {x}" for *_, lemma, own in sentence.targets if len(own) > 1 for x in own
        ]
        return net.states([(sentence.text, gloss) for gloss in glosses])

    return run, net.size


def lesk_function(name: str) -> Callable[[str, str, str | None], Any]:
    """NLTK's or pywsd's Lesk, as a function of a sentence, a lemma and a part of speech."""
    import nltk.wsd

    from senseindex.integrations.wordnets import nltk_wordnet

    nltk.wsd.wordnet = nltk_wordnet()
    if name == "nltk":
        return lambda text, lemma, pos: nltk.wsd.lesk(text.split(), lemma, pos)
    from pywsd.lesk import simple_lesk

    return simple_lesk


def lesk(name: str) -> tuple[System, int]:
    choose = lesk_function(name)
    return lambda own: [choose(own.text, lemma, None) for _, _, lemma, _ in own.targets], 0
