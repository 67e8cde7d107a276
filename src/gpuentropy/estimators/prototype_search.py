"""Searching the prototypes for the one nearest to each row's direction."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import ThreadpoolController

from ..backends.settings import thread_count
from ..backends.threads import for_each
from .prototype_kernels import descend, descend_together, keep_nearer, unit_rows

ROWS_A_TASK = 1024
NODES_A_PRODUCT = 64  # with the rows of a task, a block that stays in the cache

_thread_pools = cache(ThreadpoolController)


def exhaustive_distances(
    rows: np.ndarray, leaves: np.ndarray, leaf_classes: np.ndarray, class_count: int
) -> np.ndarray:
    """(rows, classes): the squared distance to the class's nearest leaf, or inf if it has none."""
    squares = np.vecdot(leaves, leaves)  # 1, but for the prototype of a row of zeros

    def search(directions: np.ndarray) -> np.ndarray:
        least = np.full((class_count, len(directions)), np.inf)
        for block in _slices(len(leaves), NODES_A_PRODUCT):
            keep_nearer(least, leaves[block] @ directions.T, squares[block], leaf_classes[block])
        return _completed(least, directions)

    return _in_batches(search, rows, class_count)


def exhaustive_classes(
    rows: np.ndarray, leaves: np.ndarray, leaf_classes: np.ndarray, class_count: int
) -> np.ndarray:
    """The class of each row's nearest leaf."""
    # A k-d tree pays once it has many leaves for its dimension, and many rows to serve.
    if rows.shape[1] > 15 or len(leaves) < 200 * rows.shape[1] or len(rows) < ROWS_A_TASK:
        return exhaustive_distances(rows, leaves, leaf_classes, class_count).argmin(axis=1)
    # A leaf that several classes share goes to the first, as it does above.
    by_class = np.argsort(leaf_classes)
    distinct, first = np.unique(leaves[by_class], axis=0, return_index=True)
    _, nearest = KDTree(distinct).query(unit_rows(rows), workers=thread_count())
    return leaf_classes[by_class[first]][nearest]


def top_down_distances(
    rows: np.ndarray, prototypes: np.ndarray, families: np.ndarray, trees: np.ndarray, count: int
) -> np.ndarray:
    """(rows, classes): the squared distance to the leaf reached by following nearest children.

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

    if len(nodes) > 100 * rows.shape[1]:
        starts = np.searchsorted(families, np.arange(len(sizes) + 1))
        return _in_batches(lambda u: descend(u, count, starts, prototypes, children), rows, count)

    # In small trees, measuring every node by matrix products beats finding which ones to measure.
    steps = np.column_stack([trees[nodes], families, children, np.diff(families, prepend=-1) > 0])
    squares = np.vecdot(prototypes, prototypes)

    def search(directions: np.ndarray) -> np.ndarray:
        least = np.full((count, len(directions)), np.inf)
        chosen = np.repeat(np.arange(count)[:, None], len(directions), axis=1)
        current = np.empty_like(chosen)
        for block in _slices(len(nodes), NODES_A_PRODUCT):
            products = prototypes[block] @ directions.T
            descend_together(least, current, chosen, products, squares[block], steps[block])
        return _completed(least, directions)

    return _in_batches(search, rows, count)


def _completed(least: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """|u − p|² as (rows, classes), from |p|² − 2u·p as (classes, rows)."""
    least += np.vecdot(directions, directions)
    return np.maximum(least, 0, out=least).T


def _in_batches(
    search: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, class_count: int
) -> np.ndarray:
    distances = np.empty((len(rows), class_count))

    def fill(batch: slice) -> None:
        distances[batch] = search(unit_rows(rows[batch]))

    with _thread_pools().limit(limits=1, user_api="blas"):  # the batches fill the cores already
        for_each(fill, _slices(len(rows), ROWS_A_TASK))
    return distances


def _slices(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
