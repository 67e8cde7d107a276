"""Warn of a simulated compressor stall, and save the picture.

An SVM learns from the wRCMSE of ten simulated runs, then watches a run that it has not seen.
No data file is needed. The first use takes longer, because it compiles the kernels.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .saving import check_destination, default_paths, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..datasets import CompressorRun
    from ..stall import Watch

TRAINING_RUNS = 10
SHOWN_SCALES = (1, 5, 20)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="a .png, .svg or .pdf file (default: stall-warning.png, numbered if that exists)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")
    parser.add_argument("--seed", type=int, default=0, help="of the watched run (default: 0)")


def run(arguments: argparse.Namespace) -> int:
    from ..core.checks import whole

    seed = whole("--seed", arguments.seed, least=0)
    path = _destination(arguments.output, arguments.overwrite)
    print(
        f"Simulating {TRAINING_RUNS} runs to learn from, and one to watch. "
        "The first time, this also compiles the kernels.",
        file=sys.stderr,
    )

    from ..datasets import simulate_compressor
    from ..stall import StallWarning

    watched = simulate_compressor(seed=seed)
    seen = [simulate_compressor(seed=seed + 1000 + k) for k in range(TRAINING_RUNS)]
    warning = StallWarning().fit([each.measured for each in seen], [each.stage for each in seen])
    watch = warning.watch(watched.measured)
    windows, scales = watch.features.shape
    print(f"Computed wRCMSE at {scales} scales for {windows} windows of {warning.window} samples.")
    print(f"The compressor stalled at revolution {watched.stall_time:.0f}.")
    verdict = _verdict(watched, watch)
    print(f"{verdict}.")

    save_picture(_figure(watched, watch, verdict), path, arguments.overwrite)
    print(f"Saved the picture as {path}")
    return 0


def _destination(given: Path | None, overwrite: bool) -> Path:
    if given is None:
        return default_paths("stall-warning", [".png"], overwrite)[0]
    if given.is_dir() or given.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--output must name a .png, .svg or .pdf file, not {given}")
    return check_destination(given, overwrite)


def _verdict(watched: "CompressorRun", watch: "Watch") -> str:
    if watch.first_alarm is None:
        return "No warning came"
    alarm, stall = round(watched.time[watch.first_alarm]), round(watched.stall_time)
    when = f"{stall - alarm} revolutions before stall" if alarm < stall else "too late"
    return f"The warning came at revolution {alarm}, {when}"


def _figure(watched: "CompressorRun", watch: "Watch", title: str) -> "Figure":
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    from ..plot import features_over_time

    figure = Figure(figsize=(10, 6), layout="constrained")
    figure.suptitle(title)
    panels = figure.subplots(2, 2, sharex="col", sharey="row", width_ratios=[3, 2])
    for flow, entropy in panels.T:
        flow.plot(watched.time, watched.measured, lw=0.5)
        features_over_time(
            watched.time[watch.ends],
            watch.features[:, [scale - 1 for scale in SHOWN_SCALES]],
            names=[f"scale {scale}" for scale in SHOWN_SCALES],
            alarms=watch.alarms,
            events={"inception": watched.inception_time, "stall": watched.stall_time},
            ax=entropy,
        ).set(xlabel="revolution", yscale="log")
    panels[0, 0].set(title="the whole run", ylabel="flow coefficient")
    panels[0, 1].set(title="its end", xlim=(2750, 2950), xticks=[2800, 2850, 2900])
    panels[1, 0].set(ylabel="wRCMSE")
    panels[1, 1].get_legend().remove()
    return figure
