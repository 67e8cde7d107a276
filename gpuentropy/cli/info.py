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

HEADER = ("recording", "index", "channel", "samples", "type", "rate", "")
SIDES = "<><><><"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="FILE", help="a file, a folder or a glob")
    add_reading_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..bulk.readers import ReadError, find_files, refuse_idle

    options = read_options(arguments)
    failures = []

    def report(error: ReadError) -> None:
        failures.append(error)
        print(f"gpuentropy info: {error}", file=sys.stderr)

    paths = []
    for source in arguments.sources:
        try:
            paths += find_files(source, format=options.format)
        except ReadError as error:
            report(error)
    if paths:
        refuse_idle(options, paths)
    for path in paths:
        try:
            print(path, *_aligned(_rows(path, options)), sep="\n  ")
        except ReadError as error:
            report(error)
    return 1 if failures else 0


def _rows(path: Path, options: ReadOptions) -> list[tuple[str, ...]]:
    from ..bulk.readers import list_contents

    rows: list[tuple[str, ...]] = [HEADER]
    contents = list_contents(path, options)
    for index, entry in contents:
        recording, name = (
            text if text.isprintable() else repr(text)
            for text in (entry.recording or "", entry.name)
        )
        note = f"left out: {entry.left_out}" if entry.left_out else entry.fault or ""
        facts = ("", "", "")
        if channel := entry.channel:
            rate = f"{channel.fs:.9g} Hz" if channel.fs else ""
            facts = (f"{channel.length:,}", channel.dtype.name, rate)
            if not note and channel.clock and (pauses := len(channel.clock.breaks)):
                note = f"{pauses:,} pause{'s' * (pauses > 1)}"
        rows.append((recording, str(index), name, *facts, note))
    has_ids = any(entry.recording is not None for _, entry in contents)
    return [row[not has_ids :] for row in rows]


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}"
            for cell, side, width in zip(row, SIDES[-len(row) :], widths, strict=True)
        ).rstrip()
        for row in rows
    ]
