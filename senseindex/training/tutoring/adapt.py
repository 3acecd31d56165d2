"""Fine-tune the teacher into its own frozen sense space, with low-rank adapters (Hu et al. 2022)."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from senseindex import cache, scoring
from senseindex.encoders.pretrained import ADAPTER, BaseModel
from senseindex.recipe import Adapt, Recipe, Teacher
from senseindex.scoring import normalise
from senseindex.store.arrays import map_arrays
from senseindex.store.inventory import VECTORS
from senseindex.store.vectors import Vectors, read_index
from senseindex.text.tags import HEAD_WIDTH
from senseindex.training.instances import Choices
from senseindex.training.loop import Head, device, fit, load_body
from senseindex.training.space import TEACHER_FILE
from senseindex.training.student import link_loss, tag_loss
from senseindex.training.teacher import in_batch_loss
from senseindex.training.tutoring.batches import (
    LONGEST,
    Batch,
    Windows,
    link_logits,
    on_device,
    pool,
)
from senseindex.training.tutoring.course import FOLD_VECTORS, LABELS
from senseindex.types import Array

log = logging.getLogger(__name__)


def adapted_layers(recipe: Recipe) -> list[list[int]]:
    return [*recipe.table(Teacher).layers, *recipe.table(Adapt).more_layers]


class LowRank(nn.Module):
    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        outputs, inputs = layer.weight.shape
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, weight: Tensor) -> Tensor:
        with torch.autocast("cuda", enabled=False):  # half precision would round the change away
            return torch.addmm(weight, self.up, self.down)


class AdaptedTeacher(nn.Module):
    """It starts as the frozen teacher. `own` holds all that is trained."""

    def __init__(self, recipe: Recipe, frozen: Mapping[str, Array]) -> None:
        super().__init__()
        config, self.layers = recipe.table(Adapt), adapted_layers(recipe)
        base = BaseModel.find(recipe.table(Teacher).model)
        base.check(frozen)
        self.body = load_body(
            base, hidden_dropout_prob=config.dropout, attention_probs_dropout_prob=0
        )
        self.body.encoder.layer = self.body.encoder.layer[: max(map(max, self.layers))]
        self.body.requires_grad_(False)
        linear = {n: x for n, x in self.body.named_modules() if isinstance(x, nn.Linear)}
        self.names, self.dropout = list(linear), nn.Dropout(config.dropout)
        self.own: Any = nn.Module()
        self.own.adapters = nn.ModuleList(LowRank(x, config.rank) for x in linear.values())
        for layer, adapter in zip(linear.values(), self.own.adapters, strict=True):
            parametrize.register_parametrization(layer, "weight", adapter, unsafe=True)
        size = len(self.layers) * self.body.config.hidden_size
        self.own.vector = Head(size, *frozen["vector.out.weight"].shape[::-1])
        self.own.tags = nn.Linear(size, HEAD_WIDTH)
        self.own.register_buffer("mean", torch.zeros(size))
        self.own.register_buffer("deviation", torch.ones(size))
        heads = {k: torch.tensor(v) for k, v in frozen.items() if k.startswith("vector.")}
        for name in ("vector.skip.weight", "vector.hidden.weight"):
            heads[name] = functional.pad(heads[name], (0, size - heads[name].shape[1]))
        self.own.load_state_dict(heads, strict=False)

    def features(self, batch: Batch) -> Tensor:
        states = batch.states(self.body)
        means = [sum(states[i] for i in group) / len(group) for group in self.layers]
        return pool(torch.cat(means, -1), *batch.word_places)  # type: ignore[arg-type]

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each word's unit vector, and the tag head's outputs."""
        x = self.dropout((self.features(batch) - self.own.mean) / self.own.deviation)
        return normalise(self.own.vector(x)), self.own.tags(x)

    @torch.no_grad()
    def standardise(self, batch: Batch) -> None:
        """Give the heads even inputs, which Adam needs, and leave their outputs as they were."""
        x = self.eval().features(batch)
        self.own.mean.copy_(x.mean(0))
        self.own.deviation.copy_(x.std(0) + 1e-3)
        for layer in (self.own.vector.skip, self.own.vector.hidden):
            layer.bias += layer.weight @ self.own.mean
            layer.weight *= self.own.deviation

    def export(self) -> dict[str, Array]:
        """The adapters and the vector head, as `BaseModel.encoder_graph` takes them."""
        weights = {f"vector.{k}": v.clone() for k, v in self.own.vector.state_dict().items()}
        for name in ("vector.skip", "vector.hidden"):
            weight = (weights[f"{name}.weight"] / self.own.deviation).half().float()
            weights[f"{name}.bias"] -= weight @ self.own.mean
            weights[f"{name}.weight"] = weight
        for name, adapter in zip(self.names, self.own.adapters, strict=True):
            weights |= {f"{ADAPTER}{name}.{k}": v for k, v in adapter.state_dict().items()}
        return {k: (v.half() if v.dim() > 1 else v).cpu().numpy() for k, v in weights.items()}


def load_teacher(recipe: Recipe, course: Path, trained: Path) -> AdaptedTeacher:
    model = AdaptedTeacher(recipe, map_arrays(course / TEACHER_FILE))
    model.own.load_state_dict(load_file(trained))
    return model.to(device()).eval()


class Exercises:
    """The course's tagged words and senses, on the device."""

    def __init__(self, course: Path, folds: int, scale: float) -> None:
        arrays, self.scale = map_arrays(course / LABELS), scale
        self.windows, self.folds = Windows(arrays, "teacher"), arrays["folds"]
        names = ("instance", "tags", "links", "candidates", "gold", "counts")
        self.labels = {name: on_device(arrays[name]) for name in names}
        whole, changed = (
            on_device(Vectors(read_index(course / name)).all()) for name in (VECTORS, FOLD_VECTORS)
        )
        rows = [on_device(arrays[f"fold.{fold}"]).long() for fold in range(folds)]
        parts = zip(rows, changed.split(list(map(len, rows))), strict=True)
        self.senses = [*(whole.index_copy(0, own, part) for own, part in parts), whole]

    def steps(self, config: Adapt, seed: int) -> list[Array]:
        """Batches of windows. Each is of one fold, and is scored by the vectors that leave it out."""
        rng, steps = np.random.default_rng(seed), []
        for _ in range(int(np.ceil(config.epochs))):
            epoch = []
            for fold in range(len(self.senses) - 1):
                own = np.flatnonzero((self.folds == fold) & (self.windows.pieces <= LONGEST))
                epoch += self.windows.divide(rng.permutation(own), config.batch_pieces)
            steps += [epoch[i] for i in rng.permutation(len(epoch))]
        return steps[: max(1, round(len(steps) * config.epochs / np.ceil(config.epochs)))]

    def score(
        self, vectors: Tensor, batch: Batch, fold: int
    ) -> tuple[Tensor, Tensor, Choices, Tensor]:
        """Each tag's similarities to all the batch's senses, its own places there, and its counts."""
        owners = self.labels["instance"][batch.words].long()
        tagged = (owners >= 0).nonzero()[:, 0]
        numbers, unit = owners[tagged].unique(return_inverse=True)
        q = vectors.new_zeros(len(numbers), vectors.shape[1]).index_add(0, unit, vectors[tagged])
        candidates = self.labels["candidates"][numbers].long()
        real = candidates >= 0
        rows, places = torch.where(real, candidates, candidates[:, :1]).unique(return_inverse=True)
        unused = torch.zeros(())
        choices = Choices(candidates, real, self.labels["gold"][numbers].bool(), unused, unused)
        similarity = normalise(q) @ self.senses[fold][rows].T
        return similarity, places, choices, self.labels["counts"][numbers].float()

    def losses(
        self, model: AdaptedTeacher, numbers: Array, count_weight: Tensor
    ) -> dict[str, Tensor]:
        batch = self.windows.batch(numbers)
        vectors, tags = model(batch)
        lengths, linked = self.labels["links"][batch.words].long().unbind(-1)
        losses = {
            "tags": tag_loss(tags, *self.labels["tags"][batch.words].long().T),
            "links": link_loss(link_logits(tags, lengths)[lengths > 0], linked[lengths > 0]),
        }
        similarity, places, choices, counts = self.score(vectors, batch, self.folds[numbers[0]])
        if len(similarity):
            prior = scoring.prior(counts, counts, count_weight, 0)
            losses["gold"] = choices.loss(
                scoring.logits(similarity.gather(1, places), self.scale, prior)
            )
            losses["batch"] = in_batch_loss(similarity * self.scale, places, choices)
        return losses

    @torch.no_grad()
    def examine(self, model: AdaptedTeacher) -> tuple[float, float]:
        """The loss on the development windows at its best scale, and the F1."""
        model.eval()
        scales, total, right = [0.6, 0.7, 0.8, 0.9, 1.0], torch.zeros(5), []
        for numbers in self.windows.divide(np.flatnonzero(self.folds < 0), 4096):
            batch = self.windows.batch(numbers)
            similarity, places, choices, _ = self.score(model(batch)[0], batch, -1)
            if len(logits := similarity.gather(1, places) * self.scale):
                total += torch.stack([choices.loss(logits * x) for x in scales]).cpu() * len(logits)
                right += choices.right(logits).tolist()
        return float(total.min()) / max(1, len(right)), 100 * sum(right) / max(1, len(right))


def _blend(
    model: AdaptedTeacher, start: Mapping[str, Tensor], exercises: Exercises, shares: list[float]
) -> None:
    """Keep the share of training's change that is best on the development data."""
    end = {name: value.clone() for name, value in model.own.state_dict().items()}

    def take(share: float) -> float:
        moved = [name for name in end if name.startswith("vector.") or name.endswith(".up")]
        model.own.load_state_dict(end | {k: start[k].lerp(end[k], share) for k in moved})
        loss, f1 = exercises.examine(model)
        log.info("With %.2f of the change: development loss %.4f, F1 %.2f", share, loss, f1)
        return loss

    take(min(sorted(shares, reverse=True), key=take))


def adapt(recipe: Recipe, course: Path, out: Path) -> None:
    """Write the trained part of the teacher to `out`."""
    config, teacher = recipe.table(Adapt), recipe.table(Teacher)
    exercises = Exercises(course, teacher.folds, teacher.scale)
    steps = exercises.steps(config, recipe.seed)
    torch.manual_seed(recipe.seed)
    model = AdaptedTeacher(recipe, map_arrays(course / TEACHER_FILE)).to(device())
    model.standardise(exercises.windows.batch(np.concatenate(steps[:4])))
    start = {name: value.clone() for name, value in model.own.state_dict().items()}
    count_weight = torch.tensor(config.count_weight)
    groups: list[dict[str, Any]] = [
        {"params": model.own.adapters.parameters()},
        {"params": model.own.tags.parameters()},
        {"params": model.own.vector.parameters(), "lr": config.head_learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, config.learning_rate, weight_decay=0, fused=True)

    def loss_at(step: int) -> Tensor:
        losses = exercises.losses(model, steps[step], count_weight)
        return torch.stack([config.losses[name] * loss for name, loss in losses.items()]).sum()

    model.train()
    fit(model.own, [optimizer], len(steps), loss_at, out.with_suffix(".state"), "Adapters")
    _blend(model, start, exercises, config.blends)
    weights = {name: value.cpu().contiguous() for name, value in model.own.state_dict().items()}
    cache.cached(out, lambda path: save_file(weights, path))
