"""Turning samples and thresholds into floats without changing what a comparison finds."""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np

from .arrays import Array, is_deferred, is_masked, jax_dtype, library, namespace, working_dtype


def as_floats(x: Array, dtype: np.dtype) -> Array:
    """x in `dtype`, with NaN for masked values. Integers that it would round are refused."""
    if not (is_deferred(x) or _is_within(x, _whole_floats(dtype))):
        raise _too_large(f"the input holds integers beyond ±{_whole_floats(dtype):,}", dtype)
    return _converted(x, dtype)


def working_floats(x: Array) -> Array:
    """The same, in the floats that x's library computes it in."""
    return as_floats(x, jax_dtype(x) if library(x) == "jax" else working_dtype(x))


def masked_to_nan(x: Array) -> Array:
    """A masked array as plain floats, for code that would uncover its values."""
    return working_floats(x) if is_masked(x) else x


def exact_samples(
    signals: Sequence[Array], dtype: np.dtype, scale: int | None
) -> tuple[Sequence[Array], Array | None]:
    """Rows as floats, and the (rows, 1) origins that were taken off large integers, if any were.

    Sums of up to `scale` integers, and the differences of those sums, stay exact. A row that spans
    too much for that is refused or, if JAX is tracing it, made NaN. With no `scale`, it is rounded.
    """
    kind = signals[0].dtype
    if kind.kind not in "iu" or any(x.dtype != kind for x in signals):
        return [as_floats(x, dtype) for x in signals], None
    most = _whole_floats(dtype) // (scale or 1)
    if all(_is_within(x, most // 2) for x in signals):
        return [_converted(x, dtype) for x in signals], None

    xp = namespace(signals[0])
    low = reduce(xp.minimum, [_unmasked(x, np.iinfo(kind).max).min(axis=1) for x in signals])
    high = reduce(xp.maximum, [_unmasked(x, np.iinfo(kind).min).max(axis=1) for x in signals])
    # The sample nearest to zero can be subtracted from all the others without overflow.
    origin = xp.maximum(low, 0) + xp.minimum(high, 0)
    floats = [_converted(x - origin[:, None], dtype) for x in signals]
    if scale:
        span = xp.where(low < high, (high - origin).astype(dtype) - (low - origin).astype(dtype), 0)
        if is_deferred(span):
            floats = [xp.where(span[:, None] < float(most), x, np.nan) for x in floats]
        elif span.max() >= float(most):
            at = f" at scale {scale}" * (scale > 1)
            raise _too_large(f"a series of integers spans {most:,} or more", dtype, at)
    return floats, origin[:, None].astype(dtype)


def narrowed(size: Array, dtype: np.dtype, strict: bool | None) -> Array:
    """A threshold in `dtype`, rounded the way that leaves every such float on its side of it.

    The nearest float32 to 0.1 is above 0.1, and so would match samples that are too far apart.
    If `strict` is None it meets quotients, which are rounded too, and the nearest is right.
    """
    if size.dtype == dtype:
        return size
    if strict is None:
        return size.astype(dtype)
    xp = namespace(size)
    with np.errstate(over="ignore", under="ignore"):
        near = size.astype(dtype)
        beyond = xp.nextafter(near, xp.full_like(near, np.inf if strict else 0))
    return xp.where(near < size if strict else near > size, beyond, near)


@cache
def _whole_floats(dtype: np.dtype) -> int:
    """Up to this, the type holds every integer."""
    return 2 ** (np.finfo(dtype).nmant + 1)


def _is_within(x: Array, most: int) -> bool:
    """Whether x is known to hold no integer beyond ±most."""
    if x.dtype.kind not in "iu" or 256**x.dtype.itemsize <= most or not x.size:
        return True
    if is_deferred(x):
        return False
    x = _unmasked(x, 0)
    return -most <= int(x.min()) and int(x.max()) <= most


def _converted(x: Array, dtype: np.dtype) -> Array:
    return _unmasked(x.astype(dtype, copy=False), np.nan)


def _unmasked(x: Array, filling: float) -> Array:
    return x.filled(filling) if is_masked(x) else x


def _too_large(cause: str, dtype: np.dtype, at: str = "") -> ValueError:
    wider = "set jax_enable_x64, " if dtype == np.float32 else ""
    return ValueError(
        f"{cause}, which {dtype} cannot compare exactly{at}; {wider}make them smaller, "
        "or convert them to floats to accept the rounding"
    )
