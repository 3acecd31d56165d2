"""A training loop that shows its progress, and goes on after a kill as if there had been none."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from senseindex._util import cache
from senseindex._util.types import Array
from senseindex.encoders.export.base_model import BaseModel

SAVE_SECONDS = 120.0
WARM_UP = 0.04  # of all steps; the rate then falls in a straight line to nothing


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_body(base: BaseModel, **changes: Any) -> Any:
    """A base model in torch, without its pooler and without the loader's report on that."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.AutoModel.from_pretrained(base.folder, add_pooling_layer=False, **changes)


class Head(nn.Module):
    """`skip(x) + out(gelu(hidden(x)))`, as `Graph.head` runs it."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.skip = nn.Linear(inputs, outputs)
        self.hidden = nn.Linear(inputs, hidden)
        self.out = nn.Linear(hidden, outputs)

    @classmethod
    def of(cls, weights: Mapping[str, Array], name: str) -> Head:
        """The head that is stored in `weights` under `name`."""
        hidden, inputs = weights[f"{name}.hidden.weight"].shape
        head = cls(inputs, hidden, len(weights[f"{name}.out.bias"]))
        head.load_state_dict({k: torch.tensor(weights[f"{name}.{k}"]) for k in head.state_dict()})
        return head

    def forward(self, x: Tensor) -> Tensor:
        return self.skip(x) + self.out(nn.functional.gelu(self.hidden(x)))


class CheapDropout(nn.Module):
    """Dropout whose masks are slices of one stored mask: on a CPU, drawing costs more than using."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.mask: Tensor
        self.register_buffer("mask", (torch.rand(1 << 24) >= share) / (1 - share), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        mask = self.mask.repeat(1 + x.numel() // len(self.mask)) if x.numel() >> 24 else self.mask
        start = int(torch.randint(len(mask) - x.numel() + 1, ()))
        return x * mask[start : start + x.numel()].view(x.shape)


def shuffled_batches(numbers: Tensor, size: int, epochs: float) -> list[Tensor]:
    batches: list[Tensor] = []
    for _ in range(int(epochs) + 1):
        batches += numbers[torch.randperm(len(numbers))].split(size)
    return batches[: max(1, round(len(batches) * epochs / (int(epochs) + 1)))]


def save_state(
    path: Path, model: nn.Module, optimizers: Sequence[torch.optim.Optimizer], step: int
) -> None:
    state = {f"model/{name}": value for name, value in model.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for parameter, values in optimizer.state_dict()["state"].items():
            state |= {f"{number}/{parameter}/{k}": torch.as_tensor(v) for k, v in values.items()}
    state["step"] = torch.tensor(step)
    with cache.replacing(path) as scratch:
        save_file({k: v.detach().cpu().contiguous() for k, v in state.items()}, scratch)


def load_state(path: Path, model: nn.Module, optimizers: Sequence[torch.optim.Optimizer]) -> int:
    """Restore what `save_state` wrote, if anything, and return the number of steps done."""
    if not path.exists():
        return 0
    state = load_file(path)
    model.load_state_dict({k[6:]: v for k, v in state.items() if k.startswith("model/")})
    for number, optimizer in enumerate(optimizers):
        restored: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            if key.startswith(f"{number}/"):
                _, parameter, name = key.split("/")
                restored.setdefault(int(parameter), {})[name] = value.clone()
        optimizer.load_state_dict({**optimizer.state_dict(), "state": restored})
    return int(state["step"])


def fit(
    model: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    steps: int,
    loss_at: Callable[[int], Tensor],
    state: Path,
    label: str,
) -> None:
    """Take `steps` steps. Each has its own seed, so a resumed run draws the same numbers."""
    groups = [group for optimizer in optimizers for group in optimizer.param_groups]
    rates, seed = [group["lr"] for group in groups], torch.initial_seed()
    done, saved, average = load_state(state, model, optimizers), time.monotonic(), 0.0
    model.train()
    bar = tqdm(range(done, steps), desc=label, initial=done, total=steps, smoothing=0.02)
    for step in bar:
        torch.manual_seed(seed * 1_000_003 % 2**62 + step)
        groups = [group for optimizer in optimizers for group in optimizer.param_groups]
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (WARM_UP * steps + 1), 1 - step / steps)
        loss = loss_at(step)
        model.zero_grad()
        loss.backward()
        dense = [p for p in model.parameters() if p.grad is not None and not p.grad.is_sparse]
        nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        average += (loss.item() - average) * max(0.02, 1 / (step - done + 1))
        bar.set_postfix(loss=f"{average:.3f}", refresh=False)
        if step + 1 == steps or time.monotonic() - saved > SAVE_SECONDS:
            save_state(state, model, optimizers, step + 1)
            saved = time.monotonic()
    torch.manual_seed(seed)
    model.eval()
