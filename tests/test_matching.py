"""Sample, cross, approximate and fuzzy entropy against the oracle, on every backend."""

from functools import partial

import naive
import numpy as np
import pytest
from conftest import NO_CUPY
from numpy.testing import assert_allclose, assert_array_equal
from signals import P, awkward, noise, with_gaps

import gpuentropy as ge
from gpuentropy.kernels.cpu import matches, similarities

OPTIONS = [
    {"m": 1},
    {"m": 2},
    {"m": 2, "strict": True},
    {"m": 2, "delay": 3},
    {"m": 3, "delay": 2, "strict": True},
    {"m": 5},
]


def each(oracle, x, *arguments, **options):
    return np.array([oracle(row, *arguments, **options) for row in x])


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_counts(backend, options):
    x, tolerances = awkward(45), np.array([[0], [1], [np.inf]])
    counts = backend(ge.match_counts, x, tolerance=tolerances, **options)
    assert counts.dtype == np.int64
    assert_array_equal(counts, [each(naive.match_counts, x, t, **options) for [t] in tolerances])


@pytest.mark.parametrize("m", range(1, 41))
def test_every_m(backend, m):
    if backend.library == "jax" and not backend.kernels and m % 13 != 1:
        pytest.skip("the same code as on NumPy, and each m compiles anew")
    x = awkward(m + 24)[[2, 5]]
    counts = backend(ge.match_counts, x, m=m, tolerance=0.2)
    assert counts.all()
    assert_array_equal(counts, each(naive.match_counts, x, 0.2, m))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_shortest_series(backend, options):
    x = awkward(options["m"] * options.get("delay", 1) + 2)
    expected = each(naive.match_counts, x, 1, **options)
    assert_array_equal(backend(ge.match_counts, x, tolerance=1, **options), expected)


TILE_EDGES = [
    *(15, 16, 17, 18, 19),  # the CPU's 16 lanes
    *(31, 32, 33, 34, 62, 63),  # the GPU's strips of 32 - m
    *(255, 256, 257, 258),  # its chunks of 128, and the array counter's 128 diagonals
    *(700, 701),  # where the CPU starts to sort
    *(801, 803, 1025, 1026, 1027, 1539),  # the bitsets' blocks of 512, for the wider tolerance
]


@pytest.mark.parametrize("n", TILE_EDGES)
def test_lengths_around_tiles(backend, n):
    x, tolerances = awkward(n)[:2], np.array([0.3, 3.0])
    expected = [naive.match_counts(row, t) for row, t in zip(x, tolerances, strict=True)]
    assert_array_equal(backend(ge.match_counts, x, tolerance=tolerances), expected)


@pytest.fixture
def all_series_long(monkeypatch):
    monkeypatch.setattr(matches, "SHORT_SERIES", 9)
    monkeypatch.setattr(matches, "LONG_SERIES", 8)
    monkeypatch.setattr(matches.by_rank, "TASK_STEPS", 1)
    if not NO_CUPY:
        monkeypatch.setattr("gpuentropy.kernels.cuda.matches.long_series.LONG_SERIES", 20)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_the_path_for_long_series(kernel_backend, all_series_long, options):
    x, tolerances = awkward(700), np.array([[0], [1], [np.inf]])
    counts = kernel_backend(ge.match_counts, x, tolerance=tolerances, **options)
    assert_array_equal(counts, [each(naive.match_counts, x, t, **options) for [t] in tolerances])


@pytest.fixture
def small_tiled_chunks(cuda_limits):
    """Every series goes to the GPU's sorted tiles, in several chunks and groups."""
    launched = cuda_limits("matches.sorted_tiles", LEAST_POINTS=50, CHUNK=70, LEAST_TILES=1)
    yield
    assert launched


@pytest.mark.parametrize(
    ("n", "m"), [(50, 2), (63, 2), (64, 2), (72, 2), (73, 1), (125, 2), (150, 4), (111, 16)]
)
def test_sorted_tiles(cupy, small_tiled_chunks, n, m):
    signed_zeros = 0.0 * noise(2, n) + (noise(2, n, seed=1) > 1) * np.sign(noise(2, n))
    x, strict = np.vstack([awkward(n), signed_zeros]), n % 2 == 1
    tolerances = np.array([0.3, 1, 0, 1, np.inf, 1, 0.5, 0, 1])
    pairs = zip(x, tolerances, strict=True)
    expected = [naive.match_counts(row, t, m, strict=strict) for row, t in pairs]
    counts = ge.match_counts(cupy.asarray(x), m=m, tolerance=tolerances, strict=strict)
    assert_array_equal(np.transpose([count.get() for count in counts]), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tiles_and_strips_share_the_scales(cupy, small_tiled_chunks, dtype):
    x = np.vstack([np.round(3 * noise(151)), np.full(151, np.nan)]).astype(dtype)
    options = {"scales": [1, 2, 4], "tolerance": 1, "offsets": "full"}
    assert_allclose(ge.rcmse(cupy.asarray(x), **options).get(), ge.rcmse(x, **options), rtol=1e-6)


def test_long_series_at_several_scales(kernel_backend, all_series_long):
    x = awkward(65)[:2]
    x = np.vstack([x, np.full(65, np.nan)])
    with ge.use_kernels(False):
        expected = ge.rcmse(x, scales=4, tolerance=1, offsets="full")
    assert_allclose(kernel_backend(ge.rcmse, x, scales=4, tolerance=1, offsets="full"), expected)


def test_long_series_on_the_cpu_for_the_other_measures(all_series_long):
    x, y = with_gaps(awkward(1200)), with_gaps(awkward(600, seed=1))
    options = {"tolerance": 1, "nan_policy": "omit"}
    assert_allclose(
        ge.approximate_entropy(x, **options), each(naive.approximate_entropy, x, 1), atol=1e-12
    )
    expected = [naive.cross_match_counts(a, b, 1) for a, b in zip(x, y, strict=True)]
    assert_array_equal(np.transpose(ge.cross_match_counts(x, y, **options)), expected)
    expected = [naive.log_ratio(naive.match_counts(row, 1, weighted=True)) for row in y[3:]]
    assert_allclose(ge.wmse(y[3:], scales=1, **options)[:, 0], expected)


@pytest.mark.parametrize(
    "n", [matches.LONG_SERIES - 1, matches.LONG_SERIES, 32768, 100_001, 100_002]
)
def test_lengths_around_crossovers(kernel_backend, n):
    """With few levels and a tolerance below their spacing, matching is equality."""
    x = np.random.default_rng(n).integers(0, 100, n)
    templates = np.lib.stride_tricks.sliding_window_view(x, 3) @ [10_000, 100, 1]
    repeats = [np.bincount(codes) for codes in (templates // 100, templates)]
    expected = [(k * (k - 1) // 2).sum() for k in repeats]
    assert_array_equal(kernel_backend(ge.match_counts, x, tolerance=0.5), expected)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("short", [0, matches.SHORT_SERIES], ids=["ranked", "rounded"])
def test_random_cases_on_the_cpu(seed, short, monkeypatch):
    monkeypatch.setattr(matches, "SHORT_SERIES", short)
    rng = np.random.default_rng(seed)
    m, delay = rng.integers(1, 5), rng.integers(1, 4)
    x = awkward(rng.integers(20, 400), seed) ** rng.choice([1, 9])
    x = with_gaps(x, seed) if seed % 2 else x
    tolerance = rng.choice([1e-9, 0.1, 1, 2.5])
    options = {"m": m, "delay": delay, "tolerance": tolerance, "nan_policy": "omit"}
    expected = each(naive.match_counts, x, tolerance, m, delay)
    assert_array_equal(np.transpose(ge.match_counts(x, **options)), expected)
    expected = each(naive.approximate_entropy, x, tolerance, m, delay)
    assert_allclose(ge.approximate_entropy(x, **options), expected, atol=1e-12)


@pytest.mark.parametrize("nudge", [-1e-15, 0, 1e-15, 1e-6, -1e-6])
def test_pairs_that_rounding_cannot_tell_apart(nudge):
    """A few pairs are almost exactly the tolerance apart, and two samples may lie on an edge."""
    x = noise(300) / 4
    x[100:110], x[200:210] = x[:10] + 1 + nudge, x[:10] - 1 + nudge
    assert_array_equal(ge.match_counts(x, tolerance=1), naive.match_counts(x, 1))
    step = 1 / int(matches.all_pairs.STEPS / np.ptp(x))
    x[50:53] = x.min() + (10 - matches.all_pairs.PHASE) * step
    x[60:63] = x[50] + 1 + nudge
    assert_array_equal(ge.match_counts(x, tolerance=1), naive.match_counts(x, 1))


def test_r_is_a_fraction_of_each_series_own_sigma(backend):
    x = awkward(45)
    expected = [naive.log_ratio(naive.match_counts(row, 0.2 * naive.spread(row))) for row in x]
    assert_allclose(backend(ge.sample_entropy, x), expected)
    assert expected[2] == 0
    assert_array_equal(backend(ge.sample_entropy, x, r=np.inf), 0)


@pytest.mark.parametrize("options", OPTIONS[1:5], ids=str)
def test_counts_omit_gaps(backend, options):
    x = with_gaps(awkward(45))
    expected = [naive.match_counts(row, 0.6 * naive.spread(row), **options) for row in x]
    assert_array_equal(backend(ge.match_counts, x, r=0.6, nan_policy="omit", **options), expected)


def test_a_gap_is_never_closed(backend):
    x = np.array(P, float)
    x[10] = np.nan
    assert backend(ge.match_counts, x, tolerance=2.5, nan_policy="omit").tolist() == [32, 17]


@pytest.mark.parametrize("options", OPTIONS[:5], ids=str)
@pytest.mark.parametrize("gaps", [False, True])
def test_cross_counts(backend, options, gaps):
    x, y = awkward(30), awkward(19, seed=1)
    x, y = (with_gaps(x), with_gaps(y)) if gaps else (x, y)
    expected = [naive.cross_match_counts(a, b, 1, **options) for a, b in zip(x, y, strict=True)]
    policy = "omit" if gaps else "propagate"
    counts = backend(ge.cross_match_counts, x, y, tolerance=1, nan_policy=policy, **options)
    assert_array_equal(counts, expected)


def test_cross_entropy_broadcasts_and_takes_sigma_from_both(backend):
    x, y = noise(3, 1, 20), 2 * noise(2, 35, seed=1)
    expected = [
        [naive.log_ratio(naive.cross_match_counts(a, b, 0.5 * np.r_[a, b].std())) for b in y]
        for [a] in x
    ]
    assert_allclose(backend(ge.cross_sample_entropy, x, y, r=0.5), expected)
    assert backend(ge.cross_match_counts, x[0, 0, :3], x[0, 0, :3]).tolist() == [1, 1]


@pytest.mark.parametrize("options", [{"m": 1}, {"m": 2}, {"m": 3, "delay": 2}], ids=str)
@pytest.mark.parametrize("gaps", [False, True])
def test_approximate_entropy(backend, options, gaps):
    x = with_gaps(awkward(30)) if gaps else awkward(30)
    policy = "omit" if gaps else "propagate"
    values = backend(ge.approximate_entropy, x, tolerance=1, nan_policy=policy, **options)
    assert_allclose(values, each(naive.approximate_entropy, x, 1, **options), atol=1e-12)


@pytest.mark.parametrize(
    "options",
    [{"m": 1}, {"m": 2}, {"m": 3, "delay": 2, "power": 1}, {"power": 0.7}, {"power": 5}],
    ids=str,
)
@pytest.mark.parametrize("gaps", [False, True])
def test_fuzzy_entropy(backend, options, gaps):
    x = with_gaps(awkward(30)) if gaps else awkward(30)
    policy = "omit" if gaps else "propagate"
    sums = [naive.similarity_sums(row, 0.4 * naive.spread(row), **options) for row in x]
    values = backend(ge.fuzzy_entropy, x, r=0.4, nan_policy=policy, **options)
    assert_allclose(values, list(map(naive.log_ratio, sums)), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("n", [262, 1030])  # past the GPU's flush, and the CPU's block
def test_fuzzy_entropy_of_longer_series(backend, n, monkeypatch):
    monkeypatch.setattr(similarities, "TASK_SECONDS", 1e-4)
    x = noise(n)
    expected = naive.log_ratio(naive.similarity_sums(x, 0.3))
    assert_allclose(backend(ge.fuzzy_entropy, x, tolerance=0.3), expected, rtol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_the_cpu_s_path_for_long_templates(seed, monkeypatch):
    for name in ("SHORT_SERIES", "LONG_TEMPLATE", "MOST_RANKS"):
        monkeypatch.setattr(matches, name, 0)
    monkeypatch.setattr(matches.long_templates, "TASK_PAIRS", 3000)
    rng = np.random.default_rng(seed)
    m, delay, tolerance = rng.integers(1, 12), rng.integers(1, 4), rng.choice([0, 1, 2.5])
    x, y = awkward(rng.integers(60, 120), seed), awkward(50, seed + 1)
    x, y = (with_gaps(x, seed), with_gaps(y, seed)) if seed % 2 else (x, y)
    options = {"m": m, "delay": delay, "tolerance": tolerance, "nan_policy": "omit"}
    expected = each(naive.match_counts, x, tolerance, m, delay)
    assert_array_equal(np.transpose(ge.match_counts(x, **options)), expected)
    pairs = zip(x, y, strict=True)
    expected = [naive.cross_match_counts(a, b, tolerance, m, delay) for a, b in pairs]
    assert_array_equal(np.transpose(ge.cross_match_counts(x, y, **options)), expected)
    for measure in (ge.approximate_entropy, partial(ge.wmse, scales=[1])):
        values = measure(x, **options)
        with ge.use_kernels(False):
            assert_allclose(values, measure(x, **options), atol=1e-12)
