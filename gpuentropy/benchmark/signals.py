"""The series that are timed. Matching prunes its search, so its speed depends on the data."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..core.checks import one_of
from ..core.windows import sliding_windows
from ..datasets.noise import pink_noise, white_noise

INTEGER_SPREAD = 1000  # counts to a standard deviation, as from a 16-bit converter


class Signal(NamedTuple):
    name: str
    make: Callable[[tuple[int, int]], np.ndarray]  # (rows, length) -> seeded series

    def samples(self, rows: int, length: int, dtype: str = "float64") -> np.ndarray:
        x = self.make((rows, length))
        if np.issubdtype(dtype, np.integer) and x.dtype.kind == "f":
            counts = np.rint((x - x.mean()) * (INTEGER_SPREAD / (x.std() or 1)))
            x = counts.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.ascontiguousarray(x, dtype)


_noise = partial(white_noise, seed=0)


def _drift(shape: tuple[int, int]) -> np.ndarray:
    return _noise(shape).cumsum(axis=1)


def _flat(shape: tuple[int, int]) -> np.ndarray:
    """A sensor that drops out for the middle half."""
    x, quarter = _noise(shape), shape[1] // 4
    x[:, quarter : 3 * quarter] = 0
    return x


def _spikes(shape: tuple[int, int]) -> np.ndarray:
    x = _noise(shape)
    x[:, min(shape[1] // 2, 250) :: 500] += 100
    return x


SIGNALS: dict[str, Callable[[tuple[int, int]], np.ndarray]] = {
    "noise": _noise,
    "pink": partial(pink_noise, seed=0),
    "drift": _drift,
    "flat": _flat,
    "spikes": _spikes,
}


def choose_signal(signal: Any) -> Signal:
    """By name, or from a recording."""
    if isinstance(signal, str):
        return Signal(signal, SIGNALS[one_of("signal", signal, SIGNALS)])
    return signal if isinstance(signal, Signal) else from_recording(signal)


def from_recording(recording: Any, name: str = "recording") -> Signal:
    """Windows spread evenly over one series. They overlap if it is short."""
    samples = np.asarray(recording)
    if samples.ndim != 1 or samples.dtype.kind not in "iuf" or not np.isfinite(samples).all():
        raise ValueError(
            "a recording to time must be one series of finite numbers, "
            f"not {samples.dtype} of shape {samples.shape} or with gaps"
        )

    def make(shape: tuple[int, int]) -> np.ndarray:
        windows = sliding_windows(samples, shape[1], hop=1)
        return windows[(2 * np.arange(shape[0]) + 1) * len(windows) // (2 * shape[0])]

    return Signal(name, make)
