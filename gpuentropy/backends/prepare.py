"""Making rows ready to count in, by array code."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.arrays import Array, library, namespace, root
from ..core.series import PEAK, Series


def prepare(x: Array, omit: bool) -> Series:
    xp, length = namespace(x), x.shape[1]
    # CuPy reduces each row with one block of threads, but a whole array with all that it has.
    over_time = {"axis": 1 if len(x) > 1 else None, "keepdims": True}
    present = xp.isfinite(x)
    x, lift = _lifted(x, xp.where(present, abs(x), 0).max(**over_time) < 1)
    if omit:
        lengths = xp.where(present, xp.arange(1, length + 1), 0).max(**over_time)
        counted = present.sum(**over_time)
    else:
        present = present.all(**over_time)
        lengths = counted = present * length
    low = xp.where(lengths > 0, xp.where(present, x, np.inf).min(**over_time), 0)
    high = xp.where(lengths > 0, xp.where(present, x, -np.inf).max(**over_time), 0)

    # On a large offset, float32 sums would round the signal away. Moving the sample nearest to
    # zero onto zero can only shrink the others, so unlike the mean it is safe beside a spike.
    origin = xp.maximum(low, 0) + xp.minimum(high, 0) if x.dtype == np.float32 else 0 * low
    unit = _unit(xp.maximum(high - origin, origin - low), origin, lift)
    samples = (xp.where(present, x, origin) - origin) / unit

    counted = xp.maximum(counted, 1).astype(x.dtype)
    mean = samples.sum(**over_time) / counted
    variance = (xp.where(present, samples - mean, 0) ** 2).sum(**over_time) / counted
    sigma = root(xp.where(low < high, variance, 0))
    described = (unit / lift, origin / unit, mean, sigma)
    unit, origin, mean, sigma = (value[..., None] for value in described)
    return Series(
        xp.where(present, samples, np.nan), lengths[:, 0], unit, origin, mean, sigma, omit
    )


def _lifted(x: Array, is_small: Array) -> tuple[Array, Array]:
    """The rows times a power of two that leaves the small ones no subnormal, and that factor.

    XLA and CuPy take a subnormal for 0 in any arithmetic, so its value is read from its bits.
    """
    xp, info = namespace(x), np.finfo(x.dtype)
    bits = x.view(f"int{info.bits}")
    steps = bits & (2 ** (info.bits - 1) - 1)
    subnormal = is_small & (steps > 0) & (steps < 2**info.nmant)
    raised = xp.where(bits < 0, -steps, steps).astype(x.dtype) * float(info.tiny)
    lift = xp.where(is_small, 2.0**info.nmant, 1).astype(x.dtype)
    return xp.where(subnormal, raised, x * lift), lift


def _unit(spread: Array, origin: Array, lift: Array) -> Array:
    """The power of two that takes a signal's size to about PEAK."""
    xp, info = namespace(spread), np.finfo(spread.dtype)
    size = xp.maximum(xp.where(spread > 0, spread, xp.abs(origin)), float(info.tiny) * PEAK * lift)
    size = xp.where((spread > 0) | (origin != 0), size, PEAK * lift)
    bits = size.view(f"int{info.bits}")
    return ((bits >> info.nmant) << info.nmant).view(spread.dtype) / PEAK


def standardised(series: Series) -> Series:
    """Each row with a mean of 0 and a σ of 1, so that no channel's gain or offset matters."""
    xp, varies = namespace(series.samples), series.sigma > 0
    sigma = xp.where(varies, series.sigma, 1)[:, 0]
    samples = _around_gaps(series.samples, lambda x: (x - series.mean[:, 0]) / sigma)
    zeros, sigma = xp.zeros_like(series.mean), varies.astype(samples.dtype)
    return replace(series, samples=samples, unit=zeros + 1, origin=zeros, mean=zeros, sigma=sigma)


def in_one_unit(series: Series, origin: Array | None) -> Series:
    """Each series' channels in the unit of its largest, with large integers' `origin` back."""
    xp, own = namespace(series.samples), series.unit
    unit = own.reshape(-1, series.channels).max(axis=1).repeat(series.channels)[:, None, None]
    factor, shift = own / unit, series.origin
    if origin is not None:
        shift = shift + origin.repeat(series.channels)[:, None, None] / own
    return replace(
        series,
        samples=_around_gaps(series.samples, lambda x: (x + shift[:, 0]) * factor[:, 0]),
        unit=unit,
        origin=xp.zeros_like(unit),
        mean=(series.mean + shift) * factor,
        sigma=series.sigma * factor,
    )


def _around_gaps(samples: Array, change: Callable[[Array], Array]) -> Array:
    """In JAX, a NaN that met a mean or a σ would spoil every sample's gradient."""
    if library(samples) != "jax":
        return change(samples)
    xp, is_gap = namespace(samples), namespace(samples).isnan(samples)
    return xp.where(is_gap, np.nan, change(xp.where(is_gap, 0, samples)))
