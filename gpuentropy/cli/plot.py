"""Draw a table of features: by scale, over time, or as a scatter of their embedding.

examples:
  gpuentropy plot features.parquet
  gpuentropy plot features.parquet --kind time --feature rms --feature 'rcmse_*' -o trend.png
  gpuentropy plot features.parquet --kind embedding --color fault
"""

import argparse
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from .saving import add_picture_arguments, picture_path, save_picture

if TYPE_CHECKING:
    from ..bulk.finished import FinishedTable

KINDS = ("scale", "time", "embedding")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="a .parquet or .csv file from gpuentropy extract")
    add("--kind", choices=KINDS, help="default: scale if a feature has several, and otherwise time")
    add(
        "--color",
        metavar="COLUMN",
        help="the label that colours lines and points (default: the first text from the paths, "
        "or the source; none over time)",
    )
    add("--time", metavar="COLUMN", help="the time axis (default: a date from the paths, or time)")
    for name, what in (("feature", "a feature or one of its columns"), ("channel", "a channel")):
        add(
            f"--{name}",
            action="append",
            metavar="NAME",
            help=f"{what}, or a pattern; repeat for more (default: all)",
        )
    add_picture_arguments(parser, "TABLE-KIND.png")


def run(arguments: argparse.Namespace) -> int:
    import matplotlib

    from ..bulk.finished import FinishedTable
    from . import pictures

    table = FinishedTable.read(arguments.table)
    _narrow(table, arguments)
    has_scales = any(each.axis == "scale" and len(each.columns) > 1 for each in table.families)
    kind = arguments.kind or ("scale" if has_scales and not arguments.time else "time")
    if arguments.time and kind != "time":
        raise ValueError(f"--time is for --kind time, not {kind}")
    path = picture_path(arguments.output, f"{arguments.table.stem}-{kind}", arguments.overwrite)

    texts = (name for name in table.labels if table.rows[name].dtype.kind == "O")
    few_sources = 1 < table.rows["source"].nunique() <= pictures.MOST_IN_LEGEND
    color = arguments.color or next(texts, "source" if few_sources else None)
    with matplotlib.rc_context({"text.parse_math": False}):  # a name may hold dollar signs
        if kind == "time":
            figure = pictures.over_time(table, arguments.color, arguments.time)
        else:
            figure = (pictures.by_scale if kind == "scale" else pictures.embedded)(table, color)
        save_picture(figure, path, arguments.overwrite)
    print(f"Saved the picture as {path}")
    return 0


def _narrow(table: "FinishedTable", arguments: argparse.Namespace) -> None:
    """Keep only the channels and the features that were asked for."""
    for column in filter(None, [arguments.color, arguments.time]):
        if column not in table.rows:
            others = [name for name in table.rows if name not in table.values]
            raise ValueError(f"the table has no column {column!r}; it has {', '.join(others)}")
        table.values = [name for name in table.values if name != column]
    if arguments.channel:
        channels = table.rows["channel"]
        table.rows = table.rows[
            channels.isin(_chosen("channel", channels.unique(), arguments.channel))
        ]
    if arguments.feature:
        families = table.families
        names = _chosen(
            "feature", [*(each.name for each in families), *table.values], arguments.feature
        )
        table.values = [
            column
            for family in families
            for column in family.columns.values()
            if {family.name, column} & names
        ]
    if not (table.values and len(table.rows)):
        raise ValueError("the table has no values to draw")


def _chosen(kind: str, names: Iterable[str], patterns: Sequence[str]) -> set[str]:
    listed, chosen = list(dict.fromkeys(names)), set()
    for pattern in patterns:
        like = {name for name in listed if fnmatchcase(name, pattern.replace("[", "[[]"))}
        if not like:
            some = ", ".join(listed[:12]) + ", ..." * (len(listed) > 12)
            raise ValueError(f"the table has no {kind} {pattern!r}; it has {some}")
        chosen |= like
    return chosen
