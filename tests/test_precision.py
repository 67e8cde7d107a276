"""Samples and thresholds that a careless conversion to floats would change."""

import tracemalloc
from functools import partial

import jax
import jax.numpy as jnp
import naive
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.estimators import EntropyFeatures, WeightedRCMSE

STEPS = np.round(5 * noise(2, 200)).astype(np.int64)
TENTHS = np.round(noise(400), 1).astype(np.float32)
MEASURES = {
    "sample": ge.sample_entropy,
    "approximate": ge.approximate_entropy,
    "fuzzy": ge.fuzzy_entropy,
    "permutation": ge.permutation_entropy,
    "dispersion": ge.dispersion_entropy,
    "cmwrsle": partial(ge.cmwrsle, scales=3),
    "rcmse": partial(ge.rcmse, scales=3),
    "cross": lambda x: ge.cross_sample_entropy(x[0], x[1]),
}
every_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
both_ways = pytest.mark.parametrize("kernels", [True, False], ids=["kernels", "arrays"])


@every_measure
@pytest.mark.parametrize("offset", [np.int64(-17 * 10**17), np.uint64(2**64 - 99)], ids=str)
def test_an_offset_past_float64_s_integers_changes_nothing(backend, measure, offset):
    x = (STEPS + 40).astype(offset.dtype) + offset
    assert_allclose(backend(measure, x), measure(STEPS), rtol=1e-9)


def test_statistics_keep_a_large_integer_offset(backend):
    found = backend(ge.multiscale_statistics, STEPS + 2**60, scales=2)
    assert_allclose(found[..., [0, 2]], ge.multiscale_statistics(STEPS, scales=2)[..., [0, 2]])
    assert_allclose(found[..., [1, 3, 4, 5]], np.broadcast_to([2.0**60, 1, 1, 1], (2, 2, 4)))


def test_large_integers_through_every_interface():
    x, expected = STEPS + 2**60, ge.permutation_entropy(STEPS)
    assert_array_equal(ge.permutation_entropy(x.tolist()), expected)
    assert_array_equal(ge.permutation_entropy(pd.DataFrame(x), axis=1), expected)
    assert_array_equal(ge.extract(list(x), "permutation_entropy").permutation_entropy, expected)
    assert_array_equal(EntropyFeatures("permutation_entropy").fit_transform(x)[:, 0], expected)
    hidden = STEPS > [[7], [-99]]
    values = ge.permutation_entropy(np.ma.masked_where(hidden, x * ~hidden), nan_policy="omit")
    gapped = np.where(hidden, np.nan, STEPS)
    assert_array_equal(values, ge.permutation_entropy(gapped, nan_policy="omit"))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: ge.sample_entropy(np.append(x, 0)),
        lambda x: ge.rcmse(np.append(x - 2**60, 2**51), scales=4),
        lambda x: ge.cross_sample_entropy(x, x * 1.0),
        lambda x: ge.sample_entropy(pd.Series(x, dtype="Int64")),
        lambda x: ge.coarse_grain(x, 2),
        lambda x: ge.extract(x, "sample_entropy", preprocess=abs),
        lambda x: WeightedRCMSE().fit([x, x], [0, 1]),
        lambda x: ge.differentiable(ge.sample_entropy)(x),
    ],
)
def test_integers_that_must_be_rounded_are_refused(call):
    with pytest.raises(ValueError, match="cannot compare exactly"):
        call(STEPS[0] + 2**60)


@every_measure
@both_ways
@pytest.mark.slow
def test_int32_on_jax_without_float64(measure, kernels):
    with ge.use_kernels(kernels):
        values = jax.jit(measure)(jnp.asarray(STEPS + 2**30, np.int32))
    assert values.dtype == np.float32
    assert_allclose(values, measure(STEPS), rtol=2e-5)


@pytest.mark.slow
def test_int32_of_any_range_on_jax():
    x = jnp.asarray(STEPS + 2**30, np.int32).at[0, 9].set(0)
    expected = ge.permutation_entropy(np.asarray(x))
    assert_allclose(ge.permutation_entropy(x), expected, rtol=1e-6)
    assert np.isfinite(ge.differentiable(ge.permutation_entropy, value="smooth")(x)).all()
    with ge.use_kernels(False):
        assert_allclose(jax.jit(ge.permutation_entropy)(x), [np.nan, expected[1]], rtol=1e-6)
        with pytest.raises(ValueError, match="set jax_enable_x64"):
            ge.permutation_entropy(x)


@pytest.mark.parametrize("x64", [False, True])
@pytest.mark.parametrize("size", [0.1, 0.7, np.array([0.1, 0.2])], ids=str)
def test_thresholds_are_not_rounded_to_the_nearest_float32(backend, x64, size):
    """The nearest is above 0.1 and below 0.7."""
    x = TENTHS if np.max(size) < 0.7 else np.float32(0.7) * np.sign(TENTHS)  # exact differences
    with jax.enable_x64(x64):
        for strict in (False, True):
            counts = backend(ge.match_counts, x, tolerance=size, strict=strict)
            expected = [
                naive.match_counts(x.astype(float), t, strict=strict) for t in np.ravel(size)
            ]
            assert_array_equal(counts.reshape(-1, 2), expected)
        slopes = partial(ge.slope_counts, delta=size, gamma=1.25, standardize=False)
        assert_array_equal(backend(slopes, x), slopes(x.astype(float)))


@both_ways
def test_a_traced_float64_threshold_with_float32_samples(kernels):
    with jax.enable_x64(True), ge.use_kernels(kernels):
        counts = jax.jit(lambda t: ge.match_counts(TENTHS, tolerance=t))(jnp.float64(0.1))
    assert_array_equal(counts, naive.match_counts(TENTHS.astype(float), 0.1))


@every_measure
@pytest.mark.parametrize(("dtype", "exponent"), [(np.float64, -1074), (np.float32, -149)])
@pytest.mark.parametrize("above_the_least", [0, 21])
def test_subnormal_series(backend, measure, dtype, exponent, above_the_least):
    x = np.ldexp(STEPS.astype(dtype), exponent + above_the_least)
    assert_allclose(backend(measure, x), measure(STEPS), rtol=2e-5)


def test_a_decay_into_subnormals_keeps_its_order(backend):
    x = (0.01 * np.sin(np.arange(400.0)) * 0.78 ** np.arange(400)).astype(np.float32)
    assert_allclose(backend(ge.permutation_entropy, x), ge.permutation_entropy(x), rtol=1e-5)


@pytest.mark.parametrize("measure", [ge.sample_entropy, ge.approximate_entropy, ge.fuzzy_entropy])
def test_long_templates_take_little_memory(measure):
    x = noise(3000 if measure is ge.fuzzy_entropy else 100_000)
    measure(x[:1100], m=1000)
    tracemalloc.start()
    measure(x, m=1000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6
