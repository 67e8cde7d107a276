"""What every measure accepts, returns and refuses."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import P, noise

import gpuentropy as ge

MEASURES = {
    "sample": partial(ge.sample_entropy, r=0.5),
    "approximate": ge.approximate_entropy,
    "fuzzy": ge.fuzzy_entropy,
    "cross": lambda x, **options: ge.cross_sample_entropy(x, x, **options),
    "permutation": partial(ge.permutation_entropy, weighted=True),
    "dispersion": partial(ge.dispersion_entropy, m=2),
    "cmwrsle": partial(ge.cmwrsle, scales=[1, 3]),
    "wrcmse": partial(ge.wrcmse, scales=[1, 3], r=0.5),
    "statistics": partial(ge.multiscale_statistics, scales=[1, 3]),
}
every_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)


@every_measure
def test_any_axis_is_time_and_the_rest_a_batch(measure):
    x = noise(2, 40, 3)
    expected = [[measure(x[i, :, j]) for j in range(3)] for i in range(2)]
    assert_allclose(measure(x, axis=1), expected)
    assert_allclose(measure(x, axis=-2), expected)


@every_measure
def test_an_empty_batch(backend, measure):
    assert backend(measure, np.zeros((2, 0, 40))).shape == (2, 0, *measure(noise(40)).shape)


@every_measure
def test_a_bad_series_spoils_only_itself(backend, measure):
    x = noise(5, 40)
    expected = measure(x)
    x[0, -1], x[1, 0], x[2], x[3, 7] = np.nan, np.inf, np.nan, -np.inf
    expected[:4] = np.nan
    assert_allclose(backend(measure, x), expected)


def test_counts_of_a_bad_series_are_zero(backend):
    x = np.array([[*P[:-1], np.nan], P])
    assert backend(ge.match_counts, x, tolerance=2.5, delay=3).tolist() == [[0, 0], [33, 16]]
    assert backend(ge.slope_counts, x).sum(axis=1).tolist() == [0, 22]


@every_measure
@pytest.mark.parametrize("kernels", [False, True])
def test_omitting_everything_gives_nan(measure, kernels):
    with ge.use_kernels(kernels):
        assert np.isnan(measure(np.full(40, np.nan), nan_policy="omit")).all()


def test_nan_policy_raise(backend):
    assert backend(ge.sample_entropy, np.ones(9), nan_policy="raise") == 0
    with pytest.raises(ValueError, match="holds NaN"):
        backend(ge.sample_entropy, np.array([*P, np.inf]), nan_policy="raise")


@every_measure
def test_containers_and_layouts(measure, tmp_path):
    x = np.array([P * 2, P[::-1] * 2], float)
    expected, frozen = measure(x), x.copy()
    frozen.flags.writeable = False
    np.save(tmp_path / "x.npy", x)
    forms = [
        x.tolist(),
        x.astype(np.uint8),
        x.astype(">f8"),
        x.astype(">i2"),
        x.astype(np.longdouble),
        np.asfortranarray(x),
        x[:, ::-1].copy()[:, ::-1],
        np.repeat(x, 2, axis=1)[:, ::2],
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        np.ma.masked_array(x),
        frozen,
    ]
    for form in forms:
        assert measure(form).dtype == np.float64
        assert_allclose(measure(form), expected, rtol=1e-12)
    assert_allclose(measure(pd.DataFrame(x.T), axis=0), expected)
    assert_allclose(measure(pd.DataFrame(x), axis=1), expected)
    assert_allclose(measure(pd.Series(x[0], dtype="Int64")), expected[0])
    assert_allclose(measure(x > 4), measure((x > 4) * 1.0))
    assert_array_equal(x, frozen)


def test_masked_and_missing_values_are_gaps():
    x = np.ma.masked_array([P, P], [np.arange(24) == 10, np.zeros(24)])
    for form in (x, list(x), ge.sliding_windows(x.ravel(), 24)):
        assert_allclose(ge.sample_entropy(form, tolerance=2.5), [np.nan, np.log(2)])
    assert np.isnan(ge.sample_entropy(x[0], tolerance=[2.5, 3])).all()
    assert np.isnan(ge.coarse_grain(x[0], 2)).sum() == 2
    missing = pd.Series([*P[:10], None, *P[11:]], dtype="Int64")
    for form in (x[0], missing):
        assert ge.match_counts(form, tolerance=2.5, nan_policy="omit") == (32, 17)


@every_measure
@pytest.mark.parametrize(("unit", "offset"), [(1e-15, 1000), (1e15, -1000), (1, 0)])
def test_float32_gives_the_float64_result(backend, measure, unit, offset):
    x = ((noise(2, 300) + offset) * unit).astype(np.float32)
    values = backend(measure, x)
    assert values.dtype == np.float32
    assert_allclose(values, measure(x.astype(np.float64)), rtol=2e-4, atol=2e-6 * min(unit, 1))


@pytest.mark.parametrize("measure", [ge.sample_entropy, ge.fuzzy_entropy])
def test_a_fill_value_does_not_swamp_the_signal(backend, measure):
    x = np.float32([noise(40)] * 2)
    x[:, 20] = 1e6, 1e37
    first, second = backend(measure, x, tolerance=0.5)
    assert_allclose(second, first, rtol=1e-5)


@pytest.mark.parametrize("library", ["cupy", "jax.numpy"])
def test_the_signal_picks_the_backend_and_not_its_thresholds(library):
    x, xp = noise(2, 60), pytest.importorskip(library)
    for r in (0.5, [0.5, 0.25]):
        values = ge.sample_entropy(x, r=xp.asarray(r))
        assert type(values) is np.ndarray
        assert_array_equal(values, ge.sample_entropy(x, r=r))


def test_float16_computes_in_float32(backend):
    values = backend(ge.sample_entropy, np.float16(P) * 1000, tolerance=2500)
    assert values.dtype == np.float32
    assert_allclose(values, np.log(2), rtol=1e-6)


@pytest.mark.parametrize("unit", [2.0**-900, 2.0**900])
@pytest.mark.parametrize("kernels", [False, True])
def test_float64_in_any_unit(unit, kernels):
    x = noise(200)
    with ge.use_kernels(kernels):
        assert_array_equal(ge.cmwrsle(x * unit, scales=3), ge.cmwrsle(x, scales=3))
        assert_allclose(ge.wrcmse(x * unit, scales=3), ge.wrcmse(x, scales=3) * unit)


X = noise(100)
REFUSALS = [
    (lambda: ge.sample_entropy(X, m=0), ValueError, "m must be at least 1, not 0"),
    (lambda: ge.sample_entropy(X, m=2.0), TypeError, "m must be an integer"),
    (lambda: ge.sample_entropy(X, delay=True), TypeError, "not True"),
    (lambda: ge.sample_entropy(X, strict="no"), TypeError, "True or False, not 'no'"),
    (lambda: ge.sample_entropy(X, r=0.2, tolerance=1), ValueError, "not both"),
    (lambda: ge.sample_entropy(X, r=-0.1), ValueError, "r must be 0 or more, not -0.1"),
    (lambda: ge.sample_entropy(X, tolerance=[1, np.nan]), ValueError, "0 or more"),
    (lambda: ge.sample_entropy(X, r="0.2"), TypeError, "not '0.2'"),
    (lambda: ge.sample_entropy(noise(2, 50), r=[0.1] * 3), ValueError, "(2,), (3,)"),
    (lambda: ge.sample_entropy(X, nan_policy="drop"), ValueError, "'omit'"),
    (lambda: ge.sample_entropy(X + 1j), TypeError, "complex128"),
    (lambda: ge.sample_entropy(["1", "2"] * 9), TypeError, "text"),
    (lambda: ge.sample_entropy([1, None] * 9), TypeError, "object"),
    (lambda: ge.sample_entropy([[1] * 9, [1] * 8]), ValueError, "pad series"),
    (lambda: ge.sample_entropy(3.0), ValueError, "not one number"),
    (lambda: ge.sample_entropy(X, axis=1), ValueError, "axis=1"),
    (
        lambda: ge.sample_entropy(X[:7], delay=3),
        ValueError,
        "7 samples along axis=-1, but these options need 8",
    ),
    (lambda: ge.sample_entropy(X[:, None]), ValueError, "pass axis=0"),
    (lambda: ge.rcmse(X[:, None]), ValueError, "pass axis=0"),
    (lambda: ge.sample_entropy(pd.DataFrame(noise(30, 30))), ValueError, "axis=0"),
    (lambda: ge.sample_entropy(pa.table(pd.DataFrame(noise(30, 30)))), ValueError, "axis=0"),
    (lambda: ge.rcmse(X, scales=21), ValueError, "need 104; the largest scale that fits is 20"),
    (lambda: ge.mse(X, scales=10**12), ValueError, "the largest scale that fits is 25"),
    (lambda: ge.mse(X, scales=[]), ValueError, "empty"),
    (lambda: ge.mse(X, scales=[1, 0]), ValueError, "not 0"),
    (lambda: ge.mse(X, scales=2.5), TypeError, "not 2.5"),
    (lambda: ge.cmse(X, offsets="same"), ValueError, "'full'"),
    (lambda: ge.multiscale(ge.approximate_entropy, X, method="refined"), ValueError, "none to add"),
    (lambda: ge.multiscale(np.std, X), ValueError, "rescale=True"),
    (lambda: ge.multiscale(np.std, X, rescale=True, method="refined"), ValueError, "no counts"),
    (lambda: ge.multiscale(np.sort, X, rescale=True), ValueError, "one value"),
    (lambda: ge.multiscale(ge.rcmse, X, rescale=True), ValueError, "single-scale"),
    (lambda: ge.multiscale(X, ge.sample_entropy), TypeError, "comes first"),
    (lambda: ge.slope_entropy(X, m=1), ValueError, "at least 2"),
    (lambda: ge.slope_entropy(X, delta=2), ValueError, "delta=2 and gamma=1.0"),
    (lambda: ge.slope_entropy(X, base=1), ValueError, "base"),
    (lambda: ge.slope_counts(X, m=13), ValueError, "up to 12"),
    (lambda: ge.permutation_entropy(X, m=10**9), ValueError, "up to 100"),
    (lambda: ge.slope_entropy(X, m=10**9), ValueError, "up to 100"),
    (lambda: ge.dispersion_entropy(X, classes=1), ValueError, "at least 2"),
    (lambda: ge.fuzzy_entropy(X, power=0), ValueError, "power"),
    (lambda: ge.cross_sample_entropy(X, X[:2]), ValueError, "need 3"),
    (lambda: ge.wrcmse(X, weights={"mean": 1}), ValueError, "'rms'"),
    (lambda: ge.wrcmse(X, weights={"rms": 0}), ValueError, "above 0"),
    (lambda: ge.wrcmse(X, weights={"rms": -1}), ValueError, "0 or more"),
    (lambda: ge.sliding_windows(X, 101), ValueError, "need 101"),
    (lambda: ge.sliding_windows(X, 10, hop=0), ValueError, "hop"),
    (lambda: ge.coarse_grain(X, 51), ValueError, "need 101"),
    (lambda: ge.sample_entropy(np.broadcast_to(0.0, 2**31)), ValueError, "sliding_windows"),
    (lambda: ge.use_threads(0), ValueError, "at least 1"),
]


@pytest.mark.parametrize(("call", "error", "words"), REFUSALS)
def test_refusals_name_the_cause(call, error, words):
    with pytest.raises(error, match=re.escape(words)):
        call()


SINGLE_SCALE = [
    ge.sample_entropy,
    ge.approximate_entropy,
    ge.permutation_entropy,
    ge.slope_entropy,
    ge.dispersion_entropy,
]


@pytest.mark.parametrize("measure", SINGLE_SCALE)
@pytest.mark.parametrize("dtype", ["float64", ">f8", "float32", "float16", "int16", "bool"])
@pytest.mark.parametrize("shape", [(90,), (1, 90), (2, 3, 90)])
def test_one_piece_gives_what_many_do(measure, dtype, shape, monkeypatch):
    x = np.round(3 * noise(*shape)).astype(dtype)[..., ::-1]
    if x.dtype.kind == "f" and x.ndim == 3:
        x[0, 1, 5] = np.nan
    for options in [{}, {"m": 4, "delay": np.int64(2)}, {"nan_policy": "omit"}]:
        with monkeypatch.context() as patch:
            patch.setattr("gpuentropy.backends.numpy._limits", lambda *_: (1, 1e-6))
            expected = measure(np.stack([x, x]), **options)[0]
        result = measure(x, **options)
        assert type(result) is type(expected)
        assert_array_equal(result, expected, strict=True)


def test_a_kept_plan_remembers_nothing_that_can_differ():
    x, r = noise(200), np.array(0.2)
    first = ge.sample_entropy(x, r=r)
    r[...] = 0.5
    assert ge.sample_entropy(x, r=r) == ge.sample_entropy(x, r=0.5) != first
    ge.sample_entropy(x, m=1)
    for equal_to_one in (True, 1.0):
        with pytest.raises(TypeError, match="m must be an integer"):
            ge.sample_entropy(x, m=equal_to_one)
    with pytest.raises(ValueError, match="has 3 samples"):
        ge.sample_entropy(x[:3])
