import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import gpuentropy as ge
from gpuentropy.estimators import EntropyFeatures, UndefinedFeatureWarning

FEATURES = {"wide": {"feature": "rcmse", "scales": 2, "r": 0.5}, "cmwrsle": {"scales": [1, 3]}}
COLUMNS = ["wide_1", "wide_2", "cmwrsle_1", "cmwrsle_3"]


def directly(x):
    return np.concatenate([ge.rcmse(x, scales=2, r=0.5), ge.cmwrsle(x, scales=[1, 3])], axis=-1)


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        list,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).astype("Float64"),
        np.asfortranarray,
        lambda x: x.astype(np.int16),
    ],
)
def test_values_are_the_measures(convert):
    x = (100 * noise(4, 120)).round()
    assert_array_equal(EntropyFeatures(FEATURES).fit_transform(convert(x)), directly(x))


def test_a_dask_array_keeps_its_mask():
    da = pytest.importorskip("dask.array")
    x = np.ma.masked_array(noise(2, 120), np.arange(240) == 7)
    with pytest.warns(UndefinedFeatureWarning, match="masked"):
        values = EntropyFeatures(FEATURES).fit_transform(da.from_array(x, asarray=False))
    assert np.isnan(values[0]).all()
    assert_array_equal(values[1], directly(x.data[1]))


def test_table_is_that_of_extract():
    x = noise(4, 120)
    table = EntropyFeatures(FEATURES).set_output(transform="pandas").fit_transform(x)
    assert list(table) == COLUMNS
    pd.testing.assert_frame_equal(table, ge.extract(x.ravel(), FEATURES, window=120)[COLUMNS])


def test_each_channel_has_its_own_columns():
    x = noise(3, 2, 120)
    table = EntropyFeatures(FEATURES).set_output(transform="pandas").fit_transform(x)
    assert table.shape == (3, 8)
    for k in range(2):
        assert_array_equal(table[[f"channel{k}_{name}" for name in COLUMNS]], directly(x[:, k]))


@pytest.mark.parametrize("on_device", [True, False])
@pytest.mark.parametrize("backend", ["auto", "numpy", "own"])
@pytest.mark.parametrize("name", ["cupy", "jax"])
def test_devices_give_host_arrays(name, backend, on_device, request):
    xp = request.getfixturevalue("cupy") if name == "cupy" else pytest.importorskip("jax.numpy")
    x = noise(2, 2, 40).astype(np.float32)
    x[0, 1, 5] = np.nan
    model = EntropyFeatures("slope_entropy", backend=name if backend == "own" else backend)
    with pytest.warns(UndefinedFeatureWarning, match="a sample is NaN"):
        values = model.fit_transform(xp.asarray(x) if on_device else x)
    assert type(values) is np.ndarray
    assert_allclose(values, ge.slope_entropy(x), rtol=1e-5)


def test_undefined_values_become_nan_with_one_warning_that_gives_each_cause():
    x = np.ma.array(np.tile([1.0, 2, 3], (5, 4)))
    x[0, 3], x[1, 3], x[2] = np.inf, np.ma.masked, 7
    x[3] = [1, 2, 3, 1, 2, 4, 5, 6, 7, 8, 9, 10]
    features = {"sample_entropy": {"tolerance": 0.5}, "slope_entropy": {"weighted": True}}
    assert ge.sample_entropy(x[3], tolerance=0.5) == np.inf
    with pytest.warns(UndefinedFeatureWarning) as caught:
        values = EntropyFeatures(features).fit_transform(x)
    assert np.isnan(values).tolist() == [[1, 1], [1, 1], [0, 1], [1, 0], [0, 0]]
    (message,) = [str(warning.message) for warning in caught]
    assert message.startswith("6 of 10 feature values")
    for cause in ["2 series, a sample is", "1 series, the signal is const", "1 series, no templ"]:
        assert cause in message
    with pytest.warns(UndefinedFeatureWarning):
        filled = make_pipeline(EntropyFeatures(features), SimpleImputer()).fit_transform(x)
    assert np.isfinite(filled).all()


@pytest.mark.parametrize(
    ("fitted", "given", "message"),
    [
        ((3, 120), (3, 100), "expecting 120"),
        ((3, 2, 120), (3, 2, 100), r"\(2, 100\), but EntropyFeatures was fitted on \(2, 120\)"),
        ((3, 120), (120,), "sliding_windows"),
        ((3, 120), (1, 120, 2, 2), r"\(windows, channel, time\)"),
        ((3, 2, 120), (3, 2, 0), "empty"),
    ],
)
def test_windows_of_another_shape_are_refused(fitted, given, message):
    with pytest.raises(ValueError, match=message):
        EntropyFeatures(FEATURES).fit(noise(*fitted)).transform(noise(*given))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"features": "rcsme"}, "did you mean 'rcmse'"), ({"backend": "gpu"}, "backend must be")],
)
def test_fit_refuses_unknown_names(options, message):
    with pytest.raises(ValueError, match=message):
        EntropyFeatures(**options).fit(noise(2, 100))
