"""What each part of the teacher's training is worth: `python -m scripts.ablate_training`.

Each row trains the heads again on the cached features, for one epoch to keep the table affordable.
Choices are made on the development column; ALL is only reported.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from msgspec.structs import replace
from torch import Tensor

from scripts.amuse_head import train_amuse
from scripts.common import ALL, difference, print_header, print_row
from senseindex import scoring
from senseindex.building.recipe import Data, Recipe, Teacher
from senseindex.training.data.dataset import Dataset, load_dataset
from senseindex.training.data.instances import Choices
from senseindex.training.teacher.train import TeacherData
from senseindex.training.teacher.usage import pooled_features

EPOCHS = 1
Model = Callable[[Tensor, Choices], Tensor]  # the logits of some instances' candidates


class Trials:
    def __init__(self, config: Teacher, data: Dataset, teacher_data: TeacherData) -> None:
        self.config, self.data, self.teacher_data = config, data, teacher_data
        self._base: list[bool] = []
        self._folds: tuple[Any, list[Any]] = (None, [])
        self._defined = teacher_data.usage.defined
        passages = [passage for group in data.groups.values() for passage in group]
        # The Gloss Corpus's files here are those of verbs and adverbs; links tag the rest.
        linked = [p.defines >= 0 and data.wordnet.synsets[p.defines].pos in "na" for p in passages]
        self._sources = [
            "links" if own else p.source for p, own in zip(passages, linked, strict=True)
        ]

    def numbers(self, without: tuple[str, ...] = ()) -> Tensor:
        instances = self.teacher_data.instances
        kept = torch.tensor([source not in without for source in self._sources])
        return instances.training[kept[instances.passage[instances.training]]]

    def teacher(self, state: Path, without: tuple[str, ...] = (), **changes: Any) -> Model:
        usage, numbers = self.teacher_data.usage, self.numbers(without)
        usage.defined = self._defined * ("gloss" not in without)
        if self._folds[0] != without:
            self._folds = without, []  # frees the last ones first
            self._folds = without, [*self.teacher_data.folds(numbers), usage.evidence(numbers)]
        *folds, evidence = self._folds[1]
        config = replace(self.config, **{"epochs": EPOCHS, "related_loss": 0, **changes})
        model = self.teacher_data.teach(config, numbers, folds, state)

        def logits(batch: Tensor, choices: Choices) -> Tensor:
            rows, places = choices.rows.unique(return_inverse=True)
            similarity = model.query(usage.x[batch]) @ model.senses(evidence, rows).T
            prior = scoring.prior(
                evidence.counts[choices.slots], choices.ranks, model.count_weight, 0
            )
            return scoring.logits(similarity.gather(1, places), config.scale, prior)

        return logits

    def amuse(self, state: Path) -> Model:
        x = pooled_features(self.data, self.teacher_data.features)[0].chunk(
            len(self.config.layers), 1
        )[-1]
        above, beside = map(torch.from_numpy, self.teacher_data.usage.tables)
        related = torch.cat([above[:, :2], beside[:, :4]], 1)
        model = train_amuse(x, self.teacher_data.instances, self.numbers(), related, state)
        return lambda batch, choices: model(x[batch], choices.rows)

    def row(self, name: str, train: Callable[..., Model], **options: Any) -> None:
        instances, began = self.teacher_data.instances, time.perf_counter()
        torch.manual_seed(0)
        with TemporaryDirectory() as folder:
            model = train(Path(folder, "state"), **options)
        seconds, right, losses = time.perf_counter() - began, {}, {}
        for split, numbers in instances.development().items():
            with torch.no_grad():
                parts = [(own := instances.choices(x), model(x, own)) for x in numbers.split(1024)]
            right[split] = torch.cat([choices.right(logits) for choices, logits in parts])
            losses[split] = sum(float(c.loss(x)) * len(x) for c, x in parts) / len(numbers)
        test = right.pop("ALL").tolist()
        self._base = self._base or test
        development = sum(100 * float(own.float().mean()) for own in right.values()) / len(right)
        loss = f"{sum(losses[split] for split in right) / len(right):.3f}"
        change = difference(test, self._base) if test is not self._base else ""
        print_row(name, development, loss, 100 * sum(test) / len(test), change, f"{seconds:.0f} s")


def prepare() -> Trials:
    recipe = Recipe.load("en-small")
    config, wanted = recipe.table(Teacher), recipe.table(Data)
    data = load_dataset(
        replace(wanted, development=[*wanted.development, ALL], gloss_relatives=True)
    )
    return Trials(config, data, TeacherData(config, data))


def main() -> None:
    trials = prepare()
    print_header("heads", "development F1", "loss", "ALL", "change (95% interval)", "training")
    trials.row("all the data", trials.teacher)
    trials.row("with AMuSE-WSD's loss added", trials.teacher, related_loss=0.05)
    trials.row("without the tags from links", trials.teacher, without=("links",))
    trials.row("SemCor and examples", trials.teacher, without=("links", "gloss"))
    trials.row("SemCor alone", trials.teacher, without=("links", "gloss", "example"))
    trials.row("AMuSE-WSD's model, 3 epochs", trials.amuse)


if __name__ == "__main__":
    main()
