"""Fixtures that run one test body on every backend and counter."""

import importlib
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import cupy_on_cpu
import jax
import numpy as np
import pytest

import gpuentropy as ge
from gpuentropy.backends import steps
from gpuentropy.core.tally import KERNELS

# Or the first process to use JAX would reserve most of a GPU, and leave the others without.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def _has_gpu():
    if cupy_on_cpu.is_installed() or not find_spec("cupy"):
        return False
    probe = [sys.executable, "-c", "import cupy; cupy.zeros(1).sum().item()"]
    return subprocess.run(probe, capture_output=True).returncode == 0


HAS_GPU = _has_gpu()
NO_CUPY = None if HAS_GPU else cupy_on_cpu.what_is_missing()
SIMULATED = not (HAS_GPU or NO_CUPY)
if SIMULATED:
    cupy_on_cpu.install()
PYTHON_WITH_CUPY = [cupy_on_cpu.RUN, sys.executable] if SIMULATED else [sys.executable]


def pytest_report_header():
    cupy = NO_CUPY or ("CuPy is on a GPU" if HAS_GPU else "CuPy is on simulated cards")
    return f"{cupy}; JAX is on the {jax.default_backend().upper()}"


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """A machine with a GPU may lack packages, such as Dask, that only the other tests need."""
    report = yield
    missing = report.failed and re.search(r"No module named '\w+'", str(report.longrepr))
    if missing and collector.config.option.markexpr == "gpu":
        report.outcome, report.longrepr = "skipped", (str(collector.path), 1, missing[0])
    return report


@pytest.hookimpl(tryfirst=True)  # before -m chooses among them
def pytest_collection_modifyitems(items):
    for item in items:
        given = getattr(item, "callspec", None)
        names = {*item.fixturenames, *(given.id.split("-") if given else ())}
        if "cupy" in names and NO_CUPY:
            item.add_marker(pytest.mark.skip(reason=NO_CUPY))
        if names & {"cupy", "jax", "jax.numpy"}:
            item.add_marker(pytest.mark.gpu)
        if not any(map(item.get_closest_marker, ("gpu", "slow"))):
            item.add_marker(pytest.mark.quick)


@pytest.fixture
def cupy():
    """CuPy, on a GPU or on simulated cards."""
    return importlib.import_module("cupy")


@pytest.fixture
def cards(cupy):
    """The simulated cards' settings, for a test to change with monkeypatch."""
    if not SIMULATED:
        pytest.skip("it needs simulated cards")
    return importlib.import_module("cupy_on_cpu.runtime").cards


@pytest.fixture
def cuda_limits(cupy, monkeypatch):
    """cuda_limits(module, NAME=value) changes its constants, and gives a list of its launches."""
    from gpuentropy.kernels.cuda.launch import made

    def change(name, **limits):
        module = importlib.import_module(f"gpuentropy.kernels.cuda.{name}")
        for constant, value in limits.items():
            monkeypatch.setattr(module, constant, value)
        monkeypatch.setattr(module, "launch", Mock(wraps=module.launch))
        made.cache_clear()  # kernels have constants compiled in
        return module.launch.call_args_list

    yield change
    made.cache_clear()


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
            assert self.ran - {"loop"} == {counter or self.counter}
        return result


@contextmanager
def watch_counters():
    """Yield a set that gains the name of each counter that counts, and "loop" for a loop's."""
    ran = set()

    def watched(name, real):
        def count(*arguments):
            if (found := real(*arguments)) is not None:
                ran.add(name)
            return found

        return count

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(steps, "count_by_arrays", watched("array", steps.count_by_arrays))
        for library, name in [("numpy", "cpu")] + [("cupy", "cuda")] * (not NO_CUPY):
            module = importlib.import_module(f"gpuentropy.backends.{library}")
            for tally, kernel in KERNELS[library].items():
                label = name if isinstance(tally, type) else "loop"
                patch.setitem(KERNELS[library], tally, watched(label, kernel))
            if fused := module.BY_KERNELS.count_to_values:
                counting = replace(module.BY_KERNELS, count_to_values=watched(name, fused))
                patch.setattr(module, "BY_KERNELS", counting)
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
