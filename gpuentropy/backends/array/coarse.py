"""Coarse series from moving sums."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, library, namespace
from ..grid import Grid
from ..series import Series
from ..tallies import Tally

GROUP_RATIO = 1.5  # of the largest scale in a group to the smallest


class Coarse(NamedTuple):
    """The coarse series of a group of scales. Its arrays start with (rows, columns)."""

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
    return sum(deviation**2 for deviation in deviations(samples)) / len(samples)


def deviations(samples: list[Array]) -> Iterator[Array]:
    """Each of a vector's samples less their mean, one at a time, since there may be many."""
    mean = sum(sample - samples[0] for sample in samples) / len(samples)
    return (sample - samples[0] - mean for sample in samples)


def for_each_group(
    count: Callable[[Any, Coarse], Array],
    tally: Tally,
    series: Series,
    grid: Grid,
    thresholds: Array,
) -> Array:
    """A counter made from `count`, which gives (rows, columns, fields) for a group of scales."""
    xp, length = namespace(series.samples), series.samples.shape[1]
    fields, pooled = tally.fields(length, grid), grid.method == "refined"
    # JAX compiles each group anew, so there, scales of like length are padded to share one.
    # Patterns that are numbered as they are found need a group for each scale.
    shared = library(series.samples) == "jax" and fields == getattr(tally, "size", fields)
    all_sums, counts = moving_sums(series.samples, grid.scales), []
    for levels in _groups(grid.levels, GROUP_RATIO if shared else 1):
        sums = [pad(next(all_sums), length) for _ in levels]
        points, present = _take_offsets(xp.concatenate(sums, axis=1), series.lengths, levels)
        first = int(levels[0, 3])
        own = thresholds[..., first : first + points.shape[1]].swapaxes(1, 2)
        coarse = Coarse(points, present, own, fields, pooled, series.split)
        counts.append(count(tally, coarse).swapaxes(1, 2))
    return xp.concatenate(counts, axis=-1)


def _groups(levels: np.ndarray, ratio: float) -> Iterator[np.ndarray]:
    while len(levels):
        size = np.searchsorted(levels[:, 0], levels[0, 0] * ratio, "right")
        yield levels[:size]
        levels = levels[size:]


def _take_offsets(sums: Array, lengths: Array, levels: np.ndarray) -> tuple[Array, Array]:
    """The points of every offset, and which are present, from levels' sums laid end to end."""
    xp, length = namespace(sums), sums.shape[1] // len(levels)
    columns = [
        (level * length, scale, trim, offset)
        for level, (scale, offsets, trim, _) in enumerate(levels.tolist())
        for offset in range(offsets)
    ]
    base, scale, trim, offset = (xp.asarray(field)[:, None] for field in zip(*columns, strict=True))
    starts = offset + scale * xp.arange(length // int(levels[0, 0]))
    points = xp.take(sums, base + xp.minimum(starts, length - 1), axis=1)
    present = (starts < (lengths[:, None, None] - scale + 1) // trim * trim) & ~xp.isnan(points)
    return xp.where(present, points, 0), present
