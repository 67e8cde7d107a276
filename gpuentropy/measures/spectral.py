"""Measures of the power spectrum."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, library, namespace
from ..core.checks import flag, set_checked, whole
from ..core.measure import measure
from ..core.recipe import Fields, Recipe
from ..core.series import Coarse
from ..counts.direct import by_length
from ..counts.values import Value
from ..formulas.shares import Entropy, order_of

LONGEST_FFT = 2**30
SPECTRUM_OPTIONS = {
    "segment": "If given, such as 256, the spectra of half-overlapping pieces of this length are "
    "added up, each after a Hann window, as in Welch's method.",
    "n_fft": "A length to pad to with zeros.",
    "center": "Whether the mean, or each piece's, is removed first.",
    "fold": "Whether the bins between 0 and Nyquist count twice, for their negative frequencies.",
    "band": "The lowest and the highest frequency to keep, as fractions of Nyquist.",
}


@dataclass(frozen=True)
class Spectrum:
    n_fft: int | None = None
    center: bool = True
    fold: bool = True

    def __post_init__(self) -> None:
        set_checked(self, center=flag("center", self.center), fold=flag("fold", self.fold))
        if self.n_fft is not None:
            set_checked(self, n_fft=whole("n_fft", self.n_fft, most=LONGEST_FFT))

    def samples(self, coarse: Coarse) -> Array:
        return coarse.points if self.center else coarse.from_zero

    def size(self, length: int) -> int:
        return max(self.n_fft or 0, length)

    def power(self, y: Array, window: Array = None) -> Array:
        xp, size = namespace(y), self.size(y.shape[-1])
        if self.center:  # about the first sample, so that a constant leaves exactly nothing
            y = y - y[..., :1]
            y -= y.mean(axis=-1, keepdims=True)
        spectrum = xp.fft.rfft(y if window is None else y * window, size)
        power = spectrum.real**2 + spectrum.imag**2
        if not self.fold:
            return power
        k = np.arange(power.shape[-1])
        return power * xp.asarray(1 + (k > 0) * (2 * k < size), dtype=power.dtype)


@measure(extends=Entropy, options=SPECTRUM_OPTIONS)
def spectral_entropy(
    segment: int | None = None,
    n_fft: int | None = None,
    center: bool = True,
    fold: bool = True,
    band: tuple[float, float] = (0, 1),
    **options: Any,
) -> Recipe:
    """−Σ p log p over the shares of the power in the K bins of the FFT, from 0 to Nyquist.

    A constant gives NaN. So does a gap, unless there are segments, of which it spoils only some.

    Source: Powell and Percival 1979; Inouye et al. 1991.

    >>> import gpuentropy as ge
    >>> print(ge.spectral_entropy([1, 0, -1, 0] * 8).round(6))  # all its power is in one bin
    0.0
    """
    ends: list[Any] = [order_of("band", end, 1) for end in band] if np.shape(band) == (2,) else []
    if not ends or ends[0] > ends[1]:
        raise ValueError(f"band must be (low, high), as fractions of Nyquist, not {band!r}")
    chosen = (Spectrum(n_fft, center, fold), tuple(ends), Entropy(**options))
    if segment is None:
        return Recipe(Value(_of_whole, chosen, least=2))
    segment = whole("segment", segment, least=2)
    return Recipe(Value(_of_segments, (segment, *chosen), least=segment))


def _of_whole(coarse: Coarse, spectrum: Spectrum, band: tuple, entropy: Entropy) -> Array:
    def value(y: Array) -> Array:
        return in_band(spectrum.power(y), spectrum.size(y.shape[-1]), band, entropy)

    return by_length(coarse, value, spectrum.samples(coarse), 1, least=2)


def _of_segments(
    coarse: Coarse, segment: int, spectrum: Spectrum, band: tuple, entropy: Entropy
) -> Array:
    xp, length = namespace(coarse.points), coarse.points.shape[-1]
    places = xp.arange(0, length - segment + 1, segment - segment // 2)[:, None] + xp.arange(
        segment
    )
    hann = xp.asarray(np.sin(np.pi * np.arange(segment) / segment) ** 2, dtype=coarse.points.dtype)
    power = spectrum.power(xp.take(spectrum.samples(coarse), places, axis=-1), hann)
    if not coarse.is_whole:
        power = power * xp.take(coarse.mask, places, axis=-1).all(axis=-1, keepdims=True)
    return in_band(power.sum(axis=-2), spectrum.size(segment), band, entropy)


def in_band(power: Array, size: int, band: tuple[float, float], entropy: Entropy) -> Array:
    frequencies = 2 * np.arange(power.shape[-1]) / size
    first, stop = (
        np.searchsorted(frequencies, band[0]),
        np.searchsorted(frequencies, band[1], "right"),
    )
    if stop - first < 1 + entropy.normalize:
        return power[..., :1] * np.nan
    return entropy.of_counts(power[..., first:stop], int(stop - first))


@measure(options={"bands": "Into how many equal bands the frequencies up to Nyquist are cut."})
def band_power(bands: int = 16) -> Recipe:
    """The power of the centred series in each band, as (..., band). They add up to its variance.

    A band holds its lower edge, and the last one Nyquist too. A gap gives NaN.

    Source: the periodogram of Schuster 1898.

    >>> import gpuentropy as ge
    >>> ge.band_power([3, -3] * 8, bands=2).round(6).tolist()
    [0.0, 9.0]
    """
    bands = whole("bands", bands, most=4096)
    tally = Value(_band_powers, (bands,), least=2 * bands, outputs=bands)
    return Recipe(tally, fields=Fields("band", range(1, bands + 1), powers=(2,)))


def _band_powers(coarse: Coarse, bands: int) -> Array:
    return by_length(coarse, partial(_by_band, bands), coarse.points, bands, least=2 * bands)


def _by_band(bands: int, y: Array) -> Array:
    xp, length, power = namespace(y), y.shape[-1], Spectrum().power(y)
    firsts = -(-np.arange(bands) * length // (2 * bands))
    if library(y) == "numpy":
        return np.add.reduceat(power, firsts, axis=-1) / length**2
    stops = np.append(firsts[1:], power.shape[-1])
    places = firsts[:, None] + np.arange((stops - firsts).max())
    padded = xp.take(power, xp.asarray(np.minimum(places, stops[-1] - 1)), axis=-1)
    return xp.where(xp.asarray(places < stops[:, None]), padded, 0).sum(axis=-1) / float(length**2)
