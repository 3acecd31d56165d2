"""Pack laid-out windows into rows on the device, and pool a model's states back into words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from senseindex.text.tags import HEAD_ENDS, HEAD_STARTS
from senseindex.training.loop import device, packed_states
from senseindex.types import Array

ROW = 192  # pieces, on average; a mask keeps a row's windows apart
LONGEST = 160  # one longer window would widen its whole batch, so none is trained on


def on_device(array: Array) -> Tensor:
    return torch.from_numpy(np.array(array)).to(device())


@dataclass
class Batch:
    table: Tensor  # [4, rows, width] each piece's id, kind, position and window
    words: Tensor  # their numbers among all words
    word_places: tuple[Tensor, Tensor, Tensor]  # row, first piece, end
    window_places: tuple[Tensor, Tensor, Tensor]

    def states(self, body: Any) -> list[Tensor]:
        """The embeddings and each layer's output. A GPU multiplies at half precision."""
        with torch.autocast("cuda", torch.bfloat16, enabled=self.table.is_cuda):
            return packed_states(body, *self.table)


def pool(states: Tensor, row: Tensor, first: Tensor, end: Tensor) -> Tensor:
    """The means of runs of pieces. Runs may overlap, as two words may share a piece."""
    sums = functional.pad(states.cumsum(1), (0, 0, 1, 0))
    flat, start = sums.flatten(0, 1), row * sums.shape[1]
    totals = flat.index_select(0, start + end) - flat.index_select(0, start + first)
    return totals / (end - first).clamp(min=1)[:, None]


def link_logits(tags: Tensor, lengths: Tensor) -> Tensor:
    """[words, links] the tag head's score for the expressions that end `lengths` words on."""
    last = torch.arange(len(tags), device=tags.device)[:, None] + lengths
    return tags[:, HEAD_STARTS, None] + tags[:, HEAD_ENDS].index_select(0, last.flatten()).view_as(
        last
    )


def _unfold(counts: Tensor, total: int) -> tuple[Tensor, Tensor]:
    """For each item of runs with these sizes: its run, and its place in the run."""
    run = torch.repeat_interleave(counts, output_size=total)
    return run, torch.arange(total, device=counts.device) - (counts.cumsum(0) - counts)[run]


class Windows:
    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        """`arrays` has what `layout.flatten` gave for `name`."""
        self.pieces, self.words = (
            arrays[f"{name}.{x}"].astype(np.int64) for x in ("pieces", "words")
        )
        self._starts = [sizes.cumsum() - sizes for sizes in (self.pieces, self.words)]
        self._ids, self._kinds, self._first, self._end = (
            on_device(arrays[f"{name}.{part}"]) for part in ("ids", "kinds", "first", "end")
        )

    def divide(self, numbers: Array, pieces: int) -> list[Array]:
        """The windows `numbers` in order, in groups of about so many pieces."""
        group = self.pieces[numbers].cumsum() // pieces
        return np.split(numbers, np.flatnonzero(np.diff(group)) + 1) if len(numbers) else []

    def _deal(self, numbers: Array) -> tuple[Array, Array, int]:
        """Each window's row and offset, and the width. The longest go to the emptiest rows."""
        sizes = self.pieces[numbers]
        filled = np.zeros(min(len(sizes), -(-int(sizes.sum()) // ROW)), np.int64)
        row, offset, order = np.empty_like(sizes), np.empty_like(sizes), np.argsort(-sizes)
        for first in range(0, len(sizes), len(filled)):
            hand = order[first : first + len(filled)]
            row[hand] = np.argsort(filled)[: len(hand)]
            offset[hand] = filled[row[hand]]
            filled[row[hand]] += sizes[hand]
        return row, offset, -(-int(filled.max()) // 8) * 8

    def batch(self, numbers: Array) -> Batch:
        rows, offsets, width = self._deal(numbers)
        sizes = self.pieces[numbers], self.words[numbers]
        columns = [rows, offsets, *sizes, *(starts[numbers] for starts in self._starts)]
        row, offset, pieces, words, first_piece, first_word = on_device(np.stack(columns))
        window, position = _unfold(pieces, int(sizes[0].sum()))
        taken = first_piece[window] + position
        table = row.new_zeros(4, int(rows.max()) + 1, width)
        values = [self._ids[taken], self._kinds[taken], position, window + 1]
        table[:, row[window], offset[window] + position] = torch.stack([x.long() for x in values])
        window, place = _unfold(words, int(sizes[1].sum()))
        own, shift = first_word[window] + place, offset[window]
        places = (row[window], shift + self._first[own], shift + self._end[own])
        return Batch(table, own, places, (row, offset, offset + pieces))
