"""A report as a picture: a panel for each feature, type and length."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .contenders import CONTENDERS
from .peers import PEERS
from .results import NO_GPU, Findings, Panel, grouped
from .table import duration

COLOURS = {name: f"C{number}" for number, name in enumerate([*CONTENDERS, *PEERS])}
STYLES = {True: "o-", False: "s--", None: "^:"}  # kernels, array operations, a peer
AXES = {"batch": "series in a batch", "length": "samples in a series"}


def draw(report: Findings) -> Figure:
    panels = report.panels()
    columns = 1 if len(panels) < 2 else 3 if len(panels) % 3 == 0 else 2
    rows = max(math.ceil(len(panels) / columns), 1)
    figure = Figure(figsize=(4.6 * columns + 2.4, 3.3 * rows + 0.5), layout="constrained")
    heading = "The GPU leads in the shaded range, transfers included."
    figure.suptitle(heading if report.timed_a_gpu else NO_GPU)
    legend: dict[str, Artist] = {}
    for number, panel in enumerate(panels, 1):
        ax = figure.add_subplot(rows, columns, number)
        _draw_panel(ax, panel, report.timed_a_gpu)
        legend |= {str(line.get_label()): line for line in ax.lines}
    if legend:
        figure.legend(legend.values(), legend, loc="outside right center", frameon=False)
    return figure


def _draw_panel(ax: Axes, panel: Panel, timed_a_gpu: bool) -> None:
    for label, results in grouped(panel.results, lambda result: result.label).items():
        sizes, first = [getattr(result, panel.axis) for result in results], results[0]
        seconds = [result.per_series(transfer=True) for result in results]
        colour = COLOURS.get(first.contender)
        ax.loglog(sizes, seconds, STYLES[first.kernels], color=colour, ms=4, label=label)
        if first.kernels and first.processor == "gpu":
            seconds = [result.per_series() for result in results]
            ax.loglog(sizes, seconds, color=colour, alpha=0.4, label=f"{label},\nno transfer")

    sizes = sorted({getattr(result, panel.axis) for result in panel.results})
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    ax.yaxis.set_minor_formatter(lambda *_: "")
    ax.set_ylim(_whole_decades(*ax.get_ylim()))
    ax.set(xlabel=AXES[panel.axis], ylabel="time for each series")
    ax.grid(alpha=0.3)
    verdict = "\n" + panel.verdict().replace(", and", ",\nand") if timed_a_gpu else ""
    ax.set_title(panel.title + verdict, fontsize="medium")
    if (crossover := panel.crossover()) is not None:
        left, right = ax.get_xlim()
        ax.axvspan(crossover, right, color="0.92", zorder=0)
        ax.set_xlim(left, right)


def _whole_decades(low: float, high: float) -> tuple[float, float]:
    return 10 ** math.floor(math.log10(low)), 10 ** math.ceil(math.log10(high))
