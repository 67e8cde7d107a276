"""The kernels for gradients, held to JAX's derivatives of the array code."""

import subprocess
import sys
from functools import cache, partial
from types import SimpleNamespace
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import quick_compiles
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.backends import gradient_kernels
from gpuentropy.core import settings
from gpuentropy.kernels.sweeps import COUNT, PULL, PUSH

pytestmark = pytest.mark.gpu

smooth = partial(ge.differentiable, value="smooth")
# Each takes the signal and a size.
CASES = {
    "rcmse": lambda x, p, **o: ge.rcmse(x, r=p, scales=[2, 3], offsets="full", rescale=True, **o),
    "delayed": lambda x, p, **o: ge.sample_entropy(x, tolerance=p, delay=7, **o),
    "cross": lambda x, p, **o: ge.cross_sample_entropy(x[:, :41], x[:, 41:], r=p, delay=2, **o),
    "neighbours": lambda x, p, **o: ge.approximate_entropy(x, r=p, m=1, delay=2, **o),
    "weighted": lambda x, p, **o: ge.wmse(x, r=p, m=1, scales=[2], **o),
    "fuzzy": lambda x, p, **o: ge.fuzzy_entropy(x, r=p, m=3, power=1.5, **o),
    "slopes": lambda x, p, **o: ge.cmwrsle(x, delta=p / 2, gamma=2 * p, scales=[2, 3], **o),
    "amplitudes": lambda x, p, **o: ge.dispersion_entropy(x, m=2, classes=3, delay=3, **o),
    "orders": lambda x, p, **o: ge.permutation_entropy(x, weighted=True, delay=2, **o),
}


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64(True), quick_compiles():
        yield


def awkward(dtype):
    """Noise; ties with gaps inside and at the end; and a series that is nothing but a gap."""
    x = noise(3, 110).astype(dtype)
    x[1] = np.round(4 * x[1]) + np.where(np.arange(110) % 2, 0, noise(110, seed=1))
    x[1, [0, 30, 31, 77]] = x[1, -5:] = x[2] = np.nan
    return x


@cache
def derivatives(case, dtype, kernels):
    """The values, their change along one direction and a gradient by each argument, on the CPU.

    With them come the arguments of each callback, and copies of its results and inputs.
    """
    x, calls, on_cpu = awkward(dtype), [], gradient_kernels.on_cpu

    def recorded(sweep, course, chosen, context, outs, *buffers):
        on_cpu(sweep, course, chosen, context, outs, *buffers)
        copies = ([np.asarray(x).copy() for x in group] for group in (outs, buffers))
        calls.append((sweep, course, *copies))

    def values(x, size, temperature):
        relaxed = smooth(ge.sample_entropy, temperature=temperature)
        with relaxed.relaxing():
            return CASES[case](x, size, nan_policy="omit")[:2]

    def all_three(*point):
        result, change = jax.linearize(values, *point)
        direction = (noise(*x.shape, seed=2), 0.7, -0.4)
        weights = noise(*result.shape, seed=3).astype(x.dtype)
        pushed = change(*(jnp.asarray(each, x.dtype) for each in direction))
        return result, pushed, *jax.linear_transpose(change, *point)(weights)

    point = jax.device_put((x, x.dtype.type(0.6), x.dtype.type(0.3)), jax.devices("cpu")[0])
    with ge.use_kernels(kernels), patch.object(gradient_kernels, "on_cpu", recorded):
        return jax.block_until_ready(jax.jit(all_three)(*point)), calls


def assert_close(found, expected, error):
    for one, other in zip(found, expected, strict=True):
        assert np.isfinite(other).all()
        assert_allclose(one, other, atol=error * np.abs(other).max() + error**2, rtol=0)


@pytest.mark.parametrize(
    ("case", "dtype"), [*((c, "float64") for c in CASES), ("fuzzy", "float32")]
)
def test_the_kernels_agree_with_array_code(case, dtype):
    (found, calls), (expected, none) = (derivatives(case, dtype, way) for way in (True, False))
    assert {sweep.mode for sweep, *_ in calls} == {COUNT, PUSH, PULL} and not none
    assert expected[2].any()
    assert_close(found, expected, 1e-10 if dtype == "float64" else 2e-4)


@pytest.mark.parametrize(
    ("case", "dtype"),
    [
        *((c, "float64") for c in ("rcmse", "neighbours", "cross", "amplitudes")),
        ("fuzzy", "float32"),
    ],
)
def test_a_card_agrees_with_the_cpu(case, dtype, cupy, cuda_limits):
    """JAX's part is played by hand, in several pieces, stacks and runs."""
    cuda_limits("stack", MOST_LEVELS=1)
    launches = cuda_limits("gradients", PIECE_VALUES=1, FLUSH=3)
    for sweep, course, expected, inputs in derivatives(case, dtype, True)[1]:
        with cupy.cuda.Stream(non_blocking=True) as stream:
            outs = [cupy.full_like(cupy.asarray(x), np.nan) for x in expected]
            context, sent = SimpleNamespace(stream=stream.ptr), map(cupy.asarray, inputs)
            gradient_kernels.on_cuda(sweep, course, settings.Settings(), context, outs, *sent)
            assert_close([x.get() for x in outs], expected, 1e-10 if dtype == "float64" else 1e-4)
    assert len(launches) >= 9


def test_a_long_series_in_float32_on_any_number_of_threads():
    """It spans several tiles and runs, and is cut into parts."""
    x = noise(4500).astype(np.float32)
    both = jax.value_and_grad(partial(smooth(ge.sample_entropy), tolerance=0.2))
    with ge.use_threads(1):
        alone = both(x)
    with ge.use_threads(3):
        assert_array_equal(both(x)[1], alone[1])
    jax.config.update("jax_disable_most_optimizations", False)  # or the array code takes seconds
    with ge.use_kernels(False):
        assert_close(alone, jax.jit(both)(x), 1e-4)


def test_derivatives_of_derivatives_through_vmap_and_scan():
    x, relaxed = noise(2, 2, 12), smooth(ge.slope_entropy)

    def looped(x):
        return jax.lax.scan(lambda total, row: (total + relaxed(row), None), 0.0, x)[0]

    def steepness(x):
        return (jax.vmap(jax.grad(looped), in_axes=1)(x) ** 2).sum()

    def along(x):
        return jax.jvp(relaxed, [x], [jnp.cos(x)])[1]

    for function, point in [(steepness, x), (along, x[0, 0])]:
        both, direction = jax.jit(jax.value_and_grad(function)), noise(*point.shape, seed=1)
        above, below = (both(point + step * direction)[0] for step in (1e-6, -1e-6))
        assert_allclose((both(point)[1] * direction).sum(), (above - below) / 2e-6, rtol=1e-6)


def test_without_kernels_a_gradient_can_be_exported():
    x, gradient = noise(30), jax.jit(jax.grad(smooth(ge.slope_entropy)))
    with ge.use_kernels(False):
        exported = jax.export.export(gradient)(x)
    assert_allclose(exported.call(x), gradient(x), atol=1e-12)


def test_a_series_with_no_pairs_leaves_a_shared_tolerance_alone():
    x = noise(2, 30)
    x[1, ::2] = np.nan
    gradient = jax.grad(lambda r, x: ge.fuzzy_entropy(x, r=r, nan_policy="omit")[0])
    assert_array_equal(gradient(0.5, x), gradient(0.5, x[:1]))


SHARDED = """
import jax, numpy as np, gpuentropy as ge
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_disable_most_optimizations", True)
x = np.random.default_rng(0).normal(size=(4, 60)).astype(np.float32)
mesh, rows = jax.sharding.Mesh(jax.devices(), ["rows"]), jax.P("rows")
entropy = lambda x, r, t: ge.differentiable(ge.sample_entropy, temperature=t)(x, r=r)
each = jax.shard_map(entropy, mesh=mesh, in_specs=(rows, jax.P(), jax.P()), out_specs=rows)
found, expected = (
    jax.jit(jax.grad(lambda *a: f(*a).sum(), (0, 1, 2)))(x, 0.5, 0.2) for f in (each, entropy)
)
for one, other in zip(found, expected):
    np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-6)
"""


def test_shard_map():
    subprocess.run([sys.executable, "-c", SHARDED], check=True)
