"""Measures under JAX's transformations."""

import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import watch_counters
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise

import gpuentropy as ge

pytestmark = pytest.mark.gpu

X = noise(2, 3, 80).astype(np.float32)
MEASURES = {
    "wrcmse": partial(ge.wrcmse, scales=2, r=0.5),
    "cmwrsle": partial(ge.cmwrsle, scales=2),
    "counts": lambda x: ge.match_counts(x, r=0.5).length_m,
    "approximate": ge.approximate_entropy,
    "cross": lambda x: ge.cross_sample_entropy(x, X[0, 0], r=0.5),
}
both_ways = pytest.mark.parametrize("kernels", [True, False], ids=["kernels", "arrays"])


@both_ways
@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_jit_and_nested_vmap(measure, kernels):
    with ge.use_kernels(kernels):
        values = jax.jit(jax.vmap(jax.vmap(measure), in_axes=1, out_axes=1))(X)
    assert values.dtype in (np.float32, np.int32)
    assert_allclose(values, measure(X), rtol=1e-5)


@both_ways
def test_traced_thresholds(kernels):
    r = jnp.array([0.3, -1, np.nan, 0.6])
    with ge.use_kernels(kernels):
        values = jax.jit(jax.vmap(lambda r: ge.sample_entropy(X[0], r=r)))(r)
        crossed = jax.jit(lambda delta: ge.slope_entropy(X[0, 0], delta=delta))(jnp.array([0.5, 2]))
    assert_allclose(values[::3], ge.sample_entropy(X[0], r=[[0.3], [0.6]]), rtol=1e-5)
    assert np.isnan(values[1:3]).all()
    assert_allclose(crossed, [ge.slope_entropy(X[0, 0], delta=0.5), np.nan], rtol=1e-5)


def test_traced_weights():
    weigh = jax.jit(lambda w: ge.wrcmse(X[0], scales=2, r=0.5, weights={"rms": 1, "kurtosis": w}))
    expected = ge.wrcmse(X[0], scales=2, r=0.5, weights={"rms": 1, "kurtosis": 2})
    assert_allclose(weigh(2.0), expected, rtol=1e-5)
    assert np.isnan(weigh(-0.5)).all()


def test_concrete_thresholds_raise_inside_jit():
    negative = jnp.array(-1.0)
    with pytest.raises(ValueError, match="0 or more"):
        jax.jit(lambda x: ge.sample_entropy(x, r=negative))(X)
    with pytest.raises(TypeError, match="tracing"):
        jax.jit(partial(ge.sample_entropy, nan_policy="raise"))(X)


def test_use_kernels_reaches_a_function_that_is_already_compiled():
    compiled = jax.jit(partial(ge.sample_entropy, r=0.41))
    assert "callback" in compiled.lower(X).as_text()
    with ge.use_kernels(False):
        assert "callback" not in compiled.lower(X).as_text()
    assert "callback" in compiled.lower(X).as_text()


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="for JAX on the CPU")
def test_kernels_get_jax_own_buffer_and_the_thread_limit(monkeypatch):
    from gpuentropy.backends import numpy
    from gpuentropy.core import settings

    seen, real = [], numpy.run

    def run(job, signals, parameters):
        seen.append((signals[0].ctypes.data, settings.thread_count()))
        return real(job, signals, parameters)

    monkeypatch.setattr(numpy, "run", run)
    x = jnp.asarray(X)
    with ge.use_threads(5):
        jax.jit(jax.vmap(ge.sample_entropy))(x).block_until_ready()
    assert seen == [(x.unsafe_buffer_pointer(), 5)]


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
def test_export(measure):
    with ge.use_kernels(False):
        exported = jax.export.export(jax.jit(measure), platforms=["cpu", "cuda", "tpu"])(X)
    assert_allclose(exported.call(X), measure(X), rtol=1e-5)


def test_the_bridge_to_cupy(cupy, cards, monkeypatch):
    """JAX's part is played by hand. With a GPU, every other test takes this bridge."""
    from gpuentropy.backends import callbacks
    from gpuentropy.core import dispatch, settings

    def lent(x):
        return SimpleNamespace(
            __cuda_array_interface__=x.__cuda_array_interface__ | {"stream": None},
            __dlpack_device__=x.__dlpack_device__,
        )

    jobs = []
    with monkeypatch.context() as patch:
        patch.setattr(dispatch, "run", lambda job, *_: jobs.append(job))
        ge.rcmse(X, scales=2)
    with cupy.cuda.Device(1), cupy.cuda.Stream(non_blocking=True) as stream:
        out, x, r = map(cupy.asarray, (np.zeros((3, 2), np.float32), X[0], np.float32([0.5])))
    with watch_counters() as ran:
        context = SimpleNamespace(stream=stream.ptr)
        callbacks.on_cuda(jobs[0], settings.Settings(), context, lent(out), [lent(x)], [lent(r)])
    assert ran == {"cuda"}
    assert_allclose(out.get(stream), ge.rcmse(X[0], scales=2, r=0.5), rtol=1e-5)


def test_without_x64_entropies_are_right_where_counts_would_overflow():
    x = jnp.zeros(70_000).at[-1].set(1)
    with pytest.raises(ValueError, match=r"65,538 samples.*jax_enable_x64"):
        ge.match_counts(x)
    assert ge.match_counts(x[:65_538]).length_m == 65_536 * 65_535 // 2
    expected = np.log(69_998 / 69_996)
    assert_allclose(ge.sample_entropy(x), expected, rtol=1e-5)
    with ge.use_kernels(False):
        assert int(ge.match_counts(x[:65_537]).length_m) == 65_535 * 65_534 // 2
        assert_allclose(ge.sample_entropy(x), expected, atol=1e-6)


def test_bfloat16_and_integers():
    x = np.round(X[0, 0] * 10)
    for dtype in (jnp.bfloat16, jnp.int8):
        values = ge.rcmse(jnp.asarray(x, dtype), scales=3, tolerance=5)
        assert_array_equal(values, ge.rcmse(x, scales=3, tolerance=5))


SHARDED = """
import jax, numpy as np, gpuentropy as ge
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)
x = np.random.default_rng(0).normal(size=(4, 600)).astype(np.float32)
mesh, rows = jax.sharding.Mesh(jax.devices(), ["rows"]), jax.P("rows")
sharded = jax.device_put(x, jax.NamedSharding(mesh, rows))
for kernels in (True, False):
    with ge.use_kernels(kernels):
        each = jax.shard_map(ge.sample_entropy, mesh=mesh, in_specs=rows, out_specs=rows)
        for values in (jax.jit(each)(sharded), ge.sample_entropy(sharded)):
            np.testing.assert_allclose(values, ge.sample_entropy(x), rtol=1e-5)
assert len({str(shard.index) for shard in values.addressable_shards}) == 2
"""


def test_sharding():
    subprocess.run([sys.executable, "-c", SHARDED], check=True)
