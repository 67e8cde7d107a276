"""JAX arrays: one callback to the kernels for a whole job, or else array operations."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..core import relaxation, settings
from ..core.arrays import Array, is_masked, is_traced, jax_dtype
from ..core.inputs import refuse_gaps
from ..core.job import Job, job_for
from ..core.rounding import as_floats, exact_samples, narrowed
from ..counts.templates import Matches
from . import callbacks
from .callbacks import Size
from .gradient_kernels import for_gradients
from .pieces import batch_shape
from .steps import BY_ARRAYS, Counting, compute


def run(job: Job, signals: Sequence[Array], sizes: Sequence[Array]) -> Array:
    dtype = jax_dtype(*signals)
    signals = [_to_jax(x, dtype) for x in signals]
    batch_shape(signals, sizes)
    _refuse_the_impossible(job, signals)
    sizes = [_as_size(p, job, dtype) for p in sizes]
    relaxed = relaxation.current()
    if relaxed is None:
        return _exact(job, settings.current(), signals, sizes)
    return _relaxed(job, settings.current(), relaxed.exact, relaxed.temperature, signals, sizes)


def _to_jax(x: Array, dtype: np.dtype) -> Array:
    if not isinstance(x, np.ndarray):
        return jnp.asarray(x)
    # JAX would drop a mask, and wrap integers that are too large for its widest type.
    if x.dtype.kind in "iu" and not is_masked(x):
        narrow = x.astype(jax.dtypes.canonicalize_dtype(x.dtype.newbyteorder("=")))
        if np.array_equal(narrow, x):
            return jnp.asarray(narrow)
    return jnp.asarray(as_floats(x, dtype))


def _as_size(size: Array, job: Job, dtype: np.dtype) -> Size:
    if type(size) is float:
        return _known_size(size, job.strict, dtype)
    if isinstance(size, np.ndarray):
        return _on_host(size.astype(np.float64), job.strict, dtype)
    size = jnp.asarray(size)
    near, given = size.astype(dtype), jnp.asarray(jax.lax.stop_gradient(size))
    # The rounding is added on, so that a gradient passes it by.
    step = narrowed(given, dtype, job.strict) - given.astype(dtype)
    return Size(near if size.dtype == dtype else near + jnp.nan_to_num(step), given[..., None])


@lru_cache(maxsize=256)
def _known_size(size: float, strict: bool | None, dtype: np.dtype) -> Size:
    return _on_host(np.asarray(size), strict, dtype)


def _on_host(size: np.ndarray, strict: bool | None, dtype: np.dtype) -> Size:
    return Size(narrowed(size, dtype, strict), size[..., None].view(np.uint32))


def _refuse_the_impossible(job: Job, signals: Sequence[Array]) -> None:
    tally, lengths = job.recipe.tally, [x.shape[-1] for x in signals]
    if job.nan_policy == "raise":
        if any(map(is_traced, signals)):
            raise TypeError(
                'nan_policy="raise" must see the values, and JAX is tracing them; '
                'use "propagate" or "omit"'
            )
        with jax.ensure_compile_time_eval():
            refuse_gaps(signals)
    by_arrays = not (settings.current().kernels or relaxation.current())  # kernels have float64
    if by_arrays and signals[0].dtype.kind in "iu" and not any(map(is_traced, signals)):
        with jax.ensure_compile_time_eval():
            for x in signals:
                exact_samples([x.reshape(-1, x.shape[-1])], jax_dtype(*signals), job.exact_scale)
    narrow = jax.dtypes.canonicalize_dtype(np.int64) == np.int32
    if narrow and job.integer and isinstance(tally, Matches):
        templates = [length - tally.span for length in lengths]
        pairs = math.comb(templates[0], 2) if len(signals) == 1 else math.prod(templates)
        if pairs >= 2**31:
            raise ValueError(
                f"{' and '.join(map(str, lengths))} samples have {pairs:,} pairs, which could "
                f"overflow int32 (one series may have {2**16 + tally.span:,} samples); "
                'set jax.config.update("jax_enable_x64", True)'
            )
    if relaxation.current() and not (tally.smooth or tally.relaxes):
        raise TypeError(
            "this measure has no gradient with these options, since it moves only in steps. "
            "To report it as a metric, call measure(jax.lax.stop_gradient(x))"
        )


@partial(jax.jit, static_argnums=(0, 1))
def _exact(job: Job, chosen: settings.Settings, signals: Any, sizes: Any) -> Array:
    by_arrays = partial(_by_arrays, job, BY_ARRAYS)
    by_kernels = chosen.kernels and callbacks.has_kernel(job)
    guarded = jax.custom_jvp(
        callbacks.to_kernels(job, chosen, by_arrays) if by_kernels else by_arrays
    )

    @guarded.defjvp
    def _(primals: Any, tangents: Any) -> Any:
        if job.recipe.tally.smooth:
            return jax.jvp(partial(_by_arrays, job, for_gradients(chosen)), primals, tangents)
        raise TypeError(
            "this measure counts, so its gradient is zero wherever it exists. To train on it, "
            "wrap it: gpuentropy.differentiable(measure). To report it as a metric, call "
            "measure(jax.lax.stop_gradient(x))"
        )

    return _where_valid(job, guarded, signals, sizes)


@partial(jax.jit, static_argnums=(0, 1, 2))
def _relaxed(
    job: Job,
    chosen: settings.Settings,
    keep_exact: bool,
    temperature: Array,
    signals: Any,
    sizes: Any,
) -> Array:
    if job.recipe.tally.smooth:
        return _exact(job, chosen, signals, sizes)
    warm = temperature > 0
    counting = for_gradients(chosen, jnp.where(warm, temperature, 1).astype(jax_dtype(*signals)))
    # Every pattern now has a share, and so needs a bin.
    full = job_for(
        job.recipe._replace(tally=job.recipe.tally.at_full_width()), job.nan_policy, job.channels
    )
    values = _where_valid(job, partial(_by_arrays, full, counting), signals, sizes)
    if keep_exact:
        exact = _exact(job, chosen, *jax.lax.stop_gradient((signals, sizes)))
        values = jnp.where(
            jnp.isfinite(exact), exact + (values - jax.lax.stop_gradient(values)), values
        )
    return jnp.where(warm, values, np.nan)


def _where_valid(job: Job, values: Callable, signals: Any, sizes: Any) -> Array:
    """The values, or NaN where a traced size is negative or out of order. Kernels never see one."""
    dtype, rank = jax_dtype(*signals), len(callbacks.rows_of(signals, sizes))
    signals = [x if x.dtype.kind in "iu" else x.astype(dtype) for x in signals]
    steps = (low <= high for low, high in job.must_ascend([p.rounded for p in sizes]))
    valid = reduce(jnp.logical_and, steps, jnp.asarray(True))
    # With equal ranks, the axes that vmap adds in front line up.
    signals = [jax.lax.broadcast_to_rank(x, rank + 1) for x in signals]
    sizes = [
        Size(
            jax.lax.broadcast_to_rank(jnp.where(valid, p.rounded, 0), rank),
            jax.lax.broadcast_to_rank(jnp.where(valid[..., None], p.given, 0), rank + 1),
        )
        for p in sizes
    ]
    valid = valid.reshape(valid.shape + (1,) * len(job.shape))
    return jnp.where(valid, values(signals, sizes), 0 if job.integer else np.nan)


def _by_arrays(job: Job, counting: Counting, signals: Any, sizes: Any) -> Array:
    shape = callbacks.rows_of(signals, sizes)
    result = callbacks.result_type(job, signals, sizes)
    if not result.size:
        return jnp.zeros_like(result)
    rows = [jnp.broadcast_to(x, shape + x.shape[-1:]).reshape(-1, x.shape[-1]) for x in signals]
    sizes = [jnp.broadcast_to(p.rounded, shape).reshape(-1, 1, 1) for p in sizes]
    values = compute(job, counting, rows, sizes, jax_dtype(*signals))
    return values.reshape(result.shape).astype(result.dtype)
