"""Sending a job to the backend that its input belongs to. Backends are loaded on first use."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from types import ModuleType

from . import relaxation
from .arrays import ARRAY_TYPES, Array, is_deferred, library, on_host
from .job import Job

Backend = Callable[[Job, Sequence[Array], Sequence[Array]], Array]

# Where the libraries of a call's arguments differ, the first in this list takes it.
_libraries = ["dask.array", "jax", "torch", "cupy", "numpy"]
_NUMBERS = frozenset({float})
_registered: dict[str, Backend] = {}


def run(job: Job, signals: Sequence[Array], sizes: Sequence[Array]) -> Array:
    """Do a job on the backend of these arrays.

    Signals have time last. Their other axes broadcast with the sizes, which are floats or arrays.
    """
    name = "jax" if relaxation.current() else library(signals[0])
    if len(signals) > 1 or not _NUMBERS.issuperset(map(type, sizes)):
        # The signals pick the backend. Only a size that cannot be fetched overrules them.
        libraries = {name, *map(library, signals), *map(library, filter(is_deferred, sizes))}
        name = name if relaxation.current() else min(libraries, key=_libraries.index)
        sizes = [s if type(s) is float or library(s) in libraries else on_host(s) for s in sizes]
    return (_registered.get(name) or _built_in(name).run)(job, signals, sizes)


def register_backend(module: str, array_type: str, backend: Backend) -> None:
    """Send arrays of the class `module.array_type` to backend(job, signals, sizes)."""
    ARRAY_TYPES[module], _registered[module] = array_type, backend
    _libraries.insert(0, module)


@cache
def _built_in(name: str) -> ModuleType:
    return import_module(f"gpuentropy.backends.{name.partition('.')[0]}")
