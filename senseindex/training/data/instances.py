"""Tagged words as tensors: their features, candidates, right senses and counts."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from senseindex._util.types import Array, Span
from senseindex.building.lexicon import lemma_senses
from senseindex.store.groups import relative_shares
from senseindex.training.data.corpora import Passage
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache

MAX_GOLD = 3


def pool_spans(features: Array, offsets: Array, mentions: Sequence[Sequence[Span]]) -> Tensor:
    """[mentions, width] the mean of the pieces that overlap each mention's spans."""
    member = np.zeros((len(mentions), len(offsets)), np.float32)
    starts, ends = offsets.T
    for row, spans in zip(member, mentions, strict=True):
        for start, end in spans:
            row[(starts < end) & (ends > start)] = 1
    member /= np.maximum(member.sum(1, keepdims=True), 1)
    return torch.from_numpy(member) @ torch.from_numpy(features).float()


def read_groups(
    data: Dataset, features: FeatureCache
) -> Iterator[tuple[Passage, str, Array, Array]]:
    """Each passage with its split, and its pieces' features and offsets."""
    for name, group in data.groups.items():
        stored = features.read([passage.text for passage in group], f"Features, {name}")
        for passage, (states, offsets) in zip(group, stored, strict=True):
            yield passage, data.split(name, passage), states, offsets


@dataclass
class Choices:
    """A batch's candidates, padded to one width. Every field is [instances, candidates]."""

    rows: Tensor
    real: Tensor
    gold: Tensor
    slots: Tensor  # places in an array of counts
    ranks: Tensor

    def loss(self, logits: Tensor) -> Tensor:
        """Equation 4, with any of the right senses counting."""
        everything = logits.masked_fill(~self.real, -1e4).logsumexp(1)
        return (everything - logits.masked_fill(~self.gold, -1e4).logsumexp(1)).mean()

    def right(self, logits: Tensor) -> Tensor:
        return self.gold.gather(1, logits.masked_fill(~self.real, -1e4).argmax(1, keepdim=True))[
            :, 0
        ]


class Instances:
    """Every tag of a dataset, in the order of its passages."""

    def __init__(self, data: Dataset, folds: int = 1) -> None:
        self.slot_rows = torch.tensor([row for _, _, row in lemma_senses(data.wordnet)])
        shares = {word: relative_shares(groups) for word, groups in data.word_groups.items()}
        self.slot_shares = torch.tensor(
            [shares.get((x, pos), {}).get(row, 0.0) for x, pos, row in lemma_senses(data.wordnet)]
        ).float()
        sizes = [len(rows) for rows in data.wordnet.senses.values()]
        starts = np.cumsum([0, *sizes]).tolist()
        places = dict(zip(data.wordnet.senses, zip(starts, sizes, strict=False), strict=True))
        self.split_names = ["", *sorted({"held-out", *data.development})]
        columns, number = [], 0
        for name, group in data.groups.items():
            for passage in group:
                split = self.split_names.index(data.split(name, passage))
                fold = zlib.crc32(passage.document.encode()) % folds
                # Examples are spread evenly over senses, and definitions over topics.
                about = (split, fold, number, not passage.balanced,
                         not passage.balanced and passage.source != "gloss")  # fmt: skip
                for tag in passage.tags:
                    gold = (tag.rows * MAX_GOLD)[:MAX_GOLD]
                    columns.append((*places[tag.lemma, tag.pos], *about, *gold))
                number += 1
        table = torch.tensor(columns)
        self.start, self.size, self.split, self.fold, self.passage = table[:, :5].T
        self.has_prior, self.counted = table[:, 5:7].T.bool()
        self.gold = table[:, 7:]
        self.training = (self.split == 0).nonzero()[:, 0]

    def development(self) -> dict[str, Tensor]:
        sets = {n: (self.split == i).nonzero()[:, 0] for i, n in enumerate(self.split_names) if n}
        return {name: numbers for name, numbers in sets.items() if len(numbers)}

    def choices(self, numbers: Tensor) -> Choices:
        ranks = torch.arange(int(self.size[numbers].max())).expand(len(numbers), -1)
        real = ranks < self.size[numbers, None]
        slots = self.start[numbers, None] + ranks * real
        rows = self.slot_rows[slots]
        gold = (rows[:, :, None] == self.gold[numbers, None]).any(2) & real
        return Choices(rows, real, gold, slots, ranks.float())

    def counts(self, numbers: Tensor) -> Tensor:
        """How often each lemma has each sense in the running text among `numbers`."""
        counts = torch.zeros(len(self.slot_rows))
        for part in numbers[self.counted[numbers]].split(50_000):
            if len(part):
                choices = self.choices(part)
                counts += torch.bincount(choices.slots[choices.gold], minlength=len(counts))
        return counts
