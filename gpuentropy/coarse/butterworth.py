"""Scales by a low-pass filter, run forwards and backwards (Valencia et al. 2009).

It gives what SciPy's `filtfilt` does. The filter is applied as a convolution with its response,
which every library can run in parallel and differentiate.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import positive, set_checked, whole
from ..core.scales import Kind


@dataclass(frozen=True)
class Butterworth(Kind, name="butterworth"):
    order: int = 6
    cutoff: float = 1.0
    rescale = True

    def __post_init__(self) -> None:
        order, cutoff = whole("order", self.order, most=32), positive("cutoff", self.cutoff)
        set_checked(self, order=order, cutoff=cutoff)

    def offsets(self, scale: int) -> int:
        return 1

    def points(self, length: Any, scale: int, offset: Any) -> Any:
        return (length + scale - 1) // scale * (length > self._margin)

    def make(self, samples: Array, lengths: Array, unit: Array, scale: int) -> Array:
        if self.cutoff >= scale:
            return samples[:, None, ::scale]
        xp, margin, length = namespace(samples), self._margin, samples.shape[-1]

        def at(values: Array, places: Array) -> Array:
            return xp.take_along_axis(values, xp.clip(places, 0, values.shape[-1] - 1), axis=-1)

        # Each end is turned about its last sample, so that the filter has settled by then.
        time, last = xp.arange(-margin, length + margin)[None], lengths - 1
        inside = xp.clip(time, 0, last)
        extended = 2 * at(samples, inside) - at(samples, 2 * inside - time)
        size, response = _response(self.order, self.cutoff / scale, length + 2 * margin)
        response = xp.asarray(response.astype(np.result_type(samples.dtype, np.complex64)))

        def filtered(values: Array, rest: Array, gains: Array) -> Array:
            """As if the values had been at `rest` for ever."""
            spectrum = xp.fft.rfft(xp.where(time <= last + margin, values - rest, 0), size)
            return xp.fft.irfft(spectrum * gains, size)[:, : values.shape[-1]] + rest

        forwards = filtered(extended, extended[:, :1], response)
        backwards = filtered(forwards, at(forwards, last + 2 * margin), response.conj())
        return backwards[:, None, margin:-margin:scale]

    @property
    def _margin(self) -> int:
        return 3 * (self.order + 1)


def _response(order: int, corner: float, length: int) -> tuple[int, np.ndarray]:
    """A size of FFT in which nothing wraps round, and the spectrum of the filter's response."""
    from scipy import fft, signal

    size = fft.next_fast_len(2 * length, real=True)
    sections = signal.butter(order, corner, output="sos")
    return size, fft.rfft(signal.sosfilt(sections, signal.unit_impulse(length)), size)
