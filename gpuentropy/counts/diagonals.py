"""Visiting pairs of templates in tiles of bounded size.

A tile holds a run of diagonals of the matrix of differences: its row d is x[i] - y[i + d], with y
read round a circle. A template's later samples are then further along the same row, so each
difference is taken once. On a circle, half the diagonals hold every pair i < j once.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..core.arrays import Array, library, namespace
from ..core.threads import checkpoint
from ..core.vectors import pad

TILE_VALUES = {"numpy": 2**16, "cupy": 2**23, "jax": 2**18}
MOST_DIAGONALS = 128

Scores = Callable[[Array], list[Array]]  # a tile of differences -> its pairs' scores, by length


class Side(NamedTuple):
    """A series whose templates are to be paired."""

    points: Array  # (..., time)
    valid: list[Array]  # for each length, which points start a template


def sum_over_later(scores: Scores, side: Side) -> list[Array]:
    """Each template's total score over a share of the others, which takes every pair once."""
    odd = side.points.shape[-1] | 1  # an even length would repeat the middle diagonal's pairs
    circle = Side(pad(side.points, odd), side.valid)
    return _sum_diagonals(scores, side, circle, range(1, odd // 2 + 1))


def sum_over_all(scores: Scores, side: Side, partners: Side, skip: int = 0) -> list[Array]:
    """Each template's total score over all the partners. `skip=1` leaves out its own place."""
    return _sum_diagonals(scores, side, partners, range(skip, partners.points.shape[-1]))


def _sum_diagonals(scores: Scores, side: Side, circle: Side, diagonals: range) -> list[Array]:
    xp, length = namespace(side.points), side.points.shape[-1]
    most = min(TILE_VALUES[library(side.points)] // side.points.size, MOST_DIAGONALS)
    tiles = -(-len(diagonals) // max(most, 1))
    height = -(-len(diagonals) // tiles)
    period = circle.points.shape[-1]
    around = xp.arange(diagonals.stop + height + length) % period
    points, *valid = (xp.take(pad(x, period), around, -1) for x in (circle.points, *circle.valid))

    def tile(first: Array) -> list[Array]:
        wanted = (first + xp.arange(height) < diagonals.stop)[:, None]
        differences = side.points[..., None, :] - _shifts(points, first, height, length)
        totals = []
        for score, partner in zip(scores(differences), valid, strict=True):
            counted = wanted & _shifts(partner, first, height, score.shape[-1])
            kept = counted & score if score.dtype == bool else xp.where(counted, score, 0)
            totals.append(kept.sum(axis=-2))
        return totals

    totals = _add_up(tile, diagonals[::height], side.points)
    return [xp.where(own, total, 0) for own, total in zip(side.valid, totals, strict=True)]


def _shifts(x: Array, first: Array, height: int, width: int) -> Array:
    """(..., height, width), whose row d is x[first + d:]."""
    xp = namespace(x)
    if library(x) == "jax":
        import jax

        row = partial(jax.lax.dynamic_slice_in_dim, x, slice_size=width, axis=-1)
        return jax.vmap(row, out_axes=-2)(first + xp.arange(height))
    shape, strides = (*x.shape[:-1], height, width), (*x.strides, x.strides[-1])
    return xp.lib.stride_tricks.as_strided(x[..., first:], shape, strides)


def _add_up(tile: Callable[[Array], list[Array]], firsts: range, like: Array) -> list[Array]:
    def add(totals: list[Array], more: list[Array]) -> list[Array]:
        return [total + extra for total, extra in zip(totals, more, strict=True)]

    if library(like) != "jax" or len(firsts) == 1:
        totals = tile(firsts[0])
        for first in firsts[1:]:
            checkpoint()
            totals = add(totals, tile(first))
        return totals

    import jax

    tile = jax.checkpoint(tile, prevent_cse=False)  # so the backward pass keeps no tiles
    xp = jax.numpy
    zeros = [xp.zeros_like(like, s.dtype, s.shape) for s in jax.eval_shape(tile, firsts[0])]
    starts = xp.arange(firsts.start, firsts.stop, firsts.step)
    return jax.lax.scan(lambda totals, first: (add(totals, tile(first)), None), zeros, starts)[0]
