"""What the tests of live signals share."""

import io
import sys

import numpy as np

ARRAYS = ("ends", "features", "alarms", "scores", "causes", "deviations", "unknown", "states")


def cut_up(signal, most):
    """Chunks of 0 to `most` samples, along the last axis."""
    length = signal.shape[-1]
    edges = np.random.default_rng(most).integers(0, most + 1, 4 * length).cumsum()
    return np.split(signal, edges[edges < length], axis=-1)


def assert_same_verdicts(parts, whole):
    parts = list(parts)
    for name in ARRAYS:
        joined = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_array_equal(joined, getattr(whole, name), err_msg=name, strict=True)


class Trickle(io.BytesIO):
    """Bytes that come `size` at a time."""

    def __init__(self, data, size):
        super().__init__(data)
        self.size = size

    def read1(self, most):
        return super().read1(min(most, self.size))


def feed_stdin(monkeypatch, data, size=2**16):
    data = data.encode() if isinstance(data, str) else data
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(data, size)))
