"""Rough guesses at CPU time, for sizing pieces, tasks and batches."""

from collections.abc import Sequence

from .grid import Grid
from .tallies import Matches, Neighbours, Tally, Templates

# Seconds for a pair of templates
MATCH = 1.5e-11
SIMILARITY = 3e-9


def seconds_per_series(length: int, scales: Sequence[int], per_pair: float = 0) -> float:
    """For one core."""
    seconds = 1e-7 + 3e-9 * length * len(scales)
    if not per_pair:
        return seconds
    return 3 * seconds + per_pair * sum(length**2 / 2 / scale for scale in scales)


def seconds_per_row(tally: Tally, grid: Grid, length: int) -> float:
    if not isinstance(tally, Templates):
        return seconds_per_series(length, grid.scales)
    per_pair = MATCH if isinstance(tally, Matches | Neighbours) else SIMILARITY
    return seconds_per_series(length, grid.scales, per_pair * (tally.m + 1) / 3)
