"""Growing trees of prototypes one row at a time, in Numba.

The trees are flat arrays with an entry for each node, in order of birth. A node's siblings share
its `family`: the class's number on the top layer, and below it the class count plus the parent's.
"""

import numpy as np

from ...kernels.cpu.compiler import helper, kernel, reordering

NONE = -1


@reordering
def _squared_distance(points: np.ndarray, i: int, others: np.ndarray, j: int) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        total += (points[i, feature] - others[j, feature]) ** 2
    return total


@reordering
def _scale(points: np.ndarray, i: int, result: np.ndarray) -> None:
    """Write point i, at unit length, to the same row of `result`. Zeros stay as they are."""
    squares = 0.0
    for feature in range(points.shape[1]):
        squares += points[i, feature] ** 2
    factor = 1 / np.sqrt(squares) if squares else 1.0
    for feature in range(points.shape[1]):
        result[i, feature] = points[i, feature] * factor


@reordering
def _size(points: np.ndarray, i: int) -> float:
    total = 0.0
    for feature in range(points.shape[1]):
        total += abs(points[i, feature])
    return total


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at unit length, however large or small it is."""
    result = np.empty_like(rows)
    _fill_unit_rows(rows, result)
    return result


@kernel
def _fill_unit_rows(rows: np.ndarray, result: np.ndarray) -> None:
    for i in range(len(rows)):
        size = _size(rows, i)
        if 1e-100 < size < 1e100 or size == 0:
            _scale(rows, i, result)
        else:  # its squares could overflow or vanish
            for feature in range(rows.shape[1]):
                result[i, feature] = rows[i, feature] / min(size, 1e308)
            _scale(result, i, result)


@helper
def _add_sibling(youngest: np.ndarray, elder: np.ndarray, family: int, node: int) -> None:
    elder[node] = youngest[family]
    youngest[family] = node


@kernel
def grow(
    rows: np.ndarray,
    row_classes: np.ndarray,
    class_count: int,
    squared_radii: np.ndarray,
    prototypes: np.ndarray,
    supports: np.ndarray,
    families: np.ndarray,
    node_count: int,
) -> int:
    """Learn the rows in order, in arrays with room for new nodes. Returns the new node count."""
    youngest = np.full(class_count + len(families), NONE)
    elder = np.empty_like(families)
    for node in range(node_count):
        _add_sibling(youngest, elder, families[node], node)

    for i in range(len(rows)):
        family = row_classes[i]
        for squared_radius in squared_radii:
            nearest, least, node = NONE, squared_radius, youngest[family]
            while node != NONE:
                distance = _squared_distance(rows, i, prototypes, node)
                if distance <= least:  # so the eldest wins a tie
                    nearest, least = node, distance
                node = elder[node]

            if nearest == NONE:  # a new node has no children, so the layers below get one too
                nearest, node_count = node_count, node_count + 1
                families[nearest] = family
                _add_sibling(youngest, elder, family, nearest)
            for feature in range(rows.shape[1]):
                prototypes[nearest, feature] *= supports[nearest]
                prototypes[nearest, feature] += rows[i, feature]
            _scale(prototypes, nearest, prototypes)
            supports[nearest] += 1
            family = class_count + nearest
    return node_count
