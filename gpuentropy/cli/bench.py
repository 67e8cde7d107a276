"""Time features on this machine's backends and on the peers that are installed.

examples:
  gpuentropy bench
  gpuentropy bench -f sample_entropy:r=0.15 --length 1000 10000 100000 --batch 1
  gpuentropy bench -f rcmse --backend numpy cupy --kernels on --peer none --dtype float32 -o mine

It checks each answer before timing it, prints a table, and saves the figures as JSON and a plot.
If one of this library's backends fails or disagrees, the exit status is 1.
"""

import argparse
import os
import sys
from contextlib import nullcontext
from pathlib import Path

from ..core.checks import whole
from ..core.settings import use_threads
from .saving import check_destination, default_paths, save_picture
from .spelling import parse_spelled

DEFAULT_NAME = "gpuentropy-bench"
SUFFIXES = (".json", ".png")
KERNELS = {"on": [True], "off": [False], "both": [True, False]}
PASSED_ON = ("lengths", "batches", "dtypes", "signal", "backends", "peers", "budget")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to time").add_argument

    def add_list(option: str, dest: str, metavar: str, help: str, kind: type = str) -> None:
        add(option, dest=dest, action="extend", nargs="+", type=kind, metavar=metavar, help=help)

    add(
        "-f",
        "--feature",
        dest="features",
        action="append",
        metavar="FEATURE",
        help="as for extract; repeat for more (default: rcmse:r=0.15 and cmwrsle)",
    )
    add_list("--length", "lengths", "N", "samples in a series (default: 512 2048)", int)
    add_list("--batch", "batches", "N", "series in a call (default: 1 16 256 16384)", int)
    add_list("--dtype", "dtypes", "TYPE", "float64 (default), float32 (too, with a GPU) or int16")
    add("--signal", metavar="KIND", help="noise (default), pink, drift, flat or spikes")
    add_list("--backend", "backends", "NAME", "numpy, cupy or jax (default: all that work)")
    add("--kernels", choices=KERNELS, default="both", help="off: array operations (default: both)")
    add_list("--peer", "peers", "NAME", "such as antropy or EntropyHub, or none (default: all)")
    add("--threads", type=int, metavar="N", help="CPU threads (default: every core)")
    add("--budget", type=float, metavar="SECONDS", help="about the longest call (default: 1)")

    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="NAME", help=f"NAME.json and NAME.png (default: {DEFAULT_NAME})")
    add("--overwrite", action="store_true", help="replace them if they exist")


def run(arguments: argparse.Namespace) -> int:
    figures, picture = _destinations(arguments.output, arguments.overwrite)
    options = {name: value for name in PASSED_ON if (value := getattr(arguments, name)) is not None}
    if arguments.features:
        options["features"] = parse_spelled(arguments.features)
    if arguments.peers == ["none"]:
        options["peers"] = []
    # JAX would otherwise reserve most of the GPU, and leave CuPy little.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    from .. import benchmark

    threads = arguments.threads
    with nullcontext() if threads is None else use_threads(whole("--threads", threads)):
        report = benchmark.run(
            kernels=KERNELS[arguments.kernels], progress=sys.stderr.isatty(), **options
        )
    try:
        print(report, flush=True)
    finally:  # also when the reader of a pipe has left
        report.save(figures, overwrite=arguments.overwrite)
        save_picture(report.plot(), picture, arguments.overwrite)
    print(f"Saved {figures} and {picture}")
    if report.faults:
        print("gpuentropy bench: a backend failed or disagreed; see the table", file=sys.stderr)
    return 1 if report.faults else 0


def _destinations(given: str | None, overwrite: bool) -> list[Path]:
    if given is None:
        return default_paths(DEFAULT_NAME, SUFFIXES, overwrite)
    name = Path(given)
    if name.is_dir() or given.endswith(("/", os.sep)):
        raise ValueError(f"--output is a name for the files, such as {name / 'run'}, not a folder")
    stem = name.with_suffix("") if name.suffix.lower() in SUFFIXES else name
    return [check_destination(Path(f"{stem}{suffix}"), overwrite) for suffix in SUFFIXES]
