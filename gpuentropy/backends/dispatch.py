"""Sending a job to the backend that its input belongs to."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType

from . import relaxation
from .arrays import Array, is_deferred, library, on_host
from .job import Job

# Each backend is a module with a function `run`, like the one below. Where the libraries of a
# call's arguments differ, the first listed takes it. NumPy takes the rest.
BACKENDS = {
    "dask.array": "gpuentropy.backends.dask",
    "jax": "gpuentropy.backends.jax",
    "torch": "gpuentropy.backends.torch",
    "cupy": "gpuentropy.backends.cupy",
}


def run(job: Job, signals: Sequence[Array], parameters: Sequence[Array]) -> Array:
    """Signals have time last. Their other axes broadcast with the parameters, floats or arrays."""
    libraries = {"jax"} if relaxation.current() else set(map(library, signals))
    if any(type(p) is not float for p in parameters):
        # The signals pick the backend. Only a parameter that cannot be fetched overrules them.
        libraries |= {library(p) for p in parameters if is_deferred(p)}
        parameters = [
            p if type(p) is float or library(p) in libraries else on_host(p) for p in parameters
        ]
    for name, backend in BACKENDS.items():
        if name in libraries:
            return _load(backend).run(job, signals, parameters)
    return _load("gpuentropy.backends.numpy").run(job, signals, parameters)


@cache
def _load(backend: str) -> ModuleType:
    return import_module(backend)
