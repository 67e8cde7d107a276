"""The two noises that multiscale entropies are traditionally tried on."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..core.checks import whole

Seed: TypeAlias = int | np.random.Generator | None


def white_noise(shape: int | Sequence[int], *, seed: Seed = None) -> np.ndarray:
    """Independent standard normal samples. `shape` is a length, or a shape with time last.

    >>> white_noise((4, 2000), seed=0).shape
    (4, 2000)
    """
    return np.random.default_rng(seed).standard_normal(_sizes(shape, least_length=1))


def pink_noise(shape: int | Sequence[int], *, seed: Seed = None) -> np.ndarray:
    """Gaussian noise whose power falls as 1/f. Each series has mean 0 and σ = 1.

    Averaging removes little of it, so its entropy holds up at scales where white noise's falls:

    >>> import gpuentropy as ge
    >>> pink, white = pink_noise(2000, seed=0), white_noise(2000, seed=1)
    >>> (ge.rcmse(pink, scales=[1, 20]) > ge.rcmse(white, scales=[1, 20])).tolist()
    [False, True]
    """
    sizes = _sizes(shape, least_length=2)
    spectrum = np.fft.rfft(white_noise(sizes, seed=seed))
    spectrum[..., 0] = 0
    spectrum[..., 1:] /= np.sqrt(np.arange(1, spectrum.shape[-1]))
    noise = np.fft.irfft(spectrum, sizes[-1])
    return noise / noise.std(axis=-1, keepdims=True)


def _sizes(shape: int | Sequence[int], least_length: int) -> list[int]:
    *batch, length = shape if isinstance(shape, Sequence) and shape else [shape]
    sizes = [whole("each size", size, least=0) for size in batch]
    return [*sizes, whole("the length", length, least=least_length)]
