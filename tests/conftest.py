"""Fixtures that run one test body on every backend and counter."""

import importlib
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import emulator
import jax
import numpy as np
import pytest

import gpuentropy as ge
from gpuentropy.backends import array, cpu


def _has_gpu():
    probe = [sys.executable, "-c", "import cupy; cupy.zeros(1).sum().item()"]
    return subprocess.run(probe, capture_output=True).returncode == 0


REAL_CUPY = find_spec("cupy") is not None
EMULATED = not (REAL_CUPY and _has_gpu())
if EMULATED:
    emulator.install()


def pytest_report_header():
    return f"CuPy: {'emulated' if EMULATED else 'on a GPU'}; JAX: {jax.default_backend()}"


@pytest.fixture
def cupy():
    """CuPy if there is a GPU, and otherwise the emulator, which has EMULATED = True."""
    return importlib.import_module("cupy")


@pytest.fixture
def cuda_limits(monkeypatch):
    """cuda_limits(module, NAME=value) changes its constants, and gives a list of its launches."""
    from gpuentropy.backends.cuda.launch import specialised

    def change(name, **limits):
        module = importlib.import_module(f"gpuentropy.backends.cuda.{name}")
        for constant, value in limits.items():
            monkeypatch.setattr(module, constant, value)
        monkeypatch.setattr(module, "launch", Mock(wraps=module.launch))
        specialised.cache_clear()  # kernels have constants compiled in
        return module.launch.call_args_list

    yield change
    specialised.cache_clear()


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the recordings are not in ../shared/data")
    return folder


class Backend:
    """Calls a measure on one library's arrays, checks who counted, and returns NumPy's."""

    def __init__(self, library, kernels, ran):
        self.library, self.kernels, self.ran = library, kernels, ran
        self.emulated = library == "cupy" and kernels and EMULATED
        on_gpu = library == "cupy" or (library == "jax" and jax.default_backend() == "gpu")
        self.counter = "array" if not kernels else "cuda" if on_gpu else "cpu"

    def asarray(self, x):
        module = importlib.import_module("jax.numpy" if self.library == "jax" else self.library)
        return module.asarray(x)

    def to_numpy(self, result):
        if isinstance(result, tuple):
            return np.stack([self.to_numpy(part) for part in result], axis=-1)
        own = {"numpy": (np.ndarray, np.generic), "jax": jax.Array}.get(self.library)
        assert isinstance(result, own or sys.modules["cupy"].ndarray)
        return np.asarray(result if own else result.get())

    def __call__(self, measure, *signals, counter=None, **options):
        """`counter` is "array" where the kernels are expected to pass the work on."""
        self.ran.clear()
        with ge.use_kernels(self.kernels):
            result = self.to_numpy(measure(*map(self.asarray, signals), **options))
        if self.library == "jax" and not self.kernels:
            assert self.ran <= {"array"}  # a function that is compiled already is not traced again
        elif result.size:
            assert self.ran == {self.counter, counter or self.counter}
        return result


@contextmanager
def watch_counters():
    """Yield a set that gains the name of each counter that counts."""
    from gpuentropy.backends import cuda

    ran = set()
    with pytest.MonkeyPatch.context() as patch:
        for name, module in {"array": array, "cpu": cpu, "cuda": cuda}.items():

            def count(*arguments, name=name, real=module.count):
                ran.add(name)
                return real(*arguments)

            patch.setattr(module, "count", count)
            patch.setattr(module, "COUNTER", replace(module.COUNTER, count=count))
        yield ran


@contextmanager
def quick_compiles():
    """Most JAX tests compile something and run it once, on a few samples."""
    jax.config.update("jax_disable_most_optimizations", True)
    try:
        yield
    finally:
        jax.config.update("jax_disable_most_optimizations", False)


def _backend(request):
    library, counter = request.param.split("-")
    with watch_counters() as ran, jax.enable_x64(True), quick_compiles():
        yield Backend(library, counter == "kernels", ran)


EVERY = [f"{name}-{way}" for name in ("numpy", "cupy", "jax") for way in ("kernels", "arrays")]
backend = pytest.fixture(_backend, name="backend", params=EVERY)
kernel_backend = pytest.fixture(_backend, name="kernel_backend", params=EVERY[::2])
