"""The intervals between peaks and troughs, with no branch that depends on a sample."""

import numpy as np

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import turns as loops
from ..coarse import unsigned
from ..compiler import helper, kernel


@helper
def _of_stretch(y: np.ndarray, moves: np.ndarray, turns: np.ndarray, out: np.ndarray) -> int:
    """Add an unbroken stretch's intervals, and return the longest."""
    count = found = longest = 0
    for i in range(len(y) - 1):
        moves[unsigned(count)] = 2 * i + (y[unsigned(i + 1)] > y[i])  # its time, and if it rises
        count += y[unsigned(i + 1)] != y[i]
    for k in range(count - 1):
        before, after = moves[k], moves[unsigned(k + 1)]
        turns[unsigned(found)] = (((before >> 1) + 1 + (after >> 1)) & -2) + (before & 1)
        found += (before ^ after) & 1
    for step in (1, 2):
        for k in range(found - step):
            apart = (turns[unsigned(k + step)] >> 1) - (turns[k] >> 1)
            out[unsigned(apart), unsigned(2 * step - 2 + (turns[k] & 1))] += 1
            longest = max(longest, apart)
    return longest


@kernel
def count_intervals(points: np.ndarray, present: np.ndarray, out: np.ndarray) -> int:
    length, longest = points.shape[1], 0
    moves, turns = np.empty(length, np.int64), np.empty(length, np.int64)
    for row in range(len(points)):
        start, own = 0, present[row % len(present)]
        for stop in range(length + 1):
            if stop == length or not own[stop]:
                longest = max(
                    longest, _of_stretch(points[row, start:stop], moves, turns, out[:, row])
                )
                start = stop + 1
    return longest


@kernel_for("numpy", loops.turn_intervals)
def turn_intervals(points: np.ndarray, present: np.ndarray) -> Array:
    *batch, length = points.shape
    rows = np.ascontiguousarray(points).reshape(-1, length)
    # Intervals lead, so that the memory for long ones, which are rare, is never touched.
    out = np.zeros((length, len(rows), 4), np.int32)
    longest = count_intervals(rows, np.array(present, order="C").reshape(-1, length), out)
    return np.moveaxis(out[: longest + 1], 0, -1).astype(float).reshape(*batch, 4, -1)
