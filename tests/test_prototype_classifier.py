from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from gpuentropy.estimators import HierarchicalPrototypeClassifier as Classifier
from gpuentropy.estimators import OutOfBagSelector

both_searches = pytest.mark.parametrize("search", ["exhaustive", "top-down"])


@dataclass
class Node:
    point: np.ndarray | None = None
    support: int = 1
    children: list = field(default_factory=list)

    def nearest_child(self, u):
        return min(self.children, key=lambda child: child.distance(u), default=None)

    def distance(self, u):
        return np.sum((u - self.point) ** 2)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def unit(x):
    return x / (np.linalg.norm(x) or 1)


def naive_tree(rows, layers):
    root = Node()
    for u in map(unit, rows):
        parent = root
        for layer in range(1, layers + 1):
            node = parent.nearest_child(u)
            if node is None or node.distance(u) > 2 * (1 - np.cos(np.pi / 2**layer)):
                node = Node(u)
                parent.children.append(node)
            else:
                node.point = unit(node.support * node.point + u)
                node.support += 1
            parent = node
    return root


def naive_score(node, u, search):
    if search == "exhaustive":
        return max(np.exp(-leaf.distance(u)) for leaf in node.leaves())
    while node.children:
        node = node.nearest_child(u)
    return np.exp(-node.distance(u))


def clusters(count, width=4, classes=3, seed=0):
    centres = np.random.default_rng(0).normal(size=(classes, width))
    rng = np.random.default_rng(seed + 1)
    y = rng.integers(classes, size=count)
    return centres[y] + rng.normal(size=(count, width)), y


@both_searches
@pytest.mark.parametrize(
    ("layers", "count", "width"),
    [(1, 150, 2), (3, 150, 3), (5, 150, 2), (5, 150, 4), (8, 150, 37), (9, 400, 2), (6, 500, 3)],
)
def test_scores_follow_the_definition(search, layers, count, width):
    (X, y), (unseen, _) = clusters(count, width), clusters(30, width, seed=1)
    X[0] = 0  # a row with no direction
    trees = [naive_tree(X[y == label], layers) for label in range(3)]
    expected = [[naive_score(tree, unit(row), search) for tree in trees] for row in unseen]
    model = Classifier(layers, search=search).fit(X, y)
    assert_allclose(model.decision_function(unseen), expected, atol=1e-13)
    assert_array_equal(model.predict(unseen), np.argmax(expected, axis=1))


@pytest.mark.parametrize(("search", "method"), [("exhaustive", "A"), ("top-down", "B")])
@pytest.mark.parametrize("layers", [1, 3, 5, 8])
def test_reference_scores(shared_data, layers, search, method):
    data = np.load(shared_data / "hp_reference.npz")
    model = Classifier(layers, search=search).fit(data["x_train"], data["y_train"])
    scores = model.decision_function(data["x_test"])
    assert_allclose(scores, data[f"scores_{method}_{layers}"], rtol=0, atol=1e-14)
    leaves = np.bincount(model.prototype_classes_[model.layers_ == layers])
    assert_array_equal(leaves, data[f"leaves_{layers}"])


@both_searches
@pytest.mark.parametrize(("count", "width"), [(300, 20), (1500, 3)])
@pytest.mark.parametrize("spread", [1, 1e-4])  # the second needs float64 to tell rows apart
def test_predictions_are_the_highest_scores(search, count, width, spread):
    rng = np.random.default_rng(0)
    X, y = 1 + spread * rng.normal(size=(count + 1000, width)), rng.integers(4, size=count)
    model = Classifier(16, search=search).fit(X[:count], y)
    assert_array_equal(model.predict(X[count:]), model.decision_function(X[count:]).argmax(axis=1))


@pytest.mark.parametrize("width", [3, 20])  # scikit-learn takes a k-d tree only for the first
def test_the_first_of_equal_scores_is_predicted(width):
    X, y = clusters(1500, width)
    model = Classifier(20).fit(np.vstack([X, X[:500]]), np.append(y, (y[:500] + 1) % 3))
    unseen, _ = clusters(2000, width, seed=1)
    scores = model.decision_function(unseen)
    best = scores > scores.max(axis=1, keepdims=True) - 1e-14
    assert (best.sum(axis=1) == 2).any()
    assert_array_equal(model.predict(unseen), best.argmax(axis=1))


@pytest.mark.parametrize("batches", [2, 9, 90])
def test_batches_give_the_trees_of_one_fit_as_new_labels_appear(batches):
    X, y = clusters(90, classes=4)
    labels = np.array(["a", "ball", "inner race", "outer"])[np.sort(y)[::-1]]
    whole, model = Classifier().fit(X, labels), Classifier()
    for batch in np.array_split(np.arange(90), batches):
        model.partial_fit(X[batch], labels[batch].tolist())
    for name, value in vars(whole).items():
        assert_array_equal(getattr(model, name), value)
    assert model.supports_[model.layers_ == 5].sum() == 90


@both_searches
def test_a_class_without_rows_scores_zero(search):
    model = Classifier(search=search).partial_fit([[1, 0], [0, 1]], [1, 2], classes=[0, 1, 2])
    assert_allclose(model.decision_function([[-1, 0]]), [[0, np.exp(-4), np.exp(-2)]])


def test_two_classes_give_the_difference_of_scores():
    model = Classifier().fit([[1, 0], [0, 1]], ["no", "yes"])
    assert_allclose(model.decision_function([[0, 3]]), [1 - np.exp(-2)])


@both_searches
@pytest.mark.parametrize("size", [1e-300, 1e-20, 1e160, 1e300])
def test_only_direction_matters(size, search):
    X, y = clusters(60)
    model = Classifier(search=search)
    expected = model.fit(X, y).decision_function(X)
    assert_allclose(model.fit(X * size, y).decision_function(X * size), expected, atol=1e-12)


@pytest.mark.parametrize(
    "X",
    [
        [[1], [2], [8], [9]],
        [[-1], [1], [8], [9]],
        [[0, 0], [1, 2], [8, 16], [9, 18]],
        np.outer([1, 2, 8, 9], [0.1, -0.7, 0.3]),
        np.outer([1, 2, 8, 9], [0.1, -0.7, 0.3]).astype(np.float32),
        np.zeros((4, 3)),
    ],
)
def test_rows_of_one_direction_are_refused(X):
    y, message = ["low", "low", "high", "high"], "one direction.*class high from class low"
    with pytest.raises(ValueError, match=message):
        Classifier().fit(X, y)
    model = Classifier().partial_fit(X[:2], y[:2])  # one class so far, which needs no direction
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X[2:], y[2:])
    assert model.classes_.tolist() == ["low"]


def test_one_direction_is_enough_for_a_later_batch():
    model = Classifier().fit([[1, 0], [0, 1]], ["east", "north"])
    model.partial_fit([[1, 1], [2, 2]], ["east", "north"])
    assert model.supports_[model.layers_ == 5].sum() == 4


def test_classes_that_differ_in_sign_need_only_one_column():
    model = Classifier().fit([[-1], [-2], [3], [4]], ["down", "down", "up", "up"])
    assert model.predict([[9], [-9]]).tolist() == ["up", "down"]


def test_the_selectors_single_column_is_refused_and_the_advice_works():
    X, y = np.random.default_rng(0).normal(2, 0.1, (200, 4)), np.arange(200) % 2
    X[:, 2] += 3 * y
    pipeline = make_pipeline(OutOfBagSelector(random_state=0), Classifier())
    with pytest.raises(ValueError, match=r"with 1 feature.*keeps one unless n_features"):
        pipeline.fit(X[:100], y[:100])
    pipeline.set_params(outofbagselector__n_features=2).fit(X[:100], y[:100])
    assert pipeline.score(X[100:], y[100:]) == 1


def test_a_masked_value_is_refused_like_nan():
    X, y = clusters(20)
    masked = np.ma.masked_greater(X, 1)
    with pytest.raises(ValueError, match="contains NaN"):
        Classifier().fit(masked, y)
    with pytest.raises(ValueError, match="contains NaN"):
        Classifier().fit(X, y).predict(masked)


def test_a_refused_call_leaves_the_model_as_it_was():
    X, y = clusters(60)
    model = Classifier(search="top-down").fit(X, y)
    before = model.decision_function(X)
    with pytest.raises(ValueError, match="continuous"):
        model.fit(X[:, :2], X[:, 0])
    with pytest.raises(ValueError, match="one direction"):
        model.fit(X[:, :1], y)
    with pytest.raises(ValueError, match="string and number"):
        model.partial_fit(X[:1], ["new"])
    with pytest.raises(ValueError, match="the trees have 5 layers"):
        model.set_params(n_layers=3).partial_fit(X, y)
    assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_layers": 0}, "at least 1, not 0"),
        ({"n_layers": 10**9}, "up to 50, not 1000000000"),
        ({"search": "topdown"}, "'exhaustive', 'top-down', not 'topdown'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Classifier(**options).fit(*clusters(20))
