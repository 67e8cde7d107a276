"""Neighbourhood preserving embedding (NPE), the motor paper's dimension reduction."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches
from sklearn.utils.extmath import svd_flip
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.checks import flag, one_of, positive, whole
from ..core.rounding import masked_to_nan

BATCH_VALUES = 2**20


class NeighborhoodPreservingEmbedding(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """The linear projection in which each row is still best rebuilt from its neighbours.

    W holds the weights that rebuild each row from its nearest neighbours, and
    M = (I − W)ᵀ(I − W). The components are the solutions of (XᵀMX + ρI)a = λXᵀXa with the
    smallest λ, scaled so that ‖Xa‖ = 1. Unlike locally linear embedding, this applies to unseen
    rows as it is.

    Copies of a row count once, and constant columns are ignored. Either is rebuilt without error,
    and so would decide the projection while saying nothing about the data.

    Parameters
    ----------
    n_components
        How many to keep. Data of a lower rank gives fewer, with a warning.
    n_neighbors
        How many rows each is rebuilt from.
    reg
        Added to the diagonal of each neighbourhood's Gram matrix, as a fraction of its trace.
    ridge
        Sets ρ, which keeps the components away from directions that only the training rows happen
        to rebuild well. "auto" is the sampling error of XᵀMX, whose share falls as rows are added.
        A number is a fraction of the mean diagonal of XᵀX. The paper has 0, which fails unless
        there are several times as many rows as columns.
    center
        Whether to remove each column's mean. The paper does not.

    Attributes
    ----------
    components_
        (components, features). Each one's largest entry is positive.
    eigenvalues_
        Each component's λ, rising.
    mean_
        What is subtracted before projecting: zeros unless `center` is set.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> embedding = NeighborhoodPreservingEmbedding(2).fit(rng.normal(size=(100, 30)))
    >>> embedding.transform(rng.normal(size=(7, 30))).shape
    (7, 2)
    """

    def __init__(
        self,
        n_components: int = 5,
        *,
        n_neighbors: int = 5,
        reg: float = 1e-3,
        ridge: float | str = "auto",
        center: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.reg = reg
        self.ridge = ridge
        self.center = center

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the projection of X, (rows, features). y is ignored."""
        wanted = whole("n_components", self.n_components)
        neighbors, reg = whole("n_neighbors", self.n_neighbors), positive("reg", self.reg)
        ridge, center = _checked_ridge(self.ridge), flag("center", self.center)

        X = validate_data(self, masked_to_nan(X), dtype=np.float64, ensure_min_samples=2)
        # Sorted as well as distinct, so the rows' order cannot settle ties between neighbours.
        X = np.unique(X, axis=0)
        if len(X) <= neighbors:
            raise ValueError(
                f"n_neighbors={neighbors} needs at least {neighbors + 1} distinct rows, "
                f"but X has {len(X)}"
            )
        varying = (X[0] != X).any(axis=0)
        rows = X[:, varying]
        unit = np.abs(rows).max()  # so that no square overflows or vanishes
        rows /= unit

        weights = _reconstruction_weights(rows, neighbors, reg)
        eigenvalues, directions = _best_preserved(rows, weights, ridge, center)
        if len(directions) < wanted:
            warnings.warn(
                f"X has rank {len(directions)}, so it gives that many components, not {wanted}",
                stacklevel=2,
            )
        self.mean_ = X.mean(axis=0) if center else np.zeros(X.shape[1])
        self.eigenvalues_ = eigenvalues[:wanted]
        self.components_ = np.zeros((len(self.eigenvalues_), X.shape[1]))
        self.components_[:, varying] = directions[:wanted] / unit
        return self

    def transform(self, X: Any) -> np.ndarray:
        """(rows, features) -> (rows, components), for any rows."""
        check_is_fitted(self, "components_")
        X = validate_data(self, masked_to_nan(X), dtype=np.float64, reset=False)
        return (X - self.mean_) @ self.components_.T

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


def _checked_ridge(ridge: Any) -> float | str:
    if isinstance(ridge, str):
        return one_of("ridge, unless a number,", ridge, ["auto"])
    return 0.0 if ridge == 0 else positive("ridge, unless 0,", ridge)


def _reconstruction_weights(rows: np.ndarray, neighbors: int, reg: float) -> csr_array:
    """W, sparse: row i holds the weights, summing to 1, that best rebuild it from its nearest."""
    # The search expands |a − b|² into products, which an offset would swamp.
    nearest = (
        NearestNeighbors(n_neighbors=neighbors)
        .fit(rows - rows.mean(axis=0))
        .kneighbors(return_distance=False)
    )
    weights = np.empty(nearest.shape)
    batch_size = 1 + BATCH_VALUES // (neighbors * max(neighbors, rows.shape[1]))
    for batch in gen_batches(len(rows), batch_size):
        offsets = rows[nearest[batch]] - rows[batch, None]
        gram = offsets @ offsets.mT
        trace = np.linalg.trace(gram)[:, None, None]
        gram /= np.where(trace > 0, trace, 1)
        weights[batch] = np.linalg.solve(gram + reg * np.eye(neighbors), np.ones(neighbors))
    weights /= weights.sum(axis=1, keepdims=True)
    starts = np.arange(len(rows) + 1) * neighbors
    return csr_array((weights.ravel(), nearest.ravel(), starts), shape=(len(rows), len(rows)))


def _best_preserved(
    rows: np.ndarray, weights: csr_array, ridge: float | str, center: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, rising, and a row for each eigenvector."""
    # Measured before centring, whose rounding errors are as large as the offset's.
    rounding = np.finfo(float).eps * max(rows.shape) * np.linalg.norm(rows)
    if center:
        rows = rows - rows.mean(axis=0)

    # XᵀX is often singular. Whitened within the rows' own span, it becomes the identity.
    whitened, spreads, axes = np.linalg.svd(rows, full_matrices=False)
    rank = max(1, int(np.count_nonzero(spreads > rounding)))
    whitened, spreads, axes = whitened[:, :rank], spreads[:rank], axes[:rank]

    errors = whitened - weights @ whitened
    if ridge == "auto":
        penalty = _sampling_error(errors * spreads)
    else:
        penalty = ridge * np.sum(spreads**2) / rows.shape[1]

    # The left side is then AᵀA for this A, whose SVD keeps twice the digits that forming it would.
    penalised = np.vstack([errors, np.diag(np.sqrt(penalty) / spreads)])
    _, roots, rotation = np.linalg.svd(np.linalg.qr(penalised, mode="r"))
    _, directions = svd_flip(None, (rotation[::-1] / spreads) @ axes, u_based_decision=False)
    return roots[::-1] ** 2, directions


def _sampling_error(errors: np.ndarray) -> float:
    """About the most that chance moves EᵀE in any direction, for the errors E, (rows, columns).

    Adding this to the diagonal judges each direction by how large its error may really be, so that
    none wins by luck. For white noise in D columns and n rows, chance raises the variance in the
    worst direction by the factor (1 + √(D/n))², the edge of the Marchenko-Pastur law. For other
    noise, D is the total variance divided by that of the widest direction.
    """
    widest, mean_square = np.linalg.norm(errors, 2) ** 2, np.sum(errors**2) / len(errors)
    return float(2 * np.sqrt(widest * mean_square) + mean_square)
