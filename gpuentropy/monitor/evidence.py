"""Adding up evidence over the latest windows."""

import numpy as np

BATCH_VALUES = 2**20  # sorted at a time


def moving_rank(recent: np.ndarray, evidence: np.ndarray, rank: int) -> np.ndarray:
    """For each row of `evidence`, each column's value of that `rank` among it and those before.

    `recent` is as many earlier rows as are to count, and is brought up to date in place.
    Rank 0 gives the least, and the middle rank the median.

    >>> recent = np.zeros((2, 1))
    >>> moving_rank(recent, np.array([[9.0], [1], [5], [4]]), rank=1).ravel().tolist()
    [0.0, 1.0, 5.0, 4.0]
    >>> recent.ravel().tolist()
    [5.0, 4.0]
    """
    rows, span = np.concatenate([recent, evidence]), np.arange(len(recent) + 1)
    recent[:] = rows[len(evidence) :]
    ranked, step = np.empty_like(evidence), max(BATCH_VALUES // (len(span) * rows.shape[1]), 1)
    for first in range(0, len(evidence), step):
        latest = rows.T[:, np.arange(first, min(first + step, len(evidence)))[:, None] + span]
        latest.partition(rank)
        ranked[first : first + step] = latest[..., rank].T
    return ranked
