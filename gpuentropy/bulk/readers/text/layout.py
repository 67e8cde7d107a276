"""The kinds of a text table's columns, from some rows well inside it, and how a line fits them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from statistics import mode

from ..cells import NUMERAL, find_decimal, is_missing
from ..contents import NoTable
from ..dates import DATE
from ..options import ReadOptions
from .lines import SPACES, is_comment, split
from .separators import find_separator

PROBE_ROWS = 10
NO_ROWS = "it holds no rows of numbers"

_READERS = {"numbers": NUMERAL.fullmatch, "dates": DATE.search}
_PLAIN_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_SPOILED_NUMBER = re.compile(
    r"((\w+ )?\W*\d+[.,．]|[<>~])\d+ ?\D{0,8}"
)  # "about 1.5", "<1", "2.5 V"


class TextLayout:
    """Each of the `kinds` is "numbers", "dates", "text", or "empty" as far as has been seen."""

    def __init__(self, lines: Sequence[str], options: ReadOptions) -> None:
        # Titles and settings are at the top, so the last third shows the table best.
        third = max(min(2 * len(lines) // 3, len(lines) - 3 * PROBE_ROWS), 0)
        if not (probe := _spread(lines[third:]) or _spread(lines)):
            raise NoTable(NO_ROWS)
        self.missing, self.decimal, self.is_named = options.missing, options.decimal, False
        self.separator = options.separator or find_separator(probe, lines, options.decimal)
        rows = [split(line, self.separator) for line in probe]
        rows = [row for row in rows if any(map(NUMERAL.fullmatch, row))] or rows
        self.width = mode(map(len, reversed(rows)))
        self._columns = list(zip(*(row for row in rows if len(row) == self.width), strict=True))
        is_clean = [all(map(NUMERAL.fullmatch, cells)) for cells in self._columns]
        pairs = zip(self._columns, is_clean, strict=True)
        self.kinds = ["numbers" if clean else self._kind(cells) for cells, clean in pairs]
        if not (numeric := self.columns_of("numbers")):
            raise NoTable(
                f"it holds no column of numbers, only lines such as {probe[-1][:60]!r}; "
                "if it is a table, give its separator (--separator)"
            )
        # Labels may have digits among them, and a sensor may have failed for good: look at more.
        doubtful = [c for c in self.columns_of("numbers", "text") if not is_clean[c]]
        if doubtful and (sure := [column for column in numeric if is_clean[column]]):
            rows = [split(line, self.separator) for line in _spread(lines, 4 * PROBE_ROWS)]
            rows = [r for r in rows if len(r) == self.width and NUMERAL.fullmatch(r[sure[-1]])]
            for column in doubtful:
                self.kinds[column] = self._kind(
                    [row[column] for row in rows] or self._columns[column]
                )
            numeric = self.columns_of("numbers")

        self.clocks = self.columns_of("dates")  # the columns that give each row its time
        if not self.clocks and len(numeric) > 1 and _rise(self._columns[numeric[0]]):
            self.clocks = [column for column in numeric if _rise(self._columns[column])]
        with suppress(ValueError):  # more rows may settle it
            cells = (self._columns[column] for column in numeric)
            self.decimal = self.decimal or find_decimal(cells, self.separator)

    def columns_of(self, *kinds: str) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]

    def take_names(self, names: Sequence[str], ids: Sequence[str | int]) -> None:
        """A header may name columns that most rows leave out. An id stays text, as `007` must."""
        self.is_named = bool(names) and self.separator != SPACES
        self.kinds += ["empty"] * (len(names) - self.width)
        for column, (name, cells) in enumerate(zip(names, self._columns, strict=False)):
            if name in ids and not re.search(r"\d[.,:]\d", " ".join(cells)):
                self.kinds[column] = "text"

    def _kind(self, cells: Sequence[str]) -> str:
        others = [cell for cell in cells if not NUMERAL.fullmatch(cell)]
        words = [cell for cell in others if not is_missing(cell, self.missing)]
        if (numerals := len(cells) - len(others)) >= len(words):
            return "numbers" if numerals else "empty"
        return "dates" if 3 * len(list(filter(DATE.search, words))) >= len(words) else "text"


class Line:
    """One line. It has `values` in some columns of numbers or dates, and `words` in the others."""

    def __init__(self, number: int, text: str, layout: TextLayout) -> None:
        self.number, self.next_number = number, number + 1 + text.count("\n")
        self.text, self.is_comment = text.replace("\n", " "), is_comment(text)
        self.content = self.text.lstrip("#%/ \t") if self.is_comment else self.text
        self.cells = split(self.content, layout.separator)
        self.values, self.words = list[int](), list[str]()
        for column, (cell, kind) in enumerate(zip(self.cells, layout.kinds, strict=False)):
            if kind in _READERS and _READERS[kind](cell):
                self.values.append(column)
            elif kind in _READERS and not is_missing(cell, layout.missing):
                self.words.append(cell)
        # `""` is not empty: that is how CSV writers put a missing sample of a single column.
        self.is_empty = not any(self.cells) and text.strip() != '""'
        self.is_setting = any(word[-1] == ":" for word in self.words) and text[-1] != ":"
        self.is_remark = self.cells[:1] == self.words[:1] and len(self.cells) != layout.width
        spoiled = any(map(_SPOILED_NUMBER.fullmatch, self.words))
        self.has_numbers = bool(self.values or spoiled) and not (self.is_comment or self.is_setting)
        times = (self.cells[c] for c in layout.clocks if c < len(self.cells))
        has_time = {*layout.clocks} & {*self.values} or any(map(_SPOILED_NUMBER.fullmatch, times))
        self.lacks_time = bool(layout.clocks) and not has_time
        is_alone = len(self.cells) == 1 < layout.width  # such as a count of the rows
        self.fits = not any([self.is_comment, self.is_empty, self.words, self.lacks_time, is_alone])

    def __str__(self) -> str:
        return f"line {self.number}, {self.text[:60]!r},"


def _spread(lines: Sequence[str], count: int = PROBE_ROWS) -> list[str]:
    """A few lines with digits in them. The stride is odd, in case every other line is blank."""
    for stride in (len(lines) // count | 1, 1):
        some = [line for line in lines[::stride] if re.search(r"\d", line) and not is_comment(line)]
        if len(some) >= count // 2:
            break
    return some[-2 * count :]


def _rise(cells: Sequence[str]) -> bool:
    """Whether a column's numbers never fall, leaving aside the last, which may be a total."""
    values = [float(x.replace(",", ".")) for x in takewhile(_PLAIN_NUMBER.fullmatch, cells)][:-1]
    return len(set(values)) > 4 and values == sorted(values)
