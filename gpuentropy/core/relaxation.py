"""What `differentiable` does to a measure: its comparisons become sigmoids while it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import update_wrapper
from typing import Any

import numpy as np

from .arrays import Array, namespace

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


def soft_within(distances: Array, tolerance: Array, temperature: Array) -> Array:
    import jax

    # Capping the steepness pair by pair would stop XLA from vectorising the gradient.
    steepness = jax.numpy.minimum(sharpness(tolerance), FAR) / temperature
    return jax.nn.sigmoid(1 / temperature - distances * steepness)
