"""Slicing an array that lies in a file.

A memory map would do the same, but every page that it has touched counts as the process's memory.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

PIECE_BYTES = 1 << 22
WORTH_SKIPPING = 1 << 13  # bytes that take as long to read as a seek does


@dataclass
class StoredArray:
    """A row-major array whose bytes from a given offset on are fetched by `fill(into, offset)`."""

    shape: tuple[int, ...]
    dtype: np.dtype
    fill: Callable[[np.ndarray, int], None]

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        result = np.empty([side.stop - side.start for side in box], self.dtype)
        self._copy(result, box, self.shape, 0)
        return result

    def _copy(
        self, target: np.ndarray, box: tuple[slice, ...], shape: tuple[int, ...], offset: int
    ) -> None:
        row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        offset += box[0].start * row_bytes if box else 0
        if target.shape[1:] == shape[1:]:
            self.fill(target.reshape(-1).view(np.uint8), offset)
        elif row_bytes > WORTH_SKIPPING:
            for index, row in enumerate(target):
                self._copy(row, box[1:], shape[1:], offset + index * row_bytes)
        else:
            step = PIECE_BYTES // row_bytes
            for first in range(0, len(target), step):
                rows = np.empty((min(step, len(target) - first), *shape[1:]), self.dtype)
                self.fill(rows.reshape(-1).view(np.uint8), offset + first * row_bytes)
                target[first : first + step] = rows[(slice(None), *box[1:])]
