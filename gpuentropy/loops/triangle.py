"""Reducing a tall matrix to a small one with the same singular values."""

from collections.abc import Sequence

from ..core.arrays import Array, namespace, quotient, root
from ..core.edges import Edges
from ..core.vectors import at_lags


def triangle(edges: Edges, points: Array, lags: Sequence[int], usable: Array) -> Array:
    """R of the QR of the usable vectors, as (..., m, m), by modified Gram-Schmidt.

    The Gram matrix would be quicker, but it loses half the digits of the small singular values.
    """
    xp, columns = namespace(points), at_lags(points, lags)
    left, rows = xp.where(usable[..., None, :], xp.stack(columns, axis=-2), 0), []
    for done in range(len(columns)):
        pivot = left[..., :1, :]
        direction = quotient(pivot, root((pivot * pivot).sum(axis=-1, keepdims=True)))
        along = (left * direction).sum(axis=-1)
        left = left[..., 1:, :] - along[..., 1:, None] * direction
        zeros = xp.zeros((*along.shape[:-1], done), along.dtype)
        rows.append(xp.concatenate([zeros, along], axis=-1))
    return xp.stack(rows, axis=-2)
