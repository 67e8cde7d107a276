"""Running the NumPy and CuPy backends inside JAX, on its own buffers and stream."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ..core import settings
from ..core.arrays import Array, jax_dtype
from ..core.job import Job
from .pieces import batch_shape
from .subnormals import keeping_subnormals


class Size(NamedTuple):
    """One of a recipe's sizes, in two forms."""

    rounded: Array  # to the type that array code computes in
    # For the kernels, with one more axis. JAX may have no float64, so that is two uint32 there.
    given: Array


def rows_of(signals: Any, sizes: Sequence[Size]) -> tuple[int, ...]:
    return batch_shape(signals, [p.rounded for p in sizes])


def result_type(job: Job, signals: Any, sizes: Sequence[Size]) -> jax.ShapeDtypeStruct:
    dtype = jax.dtypes.canonicalize_dtype(np.int64) if job.integer else jax_dtype(*signals)
    return jax.ShapeDtypeStruct(rows_of(signals, sizes) + job.shape, dtype)


def has_kernel(job: Job) -> bool:
    from . import numpy as backend

    return job.recipe.tally.uses_loops or type(job.recipe.tally) in backend.BY_KERNELS.kernels


def to_kernels(job: Job, chosen: settings.Settings, otherwise: Callable) -> Callable:
    """A function of (signals, sizes) that uses `otherwise` where there are no kernels."""

    def compute(signals: Any, sizes: Any) -> Array:
        result = result_type(job, signals, sizes)
        if not result.size:
            return otherwise(signals, sizes)

        def through(callback: Callable) -> Callable:
            # Callbacks run on other threads, so they are handed the settings of the trace.
            call = buffer_callback(
                partial(callback, job, chosen), result, vmap_method="expand_dims"
            )
            return lambda xs, sizes: varying_like((xs, sizes), call(xs, [p.given for p in sizes]))

        return by_platform(through(on_cpu), through(on_cuda), otherwise)(signals, sizes)

    return compute


def by_platform(cpu: Callable, cuda: Callable, otherwise: Callable) -> Callable:
    # The platform is not known while tracing. Each branch costs a trace, so offer few.
    branches = {"cpu": cpu}
    if jax.default_backend() != "cpu":
        if find_spec("cupy"):
            branches["cuda"] = cuda
        if not _cupy_serves_every_device():
            branches["default"] = otherwise
    return partial(jax.lax.platform_dependent, **branches)


def _cupy_serves_every_device() -> bool:
    return bool(find_spec("cupy")) and "cuda" in jax.devices()[0].client.platform_version.lower()


def varying_like(arguments: Any, results: Any) -> Any:
    """Under shard_map, a callback's result must be told that it differs between shards."""

    def varying(x: Array) -> frozenset:
        return jax.typeof(x).manual_axis_type.varying

    def told(result: Array) -> Array:
        axes = frozenset().union(*map(varying, jax.tree.leaves(arguments))) - varying(result)
        return jax.lax.pcast(result, tuple(axes), to="varying") if axes else result

    return jax.tree.map(told, results)


def on_cpu(job: Job, chosen: settings.Settings, _: Any, out: Any, *buffers: Any) -> None:
    from . import numpy as backend

    signals, sizes = ([np.asarray(buffer) for buffer in group] for group in buffers)
    with settings.applied(chosen), keeping_subnormals():
        np.asarray(out)[...] = backend.run(job, signals, _as_given(sizes))


def on_cuda(job: Job, chosen: settings.Settings, context: Any, out: Any, *buffers: Any) -> None:
    import cupy as cp

    from . import cupy as backend

    with on_stream(context, out), settings.applied(chosen):
        signals, sizes = ([cp.asarray(buffer) for buffer in group] for group in buffers)
        cp.asarray(out)[...] = backend.run(job, signals, _as_given(sizes))


@contextmanager
def on_stream(context: Any, out: Any) -> Iterator[None]:
    """Has CuPy queue its work on a callback's stream."""
    import cupy as cp

    # On another current device, cp.asarray would copy, and leave `out` unwritten.
    device = cp.cuda.Device(out.__dlpack_device__()[1])
    stream = SimpleNamespace(__cuda_stream__=lambda: (0, context.stream))
    with device, cp.cuda.Stream.from_external(stream):
        yield


def _as_given(sizes: Sequence[Array]) -> list[Array]:
    return [(p.view(np.float64) if p.shape[-1] == 2 else p)[..., 0] for p in sizes]
