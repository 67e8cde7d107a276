"""Warn of a simulated compressor stall, and save the picture.

A monitor learns the wRCMSE of a run's healthy beginning, then watches the rest of it.
No data file is needed. The first use takes longer, because it compiles the kernels.
"""

import argparse
import sys
from typing import TYPE_CHECKING

from .saving import add_picture_arguments, picture_path, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..datasets import CompressorRun
    from ..monitor import Watch

HEALTHY_UNTIL = 2000  # revolutions
SHOWN_SCALES = (1, 5, 20)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_picture_arguments(parser, "stall-warning.png")
    parser.add_argument("--seed", type=int, default=0, help="of the run (default: 0)")


def run(arguments: argparse.Namespace) -> int:
    from ..core.checks import whole

    seed = whole("--seed", arguments.seed, least=0)
    path = picture_path(arguments.output, "stall-warning", arguments.overwrite)
    print(
        "Simulating a compressor. The first time, this also compiles the kernels.", file=sys.stderr
    )

    from ..datasets import simulate_compressor
    from ..monitor import Monitor

    watched = simulate_compressor(seed=seed)
    monitor = Monitor(window=400, hop=40).fit([watched.measured[watched.time < HEALTHY_UNTIL]])
    watch = monitor.watch(watched.measured)
    print(f"A monitor learnt from the first {HEALTHY_UNTIL} revolutions, and was shown no failure.")
    windows, scales = watch.features.shape
    print(f"It judged {windows} windows of {monitor.window} samples by wRCMSE at {scales} scales.")
    print(f"The compressor stalled at revolution {watched.stall_time:.0f}.")
    verdict = _verdict(watched, watch)
    print(f"{verdict}.")

    save_picture(_figure(watched, watch, verdict), path, arguments.overwrite)
    print(f"Saved the picture as {path}")
    return 0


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
    flow, entropy, score = figure.subplots(3, sharex=True)
    time = watched.time[watch.ends]
    flow.plot(watched.time, watched.measured, lw=0.5)
    flow.set(ylabel="flow coefficient")
    features_over_time(
        time,
        watch.features[:, [scale - 1 for scale in SHOWN_SCALES]],
        names=[f"scale {scale}" for scale in SHOWN_SCALES],
        ax=entropy,
    ).set(xlabel="", ylabel="wRCMSE", yscale="log")
    score.axvspan(0, HEALTHY_UNTIL, color="green", alpha=0.1, lw=0, label="learnt from")
    score.axhline(1, color="grey", lw=1, label="threshold")
    events = {"inception": watched.inception_time, "stall": watched.stall_time}
    features_over_time(time, watch.scores, alarms=watch.alarms, events=events, ax=score)
    score.set(xlabel="revolution", ylabel="score", xlim=(0, watched.time[-1]), ylim=(0, 4))
    score.legend(loc="upper left", ncols=5)
    return figure
