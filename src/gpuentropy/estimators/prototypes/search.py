"""Running a search for the prototype nearest to each row's direction, over batches of rows."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from ...backends.threads import for_each
from .trees import unit_rows

ROWS_A_TASK = 2048
NODES_A_PRODUCT = 128  # with the rows of a task, a block that stays in the cache

# (directions, slack) -> squared distances as (classes, rows), in the directions' precision.
# One that depends on a choice between nodes less than `slack` apart is NaN.
Search = Callable[[np.ndarray, float], np.ndarray]

_thread_pools = cache(ThreadpoolController)


def squared_distances(search: Search, rows: np.ndarray, class_count: int) -> np.ndarray:
    """(rows, classes)."""
    return _in_batches(lambda u: search(u, 0.0).T, rows, np.empty((len(rows), class_count)))


def nearest_classes(search: Search, rows: np.ndarray) -> np.ndarray:
    """In float32, which is twice as fast, and again in float64 where rounding might decide."""
    slack = 8 * (rows.shape[1] + 4) * float(np.finfo(np.float32).eps)

    def classify(directions: np.ndarray) -> np.ndarray:
        rough = search(directions.astype(np.float32), slack)
        contenders = rough <= rough.min(axis=0) + slack  # none, if there is a NaN
        classes, unsure = contenders.argmax(axis=0), contenders.sum(axis=0) != 1
        if unsure.any():
            classes[unsure] = search(directions[unsure], 0.0).argmin(axis=0)
        return classes

    return _in_batches(classify, rows, np.empty(len(rows), np.intp))


class Products:
    """Distances from many directions u to many prototypes p, through matrix products.

    |u − p|² is |u|² + |p|² − 2u·p. The first term is the same for every p, so it is added last.
    """

    def __init__(self, prototypes: np.ndarray) -> None:
        # |p|² is 1, but for the prototype of a row of zeros.
        doubled, squares = 2 * prototypes, np.vecdot(prototypes, prototypes)
        self._in_precision = cache(lambda dtype: (doubled.astype(dtype), squares.astype(dtype)))

    def blocks(self, directions: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Which prototypes, their 2u·p as (prototypes, rows), and their |p|²."""
        doubled, squares = self._in_precision(directions.dtype)
        for block in _slices(len(squares), NODES_A_PRODUCT):
            yield block, doubled[block] @ directions.T, squares[block]

    @staticmethod
    def completed(least: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """|u − p|² from |p|² − 2u·p."""
        least += np.vecdot(directions, directions)
        return np.maximum(least, 0, out=least)


def _in_batches(
    function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, out: np.ndarray
) -> np.ndarray:
    def fill(batch: slice) -> None:
        out[batch] = function(unit_rows(rows[batch]))

    with _thread_pools().limit(limits=1, user_api="blas"):  # the batches fill the cores already
        for_each(fill, _slices(len(rows), ROWS_A_TASK))
    return out


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
