"""Choosing sample entropy's m and r from data, as in section 4.2.2 of the compressor paper."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .core.checks import positive, whole
from .measures.sample import sample_entropy
from .ragged import as_recordings, map_recordings

R_CANDIDATES = tuple(step / 20 for step in range(1, 21))
R_REFERENCES = (0.1, 0.2, 0.5, 1.0)


class Choice(NamedTuple):
    """The chosen value, and a table of the evidence with a row for each candidate."""

    value: Any
    table: pd.DataFrame


def choose_m(recordings: Any, *, candidates: Sequence[int] = (2, 3, 4), r: float = 0.2) -> Choice:
    """The m at which sample entropy varies least among recordings of one state.

    `recordings` is a list of series, of any lengths, or a table with one in each row. The columns
    of the result's table are the entropies' "mean", "sd" (divisor n − 1) and "cv", sd / mean.
    A candidate at which some entropy is undefined has NaN there, and is not chosen.

    >>> from gpuentropy.datasets import white_noise
    >>> m, table = choose_m(white_noise((20, 2000), seed=0))
    >>> m, list(table.columns)
    (2, ['mean', 'sd', 'cv'])
    """
    lengths = _candidates("m", candidates, whole)
    recordings, r = _finite_recordings(recordings), positive("r", r)
    if len(recordings) < 2:
        raise ValueError(
            "variation needs two recordings or more, not 1; cut it up with sliding_windows"
        )
    entropies = _entropies(recordings, [(m, r) for m in lengths])
    table = pd.DataFrame(
        {"mean": entropies.mean(axis=0), "sd": entropies.std(axis=0, ddof=1)}, index=lengths
    )
    table["cv"] = table["sd"] / table["mean"]
    return Choice(int(_lowest(table["cv"])), table)


def choose_r(
    recordings: Any, labels: Any = None, *, candidates: Sequence[float] = R_CANDIDATES, m: int = 2
) -> Choice:
    """The r that parts the classes' mean entropies most or, without labels, gives a typical mean.

    With `labels`, the table has each class's mean sample entropy and their "gap", which for more
    than two classes is that of the closest two. The widest gap is chosen.

    Without them, the table has the "mean" over all recordings, and its "distance" from the average
    of the means at r = 0.1, 0.2, 0.5 and 1. The nearest is chosen.

    The candidates are 0.05, 0.1 … 1 by default. One at which some entropy is undefined has NaN
    in the table, and is not chosen. `recordings` is as for `choose_m`.

    >>> from gpuentropy.datasets import white_noise
    >>> choose_r(white_noise((4, 2000), seed=0)).value
    0.3
    """
    sizes = _candidates("r", candidates, positive)
    recordings = _finite_recordings(recordings)
    if labels is None:
        return _by_mean(recordings, sizes, m)
    return _by_gap(recordings, np.asarray(labels, object), sizes, m)  # NaN stays NaN


def _by_mean(recordings: list[np.ndarray], sizes: pd.Index, m: int) -> Choice:
    needed = sizes.union(R_REFERENCES)
    means = pd.Series(_entropies(recordings, [(m, r) for r in needed]).mean(axis=0), needed)
    references = means[list(R_REFERENCES)]
    if references.isna().any():
        raise ValueError(
            f"the entropy of some recording is undefined at r={references.isna().idxmax()}, which "
            "the average needs; use longer recordings or a smaller m"
        )
    table = means.reindex(sizes).to_frame("mean")
    table["distance"] = (table["mean"] - references.mean()).abs()
    return Choice(float(_lowest(table["distance"])), table)


def _by_gap(recordings: list[np.ndarray], labels: np.ndarray, sizes: pd.Index, m: int) -> Choice:
    if labels.shape != (len(recordings),):
        raise ValueError(
            f"give one label for each of the {len(recordings)} recordings, "
            f"not the shape {labels.shape}"
        )
    classes, names = pd.factorize(pd.Index(labels.tolist()))
    if classes.min() < 0:
        raise ValueError(f"the label of recording {classes.argmin()} is missing")
    if len(names) < 2:
        raise ValueError(f"a gap needs two classes or more, but every label is {names[0]}")
    entropies = _entropies(recordings, [(m, r) for r in sizes])
    means = np.column_stack([entropies[classes == k].mean(axis=0) for k in range(len(names))])
    gaps = pd.Series(np.diff(np.sort(means)).min(axis=1), sizes, name="gap")
    table = pd.concat([pd.DataFrame(means, sizes, names), gaps], axis=1)
    return Choice(float(_lowest(-gaps)), table)


def _entropies(recordings: list[np.ndarray], settings: list[tuple[int, float]]) -> np.ndarray:
    """(recording, setting), with NaN where sample entropy is undefined."""
    values = map_recordings(
        lambda batch: np.column_stack([sample_entropy(batch, m=m, r=r) for m, r in settings]),
        recordings,
    )
    return np.where(np.isfinite(values), values, np.nan).astype(float)


def _lowest(scores: pd.Series) -> Any:
    if scores.isna().all():
        raise ValueError(
            f"the entropies are undefined, or all 0, at every {scores.index.name} in "
            f"{scores.index.tolist()}; use longer recordings, a larger r or a smaller m"
        )
    return scores.idxmin()


def _finite_recordings(given: Any) -> list[np.ndarray]:
    recordings = as_recordings(given)
    for place, recording in enumerate(recordings):
        if not np.isfinite(recording).all():
            raise ValueError(
                f"recording {place} has a NaN, infinite or masked sample, so it has no entropy; "
                "leave it out, or pass a stretch without gaps"
            )
    return recordings


def _candidates(name: str, given: Any, check: Callable[[str, Any], Any]) -> pd.Index:
    if np.ndim(given) != 1 or not len(given):
        raise ValueError(f"candidates must be a sequence of at least one value, not {given!r}")
    return pd.Index(sorted({check(f"each {name}", value) for value in given}), name=name)
