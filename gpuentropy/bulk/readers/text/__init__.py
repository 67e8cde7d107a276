"""CSV, TSV and other text tables, as instruments and spreadsheets save them."""

import codecs
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..clocks import even_step, mark_clocks
from ..contents import Entry, series
from ..options import ReadOptions
from .cells import NUMERAL, number
from .heading import Heading
from .layout import NO_ROWS, ONE_ROW
from .table import Table


def text_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    encoding = codecs.lookup(options.encoding or "utf-8").name
    file = path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, errors="replace")
    table = Table(resources.enter_context(file), options)
    layout = table.layout
    if table.length < 2:
        raise ValueError(ONE_ROW if table.length else NO_ROWS)

    names, units = dict(enumerate(layout.heading.names)), dict(enumerate(layout.heading.units))
    places = {column: place for place, column in enumerate(layout.numeric)}
    entries = []
    for column, kind in enumerate(layout.kinds):
        name = names.get(column) or str(column)
        entry = (
            _numbers(table, name, places[column])
            if column in places
            else Entry(name, left_out=kind)
        )
        entry.unit = units.get(column, "")
        entries.append(entry)
    mark_clocks(entries)
    _mark_unnamed_clock(entries, layout.heading, options)

    # A missing sample would still have had its time.
    has_clock = any(entry.left_out in ("time", "index", "time or index") for entry in entries)
    if table.empty_line and options.empty_rows is None and not has_clock:
        raise ValueError(
            f"line {table.empty_line} is empty, which may or may not mean a missing sample; "
            "give empty_rows='missing' or empty_rows='skip' (--empty-rows)"
        )
    return entries


def _mark_unnamed_clock(entries: list[Entry], heading: Heading, options: ReadOptions) -> None:
    """A first column with no name is time if it rises in even steps beside other numbers."""
    column = next((place for place, each in enumerate(entries) if each.left_out != "empty"), 0)
    first, *others = entries[column:]
    is_named = any(heading.names[column : column + 1])
    if first.left_out or (is_named and not heading.doubt):
        return
    if any(entry.length for entry in others) and even_step(first.read, first.length):
        if not is_named:
            first.left_out = "time or index"
        elif {first.name, column, str(column)}.isdisjoint(options.channels or ()):
            first.fault = heading.doubt


def _numbers(table: Table, name: str, place: int) -> Entry:
    if table.texts[place] > table.numbers[place]:
        return Entry(name, left_out="text")
    if not table.numbers[place] and place not in table.faults:
        return Entry(name, left_out="empty")
    entry = series(name, table.length, np.dtype(float), table.read, place)
    if place in table.faults:
        line, cell = table.faults[place]
        remedy = _remedy(cell, table.layout.decimal or ".")
        entry.fault = f"line {line}: {cell[:40]!r} in column {name!r} is not a number; {remedy}"
    return entry


def _remedy(cell: str, decimal: str) -> str:
    if number(cell, decimal, stated=True) is not None:
        return f"if its mark separates thousands, give decimal={decimal!r} (--decimal)"
    if NUMERAL.fullmatch(cell):
        return f"the file's numbers should all be spelled like -1234{decimal}5"
    return "if it stands for a missing sample, name it with missing= (--missing)"
