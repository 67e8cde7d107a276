"""Selecting features by a forest's out-of-bag mean decrease in accuracy (Breiman 2001)."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectorMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.checks import whole
from ..core.rounding import masked_to_nan


class OutOfBagSelector(SelectorMixin, BaseEstimator):
    """Keep the features that a random forest needs to classify rows that it has not seen.

    Each tree is scored on the rows that its bootstrap sample left out, then again with one column
    shuffled. The rise in its error, averaged over the trees, is that column's importance: Eq. 4
    of the compressor paper. Unlike impurity importance, it is near 0 for a column of noise.
    Columns may be in any units, and may hold NaN.

    Parameters
    ----------
    threshold
        Keep the features whose `importances_` reach this. It is an error if none does.
    n_features
        Keep at most this many, the most important. With neither option, the best one is kept.
    n_estimators, random_state, n_jobs
        As for `RandomForestClassifier`. The result does not depend on `n_jobs`.

    Attributes
    ----------
    raw_importances_
        The mean rise in error, which is at most 1.
    importances_
        That mean divided by its standard deviation over the trees. It grows with the number of
        rows, so a threshold suits one size of data set.
    support_
        Whether each feature is kept.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> OutOfBagSelector(random_state=0).fit(X, X[:, 2] > 0).get_feature_names_out().tolist()
    ['x2']
    """

    def __init__(
        self,
        *,
        threshold: float | None = None,
        n_features: int | None = None,
        n_estimators: int = 100,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.n_features = n_features
        self.n_estimators = n_estimators
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Measure the importance of each column of X for telling the classes in y apart."""
        X, y = validate_data(
            self, masked_to_nan(X), y, ensure_all_finite=False, ensure_min_samples=2
        )
        classes = class_numbers(y)
        most = self._most_features(X.shape[1])

        rises = self._rises_in_error(X, classes)
        raw, spread = rises.mean(axis=0), rises.std(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            scaled = np.where(raw == 0, 0.0, raw / spread)

        ranking = np.argsort(-scaled, kind="stable")
        kept = ranking if self.threshold is None else ranking[scaled[ranking] >= self.threshold]
        if not len(kept):
            raise ValueError(
                f"no feature reaches threshold={self.threshold}; lower it, or pass n_features. "
                f"The importances are {self._describe(scaled, ranking)}"
            )
        self.raw_importances_, self.importances_ = raw, scaled
        self.support_ = np.isin(np.arange(len(scaled)), kept[:most])
        return self

    def transform(self, X: Any) -> Any:
        """The columns of X that are kept."""
        return super().transform(masked_to_nan(X))

    def _most_features(self, available: int) -> int:
        if self.threshold is not None:
            if isinstance(self.threshold, bool) or not isinstance(self.threshold, Real):
                raise TypeError(f"threshold must be a number or None, not {self.threshold!r}")
            if math.isnan(self.threshold):
                raise ValueError("threshold must be a number or None, not NaN")
        if self.n_features is None:
            return 1 if self.threshold is None else available
        if whole("n_features", self.n_features) > available:
            raise ValueError(
                f"n_features={self.n_features}, but there are {available} feature(s) to choose from"
            )
        return self.n_features

    def _rises_in_error(self, X: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """(tree, column), for the trees that have rows out of their bag."""
        # Trees work in float32 and take values within 1e-7 as equal. Ranks survive both.
        ranks = rankdata(X, "dense", axis=0, nan_policy="omit").astype(np.float32, order="C")
        random = check_random_state(self.random_state)
        trees = whole("n_estimators", self.n_estimators, least=2)
        forest = RandomForestClassifier(trees, random_state=random, n_jobs=self.n_jobs)
        forest.fit(ranks, classes)

        seeds = random.randint(2**31 - 1, size=trees)
        bags = zip(forest.estimators_, forest.estimators_samples_, seeds, strict=True)
        rises = Parallel(self.n_jobs, prefer="threads")(
            delayed(_rise_in_error)(tree, ranks, classes, bag, seed) for tree, bag, seed in bags
        )
        rises = [rise for rise in rises if rise is not None]
        if not rises:
            raise ValueError(f"every tree trained on all {len(X)} rows; raise n_estimators")
        return np.array(rises)

    def _describe(self, importances: np.ndarray, ranking: Sequence[int] | np.ndarray) -> str:
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(len(importances))])
        listed = ", ".join(f"{names[k]} {importances[k]:.3g}" for k in ranking[:20])
        return listed + (f", and {len(ranking) - 20} lower ones" if len(ranking) > 20 else "")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def class_numbers(labels: np.ndarray) -> np.ndarray:
    """Labels of two classes or more, as 0, 1, 2 and so on."""
    check_classification_targets(labels)
    names, numbers = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise ValueError(f"importance needs two classes or more, but y has one class, {names[0]}")
    return numbers


def _rise_in_error(
    tree: DecisionTreeClassifier, X: np.ndarray, classes: np.ndarray, bag: np.ndarray, seed: int
) -> np.ndarray | None:
    """How much shuffling each column adds to the tree's error on the rows outside its bag."""
    unseen = np.bincount(bag, minlength=len(X)) == 0
    if not unseen.any():
        return None
    rows, truth = X[unseen], classes[unseen]
    verdicts = tree.tree_.value[:, 0].argmax(axis=1)  # of each node

    def error() -> float:
        return np.mean(verdicts[tree.tree_.apply(rows)] != truth)

    random, before, rises = np.random.default_rng(seed), error(), np.zeros(X.shape[1])
    splits = tree.tree_.feature
    for column in np.unique(splits[splits >= 0]):  # the others cannot change a verdict
        original = rows[:, column].copy()
        rows[:, column] = random.permutation(original)
        rises[column] = error() - before
        rows[:, column] = original
    return rises
