"""How far a series' running sum strays from a line, in boxes of each size."""

from collections.abc import Sequence
from typing import Any

from ..core.arrays import Array, namespace, quotient
from ..core.edges import Edges


def residual_squares(edges: Edges, points: Array, present: Array, sizes: Sequence[int]) -> Array:
    """(..., sizes): the mean square over the whole boxes that have no gap, or 0 if there are none.

    A box's sum starts afresh, about its second sample. That changes only the line.
    """
    xp, found = namespace(points), []
    for size in sizes:
        end = points.shape[-1] // size * size
        boxes, whole = (x[..., :end].reshape(*x.shape[:-1], -1, size) for x in (points, present))
        walk = xp.cumsum((boxes - boxes[..., 1:2]) * (xp.arange(size) > 0), axis=-1)
        time = xp.arange(size, dtype=points.dtype) - (size - 1) / 2
        walk = walk - walk.mean(axis=-1, keepdims=True)
        walk = walk - time * ((walk * time).sum(axis=-1, keepdims=True) / (time * time).sum())
        usable = whole.all(axis=-1).astype(points.dtype)
        found.append(quotient(((walk * walk).mean(axis=-1) * usable).sum(-1), usable.sum(-1)))
    return xp.stack(found, axis=-1)


def mean_square_in_box(points: Array, start: int, size: int) -> Any:
    """The same for one box, in arithmetic that every device compiles, in the points' own type."""
    level = points[start + 1]
    zero = level - level
    n = zero + size
    middle, walk, total, moment = (n - 1) / 2, zero, zero, zero
    for i in range(1, size):
        walk += points[start + i] - level
        total += walk
        moment += walk * (i - middle)
    mean, slope = total / n, moment * 12 / (n * (n * n - 1))
    walk = zero
    squares = (mean - slope * middle) * (mean - slope * middle)
    for i in range(1, size):
        walk += points[start + i] - level
        residual = walk - mean - slope * (i - middle)
        squares += residual * residual
    return squares / n
