"""Coarse series that are made first, and then counted as a batch at scale 1."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Array, namespace
from ..core.scales import Kind, Scales
from ..core.series import Series
from .squares import Squares

DESCRIBED = ("unit", "origin", "mean", "sigma")


def made_series(series: Series, chosen: Scales, scale: int, least: int) -> tuple[Series, int]:
    """A row for each offset of each series, with the original's mean and σ; and how many."""
    xp, kind = namespace(series.samples), chosen.coarse
    if isinstance(kind, Squares):  # missing pixels at the end are gaps like any others
        chosen = chosen._replace(coarse=replace(kind, across=series.across))
        pixels = ((series.lengths > 0) * series.samples.shape[1]).astype(series.lengths.dtype)
        across = kind.points(series.across, scale, 0)
        series = replace(series, lengths=pixels, gaps=True, across=across)
    sides = [_made(side, chosen, scale, least) for side in _sides(series)]
    usable = series.lengths > 0
    for samples, lengths in () if series.gaps else sides:
        is_outside = xp.arange(samples.shape[-1]) >= lengths[..., None]
        usable = usable & (~xp.isnan(samples) | is_outside).all(axis=(1, 2))
    samples, lengths = sides[0]
    if isinstance(kind, Kind):
        series = replace(series, summed=kind.summed(scale), is_ragged=not kind.equal)
    if not (isinstance(kind, Kind) and kind.keeps_offset(scale)):
        series = replace(series, mean=series.mean + series.origin, origin=0 * series.origin)
    if series.split:  # a shorter offset of x leaves a gap before y
        series = replace(series, split=samples.shape[-1], gaps=series.gaps or series.is_ragged)
        samples, lengths = xp.concatenate([samples, sides[1][0]], -1), series.split + sides[1][1]
    rows, offsets, _ = samples.shape

    def by_offset(values: Array) -> Array:
        """A series' channels stay in neighbouring rows."""
        values = xp.broadcast_to(values, (rows, offsets, values.shape[-1]))
        grouped = values.reshape(rows // series.channels, series.channels, *values.shape[1:])
        return grouped.swapaxes(1, 2).reshape(rows * offsets, values.shape[-1])

    samples, lengths = by_offset(samples), by_offset((usable[:, None] * lengths)[..., None])
    return replace(
        series,
        samples=np.ascontiguousarray(samples) if xp is np else samples,  # as the CPU's kernels need
        lengths=lengths[:, 0].astype(series.lengths.dtype),
        skips=True,
        **{name: by_offset(getattr(series, name))[..., None] for name in DESCRIBED},
    ), offsets


def _sides(series: Series) -> list[Series]:
    """The series, or a pair's x and y, each up to its own last sample."""
    if not series.split:
        return [series]
    xp, sides = namespace(series.samples), []
    for samples in (series.samples[:, : series.split], series.samples[:, series.split :]):
        ends = xp.where(xp.isnan(samples), 0, xp.arange(1, samples.shape[1] + 1)).max(axis=1)
        sides.append(replace(series, samples=samples, lengths=ends * (series.lengths > 0)))
    return sides


def _made(series: Series, chosen: Scales, scale: int, least: int) -> tuple[Array, Array]:
    """(rows, offset, time), with NaN for gaps and past the end; and the lengths."""
    xp = namespace(series.samples)
    if isinstance(chosen.coarse, Kind):
        made, lengths = _of_a_kind(series, chosen.coarse, scale)
    else:
        made, lengths = _by_a_function(series, chosen, scale, least)
    is_inside = xp.arange(made.shape[-1]) < lengths[..., None]
    return xp.where(is_inside & xp.isfinite(made), made, np.nan), lengths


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
    if isinstance(kind, Squares):  # whose `points` are those of one side
        return made, (lengths > 0) * made.shape[-1]
    offsets, longest = xp.arange(made.shape[1]), kind.points(series.samples.shape[1], scale, 0)
    return made[..., :longest], xp.maximum(kind.points(lengths, scale, offsets), 0 * offsets)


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
