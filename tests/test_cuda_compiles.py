"""Every CUDA kernel compiles with NVRTC, and with the types that Windows has."""

import importlib
import inspect
import pkgutil
import re
from types import SimpleNamespace

import numpy as np
import pytest
from signals import noise

import gpuentropy as ge
from gpuentropy.core.arrays import namespace
from gpuentropy.core.grid import Grid
from gpuentropy.counts.patterns import Patterns
from gpuentropy.counts.templates import Matches, Similarities
from gpuentropy.encodings.orders import Orders
from gpuentropy.kernels import sweeps

WINDOWS_LETTERS = {"int32": "l", "uint32": "L", "int64": "q", "uint64": "Q"}


def cuda_modules():
    cuda = importlib.import_module("gpuentropy.kernels.cuda")
    names = [found.name for found in pkgutil.walk_packages(cuda.__path__, f"{cuda.__name__}.")]
    return list(map(importlib.import_module, names))


@pytest.fixture(params=[np.float32, np.float64])
def transpile_all(request, cupy, cuda_limits, monkeypatch):
    """A function that gives CuPy's translations of the kernels behind a call of every kind."""
    from cupyx.jit import _compile

    from gpuentropy.kernels.cuda.launch import rawkernel

    results, transpile = [], _compile.transpile

    def recorded(*arguments):
        results.append(transpile(*arguments))
        return results[-1]

    def run():
        monkeypatch.setattr(_compile, "transpile", recorded)
        for module in cuda_modules():
            for kernel in [x for x in vars(module).values() if isinstance(x, rawkernel)]:
                monkeypatch.setattr(kernel, "compiled", {})
        cuda_limits("matches.long_series", LONG_SERIES=50)
        cuda_limits("matches.sorted_tiles", LEAST_POINTS=40)
        call_every_kernel(cupy.asarray(noise(2, 2048).astype(request.param)))
        sources = "".join(map(inspect.getsource, cuda_modules()))
        defined = set(re.findall(r"@rawkernel\s+def (\w+)", sources))
        assert {result.func_name for result in results} == defined
        return results

    return run


def call_every_kernel(windows):
    x = windows[:, :28]
    ge.wrcmse(x, scales=2)
    ge.sample_entropy(x.ravel())
    ge.sample_entropy(x.ravel()[:40], m=1)
    ge.sample_entropy(x, m=20)
    ge.sample_entropy(x, delay=2)
    ge.approximate_entropy(x)
    ge.wmse(x, scales=2)
    ge.cross_sample_entropy(x, x[::-1], m=1)
    ge.fuzzy_entropy(x)
    ge.fuzzy_entropy(x, m=1, power=1.5)
    ge.cmwrsle(x, scales=2)
    ge.cmwrsle(windows.ravel(), scales=2)
    ge.slope_counts(x, m=5)
    ge.slope_counts(x, m=5, weighted=True)
    ge.multiscale(ge.permutation_entropy, x, m=5, scales=2, method="refined")
    ge.dispersion_entropy(x, m=1, classes=20)
    ge.multiscale_statistics(x, scales=2)
    ge.k2_entropy(x)
    ge.corrected_approximate_entropy(x)
    ge.cross_distribution_entropy(x, x[::-1])
    ge.fuzzy_entropy(x, membership="bell")
    ge.phase_entropy(x)
    ge.shannon_entropy(x)
    ge.hjorth_parameters(x)
    ge.lempel_ziv_complexity(x)
    ge.detrended_fluctuation(windows[:, :60])
    # These fill a block's shared memory.
    ge.dispersion_entropy(windows)
    ge.cmwrsle(windows, scales=2)
    call_the_sweeps(x)


def call_the_sweeps(x):
    """JAX would call them. Between them, these have every function of a program."""
    from gpuentropy.kernels.cuda.gradients import run_sweep

    xp, course = namespace(x), sweeps.Course(Grid(), delay=1, split=0, seconds=0)
    for tally, numbers, mode in [
        (Matches(1, 1), 2, sweeps.PULL),
        (Similarities(1, 1, 1.5), 1, sweeps.COUNT),
        (Patterns(Orders(2, 1)), 1, sweeps.PUSH),
    ]:
        sweep = sweeps.sweep_of(tally, numbers, mode)
        samples, table = xp.stack([x] * sweep.kinds, 1), xp.ones((2, 1, sweep.numbers), x.dtype)
        run_sweep(sweep, course, samples, xp.full(2, x.shape[1], np.int32), table)


def joined(results):
    """One program for all the kernels, since reading CuPy's headers takes most of the time."""
    include = re.compile(r"^#include .*", re.M)
    parts = [line for result in results for line in include.findall(result.code)]
    for k, result in enumerate(results):
        code = include.sub("", result.code).replace(f" {result.func_name}(", f" kernel{k}(")
        parts.append(f"namespace program{k} {{\n{code}\n}}")
    return "\n".join(parts)


def test_nvrtc_compiles_every_kernel(cupy, transpile_all, monkeypatch):
    results, compiler, builds = transpile_all(), cupy.cuda.compiler, []

    class NeverLoaded(cupy.cuda.Module):  # no card could load both builds
        load = builds.append

    monkeypatch.setenv("CUPY_CACHE_IN_MEMORY", "1")
    monkeypatch.setattr(compiler, "function", SimpleNamespace(Module=NeverLoaded))
    with_nvrtc = inspect.unwrap(compiler._compile_module_with_cache)
    monkeypatch.setattr(compiler, "_compile_module_with_cache", with_nvrtc)
    for architecture in ("75", "90"):
        cupy._core.core.compile_with_cache(joined(results), results[0].options, arch=architecture)
    assert [build[:4] for build in builds] == [b"\x7fELF"] * 2


def test_every_operation_has_a_loop_for_the_types_of_windows(transpile_all, monkeypatch):
    """cupyx.jit takes a ufunc's first loop whose letters are no earlier than its operands'."""
    from cupyx.jit import _cuda_typerules as rules

    guess, place = rules.guess_routine, rules._typechars.find

    def checked(ufunc, types, *others):
        letters = [WINDOWS_LETTERS.get(dtype.name, dtype.char) for dtype in types]
        assert any(
            all(place(letter) <= place(own) for letter, own in zip(letters, loop, strict=False))
            for loop in ufunc.types
        ), f"{ufunc.name} has no loop for {letters}"
        return guess(ufunc, types, *others)

    monkeypatch.setattr(rules, "guess_routine", checked)
    assert any("popc" in result.code for result in transpile_all())
