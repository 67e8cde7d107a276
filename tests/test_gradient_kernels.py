"""The kernels for gradients, held to JAX's derivatives of the array code."""

import subprocess
import sys
from functools import partial
from types import SimpleNamespace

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


@pytest.fixture
def sweeps_run(monkeypatch):
    """The arguments of each callback to the CPU, with copies of its results and inputs."""
    calls, real = [], gradient_kernels.on_cpu

    def recorded(sweep, course, chosen, context, outs, *buffers):
        real(sweep, course, chosen, context, outs, *buffers)
        copies = ([np.asarray(x).copy() for x in group] for group in (outs, buffers))
        calls.append((sweep, course, *copies))

    monkeypatch.setattr(gradient_kernels, "on_cpu", recorded)
    jax.clear_caches()
    with jax.default_device(jax.devices("cpu")[0]):
        yield calls


def awkward(dtype):
    """Noise; ties with gaps inside and at the end; and a series that is nothing but a gap."""
    x = noise(3, 110).astype(dtype)
    x[1] = np.round(4 * x[1]) + np.where(np.arange(110) % 2, 0, noise(110, seed=1))
    x[1, [0, 30, 31, 77]] = x[1, -5:] = x[2] = np.nan
    return x


def derivatives(case, x, kernels):
    """The values, their change along one direction, and a gradient by each argument."""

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

    with ge.use_kernels(kernels):
        return jax.jit(all_three)(x, x.dtype.type(0.6), x.dtype.type(0.3))


def assert_close(found, expected, error):
    for one, other in zip(found, expected, strict=True):
        assert np.isfinite(other).all()
        assert_allclose(one, other, atol=error * np.abs(other).max() + error**2, rtol=0)


@pytest.mark.parametrize(
    ("case", "dtype"), [*((case, "float64") for case in CASES), ("fuzzy", "float32")]
)
def test_the_kernels_agree_with_array_code(case, dtype, sweeps_run):
    expected = derivatives(case, awkward(dtype), kernels=False)
    assert not sweeps_run and expected[2].any()
    found = derivatives(case, awkward(dtype), kernels=True)
    assert_close(found, expected, 1e-10 if dtype == "float64" else 2e-4)
    assert {sweep.mode for sweep, *_ in sweeps_run} == {COUNT, PUSH, PULL}


@pytest.mark.parametrize(
    ("case", "dtype"),
    [("rcmse", "float64"), ("cross", "float64"), ("fuzzy", "float32"), ("slopes", "float32")],
)
def test_a_card_agrees_with_the_cpu(case, dtype, sweeps_run, cupy, cuda_limits):
    """JAX's part is played by hand, in several pieces, stacks and runs."""
    jax.block_until_ready(derivatives(case, awkward(dtype), kernels=True))
    launches = cuda_limits("gradients", PIECE_VALUES=1, FLUSH=3)
    for sweep, course, expected, inputs in sweeps_run:
        with cupy.cuda.Stream(non_blocking=True) as stream:
            outs = [cupy.full_like(cupy.asarray(x), np.nan) for x in expected]
            context, sent = SimpleNamespace(stream=stream.ptr), map(cupy.asarray, inputs)
            gradient_kernels.on_cuda(sweep, course, settings.Settings(), context, outs, *sent)
            assert_close([x.get() for x in outs], expected, 1e-10 if dtype == "float64" else 1e-4)
    assert len(launches) >= 9


@pytest.mark.parametrize("measure", [ge.sample_entropy, ge.slope_entropy])
def test_long_series_in_float32_on_any_number_of_threads(measure):
    """They span several tiles and runs, and a row of pairs is cut into parts."""
    x, both = noise(2, 4500), jax.value_and_grad(lambda x: smooth(measure)(x).sum())
    with ge.use_threads(1):
        alone = both(x.astype(np.float32))
    with ge.use_threads(3):
        assert_allclose(both(x.astype(np.float32))[1], alone[1], atol=1e-9)
    jax.config.update("jax_disable_most_optimizations", False)  # or the oracle takes seconds
    with ge.use_kernels(False):
        assert_close(alone, both(x), 1e-4)


def test_transformations_compose():
    x, relaxed = noise(2, 3, 24), smooth(partial(ge.sample_entropy, r=0.6))

    def several(x):
        def along(x):
            return jax.jvp(relaxed, [x], [jnp.cos(x)])[1]

        def looped(x):
            return jax.lax.scan(lambda total, row: (total + relaxed(row), None), 0.0, x)[0]

        inner = jax.vmap(jax.grad(jax.checkpoint(relaxed)))
        return (
            jax.vmap(inner, in_axes=1)(x),
            jax.grad(lambda x: jax.vmap(relaxed)(x).sum())(x),
            jax.jacfwd(relaxed)(x[0, 0]),
            jax.grad(along)(x[0, 0]),
            jax.grad(lambda x: (jax.grad(looped)(x) ** 2).sum())(x[0]),
        )

    found = jax.jit(several)(x)
    with ge.use_kernels(False):
        assert_close(found, jax.jit(several)(x), 1e-10)


def test_without_kernels_a_gradient_can_be_exported():
    x, gradient = noise(30), jax.jit(jax.grad(ge.differentiable(ge.slope_entropy)))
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
