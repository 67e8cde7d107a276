import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

from gpuentropy.estimators import OutOfBagSelector


def selector(**options):
    return OutOfBagSelector(**{"n_estimators": 30, "random_state": 0, **options})


@pytest.fixture
def table():
    """A strong column and a weak one, among noise."""
    random = np.random.default_rng(0)
    labels = np.repeat(["healthy", "worn"], 150)
    X = pd.DataFrame(random.normal(size=(300, 4)), columns=["noise", "weak", "strong", "hum"])
    X.loc[labels == "worn", ["weak", "strong"]] += [1.5, 4]
    return X, labels


def test_importances_are_those_of_equation_4():
    random = np.random.default_rng(0)
    X = np.column_stack([random.permutation(120) + 1.0 for _ in range(3)])  # their own ranks
    y = (X[:, 0] + X[:, 1] / 2 + random.normal(0, 15, 120)) // 70 > 0

    state = np.random.RandomState(0)
    forest = RandomForestClassifier(30, random_state=state).fit(X, y)
    rises = np.zeros((30, 3))
    for t, seed in enumerate(state.randint(2**31 - 1, size=30)):
        tree, shuffler = forest.estimators_[t], np.random.default_rng(seed)
        unseen = sorted(set(range(120)) - set(forest.estimators_samples_[t]))
        for column in sorted(set(tree.tree_.feature) - {-2}):
            shuffled = X[unseen]
            shuffled[:, column] = shuffler.permutation(shuffled[:, column])
            rises[t, column] = tree.score(X[unseen], y[unseen]) - tree.score(shuffled, y[unseen])

    fitted = selector().fit(X, y)
    np.testing.assert_allclose(fitted.raw_importances_, rises.mean(0), atol=1e-12)
    np.testing.assert_allclose(fitted.importances_, rises.mean(0) / rises.std(0), atol=1e-12)


def test_noise_has_no_importance_although_trees_memorise_it():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 2)), random.integers(2, size=600)
    assert np.abs(selector().fit(X, y).raw_importances_).max() < 0.04  # 0.4 on rows in the bag


def test_a_perfect_column_costs_half_the_accuracy():
    y = np.arange(1000) % 2
    fitted = selector().fit(np.column_stack([np.ones(1000), y]), y)
    assert fitted.raw_importances_ == pytest.approx([0, 0.5], abs=0.02)
    assert fitted.importances_[0] == 0


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, ["strong"]),
        ({"n_features": 2}, ["weak", "strong"]),
        ({"threshold": 2}, ["strong"]),
        ({"threshold": -10}, ["noise", "weak", "strong", "hum"]),
        ({"threshold": -10, "n_features": 2}, ["weak", "strong"]),
        ({"threshold": 2, "n_features": 3}, ["strong"]),
    ],
)
def test_what_is_kept(table, options, kept):
    result = selector(**options).set_output(transform="pandas").fit_transform(*table)
    pd.testing.assert_frame_equal(result, table[0][kept])


def test_a_threshold_that_selects_nothing_shows_the_importances(table):
    best = selector().fit(*table).importances_.max()
    with pytest.raises(ValueError, match=rf"threshold=99.*are strong {best:.3g}, weak "):
        selector(threshold=99).fit(*table)


@pytest.mark.parametrize(("gain", "offset"), [(1e-12, 0), (1e60, 0), (1, 1e9)])
def test_units_do_not_matter(table, gain, offset):
    X, y = table
    expected = selector().fit(X, y).importances_
    np.testing.assert_array_equal(selector().fit(gain * X + offset, y).importances_, expected)


def test_threads_do_not_matter(table):
    expected = selector().fit(*table).importances_
    np.testing.assert_array_equal(selector(n_jobs=2).fit(*table).importances_, expected)


def test_undefined_values_are_taken(table):
    X, y = table
    X.iloc[::7, 2], X.iloc[::11, 1], X["hum"] = np.nan, np.inf, np.nan
    fitted = selector().fit(X, y)
    assert fitted.get_feature_names_out().tolist() == ["strong"]
    assert fitted.importances_[3] == 0


def test_masked_values_are_not_seen(table):
    X, y = table
    masked = np.ma.masked_array(X, np.tile(X.columns == "strong", (300, 1)))
    assert selector().fit(masked, y).get_support(indices=True).tolist() == [1]
    assert np.isnan(selector().fit(X.to_numpy(), y).transform(masked)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_features": 5}, "n_features=5, but there are 4"),
        ({"n_features": 0}, "n_features must be at least 1"),
        ({"threshold": "mean"}, "threshold must be a number"),
        ({"threshold": np.nan}, "not NaN"),
        ({"n_estimators": 1}, "n_estimators must be at least 2"),
    ],
)
def test_bad_options_are_refused(table, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        selector(**options).fit(*table)


def test_bad_labels_are_refused(table):
    with pytest.raises(ValueError, match="one class, worn"):
        selector().fit(table[0], ["worn"] * 300)
    with pytest.raises(ValueError, match="continuous"):
        selector().fit(table[0], table[0]["weak"])


def test_a_grid_search(table):
    grid = {"outofbagselector__n_features": [1, 2]}
    search = GridSearchCV(make_pipeline(selector(), SVC()), grid, cv=2, error_score="raise")
    assert search.fit(*table).best_score_ > 0.95


@estimator_checks.parametrize_with_checks([OutOfBagSelector(n_estimators=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_scikit_learns_checks_of_names(check):
    check("OutOfBagSelector", selector(n_estimators=5))
