"""The arguments that say how to read recordings."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..bulk.readers import ReadOptions


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("channels").add_argument
    add(
        "--channel",
        dest="channels",
        action="append",
        metavar="NAME",
        help="a name, a pattern such as '*_DE_time', or an index as `gpuentropy info` lists it; "
        "repeat for more (default: every signal)",
    )
    add("--axis", type=int, help="the time axis (default: a table's rows, a matrix's longer side)")
    add(
        "--format", metavar="NAME", help="such as text or hdf5, for files whose suffix does not say"
    )
    add(
        "--pauses",
        choices=("split", "ignore"),
        help="whether windows start again after a pause in the clock (default), or span it",
    )

    add = (
        parser.add_argument_group("tables of several recordings")
        .add_mutually_exclusive_group()
        .add_argument
    )
    add("--by", action="append", metavar="COLUMN", help="the column of ids; repeat for more")
    add("--no-by", dest="by", action="store_const", const=False, help="it is one recording")

    add = parser.add_argument_group(
        "text tables", "Worked out from each file; a message says when one is needed."
    ).add_argument
    add("--separator", metavar="CHAR", help="between cells: a character, 'tab' or 'space'")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, '.' or ','")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is names")
    add("--skip-rows", type=int, metavar="N", help="how many lines lie above the table")
    add("--skip-footer", type=int, metavar="N", help="how many lines lie below the table")
    add("--ragged", action="store_true", help="rows may have more or fewer cells than the rest")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="a cell that stands for a missing sample, besides NA, NaN and the like; repeatable",
    )
    add(
        "--empty-rows",
        choices=("skip", "missing"),
        help="whether an empty row among the samples is nothing, or a missing sample",
    )
    add("--encoding", metavar="NAME", help="such as utf-16 or cp1252 (default: UTF-8)")


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    from ..bulk.readers import ReadOptions

    return ReadOptions(**{each.name: getattr(arguments, each.name) for each in fields(ReadOptions)})
