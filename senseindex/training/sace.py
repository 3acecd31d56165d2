"""SACE's own training: fine-tune a context encoder and a gloss encoder together.

At the paper's sizes this needs a GPU.
"""

from __future__ import annotations

import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from senseindex import scoring
from senseindex._util.types import Array
from senseindex.building.gloss import gloss_texts
from senseindex.building.recipe import Recipe, Sace
from senseindex.building.space import GLOSS_FILE, save_gloss_encoder
from senseindex.encoders.export.base_model import BaseModel
from senseindex.encoders.export.graph import Graph
from senseindex.encoders.pieces import running_text_inputs
from senseindex.scoring import normalise
from senseindex.text.tokens import split_sentences
from senseindex.text.windows import windows
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.instances import Instances
from senseindex.training.data.tagging import label_passages
from senseindex.training.loop import Head, device, load_body, load_state, save_state
from senseindex.training.stage import stage
from senseindex.training.teacher.attention import SenseAttention

log = logging.getLogger(__name__)
SACE_FILES = ("context.onnx", "context-tokenizer.json")
_SENTENCE = 72  # tokens; a longer sentence is cut


@dataclass
class Sentence:
    """A sentence that has tags, inside the context that the encoder reads with it."""

    words: list[str]
    spaced: list[bool]
    mentions: list[list[int]]
    numbers: list[int]  # its instances
    document: str


def sentences(data: Dataset, mode: str) -> Iterator[Sentence]:
    number, passages = 0, [passage for group in data.groups.values() for passage in group]
    for document, items in groupby(
        label_passages(passages, "", {}), lambda item: item.passage.document
    ):
        words, spaced, ranges, tags = list[str](), list[bool](), [], []
        for item in items:
            at, spans = len(words), item.spans
            ranges += [
                (at + a, at + b) for a, b in split_sentences(item.passage.text, spans, item.words)
            ]
            for tag in item.passage.tags:
                tags.append(([at + i for i in item.covering(tag.spans) or (0,)], number))
                number += 1
            words += item.words
            spaced += [i == 0 or spans[i][0] > spans[i - 1][1] for i in range(len(spans))]
        tags.sort()
        firsts = [places[0] for places, _ in tags]
        for (first, last), read in windows(words, ranges, mode, _SENTENCE):
            if own := tags[bisect_right(firsts, first - 1) : bisect_right(firsts, last - 1)]:
                place = {word: i for i, word in enumerate(w for a, b in read for w in range(a, b))}
                mentions = [[place[w] for w in places if w in place] for places, _ in own]
                yield Sentence(
                    [words[w] for w in place],
                    [spaced[w] for w in place],
                    mentions,
                    [n for _, n in own],
                    document,
                )


def batches_by_candidates(
    items: Sequence[Sentence], sizes: Tensor, most: int
) -> list[list[Sentence]]:
    """Consecutive sentences, until one more would bring their candidates past `most`."""
    batches: list[list[Sentence]] = []
    total = 0
    for item in items:
        size = int(sizes[item.numbers].sum())
        if not batches or total + size > most:
            batches.append([])
            total = 0
        batches[-1].append(item)
        total += size
    return batches


class BiEncoder(nn.Module):
    def __init__(self, config: Sace, glosses: Sequence[str]) -> None:
        super().__init__()
        self.config, self.base = config, BaseModel.find(config.model)
        self.tokenizer = self.base.tokenizer()
        self.context, self.gloss = load_body(self.base), load_body(self.base)
        size, depth = self.context.config.hidden_size, self.context.config.num_hidden_layers
        self.layers = list(range(depth + 1))[-config.layers :]
        # One head for both sides, so that they start in the same space, as they do without one.
        self.vector = Head(size, config.width, config.width)
        self.attention = SenseAttention(config.width, size, config.attention_width)
        cut = config.gloss_pieces - 1
        self.glosses = [
            e.ids[:cut] + e.ids[cut:][-1:] for e in self.tokenizer.encode_batch(list(glosses))
        ]

    def _states(self, body: Any, sequences: Sequence[Any]) -> tuple[Tensor, Tensor]:
        """Equations 1 and 2: the mean of the top layers [batch, pieces, size], and the mask."""
        rows = [torch.as_tensor(ids) for ids in sequences]
        ids = nn.utils.rnn.pad_sequence(rows, True, body.config.pad_token_id).to(device())
        mask = (torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]).to(
            device()
        )
        with torch.autocast("cuda", _half_type(), enabled=torch.cuda.is_available()):
            states = body(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return torch.stack([states[i] for i in self.layers]).float().mean(0), mask

    def senses(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors from each gloss's first piece, and attention keys."""
        states, mask = self._states(self.gloss, [self.glosses[row] for row in rows.tolist()])
        v = normalise(self.vector(states[:, 0]))
        return v, self.attention.keys(
            v, (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        )

    def queries(self, batch: Sequence[Sentence]) -> Tensor:
        inputs = [running_text_inputs(self.tokenizer, s.words, s.spaced) for s in batch]
        states, _ = self._states(self.context, [ids for ids, _ in inputs])
        pooled = []
        for sentence, (ids, member), own in zip(batch, inputs, states, strict=True):
            weights = torch.from_numpy(
                np.stack([member[words].sum(0) for words in sentence.mentions])
            ).to(own)
            pooled.append(weights @ own[: len(ids)] / weights.sum(1, keepdim=True).clamp(min=1))
        return normalise(self.vector(torch.cat(pooled)))

    def forward(
        self, batch: Sequence[Sentence], instances: Instances, ranks: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The loss, and each instance's best candidate. `ranks` has the last epoch's choices, to
        attend to; without it they come from a first pass, as they do at query time."""
        numbers = torch.tensor([n for sentence in batch for n in sentence.numbers])
        choices = instances.choices(numbers)
        rows, places = choices.rows.unique(return_inverse=True)
        (v, keys), q, places = self.senses(rows), self.queries(batch), places.to(device())
        similarity = (q @ v.T).gather(1, places)
        if self.config.attention:
            first = (
                similarity.cpu().masked_fill(~choices.real, -1e4).argmax(1)
                if ranks is None
                else ranks[numbers]
            )
            owner = torch.tensor([hash(s.document) for s in batch for _ in s.numbers])
            allowed = ((owner[:, None] == owner) & ~torch.eye(len(owner), dtype=torch.bool)).to(
                device()
            )
            chosen = places.gather(1, first[:, None].to(device()))[:, 0]
            similarity = self.attention.in_context(q, v, keys, places, chosen, allowed)
        logits = scoring.logits(similarity.cpu(), self.config.scale, 0)
        best = logits.masked_fill(~choices.real, -1e4).argmax(1)
        if ranks is not None:
            ranks[numbers] = best
        return choices.loss(logits), choices.right(logits)


def _half_type() -> torch.dtype:
    return (
        torch.bfloat16
        if torch.cuda.is_available() and torch.cuda.is_bf16_supported()
        else torch.float16
    )


@torch.no_grad()
def _accuracy(
    model: BiEncoder, batches: Sequence[Sequence[Sentence]], instances: Instances
) -> float:
    model.eval()
    right = [model(batch, instances, None)[1] for batch in batches]
    return round(100 * float(torch.cat(right).float().mean()), 2) if right else 0.0


def _fit(
    model: BiEncoder, data: Dataset, instances: Instances, seed: int, out: Path
) -> list[float]:
    """Train until the development score stops rising. Returns it before training and by epoch."""
    config = model.config
    items = list(sentences(data, "document" if config.document_context else "sentence"))
    training, development = (
        batches_by_candidates(
            [s for s in items if bool(instances.split[s.numbers[0]]) == held],
            instances.size,
            config.candidates_a_batch,
        )
        for held in (False, True)
    )
    bodies = [*model.context.parameters(), *model.gloss.parameters()]
    heads = [*model.vector.parameters(), *model.attention.parameters()]
    groups: list[dict[str, Any]] = [
        {"params": bodies},
        {"params": heads, "lr": config.head_learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, config.learning_rate)
    scaler = torch.amp.GradScaler(
        enabled=torch.cuda.is_available() and _half_type() == torch.float16
    )
    # Kept with the weights, so that a resumed run has them. The first epoch attends to first senses.
    progress = nn.ModuleDict({"model": model})
    progress.register_buffer("ranks", ranks := torch.zeros(len(instances.size), dtype=torch.long))
    progress.register_buffer("scores", scores := torch.full((config.epochs + 1,), -1.0))
    done = load_state(out / "last.state", progress, [optimizer])
    if not done:
        scores[0] = _accuracy(model, development, instances)
    for epoch in range(done + 1, config.epochs + 1):
        if development and epoch > 1 and epoch - 2 - int(scores[1:].argmax()) >= config.patience:
            break
        torch.manual_seed(seed * 1000 + epoch)
        model.train()
        for number in tqdm(torch.randperm(len(training)).tolist(), desc=f"Epoch {epoch}"):
            optimizer.zero_grad()
            scaler.scale(model(training[number], instances, ranks)[0]).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
        scores[epoch] = _accuracy(model, development, instances)
        log.info("Epoch %d: development F1 %.1f", epoch, scores[epoch])
        if scores[epoch] >= scores[1:].max():
            save_state(out / "best.state", model, [], epoch)
        save_state(out / "last.state", progress, [optimizer], epoch)
    load_state(out / "best.state", model, [])
    return [round(score, 2) for score in scores.tolist() if score >= 0]


@torch.no_grad()
def _export(model: BiEncoder, instances: Instances, out: Path) -> None:
    model.eval()
    rows = torch.arange(len(model.glosses)).split(256)
    v, keys = (
        torch.cat(part).cpu().numpy()
        for part in zip(*map(model.senses, tqdm(rows, desc="Glosses")), strict=True)
    )
    weights: dict[str, Array] = {
        k: x.cpu().numpy() for k, x in model.attention.state_dict().items()
    }
    weights["counts"] = instances.counts(instances.training).numpy().astype(np.int32)
    weights["uses"] = np.bincount(instances.gold[instances.training, 0], minlength=len(v)).astype(
        np.int32
    )
    save_gloss_encoder(out / GLOSS_FILE, {**weights, "keys": keys.astype(np.float16)}, v)
    trained = {k.removeprefix("context."): x.cpu().numpy() for k, x in model.state_dict().items()}
    graph = Graph(trained, quantize=False)
    features = graph.pool(
        model.base.features(graph, [model.layers]), graph.input("member", ["words", "pieces"])
    )
    (out / SACE_FILES[0]).write_bytes(graph.serialize(graph.word_outputs(features)))
    (out / SACE_FILES[1]).write_text(model.tokenizer.to_str(), encoding="utf-8")


def train_sace(recipe: Recipe, data: Dataset) -> Path:
    """Return a folder in the cache with the sense vectors, the context encoder and their scores."""
    config = recipe.table(Sace)

    def run(out: Path) -> dict[str, Any]:
        torch.manual_seed(recipe.seed)
        model, instances = (
            BiEncoder(config, gloss_texts(data.wordnet)).to(device()),
            Instances(data),
        )
        scores = _fit(model, data, instances, recipe.seed, out)
        _export(model, instances, out)
        context = "document" if config.document_context else "sentence"
        settings = {
            "scale": config.scale,
            "count_weight": 0.0,
            "attention": config.attention,
            "context": context,
        }
        return {"settings": settings, "development": {"by epoch": scores}}

    model_files = BaseModel.find(config.model).identity()
    return stage("sace", (recipe.seed, data.digest(), config, model_files), run)
