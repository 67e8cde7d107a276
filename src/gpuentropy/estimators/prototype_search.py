"""Searching the prototypes for the one nearest to each row's direction."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import ThreadpoolController

from ..backends.settings import thread_count
from ..backends.threads import for_each
from .prototype_kernels import NONE, descend, descend_together, keep_nearer, unit_rows

ROWS_A_TASK = 2048
NODES_A_PRODUCT = 128  # with the rows of a task, a block that stays in the cache

# (directions, slack) -> squared distances as (classes, rows), in the directions' precision.
# One that depends on a choice between nodes less than `slack` apart is NaN.
Search = Callable[[np.ndarray, float], np.ndarray]

_thread_pools = cache(ThreadpoolController)


def exhaustive_search(leaves: np.ndarray, leaf_classes: np.ndarray, class_count: int) -> Search:
    """For each class's nearest leaf. A class that has none is at an infinite distance."""
    in_precision = _operands(leaves)

    def search(directions: np.ndarray, slack: float) -> np.ndarray:
        doubled, squares = in_precision(directions.dtype)
        least = np.full((class_count, len(directions)), np.inf, directions.dtype)
        for block in _slices(len(leaves), NODES_A_PRODUCT):
            keep_nearer(least, doubled[block] @ directions.T, squares[block], leaf_classes[block])
        return _completed(least, directions)

    return search


def exhaustive_classes(
    rows: np.ndarray, leaves: np.ndarray, leaf_classes: np.ndarray, class_count: int
) -> np.ndarray:
    """The class of each row's nearest leaf."""
    # A k-d tree pays once it has many leaves for its dimension, and many rows to serve.
    if rows.shape[1] > 15 or len(leaves) < 200 * rows.shape[1] or len(rows) < 1000:
        return nearest_classes(exhaustive_search(leaves, leaf_classes, class_count), rows)
    # A leaf that several classes share goes to the first, as it does above.
    by_class = np.argsort(leaf_classes)
    distinct, first = np.unique(leaves[by_class], axis=0, return_index=True)
    _, nearest = KDTree(distinct).query(unit_rows(rows), workers=thread_count())
    return leaf_classes[by_class[first]][nearest]


def top_down_search(
    prototypes: np.ndarray, families: np.ndarray, trees: np.ndarray, count: int
) -> Search:
    """For the leaf reached by following nearest children.

    `trees` is each prototype's class, of which there are `count`.
    """
    # An only child has learnt the same rows as its parent, so it is the same point: pass it by.
    sizes = np.bincount(families, minlength=count + len(families))
    is_only = (sizes[families] == 1) & (families >= count)
    onward = np.arange(len(sizes))
    onward[families[is_only]] = count + np.flatnonzero(is_only)
    while (onward[onward] != onward).any():
        onward = onward[onward]
    nodes = np.flatnonzero(~is_only)
    nodes = nodes[np.argsort(families[nodes], kind="stable")]
    prototypes, families, children = prototypes[nodes], families[nodes], onward[count + nodes]

    if len(nodes) > 100 * prototypes.shape[1]:
        starts = np.searchsorted(families, np.arange(len(sizes) + 1))

        def row_by_row(directions: np.ndarray, slack: float) -> np.ndarray:
            least = np.empty((count, len(directions)))
            descend(directions.astype(np.float64), starts, prototypes, children, slack, least)
            return least

        return row_by_row

    # In small trees, measuring every node by matrix products beats finding which ones to measure.
    steps = np.column_stack([trees[nodes], families, children, np.diff(families, prepend=-1) > 0])
    in_precision, steps = _operands(prototypes), steps.astype(np.int32)

    def search(directions: np.ndarray, slack: float) -> np.ndarray:
        doubled, squares = in_precision(directions.dtype)
        least = np.full((count, len(directions)), np.inf, directions.dtype)
        chosen = np.repeat(np.arange(count, dtype=np.int32)[:, None], len(directions), axis=1)
        current, slack = np.empty_like(chosen), least.dtype.type(slack)
        for block in _slices(len(nodes), NODES_A_PRODUCT):
            products = doubled[block] @ directions.T
            descend_together(least, current, chosen, products, squares[block], steps[block], slack)
        least[chosen == NONE] = np.nan
        return _completed(least, directions)

    return search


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


def _operands(points: np.ndarray) -> Callable[[np.dtype], tuple[np.ndarray, np.ndarray]]:
    """2p and |p|² in either precision. |p|² is 1, but for the prototype of a row of zeros."""
    doubled, squares = 2 * points, np.vecdot(points, points)
    return cache(lambda dtype: (doubled.astype(dtype), squares.astype(dtype)))


def _completed(least: np.ndarray, directions: np.ndarray) -> np.ndarray:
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
