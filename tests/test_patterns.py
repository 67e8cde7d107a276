"""Slope, permutation and dispersion entropy against the oracle, on every backend."""

import itertools
import math
from functools import partial

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import awkward, noise, with_gaps

import gpuentropy as ge

FORMULAS = [
    {},
    {"base": 2},
    {"normalize": True},
    {"reverse": True},
    {"reverse": True, "normalize": True},
]
CASES = [
    (ge.slope_entropy, {"m": 2}),
    (ge.slope_entropy, {"m": 3}),
    (ge.slope_entropy, {"m": 4, "delay": 2}),
    (ge.slope_entropy, {"m": 12}),
    (ge.slope_entropy, {"m": 16}),
    (ge.permutation_entropy, {"m": 2}),
    (ge.permutation_entropy, {"m": 3, "delay": 3}),
    (ge.permutation_entropy, {"m": 5}),
    (ge.permutation_entropy, {"m": 14}),
    (ge.dispersion_entropy, {"m": 1, "classes": 20}),
    (ge.dispersion_entropy, {"m": 3, "classes": 6}),
    (ge.dispersion_entropy, {"m": 2, "classes": 5, "delay": 2}),
    (ge.dispersion_entropy, {"m": 9, "classes": 3}),
]


def oracle(measure, x, **options):
    """The histogram of one series, and the number of possible patterns."""
    sigma, m = naive.spread(x), options["m"]
    if measure is ge.slope_entropy:
        return naive.slope_histogram(x, 0.001 * sigma, sigma, **options), 5 ** (m - 1)
    if measure is ge.permutation_entropy:
        return naive.permutation_histogram(x, **options), math.factorial(m)
    mean = x[np.isfinite(x)].mean()
    return naive.dispersion_histogram(x, mean, sigma, **options), options["classes"] ** m


@pytest.mark.parametrize(
    ("measure", "options"), CASES, ids=lambda x: getattr(x, "__name__", str(x))
)
@pytest.mark.parametrize(
    ("weighted", "gaps"), [(False, False), (True, False), (False, True), (True, True)]
)
def test_entropies(backend, measure, options, weighted, gaps):
    x = with_gaps(awkward(70)) if gaps else awkward(70)
    histograms = [oracle(measure, row, weighted=weighted, **options) for row in x]
    sparse_on_gpu = backend.counter == "cuda" and histograms[0][1] > 256
    options = {**options, "weighted": weighted, "nan_policy": "omit" if gaps else "propagate"}
    values = backend(measure, x, counter="array" if sparse_on_gpu else None, **options)
    assert_allclose(values, [naive.pattern_entropy(*h) for h in histograms], atol=1e-12)


@pytest.mark.parametrize("formula", FORMULAS, ids=str)
@pytest.mark.parametrize("m", [3, 12])
def test_formulas(formula, m):
    x = awkward(70)
    expected = [naive.pattern_entropy(*oracle(ge.slope_entropy, row, m=m), **formula) for row in x]
    assert_allclose(ge.slope_entropy(x, m=m, **formula), expected, atol=1e-12)


def test_more_patterns_than_an_integer_can_number(backend):
    x = awkward(90)
    expected = [naive.pattern_entropy(*oracle(ge.permutation_entropy, row, m=25)) for row in x]
    assert_allclose(backend(ge.permutation_entropy, x, m=25, counter="array"), expected, atol=1e-12)


@pytest.mark.parametrize("m", [2, 3, 5])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("delta", "gamma"), [(0, 0), (1, 2), (0.5, np.inf)])
def test_slope_counts_with_differences_on_the_thresholds(backend, m, weighted, delta, gamma):
    x = awkward(40)[:4]
    patterns = list(itertools.product(range(-2, 3), repeat=m - 1))
    histograms = [naive.slope_histogram(row, delta, gamma, m, weighted=weighted) for row in x]
    options = {"m": m, "delta": delta, "gamma": gamma, "weighted": weighted}
    counts = backend(ge.slope_counts, x, standardize=False, **options)
    assert counts.dtype == (np.float64 if weighted else np.int64)
    assert_allclose(counts, [[histogram[p] for p in patterns] for histogram in histograms])


@pytest.mark.parametrize("n", [3, 255, 256, 257, 1000, 2048, 2049, 2051])  # the GPU's edges
def test_lengths(backend, n):
    x = noise(n)
    expected = naive.pattern_entropy(*oracle(ge.slope_entropy, x, m=3, weighted=True))
    assert_allclose(backend(ge.slope_entropy, x, weighted=True), expected, atol=1e-12)


@pytest.mark.parametrize(
    "limits", [{"SEGMENT": 60, "OVERLAP": 35}, {"PRIVATE_BYTES": 0}], ids=["segments", "stack"]
)
@pytest.mark.parametrize(
    "way",
    [{"method": "plain"}, {"method": "refined"}, {"offsets": "full", "rescale": True}],
    ids=str,
)
def test_rows_that_the_gpu_takes_in_parts(cupy, cuda_limits, limits, way):
    launched = cuda_limits("histograms.in_shared_memory", **limits)
    x = with_gaps(noise(2, 270))
    options = {"scales": [1, 3, 7], "delay": 2, "nan_policy": "omit", **way}
    for measure in (partial(ge.slope_entropy, weighted=True), ge.permutation_entropy):
        values = ge.multiscale(measure, cupy.asarray(x), **options).get()
        with ge.use_kernels(False):
            assert_allclose(values, ge.multiscale(measure, x, **options))
    assert len(launched) == (2 if "SEGMENT" in limits else 0)


def test_a_sample_on_the_mean_takes_the_upper_class(backend):
    x = np.array([0, 1, 2, 1, 1, 0, 2])
    expected = -(2 / 7 * math.log(2 / 7) + 5 / 7 * math.log(5 / 7))
    assert_allclose(backend(ge.dispersion_entropy, x, m=1, classes=2), expected)


def test_thresholds_for_each_series(backend):
    x, gammas = noise(3, 50), np.array([0.5, 1, 2])
    expected = [ge.slope_counts(row, gamma=gamma) for row, gamma in zip(x, gammas, strict=True)]
    assert_array_equal(backend(ge.slope_counts, x, gamma=backend.asarray(gammas)), expected)


@pytest.mark.parametrize("seed", range(24))
def test_random_cases_on_a_gpu(cupy, seed):
    """Whole rows and segments, with chains of every length, against array code on the host."""
    rng = np.random.default_rng(seed)
    measure, options = CASES[[1, 2, 6, 7, 10, 11][seed % 6]]
    length = rng.choice([rng.integers(300, 2049), 2048, rng.integers(2049, 5000)])
    options = options | FORMULAS[seed % 5] | {"weighted": seed % 4 < 2, "nan_policy": "omit"}
    options |= {"delay": [1, 2, 40, 3][seed // 6], "offsets": rng.choice(["equal", "full"]).item()}
    options["method"] = rng.choice(["plain", "composite", "refined"]).item()
    largest = min(length // (options["m"] * options["delay"] + 1), 50)
    options["scales"] = np.unique(rng.integers(1, largest + 1, 4)).tolist()
    x = np.vstack([with_gaps(awkward(length, seed))[[0, 1, 2, 6]], np.full(length, np.nan)])
    with ge.use_kernels(False):
        expected = ge.multiscale(measure, x, **options)
    assert_allclose(ge.multiscale(measure, cupy.asarray(x), **options).get(), expected, atol=1e-12)


@pytest.mark.parametrize("classes", [2, 4])
def test_both_zeros_are_on_a_cut_point_of_zero(backend, classes):
    x = np.array([-0.0, 0.0, 1, -1, 0.0, -0.0, -0.0, 2, -2])
    options = {"m": 2, "classes": classes}
    expected = naive.pattern_entropy(*oracle(ge.dispersion_entropy, x, **options))
    assert_allclose(backend(ge.dispersion_entropy, x, **options), expected)
    counts = backend(ge.slope_counts, x, m=2, delta=0, gamma=1, standardize=False)
    assert counts.tolist() == [2, 0, 3, 2, 1]
