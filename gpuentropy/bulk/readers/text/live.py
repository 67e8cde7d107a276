"""A text table that is still being written. Its first lines settle how the others are read."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from ..cells import is_missing
from ..contents import Entry, NoTable
from ..options import ReadOptions
from . import doubtful_empty_line, encoding_of, entries_of_text, not_a_number, open_table
from .lines import is_comment

MOST_HEAD_LINES = 1000
LONGEST_LINE = 2**20  # characters


class LiveTable:
    """It waits for no more than `patience` rows before it knows its `entries`."""

    def __init__(self, pieces: Iterable[bytes], options: ReadOptions, patience: int) -> None:
        self._lines = _lines(pieces, encoding_of(options))
        # The head's last row is no footer, and a label in it that changes starts no recording.
        self._options = replace(options, skip_footer=0, by=False)
        head, self._held = self._head(min(patience, MOST_HEAD_LINES))
        try:
            self._lay_out("".join(head))
        except NoTable:  # a sensor that is dead from the start still shows its columns
            self._lay_out(re.sub(r"[^\s,;|\"]+", self._number_if_missing, "".join(head)))
        self._held[:0] = head[self._line - 1 :]

    def chunks(self, entries: Sequence[Entry]) -> Iterator[np.ndarray]:
        """(channel, time), as the rows come. Those above a bad line come before its error."""
        for entry in entries:
            if self._parser.layout.kinds[entry.column] not in ("numbers", "empty"):
                raise ValueError(f"{entry.name!r} is not a signal ({entry.left_out})")
        more: list[str] | None = []
        while more is not None:
            self._held += more
            if lines := self._take_rows():
                samples = self._parsed(lines, entries)
                if bad := self._first_bad_line(entries):
                    if above := lines[: bad[0] - self._line]:
                        yield self._parsed(above, entries)
                    raise ValueError(bad[1])
                self._line += len(lines)
                yield samples
            more = next(self._lines, None)

    def _head(self, rows: int) -> tuple[list[str], list[str]]:
        """The lines as far as that many that could be rows, and those that came with them."""
        head, skipped = list[str](), self._options.skip_rows or 0
        for lines in self._lines:
            for place, line in enumerate(lines, 1):
                head.append(line)
                rows -= len(head) > skipped and not (line.isspace() or is_comment(line))
                if not rows:
                    return head, lines[place:]
        return head, []

    def _lay_out(self, head: str) -> None:
        with ExitStack() as resources:
            self.entries = entries_of_text(io.StringIO(head), self._options, resources)
        top, _, self._parser = open_table(io.StringIO(head), self._options)
        self._line = top.start

    def _number_if_missing(self, cell: re.Match[str]) -> str:
        return "0.0" if is_missing(cell[0], self._options.missing) else cell[0]

    def _take_rows(self) -> list[str]:
        """Blank lines at the end wait, since only a row below them puts their meaning in doubt."""
        count = len(self._held)
        while count and self._held[count - 1].isspace() and self._options.empty_rows is None:
            count -= 1
        lines, self._held = self._held[:count], self._held[count:]
        return lines

    def _parsed(self, lines: Sequence[str], entries: Sequence[Entry]) -> np.ndarray:
        table, _ = self._parser.parse("".join(lines), self._line, is_last=False)
        return np.stack([table.column(entry.column).to_numpy() for entry in entries])

    def _first_bad_line(self, entries: Sequence[Entry]) -> tuple[int, str] | None:
        parser, found = self._parser, []
        for entry in entries:
            if fault := parser.faults.get(entry.column):
                found.append((fault[0], not_a_number(parser, entry.column, entry.name)))
        if parser.misfit:
            found.append((parser.misfit[0], "line {} {}".format(*parser.misfit)))
        if doubt := doubtful_empty_line(parser, self.entries):
            found.append(doubt)
        return min(found, default=None)


def _lines(pieces: Iterable[bytes], encoding: str) -> Iterator[list[str]]:
    """The lines that each piece completes, each with its line end."""
    text = codecs.getincrementaldecoder(encoding)("replace")
    decoder, held = io.IncrementalNewlineDecoder(text, translate=True), ""
    for piece in pieces:
        *lines, held = (held + decoder.decode(piece)).split("\n")
        if len(held) > LONGEST_LINE:
            raise ValueError("it has no line ends; if it is not text, give its type (--raw)")
        yield [line + "\n" for line in lines]
    if held := (held + decoder.decode(b"", final=True)).rstrip("\n\x1a\0"):
        yield [held + "\n"]
