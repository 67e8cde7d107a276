"""List the channels of recordings, with their lengths, types and rates.

examples:
  gpuentropy info motor.mat
  gpuentropy info recordings/ --channel '*_DE_time'
"""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from .reading import add_reading_arguments, read_options

if TYPE_CHECKING:
    from pathlib import Path

    from ..bulk.readers import ReadOptions

HEADER = ("index", "channel", "samples", "type", "rate", "")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="FILE", help="a file, a folder or a glob")
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..bulk.readers import ReadError, find_files

    options = read_options(arguments)
    failures = []

    def report(error: ReadError) -> None:
        failures.append(error)
        print(f"gpuentropy info: {error}", file=sys.stderr)

    for source in arguments.sources:
        try:
            paths = find_files(source)
        except ReadError as error:
            report(error)
            continue
        for path in paths:
            try:
                print(path, *_aligned([HEADER, *_rows(path, options)]), sep="\n  ")
            except ReadError as error:
                report(error)
    return 1 if failures else 0


def _rows(path: Path, options: ReadOptions) -> list[tuple[str, ...]]:
    from ..bulk.readers import list_contents

    rows: list[tuple[str, ...]] = []
    for index, entry in list_contents(path, options):
        name = entry.name if entry.name.isprintable() else repr(entry.name)
        note = f"left out: {entry.left_out}" if entry.left_out else entry.fault or ""
        facts = ("", "", "")
        if channel := entry.channel:
            rate = f"{channel.fs:.9g} Hz" if channel.fs else ""
            facts = (f"{channel.length:,}", channel.dtype.name, rate)
        rows.append((str(index), name, *facts, note))
    return rows


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, "><><><", widths, strict=True)
        ).rstrip()
        for row in rows
    ]
