"""The top-down search: a class is scored by the leaf that its nearest children lead to."""

from typing import NamedTuple

import numpy as np

from ...backends.cpu.compiler import kernel
from .search import Products, Search
from .trees import NONE, descend


class _Nodes(NamedTuple):
    """The nodes that a row has to choose between, in order of family."""

    prototypes: np.ndarray
    classes: np.ndarray
    families: np.ndarray
    children: np.ndarray  # the family that each leads to, which is empty for a leaf


def top_down_search(
    prototypes: np.ndarray, classes: np.ndarray, families: np.ndarray, class_count: int
) -> Search:
    kept, children = _without_only_children(families, class_count)
    nodes = _Nodes(prototypes[kept], classes[kept], families[kept], children)
    # In small trees, measuring every node by matrix products beats finding which ones to measure.
    if len(kept) <= 100 * prototypes.shape[1]:
        return _all_rows_together(nodes, class_count)
    return _row_by_row(nodes, class_count)


def _without_only_children(families: np.ndarray, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The other nodes in order of family, and the family that each then leads to.

    An only child has learnt the same rows as its parent, so it is the same point.
    """
    sizes = np.bincount(families, minlength=class_count + len(families))
    is_only = (sizes[families] == 1) & (families >= class_count)
    onward = np.arange(len(sizes))
    onward[families[is_only]] = class_count + np.flatnonzero(is_only)
    while (onward[onward] != onward).any():  # past whole lines of only children
        onward = onward[onward]
    kept = np.flatnonzero(~is_only)
    kept = kept[np.argsort(families[kept], kind="stable")]
    return kept, onward[class_count + kept]


def _row_by_row(nodes: _Nodes, class_count: int) -> Search:
    starts = np.searchsorted(nodes.families, np.arange(nodes.children.max() + 2))

    def search(directions: np.ndarray, slack: float) -> np.ndarray:
        least = np.empty((class_count, len(directions)))
        descend(directions.astype(float), starts, nodes.prototypes, nodes.children, slack, least)
        return least

    return search


def _all_rows_together(nodes: _Nodes, class_count: int) -> Search:
    measured = Products(nodes.prototypes)
    is_eldest = np.diff(nodes.families, prepend=NONE) > 0
    steps = np.column_stack([nodes.classes, nodes.families, nodes.children, is_eldest])
    steps, tops = steps.astype(np.int32), np.arange(class_count, dtype=np.int32)

    def search(directions: np.ndarray, slack: float) -> np.ndarray:
        least = np.full((class_count, len(directions)), np.inf, directions.dtype)
        chosen = np.repeat(tops[:, None], len(directions), axis=1)
        current, slack = np.empty_like(chosen), least.dtype.type(slack)
        for block, products, squares in measured.blocks(directions):
            _offer_nodes(least, current, chosen, products, squares, steps[block], slack)
        least[chosen == NONE] = np.nan
        return measured.completed(least, directions)

    return search


@kernel
def _offer_nodes(
    least: np.ndarray,
    current: np.ndarray,
    chosen: np.ndarray,
    products: np.ndarray,
    squares: np.ndarray,
    steps: np.ndarray,
    slack: float,
) -> None:
    """Offer each node in turn to the rows that have reached its family.

    The first three arrays are (classes, rows). A row is choosing from the family `current`, and
    the best node so far has the |p|² − 2u·p in `least` and leads to the family `chosen`. That is
    NONE if the two best are less than `slack` apart. A family comes after its parent's, so one
    pass takes every row to a leaf.
    """
    for node in range(len(products)):
        tree, family, children, is_eldest = steps[node]
        best, here, onward, square = least[tree], current[tree], chosen[tree], squares[node]
        if is_eldest:  # the last family is settled, and the rows that chose this one start afresh
            for i in range(len(best)):
                here[i] = onward[i]
                best[i] = np.inf if onward[i] == family else best[i]
        for i in range(len(best)):  # no branches, so that it vectorises
            distance = square - products[node, i]
            offered = here[i] == family
            nearer, close = offered & (distance < best[i]), abs(distance - best[i]) < slack
            best[i] = distance if nearer else best[i]
            onward[i] = NONE if offered & close else children if nearer else onward[i]
