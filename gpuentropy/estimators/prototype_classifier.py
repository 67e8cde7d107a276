"""Gu and Ding's hierarchical prototype-based classifier, the motor paper's HPA."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.extmath import row_norms
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from ..core.checks import one_of, whole
from ..core.rounding import masked_to_nan
from .prototypes.search import descend, nearest
from .prototypes.trees import NONE, grow, unit_rows

SEARCHES = ("exhaustive", "top-down")
MOST_LAYERS = 50  # the next radii are smaller than a unit vector's rounding error
# Unit vectors this close count as one direction, since float32 rounding alone could separate them.
SAME_DIRECTION = 2 * np.finfo(np.float32).eps


class HierarchicalPrototypeClassifier(ClassifierMixin, BaseEstimator):
    """Classify rows by their direction, with a tree of ever finer prototypes for each class.

    Every row is scaled to unit length. On layer l it joins its class's nearest prototype if that
    lies within π / 2**l radians, moving it towards itself, and goes on to that one's children.
    Otherwise it becomes a new prototype. Learning is one pass, so the rows' order matters.

    A class scores exp(−|row − prototype|²) for one of its last-layer prototypes.

    Training rows that are all multiples of one row, as those of a single column are, differ in
    direction only by their sign. They are refused unless that tells the classes apart.

    Parameters
    ----------
    n_layers
        Up to 50. Each layer halves the angle that a prototype covers; with many, every training
        row is a prototype, and this is the nearest-neighbour rule by cosine.
    search
        "exhaustive" scores a class by the nearest of all its last-layer prototypes, and
        "top-down" by the one reached by following nearest children. It may be changed after `fit`.

    Attributes
    ----------
    classes_
        The labels, sorted.
    prototypes_
        (prototypes, features), of all classes and layers.
    prototype_classes_, layers_, parents_, supports_
        For each prototype: its index in `classes_`, its layer from 1, its parent's index (−1 on
        layer 1), and how many rows it stands for.

    Examples
    --------
    >>> model = HierarchicalPrototypeClassifier().fit([[1, 0], [0, 1]], ["east", "north"])
    >>> model.partial_fit([[-1, 0]], ["west"]).predict([[9, 2], [-3, 1]]).tolist()
    ['east', 'west']
    """

    classes_: np.ndarray
    prototypes_: np.ndarray
    layers_: np.ndarray
    supports_: np.ndarray

    def __init__(self, n_layers: int = 5, *, search: str = "exhaustive") -> None:
        self.n_layers = n_layers
        self.search = search

    def fit(self, X: Any, y: Any) -> Self:
        """Grow new trees from X, (rows, features), and its labels."""
        return self._learn(X, y, None, afresh=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Go on learning. Any division into batches gives the trees that one `fit` would.

        A new label may appear in any batch. `classes` adds labels that have no rows yet, which
        score 0 until they do.
        """
        return self._learn(X, y, classes, afresh=not hasattr(self, "classes_"))

    def decision_function(self, X: Any) -> np.ndarray:
        """(rows, classes) of scores up to 1.

        For two classes it is the second's score less the first's, as scikit-learn requires.
        """
        scores = np.exp(-self._squared_distances(self._directions(X)))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The label with the highest score, for each row."""
        directions = self._directions(X)
        if self._searches_top_down():
            return self.classes_[self._squared_distances(directions).argmin(axis=1)]
        leaves, leaf_labels = self._leaves()
        return leaf_labels[nearest(directions, leaves)]

    def _learn(self, X: Any, y: Any, classes: Any, *, afresh: bool) -> Self:
        one_of("search", self.search, SEARCHES)
        layer_count = whole("n_layers", self.n_layers, most=MOST_LAYERS)
        if not afresh and layer_count != self.layers_.max():
            raise ValueError(
                f"n_layers={layer_count}, but the trees have {self.layers_.max()} layers; "
                "call fit to grow new ones"
            )
        rows, y = check_X_y(masked_to_nan(X), y, dtype=np.float64, order="C", estimator=self)
        check_classification_targets(y)
        named = [y] if classes is None else [y, classes]
        labels = unique_labels(*named) if afresh else unique_labels(self.classes_, *named)
        directions = unit_rows(rows)
        if afresh:
            _check_directions(directions, y)
            # Last of the checks, so that a refused call leaves the fitted model as it was.
            validate_data(self, X, y, skip_check_array=True)
        else:
            validate_data(self, X, y, reset=False, skip_check_array=True)
            leaves, leaf_labels = self._leaves()
            _check_directions(np.vstack([leaves, directions]), np.append(leaf_labels, y))
        self._grow(directions, y, labels, layer_count, 0 if afresh else len(self.prototypes_))
        return self

    def _grow(
        self, rows: np.ndarray, y: np.ndarray, labels: np.ndarray, layer_count: int, known: int
    ) -> None:
        """Add the rows to the trees, of which `known` prototypes exist already."""
        room = known + len(rows) * layer_count  # the pages that stay zero cost nothing
        prototypes = np.zeros((room, rows.shape[1]))
        supports, families = np.zeros(room, np.int64), np.zeros(room, np.int64)
        if known:
            prototypes[:known], supports[:known] = self.prototypes_, self.supports_
            families[:known] = self._families(labels)

        radii = 2 * np.sin(np.pi / 2 ** np.arange(2, layer_count + 2))  # the chords of the angles
        trees = np.searchsorted(labels, y)
        count = grow(rows, trees, len(labels), radii**2, prototypes, supports, families, known)

        self.classes_ = labels
        self.prototypes_, self.supports_ = prototypes[:count].copy(), supports[:count].copy()
        self.parents_, self.layers_, self.prototype_classes_ = _ancestry(
            families[:count], len(labels)
        )

    def _families(self, labels: np.ndarray) -> np.ndarray:
        """Each prototype's group of siblings, as `grow` numbers them, among these classes."""
        trees = np.searchsorted(labels, self.classes_)[self.prototype_classes_]
        return np.where(self.parents_ == NONE, trees, len(labels) + self.parents_)

    def _searches_top_down(self) -> bool:
        return one_of("search", self.search, SEARCHES) == "top-down"

    def _directions(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "classes_")
        rows = validate_data(self, masked_to_nan(X), reset=False, dtype=np.float64, order="C")
        return unit_rows(rows)

    def _leaves(self) -> tuple[np.ndarray, np.ndarray]:
        """The last layer's prototypes and their labels, in order of class."""
        last = np.flatnonzero(self.layers_ == self.layers_.max())
        last = last[np.argsort(self.prototype_classes_[last], kind="stable")]
        return self.prototypes_[last], self.classes_[self.prototype_classes_[last]]

    def _squared_distances(self, directions: np.ndarray) -> np.ndarray:
        """(rows, classes), to the leaf that the search finds. A class with none is at infinity."""
        top_down = self._searches_top_down()
        searched = self.layers_ == (1 if top_down else self.layers_.max())
        distances = np.full((len(directions), len(self.classes_)), np.inf)
        for tree in np.unique(self.prototype_classes_):
            nodes = np.flatnonzero(searched & (self.prototype_classes_ == tree))
            if top_down:
                leaves = descend(directions, self.prototypes_, self.parents_, nodes)
            else:
                leaves = nodes[nearest(directions, self.prototypes_[nodes])]
            distances[:, tree] = row_norms(directions - self.prototypes_[leaves], squared=True)
        return distances


def _check_directions(directions: np.ndarray, y: np.ndarray) -> None:
    """Refuse rows that lie on one line through the origin, with two classes on the same side."""
    line = directions[directions.any(axis=1).argmax()]  # a row of zeros lies on every line
    sides = np.sign(directions @ line)
    if np.abs(directions - np.outer(sides, line)).max() > SAME_DIRECTION:
        return
    for side in np.unique(sides):
        if len(alike := np.unique(y[sides == side])) > 1:
            raise ValueError(
                f"the rows of X, with {directions.shape[1]} feature(s), all have one direction or "
                "its opposite. This classifier sees only direction, so it cannot tell class "
                f"{alike[0]} from class {alike[1]}. Give it several features that are not in "
                "proportion (OutOfBagSelector keeps one unless n_features is set), or use a "
                "classifier that sees size, such as KNeighborsClassifier"
            )


def _ancestry(families: np.ndarray, class_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's parent, layer and class."""
    layers, trees = np.ones_like(families), families.copy()
    while (below := trees >= class_count).any():
        layers += below
        trees[below] = families[trees[below] - class_count]
    return np.maximum(families - class_count, NONE), layers, trees
