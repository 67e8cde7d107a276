"""Cutting a series into windows, and into coarse series."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from . import labelled
from .arrays import Array, device_of, is_masked, library, namespace
from .checks import whole
from .inputs import time_last, too_short
from .rounding import working_floats


def sliding_windows(x: Any, window: int, *, hop: int | None = None, axis: int | str = -1) -> Array:
    """Windows as (..., window index, time). A short tail is dropped.

    `hop` is the step between windows, by default their length. The result is a view of x, except
    on JAX, which has none; measures work through it piece by piece, however much it overlaps.

    >>> import gpuentropy as ge
    >>> ge.sliding_windows([1, 2, 3, 4, 5, 6], 3, hop=2).tolist()
    [[1, 2, 3], [3, 4, 5]]
    """
    window = whole("window", window)
    step = window if hop is None else whole("hop", hop)
    return _reshape_time(lambda x: _windows(x, window, step), x, axis, window, "window")


def coarse_grain(x: Any, scale: int, *, axis: int | str = -1) -> Array:
    """The means of blocks of `scale` samples, as (..., offset, time), cut to one length.

    >>> import gpuentropy as ge
    >>> ge.coarse_grain([1, 3, 5, 7, 9], 2).tolist()
    [[2.0, 6.0], [4.0, 8.0]]
    """
    scale = whole("scale", scale)

    def coarse(x: Array) -> Array:
        means = block_means(x, scale)
        points = means.shape[-1] // scale
        blocks = means[..., : points * scale].reshape(*x.shape[:-1], points, scale)
        return blocks.swapaxes(-1, -2)

    return _reshape_time(coarse, x, axis, 2 * scale - 1, "offset")


def block_means(x: Array, scale: int) -> Array:
    """The mean of the block that starts at each sample."""
    if library(x) == "torch":
        samples = x.float() if x.is_floating_point() and x.itemsize <= 4 else x.double()
    else:
        samples = working_floats(x)
    return next(moving_sums(samples, [scale])) / scale


def moving_sums(samples: Array, scales: Sequence[int]) -> Iterator[Array]:
    """For ascending scales, the sum of the block that starts at each sample, left to right."""
    sums, width = samples, 1
    for scale in scales:
        for last in range(width, scale):
            sums = sums[..., :-1] + samples[..., last:]
        width = scale
        yield sums


def _reshape_time(
    reshape: Callable[[Array], Array], x: Any, axis: Any, least: int, new_axis: str
) -> Array:
    def on_arrays(inputs: Sequence[Any], _: object, axis: Any) -> Array:
        x = time_last(inputs[0], axis)
        if x.shape[-1] < least:
            raise too_short(x, axis, least)
        with device_of(x):
            return reshape(x)

    if library(x) == "xarray":
        axes = dict.fromkeys([new_axis, labelled.time_dimension(x, axis)])
        return labelled.apply(on_arrays, [x], [], axis, axes)
    return on_arrays([x], [], axis)


def _windows(x: Array, window: int, hop: int) -> Array:
    xp, count = namespace(x), (x.shape[-1] - window) // hop + 1
    if is_masked(x):
        parts = (_windows(part, window, hop) for part in (x.data, np.ma.getmaskarray(x)))
        return np.ma.masked_array(*parts)
    match library(x):
        case "torch":
            return x.unfold(-1, window, hop)
        case "jax":
            return x[..., xp.arange(count)[:, None] * hop + xp.arange(window)]
        case "cupy":
            strides = (*x.strides[:-1], x.strides[-1] * hop, x.strides[-1])
            return xp.lib.stride_tricks.as_strided(x, (*x.shape[:-1], count, window), strides)
    return xp.lib.stride_tricks.sliding_window_view(x, window, axis=-1)[..., ::hop, :]
