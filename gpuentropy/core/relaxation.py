"""What `differentiable` does to a measure: its comparisons become sigmoids while it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import update_wrapper
from importlib import import_module
from typing import Any

import numpy as np

from . import symbols
from .arrays import Array, library, namespace

FAR = 1e18  # in place of an infinity, whose gradient would be NaN


class Relaxed:
    """A measure that is relaxed whenever it is called."""

    def __init__(self, func: Callable[..., Array], temperature: Array, exact: bool) -> None:
        update_wrapper(self, func, updated=())
        self.func, self.temperature = func, temperature
        self.exact = exact  # whether the value stays exact, and only its gradient is relaxed

    def __call__(self, *arguments: Any, **options: Any) -> Array:
        with self.relaxing():
            return self.func(*arguments, **options)

    @contextmanager
    def relaxing(self) -> Iterator[None]:
        token = _running.set(self)
        try:
            yield
        finally:
            _running.reset(token)


_running: ContextVar[Relaxed | None] = ContextVar("relaxation", default=None)
current = _running.get


def sharpness(width: Array) -> Array:
    """1 / width. For 0 it is huge, so that only equal values are close, yet safe to square."""
    xp, info = namespace(width), np.finfo(width.dtype)
    return 1 / xp.where(width >= float(info.tiny), width, float(info.tiny) ** 0.4)


def floored(counts: Array) -> Array:
    """A tiny amount in every relaxed count keeps logarithms, and their derivatives, finite."""
    return counts + np.finfo(counts.dtype).tiny ** 0.45


def steepness_of_match(tolerance: Array, temperature: Array) -> Array:
    # Capping it pair by pair would stop XLA from vectorising the gradient.
    return namespace(tolerance).minimum(sharpness(tolerance), FAR) / temperature


# The rest is plain arithmetic, for JAX's arrays and for the symbols that become kernels.


def soft_within(distance: Array, steepness: Array, coldness: Array) -> Array:
    """distance <= tolerance. The coldness is 1 / temperature."""
    return _sigmoid(coldness - distance * steepness)


def soft_above(value: Array, cut: Array, steepness: Array) -> Array:
    """value > cut."""
    return _sigmoid((value - namespace(steepness).clip(cut, -FAR, FAR)) * steepness)


def _sigmoid(x: Array) -> Array:
    return symbols.sigmoid(x) if library(x) != "jax" else import_module("jax.nn").sigmoid(x)
