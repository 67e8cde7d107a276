"""Coarse series that a function makes. They are then counted as a batch, at scale 1."""

import numpy as np

from ..core.arrays import Array, namespace
from ..core.scales import Scales
from ..core.series import Series


def made_series(series: Series, chosen: Scales, scale: int, least: int) -> tuple[Series, int]:
    """A row for each offset of each series, with the original's mean and σ, and how many offsets.

    The function is given the signal in its own units, with NaN for gaps.
    """
    assert chosen.coarse
    xp, rows = namespace(series.samples), len(series.samples)
    made = chosen.coarse((series.samples + series.origin[:, 0]) * series.unit[:, 0], scale)
    if made.ndim != 3 or len(made) != rows:
        raise ValueError(
            f"coarse must turn (rows, time) into (rows, offset, time), not {made.shape}"
        )
    if made.shape[-1] < least:
        raise ValueError(
            f"at scale {scale} the coarse series have {made.shape[-1]} points, but these options "
            f"need {least}; use smaller scales"
        )
    made = made[:, :1] if chosen.method == "plain" else made
    samples = made.astype(series.samples.dtype) / series.unit
    _, offsets, length = samples.shape
    finite = xp.isfinite(samples)
    usable = (series.lengths > 0) & (series.gaps or finite.all(axis=(1, 2)))

    def by_offset(values: Array) -> Array:
        """A series' channels stay in neighbouring rows."""
        values = xp.broadcast_to(values, (rows, offsets, values.shape[-1]))
        grouped = values.reshape(rows // series.channels, series.channels, *values.shape[1:])
        return grouped.swapaxes(1, 2).reshape(rows * offsets, values.shape[-1])

    unit, mean, sigma = series.unit, series.mean + series.origin, series.sigma
    unit, mean, sigma = (by_offset(values)[..., None] for values in (unit, mean, sigma))
    lengths = by_offset(usable[:, None, None] * length)[:, 0].astype(series.lengths.dtype)
    samples = by_offset(xp.where(finite, samples, np.nan))
    if xp is np:  # the CPU's kernels need contiguous rows
        samples = np.ascontiguousarray(samples)
    described = (unit, xp.zeros_like(mean), mean, sigma)
    return Series(samples, lengths, *described, series.gaps, channels=series.channels), offsets
