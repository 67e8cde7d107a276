"""A text table, read once through to count and check its rows and then again block by block."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import IO

import numpy as np

from ..options import ReadOptions
from .blocks import Block, parse
from .footer import split_footer
from .layout import decimal_of, find_layout

BLOCK_CHARACTERS = 1 << 20
TOP_CHARACTERS = 1 << 17  # in which the samples must begin, unless `skip_rows` is given
FEWEST_LINES = 8  # in the last block
KEPT_BYTES = 1 << 25  # a table with no more samples than this is parsed only once


class Table:
    def __init__(self, file: IO[str], options: ReadOptions) -> None:
        self.file, self.options = file, options
        top = self._top()
        if "\0" in top:
            raise ValueError("not UTF-8 text; give its encoding, such as utf-16 (--encoding)")
        self.layout = find_layout(top.removesuffix("\n").split("\n"), options)

        self.length = 0
        self.places: list[tuple[int, int]] = []  # each block's place in the file, and its line
        self.starts: list[int] = []  # each block's first row
        self.kept: dict[int, np.ndarray] = {}
        # What the scan found, by column of numbers.
        self.numbers = np.zeros(len(self.layout.numeric), int)
        self.texts: Counter[int] = Counter()
        self.faults: dict[int, tuple[int, str]] = {}
        self.empty_line: int | None = None
        self._scan()

    def _top(self) -> str:
        skipped = islice(iter(self.file.readline, ""), self.options.skip_rows or 0)
        text = "".join(skipped) + self.file.read(TOP_CHARACTERS)
        return text + "".join(self.file.readline() for _ in range(8))  # for very long lines

    def _next_text(self) -> str:
        """The next block. Lines that could be the footer are kept only if a row follows them."""
        rows, ending = split_footer(self._whole_rows(BLOCK_CHARACTERS), self.layout, self.options)
        parts = [rows]
        # The ending is judged whole each time, so it grows by doubling.
        while ending and (more := self._whole_rows(0 if rows else len(ending))):
            rows, ending = split_footer(ending + more, self.layout, self.options)
            parts.append(rows)
        return "".join(parts)

    def _whole_rows(self, characters: int) -> str:
        """That much text, and the rest of its last row, whose quoted cells may span a few lines."""
        text = self.file.read(characters) + self.file.readline()
        in_quotes = '"' in text and text.count('"') % 2
        for _ in range(100):
            if not in_quotes:
                break
            text += (line := self.file.readline())
            in_quotes ^= line.count('"') % 2
        return text + self._last_lines()

    def _last_lines(self) -> str:
        """The rest of the file, if it is too short to tell a footer in."""
        place = self.file.tell()
        lines = [self.file.readline() for _ in range(FEWEST_LINES)]
        if lines[-1]:
            self.file.seek(place)
        return "" if lines[-1] else "".join(lines)

    def _scan(self) -> None:
        self.file.seek(0)
        for _ in range(self.layout.heading.lines):
            self.file.readline()
        line, place = self.layout.heading.lines + 1, self.file.tell()
        while text := self._next_text():
            self.layout.decimal = self.layout.decimal or decimal_of(self.layout, text)
            self.places.append((place, line))
            self._add(parse(text, line, self.layout, self.options))
            line, place = line + text.count("\n"), self.file.tell()

    def _add(self, block: Block) -> None:
        self.starts.append(self.length)
        self.length += block.samples.shape[1]
        self.numbers += np.count_nonzero(~np.isnan(block.samples), axis=1)
        self.texts += block.texts
        self.faults = block.faults | self.faults
        self.empty_line = self.empty_line or block.empty_line
        if 8 * len(block.samples) * self.length <= KEPT_BYTES:
            self.kept[len(self.starts) - 1] = block.samples

    def read(self, columns: Sequence[int], start: int, stop: int) -> list[np.ndarray]:
        samples = np.empty((len(columns), stop - start))
        first, last = (bisect_right(self.starts, row) - 1 for row in (start, stop - 1))
        for index in range(first, last + 1):
            offset = self.starts[index] - start
            piece = self._block(index)[list(columns), max(0, -offset) : stop - self.starts[index]]
            samples[:, max(0, offset) :][:, : piece.shape[1]] = piece
        return list(samples)

    def _block(self, index: int) -> np.ndarray:
        if index not in self.kept:
            place, line = self.places[index]
            self.file.seek(place)
            samples = parse(self._next_text(), line, self.layout, self.options).samples
            end = self.starts[index + 1] if index + 1 < len(self.starts) else self.length
            if self.starts[index] + samples.shape[1] < end:
                raise ValueError("the file changed while it was being read")
            if self.kept:
                del self.kept[next(iter(self.kept))]  # the oldest
            self.kept[index] = samples
        return self.kept[index]
