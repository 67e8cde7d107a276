"""Turning a block of a text table's lines into numbers.

Arrow parses the blocks that hold nothing but regular rows. The rest are read cell by cell, which
defines what is right and can say where something is wrong.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..options import ReadOptions
from .cells import MISSING, NUMERAL, is_comment, is_missing, number
from .footer import is_empty_row, is_remark
from .layout import Layout
from .separators import SPACES, join_quoted, leaves_quote_open, split

_MISSING_SPELLINGS = sorted({case(each) for each in MISSING for case in (str, str.upper)})


@dataclass
class Block:
    samples: np.ndarray  # (column of numbers, row)
    empty_line: int | None = None  # the first that could be a row of missing samples
    # By column of numbers: its first cell that is no number, and how many are plain text.
    faults: dict[int, tuple[int, str]] = field(default_factory=dict)
    texts: Counter[int] = field(default_factory=Counter)


def parse(text: str, first_line: int, layout: Layout, options: ReadOptions) -> Block:
    samples = parse_regular(text, layout, options)
    block = parse_cells(text, first_line, layout, options) if samples is None else Block(samples)
    for spelling in options.missing:  # -999 stands for -999.00 too
        if (value := number(spelling, ".", stated=False)) is not None:
            block.samples[block.samples == value] = np.nan
    return block


def parse_regular(text: str, layout: Layout, options: ReadOptions) -> np.ndarray | None:
    """The samples, or None if any line is other than a full row of plain numbers."""
    may_hide_comments = layout.kinds[0] != "numbers" and any(mark in text for mark in "#%/")
    if may_hide_comments and any(map(is_comment, text.split("\n"))):
        return None
    if layout.separator == SPACES:
        text = _single_spaced(text)
    names = [str(column) for column in range(len(layout.kinds))]
    numeric = [names[column] for column in layout.numeric]
    data = text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(numeric, pa.float64()),
                include_columns=numeric,
                null_values=[*_MISSING_SPELLINGS, *options.missing],
                decimal_point=layout.decimal or ".",
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != text.count("\n") + (text[-1:] != "\n"):  # a quote has swallowed lines
        return None
    samples = np.array([column.to_numpy() for column in table.columns])
    may_be_empty = all(column.null_count for column in table.columns)
    return None if may_be_empty and np.isnan(samples).all(axis=0).any() else samples


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def parse_cells(text: str, first_line: int, layout: Layout, options: ReadOptions) -> Block:
    numeric, width = layout.numeric, len(layout.kinds)
    block = Block(np.empty(0))
    rows: list[list[float]] = []
    unended_line = first_line + text.count("\n")  # if there is one

    def value(place: int, cell: str, line: int) -> float:
        if is_missing(cell, options):
            return np.nan
        found = number(cell, layout.decimal, stated=options.decimal is not None)
        if found is None:
            block.faults.setdefault(place, (line, cell))
            block.texts[place] += not NUMERAL.fullmatch(cell)
        return np.nan if found is None else found

    for line, source, cells in _rows(text, first_line, layout.separator):
        if is_empty_row(source, cells):
            # An empty row has the shape of a row of empty cells only if it has their separators.
            if len(cells) == width and (source.strip(" ") or not layout.double_spaced):
                block.empty_line = block.empty_line or line
                if options.empty_rows == "missing":
                    rows.append([np.nan] * len(numeric))
        elif is_remark(cells, layout):
            raise ValueError(
                f"line {line} is text among the samples; "
                f"if the table begins below it, give skip_rows={line} (--skip-rows)"
            )
        else:
            if len(cells) != width:
                cells = _fitted(cells, layout, line, is_cut=line == unended_line)
            rows.append([value(place, cells[c], line) for place, c in enumerate(numeric)])
    block.samples = np.array(rows, float).reshape(len(rows), len(numeric)).T
    return block


def _rows(text: str, line: int, separator: str) -> Iterator[tuple[int, str, list[str]]]:
    """The number, text and cells of each line that is not a comment."""
    for source in join_quoted(text.removesuffix("\n").split("\n")):
        if leaves_quote_open(source):
            raise ValueError(f"line {line} opens a quote that is never closed")
        if not is_comment(source):
            yield line, source, split(source, separator)
        line += 1 + source.count("\n")


def _fitted(cells: list[str], layout: Layout, line: int, *, is_cut: bool) -> list[str]:
    """A row that has too many or too few cells, if it is clear which are the empty ones."""
    width, count = len(layout.kinds), len(cells)
    if count > width and not any(cells[width:]):
        return cells
    named = len(layout.heading.names) >= width and layout.separator != SPACES
    if count < width and (count >= layout.usual_width or (named and not is_cut)):
        return cells + [""] * (width - count)
    raise ValueError(
        f"{'truncated: ' if is_cut and count < width else ''}line {line} has {count} "
        f"cell{'s' * (count != 1)} where the other rows have {layout.usual_width}"
        + (
            "; if its commas are decimal, give decimal=',' (--decimal)"
            if layout.separator == ","
            else ""
        )
    )
