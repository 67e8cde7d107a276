"""Slicing an array that lies in a file.

A memory map would do the same, but every page that it has touched counts as the process's memory,
and a file that is cut short meanwhile ends the process.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import numpy as np

from .contents import require_size
from .sharing import THREAD_BYTES, Handles, in_parts, landing

PIECE_BYTES = 1 << 22
WORTH_SKIPPING = 1 << 13  # bytes that take as long to read as a seek does

Place: TypeAlias = tuple[Handles | IO[bytes], int]  # a file, and the byte where an array begins


@dataclass
class StoredArray:
    """A row-major array, whose place is found only once it is read."""

    shape: tuple[int, ...]
    dtype: np.dtype
    locate: Callable[[], Place]

    def __getitem__(self, box: tuple[slice, ...]) -> np.ndarray:
        sides = [side.stop - side.start for side in box]
        result = landing(sides, self.dtype)
        file, origin = self.locate()
        if not (isinstance(file, Handles) and result.nbytes > THREAD_BYTES):
            self._copy(
                file.first if isinstance(file, Handles) else file, result, box, self.shape, origin
            )
            return result
        axis = sides.index(max(sides))

        def read(part: slice) -> None:
            side = slice(box[axis].start + part.start, box[axis].start + part.stop)
            target = result[(*[slice(None)] * axis, part)]
            with file.borrowed() as own:
                self._copy(own, target, (*box[:axis], side, *box[axis + 1 :]), self.shape, origin)

        in_parts(read, sides[axis], result.nbytes)
        return result

    def _copy(
        self,
        file: IO[bytes],
        target: np.ndarray,
        box: tuple[slice, ...],
        shape: tuple[int, ...],
        offset: int,
    ) -> None:
        row_bytes = math.prod(shape[1:]) * self.dtype.itemsize
        offset += box[0].start * row_bytes if box else 0
        if target.shape[1:] == shape[1:]:
            _fill(file, target, offset)
        elif row_bytes > WORTH_SKIPPING:
            for index, row in enumerate(target):
                self._copy(file, row, box[1:], shape[1:], offset + index * row_bytes)
        else:
            step = PIECE_BYTES // row_bytes
            for first in range(0, len(target), step):
                rows = np.empty((min(step, len(target) - first), *shape[1:]), self.dtype)
                _fill(file, rows, offset + first * row_bytes)
                target[first : first + step] = rows[(slice(None), *box[1:])]


def _fill(file: Any, target: np.ndarray, offset: int) -> None:
    file.seek(offset)
    require_size(offset + file.readinto(target.reshape(-1).view(np.uint8)), offset + target.nbytes)
