"""How far a series' running sum strays from a line, in boxes of each size."""

from collections.abc import Sequence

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
