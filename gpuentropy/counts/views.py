"""Other ways to see a coarse series: as a pair's two sides, as classes, or as any places."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.arrays import Array, namespace
from ..core.series import Coarse
from ..encodings.classes import Words
from ..encodings.encoding import Encoding


def two_sides(coarse: Coarse) -> tuple[Coarse, Coarse]:
    """x and y. They keep the mean and σ of the two joined."""
    split = coarse.series.split
    return _part_of(coarse, slice(split)), _part_of(coarse, slice(split, None))


def _part_of(coarse: Coarse, part: slice) -> Coarse:
    series = replace(coarse.series, samples=coarse.series.samples[:, part], split=0)
    return replace(
        coarse, points=coarse.points[..., part], mask=coarse.mask[..., part], series=series
    )


def laid_end_to_end(coarse: Coarse, places: Sequence[Array], usable: Array) -> Coarse:
    """A series whose vectors, at a delay of their number, are these. They may span channels."""
    xp, is_joint = namespace(usable), coarse.points.ndim > 3

    def of_any_channel(values: Array) -> Array:
        return coarse.arranged(values).max(axis=2)

    return replace(
        coarse,
        points=xp.concatenate(places, axis=-1).astype(coarse.points.dtype, copy=False),
        mask=xp.concatenate([usable] * len(places), axis=-1),
        arranged=of_any_channel if is_joint else coarse.arranged,
        is_whole=False,
    )


def encoded(coarse: Coarse, encoding: Encoding) -> Coarse:
    """With their classes in place of the points, if the encoding is of words."""
    if not isinstance(encoding, Words):
        return coarse
    return replace(coarse, points=encoding.classes.of(coarse).astype(coarse.points.dtype))


def in_sigmas_each(coarse: Coarse) -> Coarse:
    """Each channel in σ from its mean, which under `rescale` are each coarse series' own."""
    return replace(coarse, points=namespace(coarse.points).where(coarse.mask, coarse.standard, 0))
