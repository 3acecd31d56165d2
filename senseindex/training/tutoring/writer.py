"""More text for the student than any freely licensed corpus has, from a small language model."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModelForCausalLM, DynamicCache

from senseindex.encoders.pretrained import BaseModel
from senseindex.recipe import Writer
from senseindex.training.loop import device

_PROMPT_PIECES = 14


def choose_prompts(config: Writer, passages: Sequence[Sequence[Any]], seed: int) -> list[str]:
    """The starts of real passages, which bring in rare words and senses. "none" gives no prompt."""
    rng, by_source = random.Random(seed), defaultdict(list, none=[""])
    for text, source, _ in passages:
        by_source[source].append(text[:1].upper() + text[1:100])
    shares = {source: share for source, share in config.prompts.items() if by_source[source]}
    sources = rng.choices(list(shares), list(shares.values()), k=config.texts)
    return [rng.choice(by_source[source]) for source in sources]


@torch.no_grad()
def _sample(model: Any, forced: Tensor, top: int) -> Tensor:
    """Fill in the places of `forced` [texts, pieces] that are -1.

    `generate` would take a softmax over the whole vocabulary, which costs more than the model.
    """
    ids, past = forced.clone(), DynamicCache()
    # Releases of transformers differ in this argument's name.
    name = "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
    for at in range(1, ids.shape[1]):
        output = model(ids[:, at - 1 : at], use_cache=True, **{name: past})
        logits, choices = output.logits[:, -1].topk(top, sorted=False)
        drawn = choices.gather(1, torch.multinomial(logits.float().softmax(1), 1))[:, 0]
        ids[:, at] = torch.where(ids[:, at] < 0, drawn, ids[:, at])
    return ids


def write_texts(config: Writer, prompts: Sequence[str], seed: int) -> list[str]:
    if not prompts:
        return []
    base, where = BaseModel.find(config.model), device()
    precision = torch.float16 if where.type == "cuda" else torch.float32
    model: Any = AutoModelForCausalLM.from_pretrained(base.folder, dtype=precision)
    model.to(where).eval()
    tokenizer, first, last = base.tokenizer(), model.config.bos_token_id, model.config.eos_token_id
    texts: list[str] = []
    torch.manual_seed(seed)
    for at in tqdm(range(0, len(prompts), config.batch), desc="Writing"):
        starts = tokenizer.encode_batch(prompts[at : at + config.batch], add_special_tokens=False)
        rows = [
            [first, *x.ids[:_PROMPT_PIECES], *[-1] * config.pieces][: config.pieces] for x in starts
        ]
        written = _sample(model, torch.tensor(rows, device=where), config.top)[:, 1:].tolist()
        for text in tokenizer.decode_batch([x[: [*x, last].index(last)] for x in written]):
            texts.append(text.rpartition(" ")[0])  # the last word may be unfinished
    return texts
