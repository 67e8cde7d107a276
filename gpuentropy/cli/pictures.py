"""The pictures that `gpuentropy plot` draws of a table."""

import math
import re
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure  # not pyplot, which would look for a display

from .. import plot
from ..bulk.finished import FinishedTable

MOST_PANELS = 12
MOST_IN_LEGEND = 20
MOST_LINES = 5  # of one feature in a panel
MOST_POINTS = 5000  # in a scatter

Panel = TypeVar("Panel")


def by_scale(table: FinishedTable, color: str | None) -> Figure:
    """A panel for each feature and channel, with each label's mean and standard deviation."""
    families = [family for family in table.families if len(family.columns) > 1]
    if not families:
        raise ValueError("no feature here has several scales; try --kind time")
    sensors = _by_sensor(table)
    panels = _first([(family, *sensor) for family in families for sensor in sensors])
    figure, axes = _grid(len(panels), min(math.ceil(math.sqrt(len(panels))), 3), 5, 3.6)
    for ax, (family, sensor, rows) in zip(axes, panels, strict=True):
        labels = _labels_on(ax, rows, table, color)
        values, scales = rows[list(family.columns.values())], list(family.columns)
        axis, name = family.axis, family.name
        if axis != "scale" and name.endswith("band_power"):  # they differ by orders of magnitude
            axis, name, values = "band", f"{name}, dB", 10 * np.log10(values[values > 0])
        plot.entropy_by_scale(values, labels, scales=scales, ylabel=_wrapped(name), ax=ax)
        ax.set(xlabel=axis, title=sensor)
    return _with_one_legend(figure, color)


def over_time(table: FinishedTable, color: str | None, time: str | None) -> Figure:
    """A panel for each feature, with a line for each channel and label."""
    when, axis = _times(table, time)
    families, sensors = _first(table.families), _by_sensor(table)
    figure, axes = _grid(len(families), 1, 10, 2.2, sharex=True)
    for ax, family in zip(axes, families, strict=True):
        shown = list(family.columns.values())
        if len(shown) > MOST_LINES:
            shown = [shown[0], shown[len(shown) // 2], shown[-1]]
        for sensor, rows in sensors:
            for label, part in rows.groupby(color, sort=False) if color else [("", rows)]:
                order = when[part.index].sort_values(kind="stable")
                for column in shown:
                    words = [column * (len(shown) > 1), sensor, str(label)]
                    name = ", ".join(filter(None, words))
                    plot.features_over_time(order, part[column][order.index], names=[name], ax=ax)
        for line in ax.lines:  # a lone window makes no line
            line.set_marker("." if np.size(line.get_xdata()) < 50 else "")
        ax.set(xlabel=axis, ylabel=_wrapped(family.name if shown[1:] else shown[0]))
        ax.label_outer()
        if ax.get_legend():
            ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small").set_visible(
                len(ax.lines) <= MOST_IN_LEGEND
            )
    return figure


def embedded(table: FinishedTable, color: str | None) -> Figure:
    """For each channel, the standardised features' first components, two to a panel."""
    from sklearn.preprocessing import scale

    from ..estimators import NeighborhoodPreservingEmbedding

    sensors = _first(_by_sensor(table))
    across = 2 if len(table.values) >= 4 else 1
    figure, axes = _grid(across * len(sensors), across, 5, 4.2)
    for place, (sensor, rows) in enumerate(sensors):
        defined = rows[np.isfinite(rows[table.values]).all(axis=1)]
        if len(table.values) < 2 or len(defined) < 3:
            raise ValueError(
                "an embedding needs two columns of values, and three windows in which all are "
                f"defined, not {len(table.values)} and {len(defined)}"
            )
        shown = defined.sample(min(len(defined), MOST_POINTS), random_state=0).sort_index()
        if len(shown) < len(rows):
            _say(f"the embedding shows {len(shown):,} of {len(rows):,} windows")
        embedding = NeighborhoodPreservingEmbedding(2 * across, n_neighbors=min(5, len(shown) - 1))
        components = embedding.fit_transform(scale(shown[table.values]))
        for k, ax in enumerate(axes[across * place :][:across]):
            if k and components.shape[1] < 2 * k + 2:
                ax.remove()
                continue
            labels = _labels_on(ax, shown, table, color)
            plot.embedding(components, labels, components=(2 * k + 1, 2 * k + 2), ax=ax)
            ax.set(title=sensor)
    return _with_one_legend(figure, color)


def _times(table: FinishedTable, column: str | None) -> tuple[pd.Series, str]:
    """When each row's window starts, and the name of that axis."""
    rows = table.rows
    is_timed = "time" in rows and rows["time"].notna().all()
    dates = (name for name in table.labels if rows[name].dtype.kind == "M")
    if column := column or next(dates, None):
        if rows[column].dtype.kind == "M" and is_timed:
            return rows[column] + pd.to_timedelta(rows["time"], unit="s"), column
        return rows[column], column
    if len(rows.filter(["source", "recording"]).drop_duplicates()) > 1:
        return rows.groupby(table.sensors).cumcount(), "window, one recording after another"
    return (rows["time"], "seconds") if is_timed else (rows["start"], "sample")


def _by_sensor(table: FinishedTable) -> list[tuple[str, pd.DataFrame]]:
    """A lone channel goes without a name."""
    groups = list(table.rows.groupby(table.sensors, sort=False))
    return [(name if groups[1:] else "", rows) for name, rows in groups]


def _labels_on(ax: Axes, rows: pd.DataFrame, table: FinishedTable, color: str | None) -> Any:
    """The rows' labels. The axes will give each the colour that it has in every other panel."""
    if color is None:
        return None
    every = table.rows[color].drop_duplicates()
    palette = colormaps["tab10" if len(every) <= 10 else "tab20"]
    if len(every) > MOST_IN_LEGEND:  # too many to name, so the colours show their order
        every, palette = every.sort_values(), colormaps["viridis"].resampled(len(every))
    places = pd.Index(every).get_indexer(rows[color].drop_duplicates())
    ax.set_prop_cycle(color=[palette(place) for place in places])
    return rows[color].map(str)


def _wrapped(name: str) -> str:
    """A long name, broken after underscores so that it fits beside a panel."""
    return re.sub(r"(.{12,24}_)(?=.{8})", "\\1\n", name)


def _first(panels: Sequence[Panel]) -> Sequence[Panel]:
    if len(panels) > MOST_PANELS:
        _say(
            f"it shows {MOST_PANELS} of {len(panels):,} panels; choose with --feature or --channel"
        )
    return panels[:MOST_PANELS]


def _grid(
    count: int, across: int, width: float, height: float, sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    down = math.ceil(count / across)
    figure = Figure(figsize=(across * width + 1.5, down * height + 0.5), layout="constrained")
    axes = list(figure.subplots(down, across, sharex=sharex, squeeze=False).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _with_one_legend(figure: Figure, title: str | None) -> Figure:
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
        if legend := ax.get_legend():
            legend.remove()
    if 0 < len(entries) <= MOST_IN_LEGEND:
        figure.legend(entries.values(), entries, loc="outside right upper", title=title)
    elif entries:
        figure.suptitle(f"coloured by {title}, from purple (first) to yellow (last)")
    return figure


def _say(note: str) -> None:
    print(f"gpuentropy plot: {note}", file=sys.stderr)
