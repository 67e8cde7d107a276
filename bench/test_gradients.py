"""Differentiable sample entropy on the CPU: its speed, its memory and its time to compile."""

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
    target(its / mine, "times the dense formula", at_least=2)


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
    target(fresh(script, **variables), "s", at_most=20)
