"""Telling array libraries apart without importing them, and arithmetic that serves them all."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # of NumPy, CuPy or JAX; code that takes any of them calls the module `xp`

ARRAY_TYPES = {  # by module
    "cupy": "ndarray",
    "jax": "Array",
    "dask.array": "Array",
    "torch": "Tensor",
    "xarray": "DataArray",
    "gpuentropy.core.symbols": "Symbol",
}
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_ALWAYS_NUMPY = (np.ndarray, np.generic, float, int, list)


def is_a(x: Any, module: str, name: str) -> bool:
    """isinstance for a library that may not be loaded, in which case x cannot be one of its."""
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def library(x: Any) -> str:
    """The name of the module that x belongs to. Anything unknown is for NumPy to convert."""
    if isinstance(x, _ALWAYS_NUMPY):
        return "numpy"
    return next((module for module, name in ARRAY_TYPES.items() if is_a(x, module, name)), "numpy")


def namespace(x: Any) -> Any:
    """The module whose functions work on x."""
    name = "numpy" if type(x) is np.ndarray else library(x)
    return np if name == "numpy" else import_module("jax.numpy" if name == "jax" else name)


def is_traced(x: Any) -> bool:
    return is_a(x, "jax.core", "Tracer")


def is_deferred(x: Any) -> bool:
    """Whether x's values are not known yet: JAX traces it, or Dask has still to compute it."""
    return is_traced(x) or bool(getattr(x, "chunks", None))


def on_host(x: Any) -> np.ndarray:
    """An array of any library as NumPy's. A mask is kept."""
    if library(x) == "dask.array":
        x = x.compute()  # converting it would drop a mask
    if library(x) == "torch":
        x = x.detach().cpu()
        x = x.float() if x.is_floating_point() and x.itemsize < 4 else x  # NumPy has no bfloat16
    if library(x) == "xarray":
        return on_host(x.data)
    return x.get() if library(x) == "cupy" else np.asanyarray(x)


def device_of(x: Any) -> AbstractContextManager:
    """Makes x's card the current one, because CuPy refuses arithmetic on any other."""
    data = x.data if library(x) == "xarray" else x
    return data.device if library(data) == "cupy" else nullcontext()


def is_masked(x: Any) -> bool:
    return type(x) is not np.ndarray and is_a(x, "numpy.ma", "MaskedArray")


def working_dtype(*arrays: Array) -> np.dtype:
    """float32 if all are floats no wider than that, and otherwise float64."""
    for x in arrays:
        if x.dtype.itemsize > 4 or x.dtype.kind in "biu":
            return FLOAT64
    return FLOAT32


def jax_dtype(*arrays: Array) -> np.dtype:
    """The same, unless JAX has been left without float64."""
    return import_module("jax").dtypes.canonicalize_dtype(working_dtype(*arrays))


def ratio(numerator: Array, denominator: Array) -> Array:
    """A quotient that is NaN unless the denominator is positive, yet keeps gradients finite."""
    xp = namespace(denominator)
    defined = denominator > 0
    return xp.where(defined, numerator / xp.where(defined, denominator, 1), np.nan)


def quotient(numerator: Array, denominator: Array) -> Array:
    """The same, but 0 where that is NaN."""
    xp = namespace(denominator)
    return xp.where(denominator > 0, numerator / xp.where(denominator > 0, denominator, 1), 0)


def logarithm(x: Array) -> Array:
    """−inf at 0, where its gradient is 0."""
    xp = namespace(x)
    return xp.where(x == 0, -np.inf, xp.log(xp.where(x == 0, 1, x)))


def root(x: Array) -> Array:
    """A square root whose gradient at 0 is 0."""
    xp = namespace(x)
    return xp.where(x == 0, 0, xp.sqrt(xp.where(x == 0, 1, x)))


def magnitude(x: Array) -> Array:
    """An absolute value whose gradient at 0 is 0, so that ties pull neither way."""
    if library(x) != "jax":
        return abs(x)
    from jax import lax

    return x * lax.stop_gradient(lax.sign(x))
