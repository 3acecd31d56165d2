"""What the teacher's frozen features say of each sense, from its tagged uses and its gloss."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from senseindex.building.gloss import neighbour_mean, neighbourhoods
from senseindex.scoring import normalise
from senseindex.training.data.dataset import Dataset
from senseindex.training.data.features import FeatureCache
from senseindex.training.data.instances import Instances, pool_spans, read_groups

_SAMPLE = 40_000


@dataclass
class Projection:
    """Standardise, keep the principal components, and even out their variances in part."""

    mean: Tensor
    matrix: Tensor

    @classmethod
    def fit(cls, features: Tensor, components: int, whitening: float) -> Projection:
        x = features[:: len(features) // _SAMPLE + 1].float()
        mean, deviation = x.mean(0), x.std(0) + 1e-6
        x = (x - mean) / deviation
        variances, axes = (part.flip(-1)[..., :components] for part in torch.linalg.eigh(x.T @ x))
        axes = axes * variances.clamp(min=float(variances[0]) * 1e-6) ** (-whitening / 2)
        return cls(mean, axes / deviation[:, None] / (x @ axes).std())

    def __call__(self, features: Tensor) -> Tensor:
        parts = [((x.float() - self.mean) @ self.matrix).half() for x in features.split(20_000)]
        return torch.cat(parts)

    def fold_into(self, weights: dict[str, Tensor], layers: list[str]) -> None:
        """Change linear layers that take projected features to take the features themselves."""
        for name in layers:
            weight = (weights[f"{name}.weight"] @ self.matrix.T).half().float()
            weights[f"{name}.bias"] = weights[f"{name}.bias"] - weight @ self.mean
            weights[f"{name}.weight"] = weight


def pooled_features(data: Dataset, features: FeatureCache) -> tuple[Tensor, Tensor, Tensor]:
    """The features of every tag; and of the lemma before each definition, with its synset's row."""
    tagged = Dataset(
        data.wordnet,
        {n: g for n, g in data.groups.items() if any(p.tags or p.defines >= 0 for p in g)},
        data.development,
        data.held_out,
        data.sources,
    )
    tags, lemmas, rows = [], [], []
    for passage, _, states, offsets in read_groups(tagged, features):
        mentions = [tag.spans for tag in passage.tags]
        if passage.defines >= 0:
            mentions.append(((0, passage.text.index(":")),))
            rows.append(passage.defines)
        pooled = pool_spans(states, offsets, mentions).half()
        tags.append(pooled[: len(passage.tags)])
        lemmas.append(pooled[len(passage.tags) :])
    return torch.cat(tags), torch.cat(lemmas), torch.tensor(rows, dtype=torch.long)


@dataclass
class Evidence:
    """Tables over all synsets, made from one part of the training instances."""

    centroids: Tensor  # [synsets, components]
    uses: Tensor  # [synsets]
    neighbours: Tensor  # [synsets, components × 3/4] the mean usage above, and beside
    counts: Tensor  # one for each sense of each lemma


class Usage:
    def __init__(
        self, data: Dataset, instances: Instances, x: Tensor, lemmas: Tensor, rows: Tensor
    ) -> None:
        self.instances, self.x = instances, x
        self.tables = neighbourhoods(data.wordnet)
        self.defined = torch.zeros(len(data.wordnet.synsets), x.shape[1] * 3 // 4).half()
        if len(rows):  # all definitions share a style, which says nothing of the sense
            centred = (lemmas.float() - lemmas.float().mean(0))[:, : self.defined.shape[1]]
            self.defined[rows] = normalise(centred).half()

    def evidence(self, numbers: Tensor) -> Evidence:
        rows = self.instances.gold[:, 0]
        sums = torch.zeros(len(self.defined), self.x.shape[1])
        for part in numbers.split(20_000):
            sums.index_add_(0, rows[part], normalise(self.x[part].float()))
        centroids, width = normalise(sums), self.defined.shape[1] // 2
        usage = (centroids[:, :width] + 0.5 * self.defined[:, :width]).numpy()
        means = [torch.from_numpy(neighbour_mean(usage, table)).half() for table in self.tables]
        uses = torch.bincount(rows[numbers], minlength=len(sums))
        return Evidence(centroids.half(), uses, torch.cat(means, 1), self.instances.counts(numbers))
