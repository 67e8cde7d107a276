"""Turning what callers pass into arrays with time last."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import FLOAT64, Array, is_a, is_masked, library, namespace
from .rounding import as_floats


def as_array(x: Any, name: str = "the input") -> Array:
    """x as an array of real numbers, in its own library, and without a copy if it is one."""
    if library(x) == "torch":
        if x.is_complex():
            raise TypeError(f"{name} must hold real numbers, not {x.dtype}; try abs(x) or x.real")
        return x
    if library(x) == "numpy" and type(x) is not np.ndarray and not is_masked(x):
        x = _convert(x, name)
    if x.dtype.kind not in "biuf" and "float" not in x.dtype.name:  # bfloat16 has no kind
        advice = "try abs(x) or x.real" if x.dtype.kind == "c" else "convert it to float first"
        kind = "text" if x.dtype.kind in "UST" else f"dtype {x.dtype}"
        raise TypeError(f"{name} must hold real numbers, not {kind}; {advice}")
    return x


def _convert(x: Any, name: str) -> Array:
    if any(is_a(x, "pandas", kind) for kind in ("Series", "DataFrame", "Index")):
        dtypes = list(x.dtypes) if x.ndim == 2 else [x.dtype]
        mixed = len(set(dtypes)) > 1 or not all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if mixed and all(dtype.kind in "biuf" for dtype in dtypes):
            for column in [x] if x.ndim == 1 else [column for _, column in x.items()]:
                as_floats(np.asarray(column.dropna()), FLOAT64)  # it refuses what would be rounded
            return x.to_numpy(np.float64, na_value=np.nan)
    try:
        if isinstance(x, list | tuple) and x and any(is_masked(row) for row in x):
            return np.ma.stack(x)  # np.asarray would drop the masks
        return np.asarray(x)
    except ValueError as error:
        raise ValueError(
            f"{name} is not a rectangular array; pad series of unequal lengths with NaN "
            'and pass nan_policy="omit"'
        ) from error


def time_last(x: Any, axis: Any) -> Array:
    """x as an array whose last axis is `axis`."""
    if (
        type(x) is np.ndarray
        and x.dtype.kind in "biuf"
        and x.ndim
        and type(axis) is int
        and axis == -1
    ):
        return x
    if axis == -1 and hasattr(type(x), "columns"):  # a table of pandas, polars, Arrow or Dask
        raise ValueError(
            "a DataFrame may have time either way: pass axis=0 if it runs down the rows, "
            "or axis=1 if it runs across the columns"
        )
    x = as_array(x)
    if isinstance(axis, bool) or not isinstance(axis, int | np.integer):
        raise TypeError(f"axis must be an integer, not {axis!r}")
    if not -x.ndim <= axis < x.ndim:
        valid = f"use {-x.ndim} to {x.ndim - 1}" if x.ndim else "pass a series, not one number"
        raise ValueError(f"axis={axis} is not in an input of shape {tuple(x.shape)}; {valid}")
    if axis % x.ndim == x.ndim - 1:
        return x
    return namespace(x).moveaxis(x, int(axis), -1)


def too_short(x: Array, axis: int, least: int, purpose: str = "these options") -> ValueError:
    """The error for an array, already with time last, that has too few samples."""
    message = f"the series has {x.shape[-1]} samples along axis={axis}, but {purpose} need {least}"
    sizes = list(x.shape[:-1])
    sizes.insert(axis % x.ndim, 0)
    if max(sizes) >= least:
        message += f"; if time runs along the axis of {max(sizes)}, pass axis={np.argmax(sizes)}"
    return ValueError(message)


def refuse_gaps(signals: Sequence[Array]) -> None:
    if not all(namespace(x).isfinite(x).all() for x in signals):
        raise ValueError(
            'the input holds NaN, an infinity or a masked value, and nan_policy is "raise"; '
            '"omit" skips such gaps, and "propagate" gives NaN for their series'
        )
