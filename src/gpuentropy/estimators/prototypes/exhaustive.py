"""The exhaustive search: a class is scored by the nearest of all its leaves."""

import numpy as np
from scipy.spatial import KDTree

from ...backends.cpu.compiler import kernel
from ...backends.settings import thread_count
from .search import Products, Search, nearest_classes
from .trees import unit_rows


def exhaustive_search(leaves: np.ndarray, leaf_classes: np.ndarray, class_count: int) -> Search:
    """For each class's nearest leaf. A class that has none is at an infinite distance."""
    measured = Products(leaves)

    def search(directions: np.ndarray, slack: float) -> np.ndarray:
        least = np.full((class_count, len(directions)), np.inf, directions.dtype)
        for block, products, squares in measured.blocks(directions):
            _keep_nearer(least, products, squares, leaf_classes[block])
        return measured.completed(least, directions)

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


@kernel
def _keep_nearer(
    least: np.ndarray, products: np.ndarray, squares: np.ndarray, leaf_classes: np.ndarray
) -> None:
    """Lower `least`, (classes, rows), to |p|² − 2u·p, given 2u·p as (leaves, rows) and |p|²."""
    for leaf in range(len(products)):
        tree, square = leaf_classes[leaf], squares[leaf]
        for i in range(products.shape[1]):
            least[tree, i] = min(least[tree, i], square - products[leaf, i])
