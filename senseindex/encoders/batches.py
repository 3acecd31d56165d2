"""Batch sequences without padding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence, Sized


def equal_length_batches(sequences: Sequence[Sized], pieces: int) -> list[list[int]]:
    """Numbers of sequences, in batches of one length and about `pieces` pieces in all."""
    by_length = defaultdict(list)
    for number, sequence in enumerate(sequences):
        by_length[len(sequence)].append(number)
    batches = []
    for length, numbers in sorted(by_length.items()):
        size = max(1, round(pieces / length))
        batches += [numbers[i : i + size] for i in range(0, len(numbers), size)]
    return batches
