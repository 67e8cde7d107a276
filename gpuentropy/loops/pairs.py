"""Loops over pairs of templates, a tile at a time.

Each calls score(edges, one, other, numbers) with the places of two templates, and gets a list.
With no `others`, the templates are paired with one another. A `reach` promises that a pair scores
0 if its first places are further apart than that, so that a kernel may pass it over.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.edges import Edges
from ..core.threads import checkpoint
from ..core.vectors import pad
from .vectors import bincount

TILE_VALUES = {"numpy": 2**16, "cupy": 2**23, "jax": 2**18}

OfPair: TypeAlias = Callable[
    [Edges, Sequence[Array], Sequence[Array], Sequence[Array]], list[Array]
]


class Stretches(NamedTuple):
    """The templates of a series, whatever samples or channels each is made of."""

    places: Sequence[Array]  # each (..., templates)
    usable: Array  # it broadcasts against them

    @property
    def number(self) -> Array:
        """How many are usable, as a float (..., 1)."""
        count = self.usable.sum(axis=-1, keepdims=True).astype(self.places[0].dtype)
        return namespace(count).broadcast_to(count, (*self.places[0].shape[:-1], 1))


class Pairing(NamedTuple):
    score: OfPair
    own: Stretches
    others: Stretches | None
    numbers: Sequence[Array] = ()  # (..., 1), or floats
    reach: Array = np.inf


def pairs_among(own: Stretches, others: Stretches | None) -> Array:
    return own.number * others.number if others else own.number * (own.number - 1) / 2


def pair_totals(edges: Edges, pairing: Pairing) -> list[Array]:
    """Each score's sum over the pairs, as (..., 1)."""

    def totals(scores: list[Array], counted: Array, rank: Array) -> Array:
        return _sums(scores, counted if pairing.others else counted & (rank > 0))

    by_template = _by_tiles(edges, pairing, totals)
    return list(by_template.sum(axis=-1, keepdims=True))


def template_totals(edges: Edges, pairing: Pairing) -> list[Array]:
    """Each template's sum of each score over all its partners, itself included."""
    return list(_by_tiles(edges, pairing, lambda scores, counted, _: _sums(scores, counted)))


def nearest(edges: Edges, pairing: Pairing, k: int) -> Array:
    """Each template's k-th least distance, or inf. It must be at least the first places' gap."""
    xp = namespace(pairing.own.places[0])

    def least(scores: list[Array], counted: Array, rank: Array) -> Array:
        distances = xp.where(
            counted if pairing.others else counted & (rank != 0), scores[0], np.inf
        )
        return distances.min(axis=-1) if k == 1 else xp.sort(distances, axis=-1)[..., k - 1]

    return _by_tiles(edges, pairing, least)


def pair_histogram(edges: Edges, pairing: Pairing, bins: int) -> Array:
    """(..., bins), where the score is a pair's bin. One that is not whole is shared between two."""
    xp, real = namespace(pairing.own.places[0]), pairing.own.places[0].dtype

    def histogram(scores: list[Array], counted: Array, rank: Array) -> Array:
        counted = counted if pairing.others else counted & (rank > 0)
        flat = (*scores[0].shape[:-2], -1)
        level = xp.where(counted, scores[0], 0).reshape(flat)
        weights = xp.broadcast_to(counted, scores[0].shape).reshape(flat).astype(real)
        lower = xp.clip(xp.floor(level), 0, bins - 1).astype(int)
        if edges.temperature is None:
            return bincount(lower, weights, bins)
        upper = weights * (level - lower)
        above = xp.minimum(lower + 1, bins - 1)
        return bincount(lower, weights - upper, bins) + bincount(above, upper, bins)

    return _by_tiles(edges, pairing, histogram, added=True)


def _sums(scores: list[Array], counted: Array) -> Array:
    xp = namespace(counted)
    return xp.stack([xp.where(counted, score, 0).sum(axis=-1) for score in scores])


def _by_tiles(edges: Edges, pairing: Pairing, reduce: Callable, added: bool = False) -> Array:
    """reduce(scores, counted, rank) of each tile, (..., template, partner), joined or `added`.

    A pair's rank is how much later the partner is.
    """
    own, others = pairing.own, pairing.others or pairing.own
    like = own.places[0]
    xp, count, partners = namespace(like), like.shape[-1], others.places[0]
    tiles = -(-count // max(TILE_VALUES[library(like)] // partners.size, 1))
    height = -(-count // tiles)
    usable, *places = (pad(x, tiles * height) for x in (own.usable, *own.places))
    numbers = [x[..., None] if np.ndim(x) else x for x in pairing.numbers]

    def tile(first: Array) -> Array:
        rows = first + xp.arange(height)
        one = [xp.take(x, rows, axis=-1)[..., None] for x in places]
        scores = pairing.score(edges, one, [x[..., None, :] for x in others.places], numbers)
        counted = xp.take(usable, rows, axis=-1)[..., None] & others.usable[..., None, :]
        rank = xp.arange(partners.shape[-1]) - rows[:, None]
        return reduce(scores, counted, rank).astype(like.dtype)

    if library(like) == "jax":
        import jax

        tile, firsts = jax.checkpoint(tile, prevent_cse=False), height * xp.arange(tiles)
        if added:
            zeros = xp.zeros_like(like, shape=jax.eval_shape(tile, 0).shape)
            return jax.lax.scan(lambda total, first: (total + tile(first), None), zeros, firsts)[0]
        found = xp.moveaxis(jax.lax.map(tile, firsts), 0, -2)
        return found.reshape(*found.shape[:-2], -1)[..., :count]

    def in_turn(first: int) -> Array:
        checkpoint()
        return tile(first)

    results = map(in_turn, range(0, count, height))
    return sum(results) if added else xp.concatenate(list(results), axis=-1)[..., :count]
