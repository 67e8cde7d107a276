"""What holds for every measure of one series: its definition, on every backend, in every role."""

import warnings
from functools import partial

import definitions
import jax
import naive
import numpy as np
import pandas as pd
import pytest
from catalogue import CASES, as_call, signals_of
from conftest import quick_compiles
from numpy.testing import assert_allclose
from signals import noise

import gpuentropy as ge
from gpuentropy.cli import main
from gpuentropy.estimators import EntropyFeatures
from gpuentropy.features import named_features, parse_features

MEASURES = {name: each for name, each in named_features().items() if each.is_built_in}
SINGLE_SCALE = [name for name, each in MEASURES.items() if each.takes_scales]
LENGTH = 131


def slope_entropy(x):
    return naive.pattern_entropy(naive.slope_histogram(x, 0.001 * x.std(), x.std()), 25)


def statistic(name):
    return lambda x: naive.statistics(x)[ge.STATISTICS.index(name)]


ORACLES = {
    **vars(definitions),
    **{name: statistic(name) for name in ge.STATISTICS},
    "approximate_entropy": lambda x, r: naive.approximate_entropy(x, r * x.std()),
    "slope_entropy": slope_entropy,
}
# Besides its defaults, a measure is tried with these options.
VARIANTS = {
    "sample_entropy-euclidean": {"metric": "euclidean"},
    "fuzzy_entropy-bell": {"membership": "bell", "power": 1.5},
    "range_entropy-approximate": {"form": "approximate", "tolerance": 0.7},
    "nearest_neighbor_entropy-ball": {"m": 2, "k": 3, "metric": "euclidean"},
    "distribution_entropy-rice": {"bins": "rice", "normalize": True},
    "cosine_similarity_entropy-median": {"center": "median", "m": 3},
    "spectral_entropy-welch": {"segment": 20, "band": (0.1, 0.8), "normalize": True},
    "shannon_entropy-distinct": {"bins": None, "normalize": True},
    "dispersion_entropy-rank": {"mapping": "rank", "m": 2},
    "dispersion_entropy-quantile": {"mapping": "quantile", "m": 2},
    "lempel_ziv_complexity-many": {"mapping": "linear", "classes": 20, "normalize": True},
    "ordinal_transition_entropy-target": {"weights": "target", "m": 4},
    "permutation_entropy-amplitude": {"weighted": "amplitude"},
    "permutation_entropy-edge": {"weighted": "edge"},
    "permutation_entropy-weak": {"ties": "weak", "m": 4},
    "permutation_entropy-renyi": {"renyi": 2},
}
ORACLES |= {
    "permutation_entropy-amplitude": lambda x, **_: definitions.amplitude_aware_permutation_entropy(
        x
    ),
    "permutation_entropy-edge": lambda x, **_: definitions.edge_permutation_entropy(x),
    "permutation_entropy-weak": definitions.modified_permutation_entropy,
    "permutation_entropy-renyi": lambda x, **_: definitions.renyi_permutation_entropy(x),
}
EVERY = [*SINGLE_SCALE, *VARIANTS]
every = pytest.mark.parametrize("case", EVERY)

# Their definitions say so.
HAVE_UNITS = "rms band_power hjorth_parameters cumulative_residual_entropy differential_entropy "
HAVE_UNITS += "nearest_neighbor_entropy nearest_neighbor_entropy-ball quadratic_sample_entropy "
HAVE_UNITS += "fine_sorted_dispersion_entropy permutation_entropy-edge"
NEED_AN_UNBROKEN_SERIES = ("spectral_entropy", "band_power", "phase_permutation_entropy")
HAVE_NO_GRADIENT = "lempel_ziv_complexity lempel_ziv_complexity-many attention_entropy "
HAVE_NO_GRADIENT += "permutation_lempel_ziv_complexity entropy_of_entropy missing_patterns "
HAVE_NO_GRADIENT += "fine_grained_permutation_entropy fine_sorted_dispersion_entropy "
HAVE_NO_GRADIENT += "symbolic_dynamic_entropy shannon_entropy-distinct permutation_entropy-weak"
HAVE_NO_KERNEL = (*NEED_AN_UNBROKEN_SERIES[:2], "spectral_entropy-welch", "differential_entropy")
HAVE_NO_KERNEL += (
    "cumulative_residual_entropy",
    "fuzzy_dispersion_entropy",
    "nearest_neighbor_entropy",
)


def options_of(case):
    wide = {"r": 0.6} if "r" in MEASURES[case.partition("-")[0]].options else {}
    return wide | VARIANTS.get(case, {})


def measure_of(case):
    return partial(getattr(ge, case.partition("-")[0]), **options_of(case))


def oracle_of(case):
    return partial(ORACLES.get(case) or ORACLES[case.partition("-")[0]], **options_of(case))


def batch():
    """White noise on an offset, a smooth walk, and a signal that is nearly periodic."""
    x = noise(3, LENGTH, seed=17)
    return np.stack([2 * x[0] + 0.5, x[1].cumsum(), np.sin(np.arange(LENGTH) * 0.7) + x[2] / 9])


def on(backend, function, *signals, **options):
    with ge.use_kernels(backend.kernels):
        return backend.to_numpy(function(*map(backend.asarray, signals), **options))


@pytest.mark.parametrize("name", sorted({case["measure"] for case in CASES}))
@pytest.mark.parametrize("kernels", [pytest.param(True, marks=pytest.mark.slow), False])
def test_the_peers_values(name, kernels):
    for case in (case for case in CASES if case["measure"] == name):
        with ge.use_kernels(kernels):
            assert_allclose(as_call(case)(*signals_of(case)), case["value"], atol=1e-9, rtol=0)


@every
def test_a_batch_with_gaps_is_its_definition(case, backend):
    """One call has a whole row, a padded one, one with a gap and one with nothing in it."""
    x, measure, oracle = batch(), measure_of(case), oracle_of(case)
    broken = np.stack([x[0], x[1], x[2], x[2] * np.nan])
    broken[1, 100:], broken[2, 60] = np.nan, np.inf
    found = on(backend, measure, broken, nan_policy="omit")
    assert_allclose(found[0], oracle(x[0]), rtol=1e-9)
    assert np.isnan(found[3]).all()
    if case in NEED_AN_UNBROKEN_SERIES:
        assert np.isnan(found[2]).all()
        if backend.library == "jax" and not backend.kernels:  # no FFT has a traced length
            return
    else:
        assert np.isfinite(found[2]).all()
        with ge.use_kernels(False):
            assert_allclose(found[2], measure(broken[2], nan_policy="omit"), rtol=1e-9)
    assert_allclose(found[1], oracle(x[1, :100]), rtol=1e-9)
    if backend.kernels and backend.library != "cupy":
        assert bool(backend.ran - {"array"}) == (case not in HAVE_NO_KERNEL)


@every
def test_whole_rows_and_a_row_to_skip(case):
    x, measure, oracle = batch(), measure_of(case), oracle_of(case)
    expected = np.array([oracle(row) for row in x], float)
    assert_allclose(measure(x), expected, rtol=1e-9)
    assert_allclose(measure(x.T[:, None], axis=0)[0], expected, rtol=1e-9)
    x[1, 7] = expected[1] = np.nan
    assert_allclose(measure(x), expected, rtol=1e-9)
    assert measure(x[:0]).shape == (0, *expected.shape[1:])


@every
def test_quantised_samples(case):
    """No bin's edge is a whole number here, or else the definition would round it."""
    x = np.clip(np.round(batch()[0] * 4), -11, 12)
    with np.errstate(all="ignore"):
        expected = oracle_of(case)(x)
    for kernels in (True, False):
        with ge.use_kernels(kernels):
            assert_allclose(measure_of(case)(x.astype(np.int16)), expected, rtol=1e-9)


@every
def test_quantised_samples_on_a_gpu(case, cupy):
    """A card rounds a product and a sum as one, which must move no sample over an edge."""
    x = np.clip(np.round(batch() * 4), -11, 12).astype(np.int16)
    measure = partial(measure_of(case), nan_policy="omit")
    assert_allclose(measure(cupy.asarray(x)).get(), measure(x), rtol=1e-9)


@every
def test_a_gap_never_joins_its_two_sides(case):
    """A gap that is longer than any vector may be made longer still. Whole blocks fit in both."""
    x = batch()[0]
    short, long = (np.r_[x[:70], np.full(size, np.nan), x[70:]] for size in (20, 20 + 2520))
    first, second = (measure_of(case)(each, nan_policy="omit") for each in (short, long))
    assert_allclose(first, second, rtol=1e-9 if case != "detrended_fluctuation" else 0.1)


@every
def test_only_a_definition_brings_in_the_signal_s_units(case):
    x, measure = batch(), measure_of(case)
    assert np.allclose(measure(x * 1e-6), measure(x), rtol=1e-7) == (case not in HAVE_UNITS.split())


@every
@pytest.mark.parametrize("kernels", [True, False])
def test_the_shortest_and_the_flattest_series(case, kernels):
    measure, name = measure_of(case), case.partition("-")[0]
    least = MEASURES[name].plan(options_of(case)).least_length
    with pytest.raises(ValueError, match=f"need {least}"):
        measure(noise(least - 1))
    awkward = [noise(least), np.zeros(least), np.full(80, 0.1), np.arange(80.0), noise(80) * 1e300]
    for x in awkward:
        with ge.use_kernels(kernels):
            found = measure(x)
        with ge.use_kernels(not kernels):
            assert np.shape(found) == np.shape(measure(x))
            if np.ptp(x) == 0 or len(x) == least:
                assert_allclose(found, measure(x), atol=1e-9)


KINDS = {
    "mean": lambda x: definitions._grains(x, 2, "composite"),
    "time_shift": lambda x: [x[0::2], x[1::2]],
    "moving_average": lambda x: [(x[1:] + x[:-1]) / 2],
    "variance": lambda x: definitions._grains(x, 2, "plain", "variance"),
    "butterworth": lambda x: [
        definitions.signal.filtfilt(*definitions.signal.butter(6, 0.5), x)[::2]
    ],
    "hierarchical": lambda x: [(x[:128:2] + x[1:128:2]) / 2],
}


@every
def test_every_kind_of_scale(case):
    x, measure, oracle = batch()[::2], measure_of(case), oracle_of(case)
    for coarse, series_of in KINDS.items():
        options = {"offsets": "full" if coarse == "time_shift" else "equal", "coarse": coarse}
        options |= {"stretch": False} if coarse == "moving_average" else {}
        found = ge.multiscale(measure, x, scales=[2], rescale=True, **options)
        with np.errstate(all="ignore"):
            expected = [[np.mean([oracle(y) for y in series_of(row)], axis=0)] for row in x]
        assert_allclose(found, expected, rtol=1e-7, atol=1e-12, err_msg=coarse)


@every
@pytest.mark.gpu
def test_jax_in_float32_under_jit(case):
    x, measure = batch().astype(np.float32), measure_of(case)
    with quick_compiles(), ge.use_kernels(False):
        found = jax.jit(jax.vmap(partial(ge.multiscale, measure, scales=2)))(x)
    assert found.dtype == np.float32
    assert_allclose(found, ge.multiscale(measure, x, scales=2), rtol=2e-2, atol=1e-5)


@every
@pytest.mark.gpu
def test_the_gradient_in_jax(case):
    x, direction = np.r_[batch()[0][:70], np.nan, batch()[0][70:]], noise(LENGTH + 1, seed=3)
    if case in NEED_AN_UNBROKEN_SERIES:
        x = np.nan_to_num(x)
    measure = partial(measure_of(case), nan_policy="omit")

    def relaxed(x, temperature):
        return ge.differentiable(measure, temperature=temperature, value="smooth")(x).sum()

    with jax.enable_x64(True), quick_compiles():
        both = jax.jit(jax.value_and_grad(relaxed))
        if case in HAVE_NO_GRADIENT.split():
            with pytest.raises(TypeError, match="no gradient"):
                both(x, 0.2)
            return
        above, below = (both(x + step * direction, 0.2)[0] for step in (1e-7, -1e-7))
        slope = both(x, 0.2)[1] @ direction
        assert abs(slope) > 1e-9
        assert_allclose(slope, (above - below) / 2e-7, rtol=1e-3)
        assert np.isfinite(both(np.round(x), 0.2)[1]).all()
        assert_allclose(both(x, 1e-7)[0], measure(x).sum(), rtol=0.03)


@pytest.mark.parametrize("name", MEASURES)
def test_it_is_a_feature(name, tmp_path):
    x = noise(2, 400)
    np.save(tmp_path / "x.npy", x.ravel())
    expected = getattr(ge, name)(x).reshape(2, -1)
    command = f"extract {tmp_path}/x.npy --window 400 -f {name} -q -o {tmp_path}/out.parquet"
    assert main(command.split()) == 0
    table = pd.read_parquet(tmp_path / "out.parquet").iloc[:, 3:]
    assert list(table) == parse_features(name)[0].columns
    np.testing.assert_array_equal(table, expected)
    defined = np.isfinite(expected)
    with warnings.catch_warnings(action="ignore"):
        assert_allclose(EntropyFeatures(name).fit_transform(x)[defined], expected[defined])
