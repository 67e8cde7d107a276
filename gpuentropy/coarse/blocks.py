"""Block means, as array code makes them. They are kept as sums, so that ties stay exact."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.grid import FIRST_COLUMN, OFFSETS, SCALE, TRIM, Grid, coarse_columns
from ..core.series import Coarse, Series
from ..core.tally import Tally
from ..core.vectors import pad
from ..core.windows import moving_sums

GROUP_RATIO = 1.5  # of the largest scale in a group to the smallest


def count_by_arrays(
    tally: Tally,
    series: Series,
    grid: Grid,
    thresholds: Array,
    temperature: Array | None,
    kernels: Mapping[Any, Callable],
) -> Array:
    """What a kernel would give, by `tally.count` on one group of scales at a time."""
    xp, length = namespace(series.samples), series.samples.shape[1]
    width, pooled = tally.width_for(length, grid), grid.method == "refined"
    # JAX compiles each group anew, so there, scales of like length are padded to share one. A
    # tally whose width was cut numbers its counts as it finds them, and must see one scale.
    shared = library(series.samples) == "jax" and width == tally.width
    channels = series.channels if tally.joint else None
    has_no_holes = xp is np and not series.gaps and bool((series.lengths == length).all())
    all_sums, counts = moving_sums(series.samples, grid.scales), []
    for levels in _groups(grid.levels, GROUP_RATIO if shared else 1):
        is_whole = has_no_holes and (grid.method == "plain" or grid.equal or levels[0, SCALE] == 1)
        if is_whole:
            points, present = _whole_offsets(next(all_sums), levels[0])
        else:
            sums = [pad(next(all_sums), length) for _ in levels]
            points, present = _take_offsets(xp.concatenate(sums, axis=1), series.lengths, levels)
        first = int(levels[0, FIRST_COLUMN])
        arranged = partial(_arranged, slice(first, first + points.shape[1]), channels)
        points = _by_channel(points, channels)
        present = (
            present.reshape(*[1] * (points.ndim - 1), -1)
            if is_whole
            else _by_channel(present, channels)
        )
        own = arranged(thresholds)
        coarse = Coarse(
            points,
            present,
            own,
            temperature,
            width,
            pooled,
            series,
            levels,
            arranged,
            kernels,
            is_whole,
        )
        found = tally.count(coarse)
        if found.shape != (expected := (*points.shape[:2], width)):
            raise ValueError(
                f"{type(tally).__name__} must give counts of the shape (rows, columns, width), "
                f"here {expected}, not {found.shape}"
            )
        counts.append(found.swapaxes(1, 2))
    joined = xp.concatenate(counts, axis=-1)
    return np.ascontiguousarray(joined) if xp is np else joined  # as the CPU's kernels need


def _groups(levels: np.ndarray, ratio: float) -> Iterator[np.ndarray]:
    while len(levels):
        size = np.searchsorted(levels[:, SCALE], levels[0, SCALE] * ratio, "right")
        yield levels[:size]
        levels = levels[size:]


def _whole_offsets(sums: np.ndarray, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same as `_take_offsets` for one level, where no point is absent."""
    scale, offsets = level[SCALE], level[OFFSETS]
    if offsets == 1:
        points = sums[:, None, ::scale]
    else:
        points = (
            sums[:, : sums.shape[1] // scale * scale].reshape(len(sums), -1, scale).swapaxes(1, 2)
        )
    return np.ascontiguousarray(points), np.ones(points.shape[-1], bool)


def _take_offsets(sums: Array, lengths: Array, levels: np.ndarray) -> tuple[Array, Array]:
    """The points of every offset, and which are present, from levels' sums laid end to end."""
    xp, length = namespace(sums), sums.shape[1] // len(levels)
    level, offset, _ = coarse_columns(levels, length)
    columns = (level * length, levels[level, SCALE], levels[level, TRIM], offset)
    base, scale, trim, offset = (xp.asarray(each.tolist())[:, None] for each in columns)
    starts = offset + scale * xp.arange(length // int(levels[0, SCALE]))
    points = xp.take(sums, base + xp.minimum(starts, length - 1), axis=1)
    present = (starts < (lengths[:, None, None] - scale + 1) // trim * trim) & ~xp.isnan(points)
    return xp.where(present, points, 0), present  # a NaN would spoil gradients


def _arranged(columns: slice, channels: int | None, values: Array) -> Array:
    own = values[..., columns] if values.shape[-1] > 1 else values
    return _by_channel(own.swapaxes(1, 2), channels)


def _by_channel(values: Array, channels: int | None) -> Array:
    if channels is None:
        return values
    return values.reshape(len(values) // channels, channels, *values.shape[1:]).swapaxes(1, 2)
