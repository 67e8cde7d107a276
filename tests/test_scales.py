"""Every measure at many scales, the statistics, and the compressor paper's weighted forms."""

from functools import partial

import naive
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import P, awkward, noise, with_gaps

import gpuentropy as ge

SCALES = [3, 1]
ORACLES = {
    "sample": (
        partial(ge.sample_entropy, r=0.7),
        lambda y, scale, mean, sigma: naive.match_counts(y, scale * (0.7 * sigma)),
        naive.log_ratio,
    ),
    "tolerance": (
        partial(ge.sample_entropy, m=1, tolerance=1, delay=2),
        lambda y, scale, mean, sigma: naive.match_counts(y, scale, m=1, delay=2),
        naive.log_ratio,
    ),
    "approximate": (
        partial(ge.approximate_entropy, r=0.7),
        lambda y, scale, mean, sigma: naive.approximate_entropy(y, scale * (0.7 * sigma)),
        float,
    ),
    "fuzzy": (
        partial(ge.fuzzy_entropy, tolerance=0.7, power=1),
        lambda y, scale, mean, sigma: naive.similarity_sums(y, scale * 0.7, power=1),
        naive.log_ratio,
    ),
    "slope": (
        partial(ge.slope_entropy, gamma=0.7, weighted=True, reverse=True),
        lambda y, scale, mean, sigma: naive.slope_histogram(
            y, scale * (0.001 * sigma), scale * (0.7 * sigma), weighted=True
        ),
        partial(naive.pattern_entropy, size=25, reverse=True),
    ),
    "permutation": (
        partial(ge.permutation_entropy, m=3, delay=2),
        lambda y, scale, mean, sigma: naive.permutation_histogram(y, 3, 2),
        partial(naive.pattern_entropy, size=6),
    ),
    "dispersion": (
        partial(ge.dispersion_entropy, m=2, classes=3),
        lambda y, scale, mean, sigma: naive.dispersion_histogram(y / scale, mean, sigma, 2, 3),
        partial(naive.pattern_entropy, size=9),
    ),
}
WAYS = [
    {"method": "plain"},
    {"method": "composite", "offsets": "full", "rescale": True},
    {"method": "refined"},
]
MORE_WAYS = [
    {"method": "plain", "rescale": True},
    {"method": "composite"},
    {"method": "refined", "offsets": "full"},
    {"method": "refined", "rescale": True},
]


def check(call, name, way, gaps):
    measure, count, formula = ORACLES[name]
    if name == "approximate" and way["method"] == "refined":
        way = {**way, "method": "composite"}
    x = with_gaps(awkward(46)) if gaps else awkward(46)
    expected = [naive.multiscale(count, formula, row, SCALES, **way) for row in x]
    policy = "omit" if gaps else "propagate"
    values = call(partial(ge.multiscale, measure), x, scales=SCALES, nan_policy=policy, **way)
    assert_allclose(values, expected, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize(
    ("way", "gaps"), list(zip(WAYS, [False, True, False], strict=True)), ids=str
)
def test_on_every_backend(backend, name, way, gaps):
    check(backend, name, way, gaps)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("way", WAYS + MORE_WAYS, ids=str)
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("kernels", [False, True])
def test_every_way_on_numpy(name, way, gaps, kernels):
    with ge.use_kernels(kernels):
        check(lambda measure, x, **options: measure(x, **options), name, way, gaps)


@pytest.mark.parametrize("method", ["plain", "composite", "refined"])
def test_more_patterns_than_vectors(backend, method):
    x = awkward(90)[[0, 1, 5]]
    expected = [
        naive.multiscale(
            lambda y, *_: naive.permutation_histogram(y, 7),
            partial(naive.pattern_entropy, size=5040, reverse=True),
            row,
            [1, 4],
            method,
        )
        for row in x
    ]
    measure = partial(ge.multiscale, ge.permutation_entropy, m=7, reverse=True)
    counter = "array" if backend.counter == "cuda" else None
    assert_allclose(backend(measure, x, scales=[1, 4], method=method, counter=counter), expected)


@pytest.mark.parametrize("seed", range(8))
def test_kernels_agree_with_array_operations_on_windows_of_real_size(seed):
    x = awkward(np.random.default_rng(seed).integers(1000, 2500), seed)[[0, 1, 3, 6]]
    options = {
        "scales": [2, 3, 7, 20, 33],
        "m": 1 + seed % 3,
        "offsets": ("equal", "full")[seed % 2],
    }
    options |= {"tolerance": 1} if seed < 4 else {"r": 0.15}
    with ge.use_kernels(False):
        expected = ge.cmse(x, **options)
    assert_allclose(ge.cmse(x, **options), expected, rtol=1e-13)


@pytest.mark.parametrize("way", WAYS + MORE_WAYS, ids=str)
@pytest.mark.parametrize("n", [4096, 4097, 4120, 9001])  # around the CPU's blocks of 4096 vectors
def test_patterns_of_long_series(way, n):
    x = with_gaps(awkward(n)[:2])
    options = {"scales": [1, 2, 7], "delay": 2, "nan_policy": "omit", **way}
    for measure in (partial(ge.slope_entropy, weighted=True), ge.permutation_entropy):
        with ge.use_kernels(False):
            expected = ge.multiscale(measure, x, **options)
        assert_allclose(ge.multiscale(measure, x, **options), expected, rtol=1e-12)


def test_scales_in_several_stages_and_stacks(backend, monkeypatch, request):
    from gpuentropy.backends import steps

    x = noise(2, 61)
    expected = [ge.cmwrsle(x, scales=[scale])[:, 0] for scale in (7, 2, 2, 4, 1, 3)]
    monkeypatch.setattr(steps, "MOST_COUNTS", 260)
    if backend.counter == "cuda":
        cuda_limits = request.getfixturevalue("cuda_limits")
        cuda_limits("stack", MOST_LEVELS=3)
        cuda_limits("histograms.in_shared_memory", PRIVATE_BYTES=0)
    steps.stages.cache_clear()
    assert_allclose(backend(ge.cmwrsle, x, scales=[7, 2, 2, 4, 1, 3]).T, expected)
    steps.stages.cache_clear()


@pytest.mark.parametrize("measure", [ge.rcmse, ge.cmse, ge.mse, ge.cmwrsle, ge.wrcmse])
def test_padding_serves_unequal_lengths(backend, measure):
    x = noise(3, 50)
    x[0, 41:], x[1, 45:] = np.nan, np.nan
    options = {"scales": [3]} if measure is ge.cmwrsle else {"scales": [3], "r": 0.6}
    expected = [measure(row[np.isfinite(row)], **options) for row in x]
    assert_allclose(backend(measure, x, nan_policy="omit", **options), expected)


@pytest.mark.parametrize("gaps", [False, True])
def test_statistics(backend, gaps):
    x = np.delete(awkward(46), 2, axis=0)
    x = with_gaps(x) if gaps else x
    expected = [
        naive.multiscale(lambda y, scale, *_: naive.statistics(y / scale), np.array, row, SCALES)
        for row in x
    ]
    policy = "omit" if gaps else "propagate"
    values = backend(ge.multiscale_statistics, x, scales=SCALES, nan_policy=policy)
    assert_allclose(values, expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("rescale", [False, True])
def test_the_offsets_of_a_constant_share_one_pattern(backend, rescale):
    measure = partial(ge.multiscale, ge.dispersion_entropy, method="refined", offsets="full")
    x = noise(12, 1) * np.ones(45)
    assert_array_equal(backend(measure, x, scales=[4, 6], rescale=rescale), 0)


def test_a_partial_keeps_its_axis():
    x, down = noise(40, 40), partial(ge.slope_entropy, axis=0)
    expected = ge.multiscale(ge.slope_entropy, x.T, scales=[2, 1])
    assert_array_equal(ge.multiscale(down, x, scales=np.array([2, 1])), expected)


def test_statistics_of_a_constant(backend):
    values = backend(ge.multiscale_statistics, np.full(30, -0.1), scales=[3])
    assert_allclose(values, [[np.nan, 0.1, np.nan, 1, 1, 1]])


@pytest.mark.parametrize("weights", [None, {"kurtosis": 3, "crest_factor": 1, "skewness": 0}])
def test_wrcmse(backend, weights):
    x = noise(2, 60) + 1
    shares = np.array([(weights or {"rms": 1}).get(name, 0) for name in ge.STATISTICS])
    expected = ge.rcmse(x, scales=2, r=0.5) * (ge.multiscale_statistics(x, scales=2) @ shares)
    values = backend(ge.wrcmse, x, scales=2, r=0.5, weights=weights)
    assert_allclose(values, expected / shares.sum())


def test_a_statistic_without_weight_cannot_spoil_wrcmse():
    assert_array_equal(ge.wrcmse(np.ones(30), scales=2, weights={"rms": 1, "kurtosis": 0}), 0)


@pytest.mark.parametrize("options", [{}, {"m": 1, "strict": True}, {"m": 3, "delay": 2}], ids=str)
def test_wmse(backend, options):
    x = awkward(46)
    expected = [
        naive.multiscale(
            lambda y, scale, *_: naive.match_counts(y, scale, weighted=True, **options),
            naive.log_ratio,
            row,
            SCALES,
            "plain",
        )
        for row in np.delete(x, 2, axis=0)
    ]
    values = backend(ge.wmse, x, scales=SCALES, tolerance=1, **options)
    assert_allclose(np.delete(values, 2, axis=0), expected, atol=1e-9)
    assert np.isnan(values[2]).all()  # a constant has no variance to weigh by


def test_wmse_around_gaps(backend):
    x = with_gaps(noise(3, 46))
    expected = [naive.log_ratio(naive.match_counts(row, 1, weighted=True)) for row in x]
    values = backend(ge.wmse, x, scales=1, tolerance=1, nan_policy="omit")
    assert_allclose(values[:, 0], expected)


@pytest.mark.parametrize("way", [{"method": "plain"}, {}, {"offsets": "full"}], ids=str)
def test_any_other_function(way):
    x = noise(47, 2)
    expected = [
        naive.multiscale(lambda y, scale, *_: np.std(y / scale, ddof=1), float, row, [4, 1], **way)
        for row in x.T
    ]
    values = ge.multiscale(np.std, x, scales=[4, 1], rescale=True, axis=0, ddof=1, **way)
    assert_allclose(values, expected)


@pytest.mark.parametrize("library", ["numpy", "cupy", "jax.numpy"])
def test_coarse_grain_and_sliding_windows(library):
    xp = pytest.importorskip(library)
    x = xp.asarray(np.array([P, P[::-1]], np.uint8).T * 20)
    means, windows = ge.coarse_grain(x, 5, axis=0), ge.sliding_windows(x, 10, hop=4, axis=0)
    assert type(means) is type(windows) is type(x)
    assert_allclose(means.tolist()[0], np.array(naive.block_sums(np.array(P, float), 5)) * 4)
    assert windows.tolist()[0] == [[20 * p for p in P[k : k + 10]] for k in (0, 4, 8, 12)]
    assert ge.sliding_windows(x, 10, axis=0).shape == (2, 2, 10)
