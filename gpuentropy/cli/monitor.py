"""Learn a machine's normal state from healthy recordings, then watch it as it runs.

examples:
  gpuentropy monitor fit healthy/ --window 2048 -o pump.json
  read-sensor | gpuentropy monitor watch pump.json
  arecord -t raw -f S16_LE -r 48000 | gpuentropy monitor watch pump.json --raw pcm16
  gpuentropy monitor watch pump.json today.csv --follow

`watch` writes a line of JSON for each window as soon as that is complete. Its state is
"healthy", "alarm" or, if the sensor has a gap or is stuck, "unknown".
"""

from __future__ import annotations

import argparse
import json
import math
import sys
import warnings
from collections.abc import Iterator
from dataclasses import fields
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.checks import whole
from .reading import add_reading_arguments, read_options
from .saving import check_destination
from .spelling import add_feature_argument, parse_length, parse_spelled

if TYPE_CHECKING:
    from ..monitor import Monitor, Watch
    from ..monitor.feeds import Feed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="{fit,watch}")

    fit = steps.add_parser("fit", help=_fit.__doc__, description=_fit.__doc__)
    fit.set_defaults(step=_fit)
    add = fit.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="a file, a folder, a glob, a pipe or -")
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the JSON file to save")
    add("--overwrite", action="store_true", help="replace it if it exists")
    add_feature_argument(add, default="wrcmse:r=0.25")
    length: dict[str, Any] = {"type": parse_length, "metavar": "LENGTH"}
    add("--window", required=True, help="samples, or a duration such as 0.5s", **length)
    add("--hop", help="between windows (default: their length)", **length)
    add("--fs", type=float, metavar="HZ", help="the sampling rate, in place of the files'")
    add("--ignore-gain", action="store_true", help="judge only the signal's shape, not its size")
    add("--memory", type=int, metavar="N", help="window lengths that a score spans (default: 5)")

    watch = steps.add_parser("watch", help=_watch.__doc__, description=_watch.__doc__)
    watch.set_defaults(step=_watch)
    add = watch.add_argument
    add("model", type=Path, metavar="MODEL", help="the file that fit saved")
    add("source", nargs="?", default="-", metavar="SOURCE", help="a file, a pipe or - (default)")
    add("--follow", action="store_true", help="at the file's end, wait for it to grow")

    for step in (fit, watch):
        add = step.add_argument_group("raw samples").add_argument
        add(
            "--raw",
            metavar="TYPE",
            help="such as int16, float32 or '>i4'; pcm16 and pcm32 are scaled as WAV files are",
        )
        add("--raw-channels", type=int, metavar="N", help="how many take turns (default: 1)")
        add_reading_arguments(step)


def run(arguments: argparse.Namespace) -> int:
    arguments.step(arguments)
    return 0


def _fit(arguments: argparse.Namespace) -> None:
    """Learn from healthy recordings, and save the model."""
    from ..bulk.readers import refuse_idle
    from ..bulk.sources import list_sources
    from ..bulk.windowing import Windowing
    from ..monitor import Monitor

    feed, path = _feed(arguments), check_destination(arguments.output, arguments.overwrite)
    # Raw files have no suffix to be known by, and with a format none is needed.
    listing = list_sources(arguments.sources, None, "text" if feed.raw else feed.options.format)
    if listing.missing or not listing.sources:
        raise ValueError("\n".join(listing.missing.values()) or "there are only feature tables")
    sources = [source.data for source in listing.sources]
    if any(path.resolve() == source.resolve() for source in sources if isinstance(source, Path)):
        raise ValueError(f"{path} is among the recordings, so it cannot be the output")
    refuse_idle(feed.options, sources)
    windowing = Windowing.checked(arguments.window, arguments.hop, arguments.fs)
    stretches = feed.healthy(sources, windowing)
    first = next(stretches)  # which has the files' rate

    names = ("window", "hop", "ignore_gain", "memory")
    options = {name: getattr(arguments, name) for name in names}
    options["fs"] = first.fs
    options["features"] = arguments.features and parse_spelled(arguments.features)
    monitor = Monitor(**{name: value for name, value in options.items() if value is not None})
    with warnings.catch_warnings(record=True) as doubts:
        monitor.fit(stretch.samples for stretch in chain([first], stretches)).save(path)
    files, channels = f"source{'s' * (len(sources) > 1)}", ", ".join(monitor.channels_)
    print(f"{path}: learnt from {len(sources):,} {files}; channels: {channels}", file=sys.stderr)
    for doubt in doubts:
        print(f"gpuentropy monitor: {doubt.message}", file=sys.stderr)


def _watch(arguments: argparse.Namespace) -> None:
    """Judge a signal as it comes, and write a line of JSON for each window."""
    from ..bulk.readers import Pipe, pipe_named, refuse_idle
    from ..monitor import Monitor

    feed, monitor = _feed(arguments), Monitor.load(arguments.model)
    path = Path(arguments.source).expanduser()
    source = pipe_named(arguments.source) or (Pipe(path, grows=True) if arguments.follow else path)
    refuse_idle(feed.options, [source])
    window, windows = monitor.window_, 0
    for chunk in feed.chunks(source, monitor.channels_, window, monitor.fs):
        watch = monitor.push(chunk)
        sys.stdout.writelines(json.dumps(line) + "\n" for line in _lines(watch, monitor))
        sys.stdout.flush()
        windows += len(watch.ends)
    if not windows:
        raise ValueError(f"{source}: it ended before a window of {window:,} samples was full")


def _feed(arguments: argparse.Namespace) -> Feed:
    from ..bulk.readers.options import flagged
    from ..bulk.readers.raw import raw_type
    from ..monitor.feeds import Feed

    options, channels = read_options(arguments), arguments.raw_channels
    if arguments.raw is None:
        if channels is not None:
            raise ValueError("--raw-channels concerns raw samples, so give their type with --raw")
        return Feed(options)
    raw_type(arguments.raw)
    if idle := options.given(each.name for each in fields(options) if each.name != "channels"):
        raise ValueError(f"{flagged(idle[0])} cannot apply to raw samples")
    return Feed(
        options, arguments.raw, 1 if channels is None else whole("--raw-channels", channels)
    )


def _lines(watch: Watch, monitor: Monitor) -> Iterator[dict[str, Any]]:
    ends, scores, causes = watch.ends.tolist(), watch.scores.tolist(), watch.causes.tolist()
    for row, state in enumerate(watch.states.tolist()):
        by_channel = zip(monitor.channels_, causes[row], strict=True)
        yield {
            "end": ends[row],
            **({"time": ends[row] / monitor.fs} if monitor.fs else {}),
            "state": state,
            "score": None if math.isnan(scores[row]) else scores[row],
            "moved": {name: round(sds, 2) for name, sds in watch.moved(row).items()},
            "unknown": {channel: cause for channel, cause in by_channel if cause},
        }
