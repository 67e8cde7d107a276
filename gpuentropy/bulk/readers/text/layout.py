"""The layout of a text table, worked out from its first lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest
from statistics import mode

from ..options import ReadOptions
from .cells import NUMERAL, TIME, find_decimal, is_comment, is_missing, number
from .heading import Heading, find_heading
from .separators import find_separator, join_quoted, leaves_quote_open, split

PROBE_LINES = 24
NO_ROWS = "it holds no rows of numbers"
ONE_ROW = "it has only one row of numbers, and in a table time runs down the rows"


@dataclass
class Layout:
    separator: str
    decimal: str | None  # None until a number has shown it
    kinds: list[str]  # of each column: "numbers", "time" or "text"
    usual_width: int
    heading: Heading
    double_spaced: bool
    starts_with_clock: bool  # so a word in the first column is a label, and not a failed reading

    @property
    def numeric(self) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind == "numbers"]


def find_layout(lines: Sequence[str], options: ReadOptions) -> Layout:
    if '"' in "".join(lines):
        lines = list(_unwrapped(lines))
    # Titles and headers are at the top, so the last of these lines show the table best.
    below = lines[options.skip_rows or 0 :]
    filled = (line for line in reversed(below) if re.search(r"\d", line) and not is_comment(line))
    probe = [line.rstrip(" ") for line in islice(filled, PROBE_LINES)]
    if not probe:
        raise ValueError(NO_ROWS)
    if sum(map(bool, below)) == 1:  # refused here, since that row may be very long
        raise ValueError(ONE_ROW)
    separator = options.separator or find_separator(probe, below, options)

    rows = [split(line, separator) for line in probe]
    rows = [row for row in rows if any(map(NUMERAL.fullmatch, row))] or rows
    width = mode(map(len, rows))
    rows = [row for row in rows if len(row) == width]
    kinds = _kinds(rows, below, separator, options)
    if "numbers" not in kinds:
        raise ValueError(
            f"it holds no column of numbers, only lines such as {probe[0][:60]!r}; "
            "if it is a table, give its separator (--separator)"
        )
    heading = find_heading(lines, separator, kinds, options)
    # A header may name columns that most rows leave out, such as one for remarks.
    kinds += ["numbers"] * (len(heading.names) - width)
    return Layout(
        separator,
        options.decimal or ("." if separator == "," and '"' not in "".join(probe) else None),
        kinds,
        width,
        heading,
        _is_double_spaced(lines[heading.lines :]),
        kinds[0] == "time" or (width > 1 and _rise([row[0] for row in reversed(rows)])),
    )


def decimal_of(layout: Layout, text: str) -> str | None:
    """The decimal mark of some rows, from as few as will show it."""
    first = re.search("[.]" if layout.separator == "," and '"' not in text else "[.,]", text)
    if first is None:
        return None

    def among(lines: Sequence[str]) -> str | None:
        rows = [split(line, layout.separator) for line in lines if not is_comment(line)]
        columns = list(zip_longest(*rows, fillvalue=""))
        numeric = (columns[column] for column in layout.numeric if column < len(columns))
        return find_decimal(numeric, layout.separator)

    *lines, _ = text[text.rfind("\n", 0, first.start()) + 1 :].split("\n", PROBE_LINES)
    with suppress(ValueError):
        if mark := among(lines):
            return mark
    return among(text.split("\n"))


def _unwrapped(lines: Sequence[str]) -> Iterator[str]:
    """Put each row on one line, with comments in place of its others to keep the numbering."""
    for row in join_quoted(lines):
        first, *others = row.split("\n")
        if leaves_quote_open(row):
            yield from (first, *others)
        else:
            yield " ".join([first, *others])
            yield from ["# the line above goes on"] * len(others)


def _kinds(
    rows: list[list[str]], lines: Sequence[str], separator: str, options: ReadOptions
) -> list[str]:
    kinds = [_kind(column, options) for column in zip(*rows, strict=True)]
    sure = [column for column, kind in enumerate(kinds) if kind == "numbers"]
    if sure and {"text", "empty"}.intersection(kinds):
        # A sensor may have failed near the end, and remarks may be rare: look further up too.
        others = [*lines[:PROBE_LINES], *lines[PROBE_LINES :: 1 + len(lines) // PROBE_LINES]]
        rows = [
            row
            for row in (split(line, separator) for line in others if not is_comment(line))
            if len(row) == len(kinds) and all(NUMERAL.fullmatch(row[column]) for column in sure)
        ]
        for column, cells in enumerate(zip(*rows, strict=True)):
            if kinds[column] in ("text", "empty") and (kind := _kind(cells, options)) != "empty":
                kinds[column] = kind
    return ["numbers" if kind == "empty" else kind for kind in kinds]


def _kind(cells: Sequence[str], options: ReadOptions) -> str:
    filled = [cell for cell in cells if not is_missing(cell, options)]
    words = [cell for cell in filled if not NUMERAL.fullmatch(cell)]
    if 2 * len(words) <= len(filled):
        return "numbers" if filled else "empty"
    return (
        "time" if 2 * sum(TIME.search(cell) is not None for cell in words) > len(words) else "text"
    )


def _rise(cells: Sequence[str]) -> bool:
    numbers = (number(cell.replace(",", "."), ".", stated=False) for cell in cells)
    values = [value for value in numbers if value is not None]
    return len(values) > 2 and all(a < b for a, b in pairwise(values))


def _is_double_spaced(lines: Sequence[str]) -> bool:
    """Whether every line is followed by an empty one, as when line ends were converted twice."""
    lines = lines[not any(lines[:1]) :]
    return len(lines) > 8 and all(lines[::2]) and not any(lines[1::2])
