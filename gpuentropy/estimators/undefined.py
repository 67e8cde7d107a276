"""What the estimators do with values that are not defined."""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np


class UndefinedFeatureWarning(UserWarning):
    """A transformer gave NaN for some values. The message says why."""


def undefined_to_nan(
    values: np.ndarray, series: np.ndarray | Sequence[np.ndarray], columns: Sequence[str]
) -> np.ndarray:
    """`values` with NaN for infinities, which imputers refuse, after one warning if it has either.

    Row i of `values` was computed from `series[i]`, of one channel or several. `columns` names
    its columns.
    """
    defined = np.isfinite(values)
    if defined.all():
        return values
    rows = np.flatnonzero(~defined.all(axis=1))
    causes = Counter(_cause(series[row]) for row in rows.tolist())
    warnings.warn(
        f"{np.count_nonzero(~defined)} of {values.size} feature values are undefined and were set "
        f"to NaN, the first in {columns[int(defined[rows[0]].argmin())]}. "
        + "".join(f"In {count} series, {cause}. " for cause, count in causes.items())
        + "An imputer, such as sklearn.impute.SimpleImputer, can follow this step.",
        UndefinedFeatureWarning,
        stacklevel=4,  # past `transform` and scikit-learn's wrapper of it
    )
    return np.where(defined, values, np.nan)


def _cause(series: np.ndarray) -> str:
    if np.ma.is_masked(series) or not np.isfinite(series).all():
        return "a sample is NaN, infinite or masked"
    if (series.min(axis=-1) == series.max(axis=-1)).any():
        return "the signal is constant"
    return (
        "no templates match, or the signal is flat once averaged; "
        "try longer windows, fewer scales, a larger r or a smaller m"
    )
