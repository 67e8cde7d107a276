"""Turning a block of a text table's lines into columns. Arrow is the only parser."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv

from ..cells import NULLS, NUMERAL, find_decimal, numbers
from ..options import ReadOptions
from ..sharing import has_all_threads
from .layout import Line, TextLayout
from .lines import SPACES, is_comment, leaves_quote_open, numbered, single_spaced

THREAD_BYTES = 1 << 18
_PLAIN = re.compile(r"[+-]?\d+\.?\d*([eE][+-]?\d+)?")


class BlockParser:
    """It notes the first of each kind of trouble, since the remedy depends on the whole file."""

    def __init__(self, layout: TextLayout, options: ReadOptions, top: str) -> None:
        self.layout, self.options = layout, options
        self._numeric = layout.columns_of("numbers", "empty")
        self._is_double_spaced = bool(re.match(r"\n?(.+\n\n){4}", top))
        self._gaps = [float(each) for each in options.missing if _PLAIN.fullmatch(each)]
        self.misfit: tuple[int, str] | None = None  # a line that is no row, and why
        self.empty_line: int | None = None  # one that could be a row of missing samples
        self.faults: dict[int, tuple[int, str]] = {}  # by column, a cell that is no number
        self.filled, self.words = Counter[int](), Counter[int]()  # cells, by column

    def parse(self, text: str, line: int, *, is_last: bool) -> tuple[pa.Table, int]:
        """The rows of some text that begins on that `line`, and how many lines it has."""
        text = single_spaced(text) if self.layout.separator == SPACES else text
        table = self._as_it_stands(text)
        count = text.count("\n") if table is None else len(table)
        if table is None:
            rows = self._tidied(text, line, line + count - 1 if is_last else 0)
            text = "".join(rows.values())
            table = self._with_numbers(text) or self._converted(text, list(rows))
        for column in self._numeric:
            if gaps := self._gaps:  # `missing=-999` stands for -999.00 too
                x = table.column(column).to_numpy()
                table = table.set_column(column, str(column), pa.array(x, mask=np.isin(x, gaps)))
            self.filled[column] += len(table) - table.column(column).null_count
        return table, count

    def _read(self, text: str, numbers_as: pa.DataType) -> pa.Table:
        types = {str(column): pa.string() for column in range(len(self.layout.kinds))}
        types |= {str(column): numbers_as for column in self._numeric}
        if not (data := text.encode()):
            return pa.schema(types).empty_table()
        nulls, mark = [*NULLS, *self.options.missing], self.layout.decimal or "."
        # A very long line defeats Arrow's threads, so the second try, as text, is in one piece.
        is_shared = numbers_as != pa.string() and '"' not in text and has_all_threads()
        size = THREAD_BYTES if is_shared else len(data) + 1
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=list(types), use_threads=size < len(data), block_size=size
            ),
            csv.ParseOptions(delimiter=self.layout.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=nulls, decimal_point=mark),
        )

    def _with_numbers(self, text: str) -> pa.Table | None:
        """The rows, unless a cell needs a closer look."""
        marks = ".," if self.layout.separator != "," or '"' in text else ""
        if self.layout.decimal or not any(mark in text for mark in marks):
            with suppress(pa.ArrowInvalid):
                return self._read(text, pa.float64())
        return None

    def _as_it_stands(self, text: str) -> pa.Table | None:
        """The rows, if every line is one."""
        may_hide_comments = self.layout.kinds[0] != "numbers" and any(x in text for x in "#%/")
        if may_hide_comments and re.search(r"\n\s*[#%/]", "\n" + text):
            return None
        table = self._with_numbers(text)
        if table is None or ('"' in text and len(table) != text.count("\n")):
            return None
        may_be_empty = all(table.column(column).null_count for column in self._numeric)
        columns = table.select(self._numeric).columns if may_be_empty else []
        return None if columns and np.isnan(columns).all(axis=0).any() else table

    def _tidied(self, text: str, first_line: int, last_line: int) -> dict[int, str]:
        """The lines that are rows, by their numbers, each with a cell for every column."""
        mark, width, rows = self.layout.separator, len(self.layout.kinds), {}
        for number, line in numbered(text[:-1].split("\n"), first_line):
            if is_comment(line):
                continue
            if '"' not in line and line.count(mark) == width - 1 and line.strip(mark + " \t"):
                rows[number] = line + "\n"
            elif self._is_row(row := Line(number, line, self.layout), number == last_line):
                cells = (cell.replace('"', '""') for cell in (row.cells + [""] * width)[:width])
                rows[number] = mark.join(f'"{cell}"' for cell in cells) + "\n"
        return rows

    def _is_row(self, row: Line, is_last: bool) -> bool:
        """It may have too many or too few cells, if it is clear which are the empty ones."""
        layout, count, width = self.layout, len(row.cells), len(self.layout.kinds)
        if row.is_empty:  # it could be missing samples only if it has their separators
            is_spacing = self._is_double_spaced and not row.text
            could_be = max(count, 1) == layout.width and not is_spacing
            self.empty_line = self.empty_line or (row.number if could_be else None)
            return could_be and self.options.empty_rows == "missing"
        is_short = "numbers" in layout.kinds[count:] and (is_last or not layout.is_named)
        is_words = row.is_remark or not (row.values or any(row.cells[1:]) or row.fits)
        if leaves_quote_open(row.text):
            cause = "opens a quote that is never closed"
        elif count != width and is_words:
            cause = "is text among the samples"
        elif self.options.ragged or not (is_short or any(row.cells[width:])):
            return True
        else:
            cause = f"has {count} cell{'s' * (count != 1)} where the other rows have {layout.width}"
            cause += ", as if the file were truncated" * (is_last and is_short)
            cause += "; if every row's cells count from the left, give ragged=True (--ragged)"
        self.misfit = self.misfit or (row.number, cause)
        return False

    def _converted(self, text: str, lines: Sequence[int]) -> pa.Table:
        """The rows, whichever country spelled their numbers."""
        table = self._read(text, pa.string())
        layout, stated = self.layout, bool(self.options.decimal)
        columns = [column.combine_chunks() for column in table.columns]
        if layout.decimal is None:
            cells = (list(map(str.strip, columns[c].unique().to_pylist())) for c in self._numeric)
            layout.decimal = find_decimal(cells, layout.separator)
        for c, written in [(column, columns[column]) for column in self._numeric]:
            columns[c], bad = numbers(written, layout.decimal or ".", self.options.missing, stated)
            if others := list(map(str.strip, written.take(bad).to_pylist())):
                self.faults.setdefault(c, (lines[bad[0]], others[0]))
                self.words[c] += sum(not NUMERAL.fullmatch(cell) for cell in others)
        return pa.table(columns, table.column_names)
