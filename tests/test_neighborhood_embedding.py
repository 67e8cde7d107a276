import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from gpuentropy.estimators import NeighborhoodPreservingEmbedding as NPE
from gpuentropy.estimators import neighborhood_embedding


def rows(count=60, width=8, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(count, width)) @ rng.normal(size=(width, width)) + 2


def dense_m(X, n_neighbors=5, reg=1e-3):
    W = np.zeros((len(X), len(X)))
    for i, row in enumerate(X):
        nearest = np.argsort(np.linalg.norm(X - row, axis=1))[1 : n_neighbors + 1]
        gram = (X[nearest] - row) @ (X[nearest] - row).T
        w = np.linalg.solve(gram + reg * np.trace(gram) * np.eye(n_neighbors), np.ones(n_neighbors))
        W[i, nearest] = w / w.sum()
    return (np.eye(len(X)) - W).T @ (np.eye(len(X)) - W)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("ridge", [0, 0.01, "auto"])
@pytest.mark.parametrize(("n_neighbors", "reg"), [(5, 1e-3), (1, 1e-3), (12, 0.1)])
def test_solves_the_generalised_eigenproblem(n_neighbors, reg, ridge, center, monkeypatch):
    monkeypatch.setattr(neighborhood_embedding, "BATCH_VALUES", 500)
    given, unseen = rows(), rows(7, seed=1)
    mean = given.mean(axis=0) * center
    X = given - mean
    left = X.T @ dense_m(X, n_neighbors, reg) @ X
    widest = np.linalg.eigvalsh(left).max()
    sampling_error = widest * ((1 + np.sqrt(np.trace(left) / widest / 60)) ** 2 - 1)
    penalty = sampling_error if ridge == "auto" else ridge * np.trace(X.T @ X) / 8
    values, vectors = eigh(left + penalty * np.eye(8), X.T @ X, subset_by_index=(0, 3))
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), range(4)])

    model = NPE(4, n_neighbors=n_neighbors, reg=reg, ridge=ridge, center=center).fit(given)
    assert_allclose(model.eigenvalues_, values, rtol=1e-7)
    assert_allclose(model.transform(unseen), (unseen - mean) @ vectors, atol=1e-7)


@pytest.mark.parametrize("center", [False, True])
def test_fewer_rows_than_columns_gives_the_eigenvectors_of_m(center):
    X = rows(12, 30) + 1e4 * center
    model = NPE(3, ridge=0, center=center).fit(X)
    kept = slice(1, 4) if center else slice(3)  # centred rows cannot make the constant vector
    values, vectors = np.linalg.eigh(dense_m(X))
    assert_allclose(model.eigenvalues_, values[kept], atol=1e-9)
    assert_allclose(np.abs(model.transform(X)), np.abs(vectors[:, kept]), atol=1e-7)


@pytest.mark.parametrize("width", [30, 60])
@pytest.mark.parametrize("count", [20, 30, 40, 60, 200])
def test_unseen_rows_stay_in_their_clusters_at_any_training_size(count, width):
    rng = np.random.default_rng(0)
    cluster = np.arange(count + 400) % 4
    X = rng.normal(size=(4, width))[cluster] + 0.3 * rng.normal(size=(len(cluster), width))
    model = make_pipeline(NPE(4), KNeighborsClassifier(1)).fit(X[:count], cluster[:count])
    assert model.score(X[count:], cluster[count:]) > 0.99


@pytest.mark.parametrize("copies", [1, 2, 7])
def test_order_and_copies_of_rows_change_nothing(copies):
    X = rows().round()  # full of ties between neighbours
    repeated = np.random.default_rng(0).permutation(np.vstack([X, *[X[:40]] * (copies - 1)]))
    assert_array_equal(NPE().fit(repeated).components_, NPE().fit(X).components_)


@pytest.mark.parametrize("options", [{}, {"ridge": 0}, {"ridge": 0.01}, {"center": True}])
@pytest.mark.parametrize("constant", [0, 0.1, 1e12])
def test_constant_columns_change_nothing(constant, options):
    padded = np.insert(rows(), [0, 3], constant, axis=1)
    expected = NPE(**options).fit_transform(rows())
    assert_allclose(NPE(**options).fit_transform(padded), expected, atol=1e-10)


@pytest.mark.parametrize("unit", [1e-200, 1e-15, 1e200])
def test_units_change_nothing(unit):
    assert_allclose(NPE().fit_transform(rows() * unit), NPE().fit_transform(rows()), atol=1e-9)


def test_centring_removes_a_large_offset():
    X, model = rows(80, 20), NPE(center=True)
    assert_allclose(model.fit_transform(X + 1e8), model.fit_transform(X), atol=1e-4)


def test_a_masked_value_is_refused_like_nan():
    masked = np.ma.masked_greater(rows(), 5)
    with pytest.raises(ValueError, match="contains NaN"):
        NPE().fit(masked)
    with pytest.raises(ValueError, match="contains NaN"):
        NPE().fit(rows()).transform(masked)


def test_a_low_rank_gives_fewer_components_and_says_so():
    X = rows(width=3) @ rows(3, 8)
    with pytest.warns(UserWarning, match="rank 3.*not 5"):
        model = NPE().fit(X)
    embedded = model.transform(X)
    assert_allclose(embedded.T @ embedded, np.eye(3), atol=1e-10)
    assert len(model.get_feature_names_out()) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 0}, "n_components must be at least 1"),
        ({"n_neighbors": 2.5}, "n_neighbors must be an integer"),
        ({"n_neighbors": 60}, "needs at least 61 distinct rows, but X has 60"),
        ({"reg": 0}, "reg must be positive"),
        ({"ridge": -1}, "ridge, unless 0, must be positive"),
        ({"ridge": "best"}, "ridge, unless a number, must be one of 'auto'"),
        ({"center": "yes"}, "center must be True or False"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        NPE(**options).fit(rows())
