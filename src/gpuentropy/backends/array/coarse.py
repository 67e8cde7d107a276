"""Coarse series from moving sums."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ..arrays import Array, namespace
from ..grid import Grid
from ..series import Series
from ..tallies import Tally


class Coarse(NamedTuple):
    """The coarse series of one scale. Its arrays start with (rows, offsets)."""

    points: Array  # (..., time) block sums; 0 where absent, since NaN would spoil gradients
    present: Array  # (..., time)
    thresholds: Array  # (..., thresholds)
    fields: int  # how many the counts must have
    pooled: bool  # whether the offsets' counts are going to be added up
    split: int


def moving_sums(samples: Array, scales: Sequence[int]) -> Iterator[Array]:
    """For ascending scales, the sum of the block that starts at each sample, left to right."""
    sums, width = samples, 1
    for scale in scales:
        for last in range(width, scale):
            sums = sums[..., :-1] + samples[..., last:]
        width = scale
        yield sums


def by_offset(sums: Array, scale: int, points: int) -> Array:
    """(..., moving sum) -> (..., offset, time), cut or filled with zeros to `points` points."""
    sums = pad(sums[..., : points * scale], points * scale)
    return sums.reshape(*sums.shape[:-1], points, scale).swapaxes(-1, -2)


def pad(x: Array, length: int) -> Array:
    """x, filled with zeros up to `length` along the last axis."""
    xp, missing = namespace(x), length - x.shape[-1]
    if not missing:
        return x
    return xp.concatenate([x, xp.zeros((*x.shape[:-1], missing), x.dtype)], axis=-1)


def lagged(x: Array, size: int, delay: int, count: int | None = None) -> list[Array]:
    """The 1st, 2nd, ... samples of the first `count` vectors of `size` samples, or of them all."""
    count = x.shape[-1] - (size - 1) * delay if count is None else count
    return [x[..., k * delay : k * delay + count] for k in range(size)]


def whole(present: Array, size: int, delay: int) -> Array:
    """Which vectors of `size` samples touch no gap."""
    first, *others = lagged(present, size, delay)
    for other in others:
        first = first & other
    return first


def variances(samples: list[Array]) -> Array:
    """Of vectors given as by `lagged`. Taken about the first sample, so an offset cancels."""
    rises = [sample - samples[0] for sample in samples]
    mean = sum(rises) / len(rises)
    return sum((rise - mean) ** 2 for rise in rises) / len(rises)


def for_each_scale(
    count: Callable[[Any, Coarse], Array],
    tally: Tally,
    series: Series,
    grid: Grid,
    thresholds: Array,
) -> Array:
    """A counter made from `count`, which gives (rows, offsets, fields) for one scale."""
    xp, length = namespace(series.samples), series.samples.shape[1]
    fields, counts = tally.fields(length, grid), []
    levels = zip(grid.levels.tolist(), moving_sums(series.samples, grid.scales), strict=True)
    for (scale, offsets, trim, column), sums in levels:
        in_use = (series.lengths[:, None] - scale + 1) // trim * trim
        present = (xp.arange(sums.shape[1]) < in_use) & ~xp.isnan(sums)
        points, present = (
            by_offset(x, scale, length // scale)[:, :offsets]
            for x in (xp.where(present, sums, 0), present)
        )
        own = thresholds[..., column : column + offsets].swapaxes(1, 2)
        coarse = Coarse(points, present, own, fields, grid.method == "refined", series.split)
        counts.append(count(tally, coarse).swapaxes(1, 2))
    return xp.concatenate(counts, axis=-1)
