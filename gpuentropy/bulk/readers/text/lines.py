"""A text table's first lines, laid against its columns to see where the samples begin."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from ..options import ReadOptions
from .cells import FAILED_READING, NUMERAL, TIME, is_comment, is_missing
from .separators import NONE, SPACES, split

ROWS_COMPARED = 50

_SPOILED_NUMBER = re.compile(r"(\w+ )?\W*\d+[.,．]\d+ ?\D{0,8}")  # "about 1.5", "<0.1", "2.5 V"
_GAPS_BETWEEN_NAMES = (r"\s{2,}|\t", r"\s+(?![\[(\s])")  # "Sensor 1  Sensor 2", "x (m) y (m)"


class Line:
    """One line, as the `cells` of a table whose columns are of known `kinds`."""

    def __init__(self, number: int, text: str, separator: str, kinds: Sequence[str]) -> None:
        self.number, self.text, self.separator, self.kinds = number, text, separator, kinds
        self.is_comment = is_comment(text)
        self.content = text.lstrip().lstrip("#%/ ") if self.is_comment else text
        self.cells = split(self.content, separator)
        if separator == SPACES and len(self.cells) > len(kinds):
            ways = (re.split(gap, self.content.strip()) for gap in _GAPS_BETWEEN_NAMES)
            self.cells = next((way for way in ways if len(way) == len(kinds)), self.cells)

    def __str__(self) -> str:
        return f"line {self.number}, {self.text[:60]!r},"

    def under(self, kind: str) -> list[str]:
        """Its cells in the columns of one kind."""
        return [cell for cell, its in zip(self.cells, self.kinds, strict=False) if its == kind]

    @property
    def is_bare_quotes(self) -> bool:
        """How CSV writers put an empty cell of one column, and an empty row too."""
        return self.text.strip() == '""'

    @property
    def is_full(self) -> bool:
        """Whether it has as many cells as the rows do, and is no setting padded to fit."""
        filled = sum(map(bool, self.cells))
        return len(self.cells) == len(self.kinds) and (filled > 2 or filled == len(self.cells))

    @property
    def has_numbers(self) -> bool:
        """Whether it shows any sign of being samples."""
        cells = self.under("numbers")
        return (
            any(NUMERAL.fullmatch(cell) or FAILED_READING.fullmatch(cell) for cell in cells)
            or any(map(TIME.match, self.under("time")))
            or (self.separator == NONE and _SPOILED_NUMBER.fullmatch(cells[0]) is not None)
        )

    def is_samples(self, options: ReadOptions) -> bool:
        if self.is_comment or len(self.cells) == 1 < len(self.kinds):  # such as a count of rows
            return False
        numbers, times = self.under("numbers"), self.under("time")
        return (
            all(NUMERAL.fullmatch(cell) or is_missing(cell, options) for cell in numbers)
            and all(TIME.search(cell) or is_missing(cell, options) for cell in times)
            and (any(numbers) or (any(times) and self.is_full))
        )


class Rows:
    """The first rows of samples. Most tables need only the `first`, so the rest are read lazily."""

    def __init__(self, first: Line, others: Iterator[Line]) -> None:
        self.first, self._others = first, others

    def preceded_by(self, line: Line) -> "Rows":
        return Rows(line, chain([self.first], self._others))

    @cached_property
    def below_first(self) -> list[Line]:
        return list(islice(self._others, ROWS_COMPARED))

    @cached_property
    def used_columns(self) -> set[int]:
        """Those that have values, unlike the one after a final separator."""
        rows = [self.first, *self.below_first]
        return {column for row in rows for column, cell in enumerate(row.cells) if cell}

    @property
    def are_numbered(self) -> bool:
        """As R numbers them, in a column that has no cell in the header."""
        return self.first.cells[0] == "1" and [r.cells[0] for r in self.below_first[:1]] == ["2"]


def divide(
    texts: Sequence[str], separator: str, kinds: Sequence[str], options: ReadOptions
) -> tuple[list[Line], Rows]:
    """The lines above the first row of samples, and the rows from there on."""
    numbered = islice(enumerate(texts, start=1), options.skip_rows, None)
    lines = (Line(number, text, separator, kinds) for number, text in numbered)
    above: list[Line] = []
    for line in lines:
        if line.is_samples(options):
            rows = Rows(line, (row for row in lines if row.is_samples(options)))
            while above and _is_time_alone(above[-1], line):
                rows = rows.preceded_by(above.pop())
            return above, rows
        above.append(line)
    raise ValueError(
        "no row has a number in each column of numbers; "
        "name what stands for a missing sample with missing= (--missing)"
    )


def _is_time_alone(line: Line, row: Line) -> bool:
    """Whether a line is a row whose samples are missing: it spells its time as `row` does."""

    def spelling(of: Line) -> list[str]:
        return [re.sub(r"[.,]\d+$|\d", "", cell) for cell in of.under("time")]

    is_empty = not line.is_comment and not any(line.under("numbers"))
    return is_empty and any(spelling(row)) and spelling(line) == spelling(row)
