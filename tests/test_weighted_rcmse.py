import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import gpuentropy as ge
from gpuentropy.datasets import simulate_compressor
from gpuentropy.estimators import (
    OutOfBagSelector,
    UndefinedFeatureWarning,
    WeightedRCMSE,
    weighted_rcmse,
)

LABELS = np.repeat(["quiet", "loud"], 6)


class SmallForest(OutOfBagSelector):
    def fit(self, X, y):
        SmallForest.last_rows = X, y
        self.n_estimators = 10
        return super().fit(X, y)


@pytest.fixture
def small_forest(monkeypatch):
    """A tenth of the time, for tests that fit many times."""
    monkeypatch.setattr(weighted_rcmse, "OutOfBagSelector", SmallForest)
    return SmallForest


def estimator(**options):
    return WeightedRCMSE(**{"scales": 4, "r": 0.4, "random_state": 0, **options})


@pytest.fixture
def windows():
    return np.random.default_rng(0).normal(size=(12, 400)) * np.repeat([1, 5], 6)[:, None]


@pytest.fixture
def recordings(windows):
    return [window[: 400 - 50 * (k % 3)] for k, window in enumerate(windows)]


def test_rms_alone_passes_the_papers_threshold():
    recordings, labels = simulate_compressor(seed=0).samples()
    fitted = WeightedRCMSE(r=0.25, threshold=1, random_state=0).fit(recordings, labels)
    assert fitted.weights_ == {"rms": 1}
    assert max(fitted.raw_importances_, key=fitted.raw_importances_.get) == "rms"
    expected = [ge.wrcmse(recording, r=0.25) for recording in recordings]
    np.testing.assert_allclose(fitted.transform(recordings), expected, rtol=1e-12)


def test_the_forest_gets_a_row_for_each_recording_scale_and_offset(recordings, small_forest):
    estimator().fit(recordings, LABELS)
    expected = [
        [*ge.multiscale_statistics(series, scales=1)[0], label == "quiet"]
        for recording, label in zip(recordings, LABELS, strict=True)
        for scale in (1, 2, 3, 4)
        for series in ge.coarse_grain(recording, scale)
    ]
    rows = np.column_stack(small_forest.last_rows).tolist()
    np.testing.assert_allclose(sorted(rows), sorted(expected), rtol=1e-9)


def test_many_rows_are_thinned_but_a_rare_class_is_not(small_forest):
    windows = np.random.default_rng(0).normal(size=(1000, 50))
    windows[:2] *= 20
    fitted = estimator(max_rows=400).fit(windows, np.arange(1000) < 2)
    assert np.bincount(small_forest.last_rows[1]) == pytest.approx([200, 20], rel=0.2)
    assert fitted.weights_ == {"rms": 1}
    estimator(max_rows=None, scales=2).fit(windows, np.arange(1000) < 2)
    assert len(small_forest.last_rows[1]) == 3000


def test_the_statistic_that_differs_is_found():
    random = np.random.default_rng(0)
    lopsided = random.exponential(size=(12, 400)) - 1
    lopsided[6:] *= -1
    assert estimator().fit(lopsided, LABELS).weights_ == {"skewness": 1}


def test_several_statistics_are_weighted_by_importance(windows):
    windows[6:] = windows[6:] ** 3 / 200
    fitted = estimator(n_features=3, m=1).fit(windows, LABELS)
    best = pd.Series(fitted.importances_).nlargest(3)
    assert fitted.weights_ == pytest.approx((best / best.sum()).to_dict())
    statistics = ge.multiscale_statistics(windows, scales=4)
    weight = statistics @ [fitted.weights_.get(name, 0) for name in ge.STATISTICS]
    expected = weight * ge.rcmse(windows, scales=4, m=1, r=0.4)
    np.testing.assert_allclose(fitted.transform(windows), expected, rtol=1e-12)


def test_a_useless_statistic_never_gets_a_negative_weight():
    importances = {"rms": 3.0, "kurtosis": 1.0, "skewness": -0.2}
    assert weighted_rcmse._weights(importances, list(importances)) == {
        "rms": 0.75,
        "kurtosis": 0.25,
    }


def test_classes_that_are_alike_get_rms_and_a_warning(small_forest):
    with pytest.warns(UserWarning, match="no statistic helps"):
        assert estimator().fit(np.ones((12, 100)), LABELS).weights_ == {"rms": 1}


def test_a_threshold_too_high_names_the_statistics(windows, small_forest):
    with pytest.raises(ValueError, match=r"importances are rms \d.*kurtosis"):
        estimator(threshold=1000).fit(windows, LABELS)


@pytest.mark.parametrize(
    "contain",
    [
        tuple,
        pd.Series,
        lambda x: np.array(x, dtype=object),
        lambda x: [recording.tolist() for recording in x],
        lambda x: [pd.Series(recording) for recording in x],
    ],
)
def test_recordings_of_different_lengths_keep_their_order(recordings, contain, small_forest):
    values = estimator(scales=[3, 1]).fit_transform(contain(recordings), LABELS.tolist())
    expected = [ge.wrcmse(recording, scales=[3, 1], r=0.4) for recording in recordings]
    np.testing.assert_allclose(values, expected, rtol=1e-12)


@pytest.mark.filterwarnings("error")
def test_only_a_table_fixes_the_width(windows, recordings, small_forest):
    fitted = estimator().fit(pd.DataFrame(windows).add_prefix("t"), LABELS)
    assert fitted.transform(recordings[1:2]).shape == (1, 4)
    with pytest.raises(ValueError, match="missing"):
        fitted.transform(pd.DataFrame(windows[:, :300]).add_prefix("t"))
    assert fitted.fit(recordings, LABELS).transform(windows[:, :300]).shape == (12, 4)


def test_a_dataframe_keeps_its_index(windows, small_forest):
    frame = pd.DataFrame(windows, index=list("abcdefghijkl"))
    fitted = estimator(scales=[1, 4]).set_output(transform="pandas")
    result = fitted.fit_transform(frame, pd.Series(LABELS, frame.index, dtype="category"))
    assert result.columns.tolist() == ["wrcmse_1", "wrcmse_4"]
    assert result.index.equals(frame.index)
    assert pickle.loads(pickle.dumps(fitted)).transform(frame).equals(result)


@pytest.mark.parametrize("gap", [np.nan, np.inf, np.ma.masked])
def test_a_gap_spoils_only_its_own_window(windows, gap, small_forest):
    expected = ge.wrcmse(windows, scales=4, r=0.4)
    expected[3] = np.nan
    spoilt = np.ma.masked_array(windows) if gap is np.ma.masked else windows
    spoilt[3, 7] = gap
    with pytest.warns(UndefinedFeatureWarning, match="In 1 series, a sample is NaN") as caught:
        np.testing.assert_allclose(estimator().fit_transform(spoilt, LABELS), expected)
    assert len(caught) == 1


def test_padding_teaches_what_the_unpadded_recordings_do(windows, small_forest):
    estimator(scales=1).fit([*windows[:6], *windows[6:, :300]], LABELS)
    expected = small_forest.last_rows[0]
    windows[6:, 300:] = np.nan
    estimator(scales=1).fit(windows, LABELS)
    np.testing.assert_allclose(small_forest.last_rows[0], expected, rtol=1e-9)


def test_only_the_blocks_that_touch_a_gap_are_skipped(windows, small_forest):
    windows[0, 3:5] = np.inf, -np.inf
    windows[1, 1::2] = np.nan  # every block of two touches one
    estimator(scales=[2]).fit(windows, LABELS)
    coarse = ge.coarse_grain(np.where(np.isfinite(windows), windows, np.nan), 2).reshape(24, -1)
    kept = [series[np.isfinite(series)] for series in np.delete(coarse, [2, 3], axis=0)]
    expected = [ge.multiscale_statistics(series, scales=1)[0] for series in kept]
    np.testing.assert_allclose(small_forest.last_rows[0], expected, rtol=1e-9)


@pytest.fixture
def three_classes():
    """Only the loud class makes RMS matter; the others differ in shape."""
    X = np.random.default_rng(0).normal(size=(9, 600))
    X[3:6] = X[3:6] ** 3 / np.std(X[3:6] ** 3, axis=1, keepdims=True)
    X[6:] *= 9
    return X, np.repeat(["smooth", "spiky", "loud"], 3)


@pytest.mark.parametrize("gap", [np.nan, np.inf, np.ma.masked])
def test_a_class_with_a_gap_in_every_recording_still_counts(three_classes, gap):
    X, y = three_classes
    expected = estimator(scales=3).fit(X, y).weights_
    assert estimator(scales=3).fit(X[:6], y[:6]).weights_ != expected
    spoilt = np.ma.masked_array(X)
    spoilt[6:, 5] = gap
    assert estimator(scales=3).fit(spoilt, y).weights_ == expected


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: x * np.nan, "none of its 3 recordings has 2 blocks without a NaN"),
        (lambda x: np.where(np.arange(600) % 2, x, np.inf), "at scale 2, none of its 3"),
        (lambda x: x[:, :4], "scale 2 needs 5 samples, but its longest recording has 4"),
    ],
)
def test_a_class_with_nothing_to_learn_from_is_refused(three_classes, spoil, cause):
    X, y = three_classes
    with pytest.raises(ValueError, match=f"the class loud has nothing to learn from: .*{cause}"):
        estimator(scales=[2, 3]).fit([*X[:6], *spoil(X[6:])], y)


@pytest.mark.parametrize("seed", range(3))
def test_a_machine_at_rest_gets_a_weight_that_is_defined_for_it(windows, seed):
    windows[:6] = 0
    values = estimator(random_state=seed).fit_transform(windows, LABELS)
    assert (values[:6] == 0).all()
    assert (values[6:] > 0).all()


def test_a_short_recording_lacks_only_the_scales_that_do_not_fit(recordings, small_forest):
    recordings[0] = np.tile([1.0, 1.0, 2.0], 6)  # scale 4 needs 19 samples
    with pytest.warns(UndefinedFeatureWarning, match=r"1 of 48 .* first in wrcmse_4"):
        values = estimator().fit_transform(recordings, LABELS)
    np.testing.assert_allclose(values[0, :3], ge.wrcmse(recordings[0], scales=3, r=0.4))


def test_the_signals_units_do_not_change_the_importances(windows, small_forest):
    expected = estimator().fit(windows, LABELS).importances_
    assert estimator().fit(windows * 2.0**-40, LABELS).importances_ == expected


def test_jax(windows, small_forest):
    jnp = pytest.importorskip("jax.numpy")
    windows = windows.astype(np.float32)
    values = estimator(backend="jax").fit_transform(jnp.asarray(windows), LABELS)
    np.testing.assert_allclose(values, ge.wrcmse(windows, scales=4, r=0.4), rtol=1e-3)


def test_cupy(windows, small_forest, cupy):
    windows = windows[4:8, :60]
    fitted = estimator(scales=2, backend="cupy").fit(cupy.asarray(windows), LABELS[4:8])
    expected = ge.wrcmse(windows, weights=fitted.weights_, scales=2, r=0.4)
    np.testing.assert_allclose(fitted.transform(windows), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x[:11], "11 recordings, but y has 12"),
        (lambda x: [*x[:11], []], r"recording 11 must be one series.*\(0,\)"),
        (lambda x: [*x[:11], np.ones((50, 1))], "recording 11 .* ravel"),
        (lambda x: [*x[:11], ["a", "b"]], "recording 11 must hold real numbers"),
        (lambda x: x[0], "Expected 2D array"),
        (lambda x: [[1.0]] * 12, "scale 1 needs 2 samples"),
    ],
)
def test_bad_recordings_are_refused(recordings, change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        estimator().fit(change(recordings), LABELS)


@pytest.mark.parametrize(
    "option", [{"m": 0}, {"r": -1}, {"scales": 0}, {"backend": "gpu"}, {"max_rows": 1}]
)
def test_bad_options_are_refused_by_fit(windows, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must"):
        estimator(**option).fit(windows, LABELS)


def test_a_grid_search_over_a_list(recordings, small_forest):
    pipeline = make_pipeline(estimator(), SVC()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"weightedrcmse__m": [1, 2]}, cv=2, error_score="raise")
    assert search.fit(recordings, LABELS).best_score_ == 1


# These checks pass random rows of a few samples each, on which most scales are undefined.
ignore_tiny_rows = pytest.mark.filterwarnings("ignore::UserWarning")


@ignore_tiny_rows
@estimator_checks.parametrize_with_checks([WeightedRCMSE()])
def test_scikit_learns_checks(estimator, check, small_forest):
    check(estimator)


@ignore_tiny_rows
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_scikit_learns_checks_of_names(check, small_forest):
    check("WeightedRCMSE", estimator())


def test_real_bearings_are_told_apart(shared_data):
    with np.load(shared_data / "cwru_2hp.npz") as data:
        windows, labels = ge.sliding_windows(data["signals"], 2048), data["labels"]
    seen, unseen = windows[:, :3].reshape(-1, 2048), windows[:, -10:].reshape(-1, 2048)
    pipeline = make_pipeline(WeightedRCMSE(random_state=0), StandardScaler(), SVC(kernel="linear"))
    assert pipeline.fit(seen, np.repeat(labels, 3)).score(unseen, np.repeat(labels, 10)) > 0.9
