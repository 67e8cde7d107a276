"""Compute features of every window of every channel, and write them as a table.

examples:
  gpuentropy extract 107.mat --channel X107_DE_time --window 2048 \\
      --feature rcmse:r=0.15 --feature cmwrsle -o out.csv
  gpuentropy extract recordings/ --window 0.5s --hop 0.1s --feature sample_entropy -o out.parquet
  gpuentropy extract 'day*/*.wav' --window 4096 --feature rcmse:scales=1+2+4..8 -o out.parquet
  gpuentropy extract recordings/ --window 2048 --feature cmwrsle -o out.parquet --update
  gpuentropy extract rig/ --window 2048 --resample 12000 --detrend linear --wide \\
      --path-columns '{fault}_{load:d}.wav' --feature cmwrsle -o out.parquet
  gpuentropy extract eeg.edf --window 4s --feature cross_sample_entropy --pair C3 C4
  xzcat run.csv.xz | gpuentropy extract - --window 2048 --feature rcmse

A run that was stopped resumes when the same command is given again. If a file fails, the
others are finished and the exit status is 1. `gpuentropy features` lists the features.
"""

import argparse
import sys
from collections.abc import Iterable
from contextlib import ExitStack

from ..core.checks import whole
from ..core.plan import NAN_POLICIES
from ..core.settings import use_threads
from ..executors import BACKENDS, TRENDS
from ..extras import require
from .reading import add_reading_arguments, read_options
from .spelling import add_feature_argument, parse_length, parse_rates, parse_spelled

CONNECT_SECONDS = 10
PASSED_ON = (
    *("window", "hop", "resample", "detrend", "nan_policy"),
    *("pairs", "wide", "path_columns", "dtype", "backend"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a file, a folder, a glob, a pipe, or - for standard input",
    )

    add = parser.add_argument_group("features").add_argument
    add_feature_argument(add)
    add(
        "--window",
        type=parse_length,
        metavar="LENGTH",
        help="samples, or a duration such as 0.5s (default: each channel whole)",
    )
    add(
        "--hop", type=parse_length, metavar="LENGTH", help="between windows (default: their length)"
    )
    add(
        "--fs",
        action="append",
        metavar="[GLOB=]HZ",
        help="the sampling rate, in place of the file's; repeat with globs, as in 'normal*=48000'",
    )
    add("--resample", type=float, metavar="HZ", help="bring every channel to this rate first")
    add("--detrend", choices=TRENDS, help="take each window's mean or line away")
    add(
        "--pair",
        dest="pairs",
        action="append",
        nargs=2,
        metavar=("X", "Y"),
        help="two channels for the cross measures; repeat for more (default: every pair)",
    )
    add(
        "--nan-policy",
        choices=NAN_POLICIES,
        default="propagate",
        help="a window with gaps gives NaN (default), skips the gaps, or fails its file",
    )

    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="FILE", help=".parquet or .csv (default: CSV on standard output)")
    add("--wide", action="store_true", help="a row holds all the channels of a window")
    add(
        "--path-columns",
        metavar="PATTERN",
        help="columns from each path, as in '{fault}/{load:d}hp_{date:%%Y%%m%%d}*'",
    )
    add("--overwrite", action="store_true", help="replace the output if it exists")
    add("--update", action="store_true", help="add new and changed files to the output")
    add("-q", "--quiet", action="store_true", help="no progress bar or summary, only failures")

    add = parser.add_argument_group("computing").add_argument
    add(
        "--backend",
        choices=BACKENDS,
        default="auto",
        help="auto (default) takes the GPUs if they work and the job repays them",
    )
    add("--dtype", choices=("float32", "float64"), help="default: the samples' own precision")
    add("--threads", type=int, metavar="N", help="CPU threads (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="compute on this Dask cluster")
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..bulk.extraction import Extraction, NothingExtracted
    from ..bulk.formats import write_csv
    from ..bulk.output import Output
    from ..bulk.progress import is_shown
    from ..bulk.request import Request

    options = {name: getattr(arguments, name) for name in PASSED_ON}
    options["fs"] = parse_rates(arguments.fs or [])
    request = Request(parse_spelled(arguments.features), reading=read_options(arguments), **options)
    output = None
    if arguments.output not in (None, "-"):
        output = Output(arguments.output, arguments.overwrite, arguments.update)
    elif arguments.update or arguments.overwrite:
        raise ValueError("--update and --overwrite concern a table on disk, so name it with -o")

    with ExitStack() as stack:
        client = None
        if arguments.threads is not None:
            stack.enter_context(use_threads(whole("--threads", arguments.threads)))
        if arguments.scheduler:
            connect = require("distributed", extra="dask").Client
            client = stack.enter_context(connect(arguments.scheduler, timeout=CONNECT_SECONDS))
        extraction = Extraction(request, client, not arguments.quiet and is_shown("auto"))
        try:
            if output:
                extraction.to_file(arguments.sources, output)
            else:
                write_csv(sys.stdout.buffer, *extraction.to_memory(arguments.sources))
                sys.stdout.flush()
        except NothingExtracted as error:
            _complain([*str(error).splitlines(), *getattr(error, "__notes__", [])])
            return 1

    summary = extraction.summary
    if not arguments.quiet:
        prefix = f"{output.name}: " if output else ""
        print(prefix + "\n".join(summary.lines()), file=sys.stderr)
    _complain([*summary.failed.values(), *summary.warnings])
    return 1 if summary.failed else 0


def _complain(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"gpuentropy extract: {message}", file=sys.stderr)
