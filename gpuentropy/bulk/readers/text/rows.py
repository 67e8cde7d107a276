"""A text table's rows, from the first to the footer, read once and a block at a time."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from ....core.threads import free_threads
from .blocks import BlockParser
from .layout import Line
from .lines import numbered, start_of_row

BLOCK_CHARACTERS = 1 << 20  # for each thread
MOST_BLOCKS = 8
END_LINES = 64  # within which a heading or a footer is likely
MOST_TOTALS = 32  # more rows than this with no time are samples whose clock has ended


class Rows:
    def __init__(self, top: str, first_line: int, parser: BlockParser) -> None:
        """`top` is what has been read of the file, from the first row on."""
        self.top, self.first_line, self.parser = top, first_line, parser
        self.ending = ""  # the last block
        self.last_row = self.last_line = first_line - 1  # the latter may be the footer's

    def blocks(self, held: str, file: IO[str]) -> Iterator[pa.Table]:
        footer = self.parser.options.skip_footer or 0
        size = BLOCK_CHARACTERS * min(free_threads(), MOST_BLOCKS)
        held += file.read(size)  # so that a small file is one block
        while more := file.read(size):
            cut = len(held.rstrip(" \t\n,;|"))
            for _ in range(END_LINES + footer):  # any of which may yet prove to be the footer
                cut = max(held.rfind("\n", 0, cut), 0)
            is_inside = '"' in held and held.count('"', 0, cut) % 2
            if cut := cut and start_of_row(held, cut + 1, is_inside):
                yield self._parsed(held[:cut])
            held = held[cut:] + more
        held = held.rstrip("\n\x1a\0")  # DOS and loggers end a file with those
        if end := self._end_of_samples(held, footer):
            self.ending = held[:end] + "\n"
            yield self._parsed(self.ending)
        self.last_line = self.last_row + held.count("\n", end)

    def _parsed(self, text: str) -> pa.Table:
        table, lines = self.parser.parse(text, self.last_row + 1, is_last=bool(self.ending))
        self.last_row += lines
        return table

    def _end_of_samples(self, text: str, footer: int) -> int:
        """What can be no sample goes: words, comments, empty rows, and rows with no time."""
        layout, end, totals = self.parser.layout, len(text), list[int]()
        for _ in range(footer):
            end = max(text.rfind("\n", 0, end), 0)
        while end and len(totals) <= MOST_TOTALS:
            start = text.rfind("\n", 0, end) + 1
            start = start_of_row(text, start, is_inside=text.count('"', start, end) % 2)
            row = Line(0, text[start:end], layout)
            if row.fits or (row.has_numbers and not (row.lacks_time or row.is_remark)):
                return end
            if len(row.cells) == layout.width and not (row.is_empty or row.is_comment):
                totals.append(end)
            end = max(start - 1, 0)
        return totals[0] if end else 0

    def lines(self, count: int, *, at_top: bool) -> list[Line]:
        """The filled ones among some lines at an end of the samples, outermost first."""
        texts = (
            self.top.split("\n", count)[:count]
            if at_top
            else self.ending[:-1].rsplit("\n", count)[-count:]
        )
        first = self.first_line if at_top else self.last_row + 1 - len(texts)
        lines = [Line(number, text, self.parser.layout) for number, text in numbered(texts, first)]
        lines = [line for line in lines if not (line.is_comment or line.is_empty)]
        return lines if at_top else lines[::-1]

    def ways_out(self, line: int, *, always: bool = False) -> str:
        """The options that put a line outside the table, if it is near an end or `always`."""
        below, ways = self.last_line + 1 - line, ""
        near_top, near_end = line - self.first_line < END_LINES, below <= END_LINES
        if near_top or (always and not near_end):
            above = numbers = line  # keep the lowest line of words, which may be the names
            for row in self.lines(END_LINES, at_top=True):
                numbers = row.number if row.has_numbers else numbers
                above = (
                    numbers if row.words and not row.has_numbers and row.number >= line else above
                )
            ways += f"; if the table begins below it, give skip_rows={above} (--skip-rows)"
        if near_end or (always and not near_top):
            ways += f"; if the table ends above it, give skip_footer={below} (--skip-footer)"
        return ways
