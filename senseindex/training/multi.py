"""Train heads on a frozen multilingual model, into a finished sense space."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from senseindex._util.types import Span
from senseindex.building.recipe import Multi, Recipe, Student
from senseindex.building.space import GLOSS_FILE
from senseindex.candidates.wordnets import read_omw
from senseindex.encoders.export.base_model import BaseModel
from senseindex.scoring import normalise
from senseindex.store.folder import Folder
from senseindex.store.lexicon import Lexicon
from senseindex.text.tags import HEAD_WIDTH
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache
from senseindex.training.data.instances import pool_spans
from senseindex.training.data.tagging import UNKNOWN
from senseindex.training.loop import CheapDropout, Head, device, fit, shuffled_batches
from senseindex.training.stage import stage
from senseindex.training.student.examples import Example, unit_labels, word_labels
from senseindex.training.student.losses import Objective, tag_loss
from senseindex.training.student.train import DistillationData, prepare
from senseindex.training.teacher.train import TEACHER_FILE, save_heads
from senseindex.training.teacher.usage import Projection

MULTI_FILE = "multi.safetensors"
_BATCH = 768
Lemmas = dict[int, list[str]]


class MultiHeads(nn.Module):
    def __init__(self, inputs: int, config: Multi, width: int) -> None:
        super().__init__()
        self.dropout = CheapDropout(config.dropout)
        self.vector = Head(inputs, config.hidden, width)
        self.tags = nn.Linear(inputs, HEAD_WIDTH)


def foreign_lemmas(names: Sequence[str], lexicon: Lexicon) -> list[Lemmas]:
    """The lemmas of each row in each wordnet, named as "it: MultiWordNet"."""
    tables = []
    for name in names:
        lang, _, title = name.partition(": ")
        lemmas = defaultdict(list)
        for file in read_omw(lang, lexicon):
            for lemma, row in file.pairs if file.about["name"] == title else ():
                lemmas[row].append(lemma.replace("_", " "))
        tables.append(dict(lemmas))
    return tables


def switch_words(example: Example, lemmas: Lemmas, rng: random.Random) -> tuple[str, list[Span]]:
    """The passage with tagged words swapped for their senses' foreign lemmas, and its words' spans.

    The targets stay the English ones, so the heads learn to look past a word's language.
    """
    item = example.item
    swaps = {
        words[0]: rng.choice(lemmas[tag.rows[0]])
        for tag, words in zip(item.passage.tags, example.units, strict=False)
        if len(words) == 1 and tag.rows[0] in lemmas
    }
    text, spans, last = "", [], 0
    for number, (start, end) in enumerate(item.spans):
        text += item.passage.text[last:start]
        spans.append((len(text), len(text := text + swaps.get(number, item.words[number]))))
        last = end
    return text, spans


def _features(
    config: Multi, prepared: DistillationData, seed: int
) -> tuple[FeatureCache, list[Example], Tensor, Tensor, Tensor]:
    """The examples that are used, their units' features, and tagged words' features and labels."""
    rng, tables = random.Random(seed), foreign_lemmas(config.wordnets, prepared.lexicon)
    examples = [
        x
        for x in prepared.examples
        if not x.split and x.units and rng.random() < config.share.get(x.item.passage.source, 0)
    ]
    shown = [
        switch_words(
            x, rng.choice(tables) if tables and rng.random() < config.switched_share else {}, rng
        )
        for x in examples
    ]
    texts = [text for text, _ in shown]
    features = FeatureCache(config.model, config.layers, texts[:: len(texts) // 40 + 1])
    units, words, labels = [], [], []
    for example, (_, spans), stored in zip(
        examples, shown, features.read(texts, "Features"), strict=True
    ):
        own = word_labels(example)
        known = (own[0] != UNKNOWN).nonzero()[:, 0].tolist()
        mentions = [[spans[i] for i in unit] for unit in example.units] + [
            [spans[i]] for i in known
        ]
        pooled = pool_spans(*stored, mentions).half()
        units.append(pooled[: len(example.units)])
        words.append(pooled[len(example.units) :])
        labels.append(own[:, known])
    return features, examples, torch.cat(units), torch.cat(words), torch.cat(labels, 1)


def fit_heads(recipe: Recipe, prepared: DistillationData, out: Path) -> dict[str, Any]:
    config = recipe.table(Multi)
    torch.manual_seed(recipe.seed)
    features, examples, units, words, labels = _features(config, prepared, recipe.seed)
    project = Projection.fit(units, units.shape[1], whitening=0.5)
    units, words, targets = project(units), project(words), unit_labels(examples)
    model = MultiHeads(units.shape[1], config, prepared.vectors.shape[1]).to(device())
    objective = Objective(recipe.table(Student), prepared.vectors, prepared.sets, prepared.scale)
    batches = shuffled_batches(torch.arange(len(units)), _BATCH, config.epochs)

    def loss_at(step: int) -> Tensor:
        batch, tagged = batches[step], torch.randint(len(words), (_BATCH,))
        q = normalise(model.vector(model.dropout(units[batch].to(device(), torch.float32))))
        logits = model.tags(model.dropout(words[tagged].to(device(), torch.float32)))
        losses = objective.sense_losses(q, *(part[batch] for part in targets))
        return objective.total({**losses, "tags": tag_loss(logits, *labels[:, tagged])})

    optimizer = torch.optim.AdamW(
        model.parameters(), config.learning_rate, weight_decay=0.05, fused=True
    )
    fit(model, [optimizer], len(batches), loss_at, out / "multi.state", "Multilingual heads")
    weights = {name: value.cpu() for name, value in model.state_dict().items()}
    project.fold_into(weights, ["vector.skip", "vector.hidden", "tags"])
    save_heads(out / MULTI_FILE, weights, features)
    # Its settings are chosen on other languages' development sets, and stand in the recipe.
    return {"settings": {}}


def train_multi(recipe: Recipe, data: Dataset, base: Folder) -> Path:
    """Return a folder in the cache with the heads for the space of the checkpoint `base`."""

    def run(out: Path) -> dict[str, Any]:
        fitted = base.manifest["encoders"]["teacher"]["settings"]
        prepared = prepare(recipe, data, base.file(GLOSS_FILE), base.file(TEACHER_FILE), fitted)
        return fit_heads(recipe, prepared, out)

    config = recipe.table(Multi)
    tables = (recipe.table(Student), config, BaseModel.find(config.model).identity())
    return stage("multi", (recipe.seed, data.digest(), base.manifest["checksum"], tables), run)
