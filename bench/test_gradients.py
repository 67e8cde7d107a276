"""Gradients on the CPU: their speed, their memory and their time to compile."""

import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gpuentropy as ge
from gpuentropy.benchmark.cases import NOISE, WINDOW

jax = pytest.importorskip("jax")
R, TEMPERATURE = 0.15, 0.2


def dense(x):
    """The relaxed sample entropy for m=2, straight from its formula, on N-by-N matrices."""
    distances = abs(x[:, None] - x[None, :])
    close = jax.nn.sigmoid((1 - distances / (R * x.std())) / TEMPERATURE)
    short = jax.numpy.triu(close[:-2, :-2] * close[1:-1, 1:-1], 1)
    return jax.numpy.log(short.sum() / (short * close[2:, 2:]).sum())


@pytest.mark.parametrize("value", ["smooth", "exact"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_value_and_gradient(dtype, value, race, target):
    measure = partial(ge.sample_entropy, r=R)
    smooth = ge.differentiable(measure, temperature=TEMPERATURE, value=value)
    with jax.enable_x64(dtype == "float64"):
        x = jax.device_put(NOISE.samples(1, WINDOW, dtype)[0], jax.devices("cpu")[0])
        ours, theirs = (jax.jit(jax.value_and_grad(function)) for function in (smooth, dense))
        (found, gradient), (relaxed, expected) = ours(x), theirs(x)
        error = 1e-3 if dtype == "float32" else 1e-9
        assert_allclose(found, relaxed if value == "smooth" else measure(x), rtol=error)
        assert_allclose(gradient, expected, atol=error * np.abs(expected).max())
        mine, its = race(*(lambda f=f: jax.block_until_ready(f(x)) for f in (ours, theirs)))
    target(its / mine, "times the dense formula", at_least=15)


def compiled(measure, **options):
    """A call that waits for the value and the gradient of one window in float32."""
    x = jax.device_put(NOISE.samples(1, WINDOW, "float32")[0], jax.devices("cpu")[0])
    entropy = ge.differentiable(measure, temperature=options.pop("temperature", TEMPERATURE))
    function = jax.jit(jax.value_and_grad(lambda x: entropy(x, **options).sum())).lower(x).compile()
    return lambda: jax.block_until_ready(function(x))


@pytest.mark.parametrize(("name", "least"), [("rcmse", 5), ("cmwrsle", 5), ("fuzzy_entropy", 8)])
def test_gradient_beside_array_code(name, least, race, target):
    ours = compiled(getattr(ge, name))
    with ge.use_kernels(False):
        theirs = compiled(getattr(ge, name))
    for found, expected in zip(ours(), theirs(), strict=True):
        assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())
    mine, its = race(ours, theirs)
    target(its / mine, "times array operations", at_least=least)


OPTIONS = [
    *(("sample_entropy", o) for o in [{"tolerance": 0.2}, {"m": 3}, {"m": 8}, {"delay": 5}]),
    *(("sample_entropy", o) for o in [{"temperature": 0.01}, {"nan_policy": "omit"}, {"r": 0.01}]),
    *(("fuzzy_entropy", o) for o in [{"tolerance": 0.2}, {"m": 3}, {"power": 1}, {"power": 1.5}]),
    *(("rcmse", o) for o in [{"rescale": True}, {"offsets": "full"}]),
    *(("cmwrsle", o) for o in [{"rescale": True}, {"delay": 3}, {"standardize": False}]),
]


@pytest.mark.parametrize(("name", "options"), OPTIONS, ids=str)
def test_gradient_with_an_option(name, options, race, target):
    changed, default = race(compiled(getattr(ge, name), **options), compiled(getattr(ge, name)))
    target(changed / default, "of the default's time", at_most=2)


def test_gradient_of_array_code_with_a_tolerance(race, target):
    with ge.use_kernels(False):
        calls = compiled(ge.sample_entropy, tolerance=0.2), compiled(ge.sample_entropy)
    changed, default = race(*calls)
    target(changed / default, "of the default's time", at_most=2)


# A gradient is checked by how the value changes along it, since no dense formula would fit.
GRADIENT = """
import time
import jax, numpy as np
import gpuentropy as ge
from gpuentropy.benchmark.cases import NOISE
from resident import extra_megabytes

smooth = ge.differentiable(ge.{name}, value="smooth")
x = jax.numpy.asarray(NOISE.samples(1, {length}, "float32")[0])
start = time.perf_counter()
compiled = jax.jit(jax.value_and_grad(lambda x: smooth(x).sum())).lower(x).compile()
seconds = time.perf_counter() - start
jax.block_until_ready(jax.grad(lambda x: smooth(x).sum())(x[:500]))  # it loads the kernels
(value, gradient), megabytes = extra_megabytes(lambda: jax.block_until_ready(compiled(x)))
size = np.linalg.norm(gradient)
rise = compiled(x + 0.1 * gradient / size)[0] - compiled(x - 0.1 * gradient / size)[0]
np.testing.assert_allclose(rise / 0.2, size, rtol=0.05)
print({figure})
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_of_the_gradient_of_20_000_samples(fresh, target):
    script = GRADIENT.format(name="sample_entropy", length=20_000, figure="megabytes")
    target(fresh(script, JAX_PLATFORMS="cpu"), "MB", at_most=500)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_compiling_the_gradient_of_rcmse(fresh, target):
    script = GRADIENT.format(name="rcmse", length=WINDOW, figure="seconds")
    variables = {"JAX_PLATFORMS": "cpu", "JAX_ENABLE_COMPILATION_CACHE": "false"}
    target(fresh(script, rounds=3, **variables), "s", at_most=2)
