"""Thresholds as callers give them: numbers or arrays, concrete or traced."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.arrays import Array, is_deferred, library, namespace, on_host
from ..backends.series import Series
from .inputs import as_array

DEFAULT_R = 0.2
ALL_SIGMAS = 1e30  # as good as an infinity, and 0 when multiplied by a σ of 0


def threshold(name: str, value: Any) -> Array:
    """A float or an array, refused if it is known to be negative or NaN."""
    if type(value) is not float:
        if isinstance(value, bool | np.bool_ | str) or value is None:
            raise TypeError(f"{name} must be a number or an array of numbers, not {value!r}")
        value = as_array(value, name)
        if library(value) == "numpy":
            value = np.ma.filled(value.astype(np.float64), np.nan)
        if not value.ndim and not is_deferred(value):
            value = float(on_host(value))
    if not holds(operator.ge, value, 0.0):
        raise ValueError(f"{name} must be 0 or more, not {value}")
    return value


def holds(condition: Callable[..., Any], *values: Array) -> bool:
    """Whether condition(*values) is true throughout, or cannot be known yet: traced or lazy."""
    if all(type(value) is float for value in values):
        return condition(*values)
    if any(is_deferred(value) for value in values):
        return True
    # In host memory, arrays of any two libraries or devices can be compared.
    fetched = (v.copy(data=on_host(v)) if library(v) == "xarray" else on_host(v) for v in values)
    return bool(np.all(condition(*fetched)))


def in_sigmas(series: Series, multiple: Array) -> Array:
    if type(multiple) is float:
        return min(multiple, ALL_SIGMAS) * series.sigma
    return namespace(multiple).minimum(multiple, ALL_SIGMAS) * series.sigma


def in_signal_units(series: Series, size: Array) -> Array:
    return size / series.unit


def no_thresholds(series: Series) -> Array:
    return series.sigma[:, :0]


def tolerance_rule(r: Any, tolerance: Any) -> tuple[Callable[..., Array], Array]:
    """How to find the tolerance, and the parameter to find it from."""
    if tolerance is None:
        return in_sigmas, DEFAULT_R if r is None else threshold("r", r)
    if r is not None:
        raise ValueError(
            f"give r (a fraction of σ) or tolerance (in the signal's units), not both; "
            f"got r={r} and tolerance={tolerance}"
        )
    return in_signal_units, threshold("tolerance", tolerance)
