"""A measure that a user writes works wherever the library's own do."""

import math
import pickle
from collections import Counter
from dataclasses import dataclass
from functools import partial, wraps
from itertools import combinations

import jax
import jax.numpy as jnp
import naive
import numpy as np
import own_measures as own
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from signals import noise, with_gaps

import gpuentropy as ge
from gpuentropy import extend as ex
from gpuentropy.core.measure import MEASURES
from gpuentropy.core.tally import KERNELS
from gpuentropy.estimators import EntropyFeatures
from gpuentropy.executors import Work, choose_engine
from gpuentropy.features import parse_features

X = 3 * noise(2, 59) + 1


def vectors(y, m):
    return [v for k in range(len(y) - m + 1) if np.isfinite(v := y[k : k + m]).all()]


def shares(counts):
    return np.array(list(counts.values())) / sum(counts.values())


def shannon(counts):
    return -(shares(counts) * np.log(shares(counts))).sum()


def orders(y, m):
    return Counter(tuple(np.argsort(v, kind="stable")) for v in vectors(y, m))


def city_block(y, sigma):
    gaps = [abs(a - b) for a, b in combinations(vectors(y, 3), 2)]
    return Counter({m: sum(gap[:m].sum() <= 1.5 * sigma for gap in gaps) for m in (2, 3)})


def calm_steps(y, sigma):
    return Counter(bool(abs(b - a) <= sigma) for a, b in vectors(y, 2))


# What is counted in a series with this σ, and the value of those counts.
DEFINITIONS = {
    own.sign_entropy: (
        lambda y, _: Counter(tuple(np.sign(np.diff(v))) for v in vectors(y, 3)),
        shannon,
    ),
    own.bend_entropy: (
        lambda y, sigma: Counter(tuple(np.diff(v, 2) > 0.5 * sigma) for v in vectors(y, 4)),
        lambda counts: -math.log((shares(counts) ** 2).sum()),
    ),
    own.city_block_entropy: (city_block, lambda counts: math.log(counts[2] / counts[3])),
    own.calm_share: (calm_steps, lambda counts: counts[True] / counts.total()),
    ge.permutation_entropy: (lambda y, _: orders(y, 3), shannon),
}
COUNTED = pytest.mark.parametrize("measure", DEFINITIONS, ids=lambda f: f.__name__)
EVERY = pytest.mark.parametrize(
    "measure", [*DEFINITIONS, own.ends, own.order_gain], ids=lambda f: f.__name__
)


def defined(measure, x, scale, method, coarse=ge.coarse_grain, rescale=False):
    count, value = DEFINITIONS[measure]
    offsets = coarse(x, scale)[: 1 if method == "plain" else None]
    counts = [count(y, naive.spread(y if rescale else x)) for y in offsets]
    return value(sum(counts, Counter())) if method == "refined" else np.mean([*map(value, counts)])


def counter_for(measure):
    has_kernel = measure in (own.sign_entropy, own.order_gain, ge.permutation_entropy)
    return None if has_kernel else "array"


@COUNTED
@pytest.mark.parametrize("method", ["plain", "composite", "refined"])
@pytest.mark.parametrize("coarse", ["mean", own.time_shifts], ids=["means", "time shifts"])
def test_every_scale_on_every_backend(backend, measure, method, coarse):
    made = ge.coarse_grain if coarse == "mean" else coarse
    expected = [[defined(measure, x, scale, method, made) for scale in (3, 1)] for x in X]
    at_scales = partial(ge.multiscale, measure, scales=[3, 1], method=method, coarse=coarse)
    assert_allclose(backend(at_scales, X, counter=counter_for(measure)), expected)


@COUNTED
@pytest.mark.parametrize("coarse", ["mean", own.time_shifts], ids=["means", "time shifts"])
@pytest.mark.parametrize("rescale", [False, True])
def test_gaps(measure, coarse, rescale):
    x = X.copy()
    x[0, 17] = np.nan
    made = ge.coarse_grain if coarse == "mean" else coarse
    expected = [[defined(measure, row, 2, "composite", made, rescale)] for row in x]
    options = {"scales": [2], "coarse": coarse, "rescale": rescale}
    assert_allclose(ge.multiscale(measure, x, nan_policy="omit", **options), expected)
    assert_allclose(ge.multiscale(measure, x, **options), [[np.nan], expected[1]])


@pytest.mark.parametrize("method", ["plain", "composite", "refined"])
def test_coarse_grain_as_a_function_is_the_default(backend, method):
    x, r = np.vstack([X, np.full(59, np.nan)]), np.array([0.4, 0.6, 1])
    for measure in (partial(ge.sample_entropy, r=r), partial(ge.slope_entropy, weighted=True)):
        at_scales = partial(ge.multiscale, measure, scales=3, method=method)
        assert_allclose(backend(at_scales, x, coarse=ge.coarse_grain), at_scales(x))


@pytest.mark.parametrize("offsets", ["equal", "full"])
def test_a_direct_function_sees_each_series_as_it_is(backend, offsets):
    def at(x, scale):
        means = np.convolve(x, np.ones(scale) / scale, "valid")
        used = len(means) // scale * scale if offsets == "equal" else len(means)
        return np.mean([own._ends(means[k:used:scale]) for k in range(scale)], axis=0)

    x = np.vstack([X, with_gaps(X)[1]])
    at_scales = partial(ge.multiscale, own.ends, scales=[1, 4, 5], offsets=offsets)
    values = backend(at_scales, x, nan_policy="omit", counter="array")
    assert_allclose(values[:2], [[at(row, scale) for scale in (1, 4, 5)] for row in X])
    assert np.isnan(values[2]).all()


def test_a_formula_may_count_more_patterns_than_there_are_bins(backend, scratch_registry):
    @ex.measure
    def reverse_signs():
        formula = ex.entropy_of_shares(20, reverse=True)
        return ex.recipe_of(own.sign_entropy)._replace(formula=formula)

    counts = [DEFINITIONS[own.sign_entropy][0](x, None) for x in X]
    assert_allclose(backend(reverse_signs, X), [(shares(c) ** 2).sum() - 1 / 20 for c in counts])


def test_a_measure_from_a_notebook_can_travel_to_a_cluster(scratch_registry):
    import cloudpickle

    @ex.measure
    def peak():
        return ex.Recipe(ex.Direct(lambda y: y.max(axis=-1)))

    (feature,) = parse_features({"peak": {"scales": 1}})
    assert_allclose(feature(X), X.max(axis=1, keepdims=True))
    del MEASURES["peak"]
    assert_allclose(pickle.loads(cloudpickle.dumps(feature))(X), X.max(axis=1, keepdims=True))


def test_recipes_combine(backend):
    expected = [shannon(orders(x, 4)) - shannon(orders(x, 3)) for x in X]
    assert_allclose(backend(own.order_gain, X), expected)


CHANNELS = noise(2, 3, 50) * [[1], [30], [0.01]] + [[0], [5], [-2]]
STANDARDISED = (CHANNELS - CHANNELS.mean(-1, keepdims=True)) / CHANNELS.std(-1, keepdims=True)


@pytest.mark.parametrize("coarse", ["mean", ge.coarse_grain], ids=["fused", "made"])
def test_channels(backend, coarse):
    x = np.concatenate([CHANNELS, CHANNELS[:1]])
    x[2, 1, 7] = np.nan
    means = ge.coarse_grain(STANDARDISED, 2)
    at_scales = partial(ge.multiscale, scales=[2], coarse=coarse)

    pooled = [sum((orders(y, 6) for y in each.reshape(6, -1)), Counter()) for each in means]
    values = backend(partial(at_scales, own.pooled_orders), x, m=6, method="refined")
    assert_allclose(values[:, 0], [*map(shannon, pooled), np.nan])
    values = backend(partial(at_scales, own.agreement), x, counter="array")
    assert_allclose(values[:, 0], [*means.prod(axis=1).mean(axis=(1, 2)), np.nan])


def test_channels_in_any_units_and_order_of_axes():
    expected = own.pooled_orders(STANDARDISED, weighted=True)
    assert_allclose(own.pooled_orders(CHANNELS, weighted=True), expected)
    assert_allclose(own.pooled_orders(CHANNELS.swapaxes(1, 2), weighted=True, axis=1), expected)
    labelled = xr.DataArray(CHANNELS, dims=("trial", "channel", "time")).T
    assert_allclose(own.pooled_orders(labelled, weighted=True), expected)
    with pytest.raises(ValueError, match="channel, time"):
        own.pooled_orders(X[0])


@pytest.mark.gpu
@pytest.mark.parametrize(
    "measure",
    [*DEFINITIONS, own.order_gain],
    ids=lambda f: f.__name__,
)
@pytest.mark.parametrize("coarse", ["mean", own.time_shifts], ids=["means", "time shifts"])
def test_gradients(measure, coarse):
    direction = noise(59, seed=3)

    def relaxed(x, temperature=0.3):
        smooth = ge.differentiable(measure, value="smooth", temperature=temperature)
        return ge.multiscale(smooth, x, scales=[2], coarse=coarse)[0]

    with jax.enable_x64(True):
        x = jnp.asarray(X[0])
        slope = (relaxed(x + 1e-6 * direction) - relaxed(x - 1e-6 * direction)) / 2e-6
        assert abs(slope) > 1e-4
        assert_allclose(jax.grad(relaxed)(x) @ direction, slope, rtol=1e-5)
        exact = ge.multiscale(measure, X[0], scales=[2], coarse=coarse)[0]
        assert_allclose(relaxed(x, 1e-5), exact, atol=1e-3)


@pytest.mark.gpu
def test_direct_functions_and_channels_have_gradients():
    def agreement(x):
        return ((x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)).prod(0).mean()

    with jax.enable_x64(True):
        assert_allclose(jax.grad(lambda x: own.ends(x)[1])(jnp.asarray(X[0])), np.eye(59)[-1] * 59)
        x = jnp.asarray(CHANNELS[0])
        assert_allclose(jax.grad(own.agreement)(x), jax.grad(agreement)(x), atol=1e-12)
        assert jax.grad(ge.differentiable(own.pooled_orders))(x).any()


@EVERY
def test_as_a_feature(measure):
    expected = np.hstack(
        [measure(X).reshape(2, -1), ge.multiscale(measure, X, scales=2).reshape(2, -1)]
    )
    features = {measure.__name__: {}, "many": {"feature": measure, "scales": 2}}
    table = ge.extract(list(X), features)
    assert_allclose(table.iloc[:, 3:], expected)
    model = pickle.loads(pickle.dumps(EntropyFeatures(features).fit(X)))
    assert_allclose(model.transform(X), expected)
    assert model.get_feature_names_out().tolist() == list(table.columns[3:])


def test_fields_name_their_columns():
    table = ge.extract(X[0], {"ends": {"scales": [4]}})
    assert list(table.columns[3:]) == ["ends_4_first", "ends_4_last"]


@pytest.mark.parametrize("name", ["numpy", "cupy", "jax"])
def test_plain_functions_are_features(name):
    def in_place(windows):
        windows -= windows.min(axis=1, keepdims=True)
        return windows.max(axis=1)

    x = (10_000 * noise(200)).clip(-32_000, 32_000).astype(np.int16)
    features = {"ptp": in_place, "half": lambda w: w[:, : w.shape[1] // 2], "sign_entropy": {}}
    table = ge.extract(x, features, window=4, hop=2, backend=name)
    windows = ge.sliding_windows(x.astype(float), 4, hop=2)
    assert list(table.columns[3:]) == ["ptp", "half_1", "half_2", "sign_entropy"]
    assert_allclose(table.iloc[:, 3:6], np.column_stack([np.ptp(windows, axis=1), windows[:, :2]]))
    assert_allclose(
        EntropyFeatures(features, backend=name).fit_transform(windows), table.iloc[:, 3:]
    )


def test_auto_keeps_numpy_s_functions_off_the_gpu(cards, monkeypatch):
    monkeypatch.setattr(cards, "multiprocessors", 10_000)
    work = Work(parse_features({"first": lambda windows: np.asarray(windows)[:, 0]}))
    assert "first does not take CuPy arrays" in choose_engine("auto", work, 1e6).description


@pytest.fixture
def scratch_registry():
    before = dict(MEASURES)
    yield
    MEASURES.clear()
    MEASURES.update(before)


def test_your_measure_takes_the_place_of_a_feature_with_its_name(scratch_registry):
    """Or each new measure of the library would break the programs that had one of that name."""

    @ex.measure
    def crest_factor():
        return ex.Recipe(ex.Direct(lambda y: y.min(axis=-1)))

    assert ge.extract(X[0], "crest_factor").crest_factor.item() == X[0].min()
    assert ge.crest_factor(X[0]) > 1


def test_an_update_never_mixes_two_versions_of_a_function(tmp_path, scratch_registry):
    def define(power):
        @ex.measure
        def moment():
            return ex.Recipe(ex.Direct(lambda y: (y**power).mean(axis=-1)))

    np.save(source := tmp_path / "x.npy", X[0])
    run = partial(ge.extract, source, output=tmp_path / "t.csv", update=True)
    for _ in range(2):
        define(2)
        assert_allclose(pd.read_csv(run("moment")).moment, [(X[0] ** 2).mean()])
    define(4)
    with pytest.raises(ValueError, match="trial of moment was"):
        run("moment")
    for features in (
        {"f": partial(np.ptp, axis=1)},
        {"ends": {"scales": 2, "coarse": own.time_shifts}},
    ):
        with pytest.raises(ValueError, match="plain function"):
            run(features)


def test_a_kernel_serves_its_own_tally_only(monkeypatch, scratch_registry):
    class Subclass(own.CalmSteps):
        pass

    @ex.measure
    def inherited():
        return ex.recipe_of(own.calm_share)._replace(tally=Subclass())

    expected = own.calm_share(X)
    monkeypatch.setitem(KERNELS["numpy"], own.CalmSteps, None)  # so that it is removed afterwards

    @ex.kernel_for("numpy", own.CalmSteps)
    def always_calm(tally, series, grid, thresholds):
        return np.ones((len(series.samples), 2, grid.columns))

    assert_allclose(own.calm_share(X), 1)
    assert_allclose(inherited(X), expected)


def test_mistakes_are_named(scratch_registry):
    @dataclass(frozen=True)
    class Flat(ex.Tally):
        def count(self, coarse):
            return coarse.points.sum(axis=-1)

    @wraps(ge.sample_entropy)
    def doubled(x, **options):
        return 2 * ge.sample_entropy(x, **options)

    @ex.measure
    def flat():
        return ex.Recipe(Flat())

    @ex.measure
    def too_few_cuts():
        return ex.recipe_of(own.sign_entropy)._replace(thresholds=ex.cuts_at(0))

    mistakes = [
        (lambda: flat(X), ValueError, r"Flat must give .* \(2, 1, 1\), not \(2, 1\)"),
        (lambda: ge.differentiable(flat)(X), TypeError, "no gradient"),
        (lambda: too_few_cuts(X), ValueError, r"\(rows, 2, 1\), but .* \(2, 1, 1\)"),
        (lambda: ex.measure(lambda: 3)(X), TypeError, "must return a Recipe"),
        (lambda: ge.multiscale(doubled, X), ValueError, "rescale=True"),
        (lambda: ge.cmwrsle(X, weighted=False), TypeError, "cmwrsle.*'weighted'"),
        (lambda: ge.multiscale(own.bend_entropy, X, coarse=own.time_shifts), ValueError, "need 4"),
        (lambda: ge.multiscale(own.ends, X, coarse=lambda x, _: x), ValueError, "offset, time"),
        (lambda: ge.extract(X[0], {"f": np.ptp}), ValueError, r"\(rows,\) or \(rows, k\)"),
        (lambda: ge.extract(X[0], {"f": abs}), ValueError, "window in samples"),
    ]
    for call, error, words in mistakes:
        with pytest.raises(error, match=words):
            call()
