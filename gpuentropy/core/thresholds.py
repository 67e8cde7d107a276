"""Thresholds as callers give them: numbers or arrays, concrete or traced."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, is_deferred, library, namespace, on_host
from .inputs import as_array
from .series import Series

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
    """The threshold that is this many times a series' σ."""
    if type(multiple) is float:
        return series.sigma * (multiple if multiple < ALL_SIGMAS else ALL_SIGMAS)
    return namespace(multiple).minimum(multiple, ALL_SIGMAS) * series.sigma


def in_signal_units(series: Series, size: Array) -> Array:
    """The threshold that has this size in the signal's own units."""
    return size / series.unit


class Thresholds(NamedTuple):
    """How to find each series' thresholds: rule(series, ...sizes) gives (rows, thresholds, 1).

    The sizes are the caller's numbers or arrays, checked by `threshold`. JAX may trace them, and
    compiles nothing anew when they change. The rule gives a new array, in the units of
    `series.samples`.
    """

    rule: Callable[..., Array]
    sizes: tuple[Array, ...] = ()
    ascending: bool = False  # whether each size must be at least the one before
    has_unit: bool = True  # whether they are distances between samples, rather than pure numbers

    def emptied(self) -> "Thresholds":
        """With 0 for each size, so that calls that differ only in those share a job."""
        return self._replace(sizes=(0.0,) * len(self.sizes))

    def check(self, needed: int | None) -> None:
        """Try the rule on two rows, since a kernel would trust the shape that it gives."""
        ones = np.ones((2, 1, 1))
        series = Series(np.zeros((2, 1)), np.ones(2, int), ones, 0 * ones, 0 * ones, ones, False)
        shape = np.shape(self.rule(series, *self.sizes))
        if shape[::2] != (2, 1) or len(shape) != 3 or needed not in (None, shape[1]):
            raise ValueError(
                f"the thresholds must have the shape (rows, {needed or 'any'}, 1), but for two "
                f"rows they have {shape}"
            )


def _none(series: Series) -> Array:
    return series.sigma[:, :0]


NO_THRESHOLDS = Thresholds(_none)


def tolerance_from(r: Any, tolerance: Any) -> Thresholds:
    """One threshold, from the usual options `r` and `tolerance`."""
    if tolerance is None:
        return Thresholds(in_sigmas, (DEFAULT_R if r is None else threshold("r", r),))
    if r is not None:
        raise ValueError(
            f"give r (a fraction of σ) or tolerance (in the signal's units), not both; "
            f"got r={r} and tolerance={tolerance}"
        )
    return Thresholds(in_signal_units, (threshold("tolerance", tolerance),))


def pure_number(name: str, value: Any) -> Thresholds:
    """One threshold that is the same for any signal, such as an angle."""
    return Thresholds(_as_it_is, (threshold(name, value),), has_unit=False)


def _as_it_is(series: Series, size: Array) -> Array:
    return namespace(series.unit).zeros_like(series.unit) + size


def cuts_at(*sigmas: float, about_mean: bool = False) -> Thresholds:
    """Cut points at these multiples of σ, from zero or from the mean."""
    return Thresholds(_FixedCuts(sigmas, about_mean))


@dataclass(frozen=True)
class _FixedCuts:
    sigmas: tuple[float, ...]
    about_mean: bool

    def __call__(self, series: Series) -> Array:
        multiples = namespace(series.sigma).asarray(self.sigmas, dtype=series.sigma.dtype)
        cuts = series.sigma * multiples[:, None]
        return series.mean + cuts if self.about_mean else cuts
