"""The chunks of a signal that is still arriving: their channels, and the windows that they fill."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import on_host
from ..core.inputs import as_array, time_last
from ..core.rounding import masked_to_nan
from ..core.windows import sliding_windows


class Chunk(NamedTuple):
    samples: np.ndarray  # (channel, time), with NaN for masked values
    names: list[str] | None  # an array's channels have none

    @property
    def channels(self) -> list[str]:
        return self.names or [str(place) for place in range(len(self.samples))]


def is_table(given: Any) -> bool:
    return isinstance(given, Mapping) or hasattr(type(given), "columns")


def as_chunk(given: Any, channels: Sequence[str] | None = None, axis: int = -1) -> Chunk:
    """From a sample, a series, a matrix or a table. It must have the `channels`, if any are given.

    >>> as_chunk({"t": [0.0], "y": [1], "x": [2]}, ["x", "y"]).samples.tolist()
    [[2], [1]]
    """
    if is_table(given):
        keys = list(given if isinstance(given, Mapping) else given.columns)
        if channels is not None:
            keys = [keys[place] for place in places_of(channels, list(map(str, keys)))]
        columns = [np.atleast_1d(_numbers(given[key], f"column {key!r}")) for key in keys]
        if {column.shape for column in columns} != {columns[0].shape[:1] if columns else None}:
            shapes = {key: column.shape for key, column in zip(keys, columns, strict=True)}
            raise ValueError(f"a table's columns must be series of one length, not {shapes}")
        return Chunk(np.stack(columns), list(map(str, keys)))

    samples = _numbers(given, "the signal")
    shape = samples.shape
    samples = time_last(samples, axis) if samples.ndim == 2 else np.atleast_2d(samples)
    if samples.ndim > 2 or not len(samples):
        raise ValueError(f"the signal must be (time,) or (channel, time), not the shape {shape}")
    if channels is not None and len(samples) != len(channels):
        layout = "({}, time)" if axis in (1, -1) else "(time, {})"
        expected = layout.format(len(channels)) if channels[1:] else "one series"
        raise ValueError(f"the signal must be {expected}, as before, not the shape {shape}")
    return Chunk(samples, None)


def places_of(channels: Sequence[str], names: Sequence[str]) -> Sequence[int]:
    """Where each channel is among some columns: by name or, if no name agrees, in order."""
    if set(channels) <= set(names):
        return [names.index(channel) for channel in channels]
    if len(names) == len(channels) and set(names).isdisjoint(channels):
        return range(len(names))
    raise ValueError(f"the channels should be {list(channels)}, as before, not {list(names)}")


def _numbers(given: Any, name: str) -> np.ndarray:
    return masked_to_nan(on_host(as_array(given, name)))


@dataclass
class Slider:
    """Cuts chunks into the windows that their whole signal has. It keeps less than a window."""

    window: int
    hop: int
    seen: int = 0  # samples of each channel
    start: int = 0  # of the next window
    tail: np.ndarray | None = None  # the samples from there on

    def push(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first sample of each window that is now full, and those as (channel, window, time).

        >>> slider = Slider(window=3, hop=2)
        >>> [slider.push(np.array([chunk]))[1].tolist() for chunk in ([1, 2], [3, 4, 5])]
        [[[]], [[[1, 2, 3], [3, 4, 5]]]]
        """
        held = samples[:, max(self.start - self.seen, 0) :]  # a long hop passes over some
        if self.tail is not None:  # an empty list is float64, and must not widen the others
            held = np.concatenate([self.tail, held], axis=1) if held.size else self.tail
        self.seen += samples.shape[1]
        starts = np.arange(self.start, self.seen - self.window + 1, self.hop)
        self.start += len(starts) * self.hop
        rest = held[:, len(starts) * self.hop :]
        self.tail = rest.copy() if rest.size else None  # the caller may fill its buffer again
        if not len(starts):
            return starts, np.empty((len(samples), 0, self.window))
        return starts, sliding_windows(held, self.window, hop=self.hop)
