"""Coarse series that are made first, and then counted as a batch at scale 1."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Array, namespace
from ..core.scales import Kind, Scales
from ..core.series import Series
from . import butterworth, kinds  # noqa: F401 (importing them names their kinds)

DESCRIBED = ("unit", "origin", "mean", "sigma")


def made_series(series: Series, chosen: Scales, scale: int, least: int) -> tuple[Series, int]:
    """A row for each offset of each series, with the original's mean and σ; and how many."""
    xp, kind = namespace(series.samples), chosen.coarse
    if isinstance(kind, Kind):
        samples, lengths = _of_a_kind(series, kind, scale)
        series = replace(series, summed=kind.summed(scale), is_ragged=not kind.equal)
    else:
        samples, lengths = _by_a_function(series, chosen, scale, least)
    if not (isinstance(kind, Kind) and kind.keeps_offset(scale)):
        series = replace(series, mean=series.mean + series.origin, origin=0 * series.origin)
    rows, offsets, length = samples.shape
    inside = xp.arange(length) < lengths[..., None]
    is_whole = (xp.isfinite(samples) | ~inside).all(axis=(1, 2))
    usable = (series.lengths > 0) & (series.gaps or is_whole)

    def by_offset(values: Array) -> Array:
        """A series' channels stay in neighbouring rows."""
        values = xp.broadcast_to(values, (rows, offsets, values.shape[-1]))
        grouped = values.reshape(rows // series.channels, series.channels, *values.shape[1:])
        return grouped.swapaxes(1, 2).reshape(rows * offsets, values.shape[-1])

    samples = by_offset(xp.where(inside & xp.isfinite(samples), samples, np.nan))
    described = {name: by_offset(getattr(series, name))[..., None] for name in DESCRIBED}
    return replace(
        series,
        samples=np.ascontiguousarray(samples) if xp is np else samples,  # as the CPU's kernels need
        lengths=by_offset((usable[:, None] * lengths)[..., None])[:, 0].astype(
            series.lengths.dtype
        ),
        skips=True,
        **described,
    ), offsets


def _of_a_kind(series: Series, kind: Kind, scale: int) -> tuple[Array, Array]:
    xp, lengths, unit = namespace(series.samples), series.lengths[:, None], series.unit[:, 0]
    inside = xp.arange(series.samples.shape[1]) < lengths
    present = inside & ~xp.isnan(series.samples)
    made = kind.make(xp.where(present, series.samples, 0), lengths, unit, scale)
    if series.gaps:  # they are followed apart from the samples, whose gradient a NaN would spoil
        holes = xp.where(inside & ~present, np.nan, 0).astype(made.dtype)
        made = xp.where(
            xp.isnan(kind.make(holes, lengths, xp.ones_like(unit), scale)), np.nan, made
        )
    offsets, longest = xp.arange(made.shape[1]), kind.points(series.samples.shape[1], scale, 0)
    points = xp.maximum(kind.points(lengths, scale, offsets), 0 * offsets)
    return made[..., :longest], points


def _by_a_function(series: Series, chosen: Scales, scale: int, least: int) -> tuple[Array, Array]:
    """The function is given the signal in its own units, with NaN for gaps."""
    assert callable(chosen.coarse)
    made = chosen.coarse((series.samples + series.origin[:, 0]) * series.unit[:, 0], scale)
    if made.ndim != 3 or len(made) != len(series.samples):
        raise ValueError(
            f"coarse must turn (rows, time) into (rows, offset, time), not {made.shape}"
        )
    if made.shape[-1] < least:
        raise ValueError(
            f"at scale {scale} the coarse series have {made.shape[-1]} points, but these options "
            f"need {least}; use smaller scales"
        )
    made = made[:, :1] if chosen.method == "plain" else made
    lengths = namespace(made).full(made.shape[:2], made.shape[-1])
    return made.astype(series.samples.dtype) / series.unit, lengths
