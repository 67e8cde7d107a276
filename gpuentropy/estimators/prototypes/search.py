"""Finding the prototype that stands for a class, by scikit-learn's nearest-neighbour searches."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors


def nearest(directions: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """The index of each direction's nearest prototype. Of equal prototypes, the first wins."""
    distinct, first = np.unique(prototypes, axis=0, return_index=True)
    search = NearestNeighbors(n_neighbors=1).fit(distinct)
    return first[search.kneighbors(directions, return_distance=False)[:, 0]]


def descend(
    directions: np.ndarray, prototypes: np.ndarray, parents: np.ndarray, tops: np.ndarray
) -> np.ndarray:
    """The index of the leaf that each direction reaches, from the nearest of `tops` downwards."""
    reached = np.empty(len(directions), np.intp)
    pending = [(np.arange(len(directions)), tops)]
    while pending:
        rows, siblings = pending.pop()
        # A single prototype needs no search, and most of those on deep layers are only children.
        if len(siblings) > 1:
            chosen = pairwise_distances_argmin(directions[rows], prototypes[siblings])
        else:
            chosen = np.zeros(len(rows), np.intp)
        reached[rows] = siblings[chosen]
        for choice in np.flatnonzero(np.bincount(chosen)):
            if len(children := np.flatnonzero(parents == siblings[choice])):
                pending.append((rows[chosen == choice], children))
    return reached
