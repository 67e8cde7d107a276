"""What lies above a text table's samples: titles, comments, names and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from ..options import ReadOptions
from .cells import INTEGER, NUMERAL, TIME, is_comment, is_missing
from .separators import NONE, SPACES, split

ROWS_COMPARED = 50
HEADER_OPTION = "give header=True or header=False (--header, --no-header)"

_UNIT = re.compile(
    r"|-+|[\[(].*[\])]|%|.?[CF]|a\.?u\.?|(?i:(milli|micro)?(sec(ond)?|volt|amp(ere)?)s?|counts?"
    r"|units?|deg\w*|rpm|bpm|min|psi|db|lsb|adc|raw|samples|mmhg|strain)"
    r"|[pnuµμmckMG\ufffd]?(s|m|g|G|V|A|N|Nm|W|K|T|S|Pa|Hz|bar|rad|Ohm|Ω|l|L|in|h)"
    r"([/·*^][\w/^²³\ufffd-]+|[²³2])?"
)

_FAILED_READING = re.compile(r"err(or)?|(over|under) ?(flow|load|range)?|invalid|bad", re.I)
_SPOILED_NUMBER = re.compile(r"(\w+ )?\W*\d+[.,．]\d+ ?\D{0,8}")  # "about 1.5", "<0.1", "2.5 V"


@dataclass
class Heading:
    lines: int  # how many come before the first row of samples
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)


def find_heading(
    lines: Sequence[str], separator: str, kinds: Sequence[str], options: ReadOptions
) -> Heading:
    table = _Top(lines, separator, kinds, options)
    first = table.first_samples
    if lines[first].strip() == '""' and first > table.top and " " in lines[first - 1].strip():
        if options.header is None and lines[first - 1].strip()[-1] not in ")]":
            raise ValueError(
                f"line {first}, {lines[first - 1][:60]!r}, could be a name above a missing sample "
                f"or a title above an empty row; {HEADER_OPTION}"
            )
        first += options.header is False
    if options.header is False:
        return Heading(table.first_with_numbers(first))
    above = [index for index in range(table.top, first) if any(table.row(index))]
    written = [index for index in above if not is_comment(lines[index])]
    headers = [index for index in written if table.could_name_columns(index)]

    set_apart = first > table.top and not lines[first - 1].strip()
    if set_apart and written and table.is_prose(written[-1]):
        return Heading(first)
    if written and table.has_numbers(written[-1]) and table.fits(written[-1]):
        table.check_mixed_row(written[-1], first, has_header=bool(headers))
        return Heading(written[-1] + 1, table.names(written[-1]))
    if not headers and (options.header or table.is_numbered_header(first)):
        return Heading(first + 1, table.row(first))
    if not headers:
        if written:
            table.check_title(written[-1], first)
        remarks = [index for index in above[-2:] if table.could_name_columns(index)]
        if not remarks:
            return Heading(first)
        headers = remarks

    named = [index for index in headers if not table.is_units(index)] or headers[:1]
    header = max(reversed(named), key=lambda index: len(set(table.names(index)) - {""}))
    for index in written:
        if index > header and table.has_numbers(index):
            table.check_mixed_row(index, first, has_header=True)
    units = next((table.names(i) for i in headers if i > header and table.is_units(i)), [])
    return Heading(above[-1] + 1, table.names(header), units)


class _Top:
    """The first lines of a table whose columns are of known kinds."""

    def __init__(
        self, lines: Sequence[str], separator: str, kinds: Sequence[str], options: ReadOptions
    ) -> None:
        self.lines, self.separator, self.kinds, self.options = lines, separator, kinds, options
        self.top = options.skip_rows or 0
        self.numeric = [column for column, kind in enumerate(kinds) if kind == "numbers"]

    def row(self, index: int) -> list[str]:
        line = self.lines[index]
        return split(line.lstrip().lstrip("#%/ ") if is_comment(line) else line, self.separator)

    def numeric_cells(self, index: int) -> list[str]:
        row = self.row(index)
        return [row[column] for column in self.numeric if column < len(row)]

    def has_numbers(self, index: int) -> bool:
        """Whether a line shows any sign of being samples."""
        cells = self.numeric_cells(index)
        return (
            any(NUMERAL.fullmatch(cell) or _FAILED_READING.fullmatch(cell) for cell in cells)
            or any(map(TIME.match, self.times(index)))
            or (self.separator == NONE and _SPOILED_NUMBER.fullmatch(cells[0]) is not None)
        )

    def times(self, index: int) -> list[str]:
        cells = zip(self.row(index), self.kinds, strict=False)
        return [cell for cell, kind in cells if kind == "time"]

    def fits(self, index: int) -> bool:
        """Whether a line has as many cells as the rows do, and is no setting padded to fit."""
        row = self.row(index)
        filled = sum(map(bool, row))
        return len(row) == len(self.kinds) and (filled > 2 or filled == len(row))

    def is_samples(self, index: int) -> bool:
        line, row = self.lines[index], self.row(index)
        if line.strip() == '""':  # how CSV writers put an empty cell, or row, of one column
            return len(self.kinds) == 1 and self.is_followed_by_samples(index)
        if is_comment(line) or not any(row):
            return False
        if len(row) == 1 < len(self.kinds):  # such as a count of rows
            return False
        cells = self.numeric_cells(index)
        times = self.times(index)
        return (
            all(NUMERAL.fullmatch(cell) or is_missing(cell, self.options) for cell in cells)
            and all(TIME.search(cell) or is_missing(cell, self.options) for cell in times)
            and (any(cells) or (any(times) and self.fits(index)))
        )

    def is_followed_by_samples(self, index: int) -> bool:
        below = (i for i in range(index + 1, len(self.lines)) if any(self.row(i)))
        return any(map(self.is_samples, islice(below, 1)))

    @cached_property
    def first_samples(self) -> int:
        for index in range(self.top, len(self.lines)):
            if self.is_samples(index):
                return index
        raise ValueError(
            "no row has a number in each column of numbers; "
            "name what stands for a missing sample with missing= (--missing)"
        )

    def first_with_numbers(self, first: int) -> int:
        """With no header, a row that has both text and numbers is samples too."""
        while first > self.top and not is_comment(self.lines[first - 1]):
            if not (self.has_numbers(first - 1) and self.fits(first - 1)):
                break
            first -= 1
        return first

    def names(self, index: int) -> list[str]:
        row, width = self.row(index), len(self.kinds)
        if self.separator == SPACES and len(row) > width:  # names with spaces in them
            line = self.lines[index].strip().lstrip("#%/ ")
            for gap in (r"\s{2,}|\t", r"\s+(?![\[(\s])"):
                if len(cells := re.split(gap, line)) == width:
                    return cells
        if len(row) == width - 1 and self.starts_with_row_numbers():
            return ["", *row]
        return row

    def starts_with_row_numbers(self) -> bool:
        """R numbers the rows and gives that column no cell in the header."""
        first = self.first_samples
        return [self.row(i)[:1] for i in range(first, len(self.lines))[:2]] == [["1"], ["2"]]

    def could_name_columns(self, index: int) -> bool:
        names = self.names(index)
        if self.separator == SPACES and len(names) != len(self.kinds):
            return False
        if self.separator == NONE and is_comment(self.lines[index]) and " " in names[0]:
            return False
        cells = [names[column] for column in self.numeric if column < len(names)]
        if self.has_numbers(index) or not any(cells):
            return False
        unnamed = [c for c in self.numeric if not any(names[c : c + 1]) and c in self.used]
        is_padded_title = bool(names[0]) and not any(names[1:])
        return not unnamed or (not is_padded_title and max(unnamed) < len(names))

    @cached_property
    def used(self) -> set[int]:
        """The columns that have values, unlike the one after a final separator."""
        rows = self.rows_from(self.first_samples)
        return {column for row in rows for column, cell in enumerate(row) if cell}

    def rows_from(self, index: int) -> list[list[str]]:
        indices = (i for i in range(index, len(self.lines)) if self.is_samples(i))
        return [self.row(i) for i in islice(indices, ROWS_COMPARED)]

    def is_prose(self, index: int) -> bool:
        """Whether a line reads as a title or a setting, where names could not be told apart."""
        line = self.lines[index]
        is_sentence = self.separator == NONE and len(line.split()) > 2 and line[-1] not in ")]"
        return self.separator in (NONE, SPACES) and (is_sentence or ": " in line)

    def is_units(self, index: int) -> bool:
        cells = [cell for cell in self.names(index) if cell]
        return 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) > len(cells)

    def fractional_columns(self, index: int) -> list[list[str]]:
        """The columns that hold no whole number in the rows from `index` on."""
        rows = self.rows_from(index)
        columns = [
            [row[c] for row in rows if c < len(row) and NUMERAL.fullmatch(row[c])]
            for c in self.numeric
        ]
        return [each for each in columns if len(each) > 2 and not any(map(INTEGER.fullmatch, each))]

    def is_numbered_header(self, index: int) -> bool:
        """Whether a first row of integers names the columns, as pandas' `0,1,2` does."""
        row = self.row(index)
        labels = row if row[0] else row[1:]
        if not labels or not all(map(INTEGER.fullmatch, labels)):
            return False
        values = list(map(int, labels))
        counts = values == list(range(len(values)))
        if counts and not row[0]:
            return True
        counts = counts or (len(values) > 2 and values == list(range(1, len(values) + 1)))
        fractional = self.fractional_columns(index + 1)
        if counts and fractional:
            places = {len(re.split("[.,]", cell)[-1]) for cell in fractional[0]}
            if len(values) > 2 or (len(places) == 1 and len(fractional[0]) == ROWS_COMPARED):
                return True
        elif not (len(values) > 2 if counts else any(values) and self.stands_out(fractional)):
            return False
        raise ValueError(
            f"line {index + 1}, {self.lines[index][:60]!r}, could be column names or samples; "
            + HEADER_OPTION
        )

    def stands_out(self, fractional: list[list[str]]) -> bool:
        return len(fractional) == len(self.numeric) and len(fractional[0]) == ROWS_COMPARED

    def check_mixed_row(self, index: int, first: int, *, has_header: bool) -> None:
        """Let a row of both text and numbers pass for names only if it cannot be samples."""
        cells = self.numeric_cells(index)
        numerals = [cell for cell in cells if NUMERAL.fullmatch(cell)]
        whole = bool(numerals) and all(map(INTEGER.fullmatch, numerals))
        counts = whole and len(numerals) > 1 and _are_consecutive(list(map(int, numerals)))
        unlike = whole and len(self.fractional_columns(first)) >= max(len(numerals), len(cells) - 1)
        if not has_header and (self.options.header or counts or unlike):
            return
        raise ValueError(
            f"line {index + 1}, {self.lines[index][:60]!r}, mixes text and numbers; if it is "
            "samples, name what stands for a missing one with missing= (--missing), and if not, "
            + (
                f"give skip_rows={index + 1} (--skip-rows)"
                if has_header
                else "give header=True (--header)"
            )
        )

    def check_title(self, index: int, first: int) -> None:
        """Too few names may mean that decimal commas have been taken for separators."""
        row = self.row(index)
        too_few = 1 < len(row) < len(self.kinds) and not self.has_numbers(index)
        if self.separator == "," and too_few and "." not in self.lines[first]:
            raise ValueError(
                f"line {index + 1} has {len(row)} names, but the rows have {len(self.kinds)} "
                "cells; numbers with commas need quotes or another separator, and if that line "
                "is a title, give header=False (--no-header)"
            )


def _are_consecutive(values: list[int]) -> bool:
    return values == list(range(values[0], values[0] + len(values)))
