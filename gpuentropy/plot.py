"""Pictures for entropy studies. Each function draws on `ax`, or on new axes, and returns them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .core.arrays import library, on_host
from .core.checks import one_of, whole
from .core.multiscale import choose_scales

# Such as 4, mse_4, channel0_mse_4 or multiscale_statistics_4_rms.
SCALED_NAME = re.compile(r"(?P<before>.*_)?(?P<scale>\d+)(?P<after>_\D*)?")


def entropy_by_scale(
    values: Any,
    labels: Any = None,
    *,
    scales: int | Sequence[int] | None = None,
    band: str | None = "std",
    ylabel: str = "entropy",
    ax: Axes | None = None,
) -> Axes:
    """Each class's mean entropy against scale, with a band for its spread.

    Parameters
    ----------
    values
        (series, scale), as `rcmse` returns them. Undefined values are left out.
    labels
        The class of each series. Classes are drawn in order of first appearance.
    scales
        The scale of each column. By default it is read from their names, such as mse_4, or from an
        xarray's scale coordinate. Columns that name no scale are at 1, 2, 3 and so on.
    band
        "std" for one standard deviation either side, "sem" for one standard error, or None.

    Examples
    --------
    >>> import numpy as np, gpuentropy as ge
    >>> x = np.random.default_rng(0).normal(size=(8, 1000))
    >>> x[4:] = x[4:].cumsum(axis=1)
    >>> ax = entropy_by_scale(ge.rcmse(x, scales=5), ["noise"] * 4 + ["walk"] * 4)
    >>> [line.get_label() for line in ax.lines]
    ['noise', 'walk']
    """
    if library(values) == "xarray" and "scale" in values.dims:
        values = values.transpose(..., "scale")
    table = _table(np.atleast_2d(on_host(values)), "(series, scale)")
    count = table.shape[1]
    if scales is None:
        scales = _named_scales(_column_names(values))
    steps = choose_scales(count if scales is None else scales).scales
    _check_length("scales", steps, count, "columns")
    classes = _by_class(table.set_axis(list(steps), axis=1).sort_index(axis=1), labels)
    if band is not None:
        one_of("band", band, ("std", "sem"))

    ax = _axes(ax)
    for name, rows in classes:
        mean = rows.mean()
        (line,) = ax.plot(mean, marker="o", markersize=3, label=name)
        if band is not None:
            spread = rows.agg(band)
            ax.fill_between(
                mean.index, mean - spread, mean + spread, color=line.get_color(), alpha=0.2, lw=0
            )
    ax.set(xlabel="scale", ylabel=ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    if labels is not None:
        ax.legend()
    return ax


def embedding(
    values: Any,
    labels: Any = None,
    *,
    components: tuple[int, int] = (1, 2),
    ax: Axes | None = None,
) -> Axes:
    """A scatter of two `components` of an embedding, counted from 1, with a colour for each class.

    `values` is (window, component), as `NeighborhoodPreservingEmbedding` gives them.

    >>> ax = embedding([[0, 1], [1, 0], [1, 1]], ["ball", "race", "race"])
    >>> ax.get_legend_handles_labels()[1]
    ['ball', 'race']
    """
    table = _table(on_host(values), "(window, component)")
    x, y = (whole("each of components", k, most=table.shape[1]) for k in components)
    ax = _axes(ax)
    for name, rows in _by_class(table, labels):
        # Markers of a line, since those take their colours in the same order as other lines.
        ax.plot(rows[x - 1], rows[y - 1], "o", markersize=3, label=name)
    ax.set(xlabel=f"component {x}", ylabel=f"component {y}")
    if labels is not None:
        ax.legend()
    return ax


def importances(
    values: Any,
    names: Sequence[str] | None = None,
    *,
    threshold: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A bar for each feature, the most important on top, and a line at `threshold`.

    `values` is an array that goes with `names`, or a mapping or Series that has its own.

    >>> ax = importances([0.2, 4.8], ["kurtosis", "rms"], threshold=1)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['kurtosis', 'rms']
    """
    bars = pd.Series(values if isinstance(values, Mapping | pd.Series) else on_host(values))
    if names is not None:
        _check_length("names", names, len(bars), "entries")
        bars = bars.set_axis(list(names))
    bars = bars.sort_values(na_position="first")

    ax = _axes(ax)
    ax.barh(range(len(bars)), bars, tick_label=[f"{name}" for name in bars.index])
    ax.set(xlabel="importance")
    if threshold is not None:
        ax.axvline(threshold, color="black", linestyle="--", label=f"threshold {threshold:g}")
        ax.legend(loc="lower right")
    return ax


def features_over_time(
    time: Any,
    values: Any,
    *,
    names: Sequence[str] | None = None,
    alarms: Any = None,
    events: Mapping[str, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A line for each feature, shaded where an alarm is on.

    Parameters
    ----------
    time
        When each window ends.
    values
        (window,) or (window, feature).
    names
        The features' names, for the legend; by default a DataFrame's columns.
    alarms
        True or False for each window.
    events
        Times to mark, by name, such as {"stall": 2908}.

    Examples
    --------
    >>> ax = features_over_time([1, 2, 3], [0.1, 0.1, 0.9], alarms=[False, False, True])
    >>> ax.get_legend_handles_labels()[1]
    ['alarm']
    """
    if names is None and isinstance(values, pd.DataFrame):
        names = list(values.columns)
    time, table = on_host(time), _table(on_host(values), "(window,) or (window, feature)")
    _check_length("time", time, len(table), "rows")
    if names is not None:
        _check_length("names", names, table.shape[1], "columns")
    if alarms is not None:
        alarms = on_host(alarms)
        if alarms.dtype != bool:
            raise TypeError(f"alarms must be True or False for each window, not {alarms.dtype}")
        _check_length("alarms", alarms, len(table), "rows")

    ax = _axes(ax)
    labels = [None] * table.shape[1] if names is None else list(map(str, names))
    for column, name in enumerate(labels):
        ax.plot(time, table[column], lw=1, label=name)
    if alarms is not None and alarms.any():
        height = ax.get_xaxis_transform()
        # The edge keeps an alarm visible that lasts for a single window.
        ax.fill_between(
            time, 0, 1, where=alarms, transform=height, color="red", alpha=0.2, lw=1, label="alarm"
        )
    for place, (name, moment) in enumerate((events or {}).items()):
        style = (":", "--", "-.")[place % 3]
        ax.axvline(moment, color="black", linestyle=style, lw=1, label=name)
    ax.set(xlabel="time")
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="upper left")
    return ax


def _axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def _by_class(table: pd.DataFrame, labels: Any) -> list[tuple[str | None, pd.DataFrame]]:
    """Each class's name and rows, in order of first appearance."""
    classes = np.zeros(len(table)) if labels is None else on_host(labels)
    _check_length("labels", classes, len(table), "rows")
    groups = table.groupby(classes, sort=False, dropna=False)
    return [(None if labels is None else f"{name}", rows) for name, rows in groups]


def _column_names(values: Any) -> list[str]:
    """The labels along the last axis, if there are any."""
    if isinstance(values, pd.DataFrame | pd.Series):
        return list(map(str, values.axes[-1]))
    return list(map(str, values.indexes.get("scale", []))) if library(values) == "xarray" else []


def _named_scales(names: list[str]) -> list[int] | None:
    """The scale in each name, or None if the names do not give scales."""
    matches = [match for name in names if (match := SCALED_NAME.fullmatch(name))]
    scales = [int(match["scale"]) for match in matches]
    if not scales or 0 in scales:  # numbers from 0 are positions, as in pandas' default labels
        return None
    features = {match.group("before", "after") for match in matches}
    if len(matches) < len(names) or len(features) > 1:
        raise ValueError(
            f"values must be one feature at several scales, but its columns are {names}; "
            "select that feature's columns, or give the scale of each in `scales`"
        )
    return scales


def _table(values: np.ndarray, layout: str) -> pd.DataFrame:
    """The values as floats, with NaN for those that are infinite or missing."""
    if values.ndim not in (1, 2):
        raise ValueError(f"values must have the shape {layout}, not {values.shape}")
    table = pd.DataFrame(values)
    return table.mask(table.isna()).astype(float).replace([np.inf, -np.inf], np.nan)


def _check_length(name: str, given: Any, count: int, things: str) -> None:
    if np.shape(given) != (count,):
        raise ValueError(
            f"{name} must have one entry for each of the {count} {things} of values, "
            f"not the shape {np.shape(given)}"
        )
