"""The vectors of a series, held as one array for each place in a vector."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_

from .arrays import Array, namespace


def lagged(x: Array, size: int, delay: int, count: int | None = None) -> list[Array]:
    """The 1st, 2nd, ... samples of the first `count` vectors of `size` samples, or of them all."""
    count = x.shape[-1] - (size - 1) * delay if count is None else count
    return [x[..., k * delay : k * delay + count] for k in range(size)]


def unbroken(present: Array, size: int, delay: int) -> Array:
    """Which vectors of `size` samples touch no gap."""
    return reduce(and_, lagged(present, size, delay))


def at_lags(x: Array, lags: Sequence[int]) -> list[Array]:
    """The same as `lagged`, for vectors whose samples are so far from their start."""
    count = x.shape[-1] - max(lags)
    return [x[..., lag : lag + count] for lag in lags]


def all_present(present: Array, lags: Sequence[int]) -> Array:
    return reduce(and_, at_lags(present, lags))


def deviations(vector: list[Array]) -> Iterator[Array]:
    """Each sample less the vector's mean. The first is taken off first, so an offset cancels."""
    mean = sum(sample - vector[0] for sample in vector) / len(vector)
    return (sample - vector[0] - mean for sample in vector)


def variances(vector: list[Array]) -> Array:
    return sum(deviation**2 for deviation in deviations(vector)) / len(vector)


def pad(x: Array, length: int) -> Array:
    """x, filled with zeros up to `length` along the last axis."""
    xp, missing = namespace(x), length - x.shape[-1]
    if not missing:
        return x
    return xp.concatenate([x, xp.zeros((*x.shape[:-1], missing), x.dtype)], axis=-1)
