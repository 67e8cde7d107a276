"""CSV, TSV and other text tables, as instruments and spreadsheets save them."""

import codecs
import io
import re
from contextlib import ExitStack
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO

from ..cells import MAY_BE_THOUSANDS, NUMERAL
from ..compressed import open_bytes
from ..contents import Entry, NoTable
from ..matrices import MOST_CHANNELS
from ..options import ReadOptions
from ..spool import Spool
from ..tables import Heading, table_entries
from .blocks import BlockParser
from .ends import refuse_odd_ends
from .heading import Top, read_top
from .layout import NO_ROWS, Line, TextLayout
from .lines import numbered
from .rows import Rows

TOP_CHARACTERS = 1 << 17  # in which the samples must begin, unless `skip_rows` is given
_CONTROLS = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
ACROSS = "if each row is a series, give axis=1 (--axis)"


def text_entries(path: Path, options: ReadOptions, resources: ExitStack) -> list[Entry]:
    with io.TextIOWrapper(open_bytes(path, resources), encoding_of(options), "replace") as file:
        return entries_of_text(file, options, resources)


def encoding_of(options: ReadOptions) -> str:
    encoding = codecs.lookup(options.encoding or "utf-8").name
    return "utf-8-sig" if encoding == "utf-8" else encoding


def open_table(file: IO[str], options: ReadOptions) -> tuple[Top, str, BlockParser]:
    """What lies above the samples, the text read from their first row on, and their parser."""
    skipped = sum(1 for _ in islice(file, options.skip_rows or 0))
    text = file.read(TOP_CHARACTERS) + "".join(islice(file, 8))  # for very long lines
    _refuse_binary(text[:2048])
    lines = text.removesuffix("\n").split("\n")
    layout = TextLayout(_joined(lines, text.count("\n", 0, text.rfind('"') + 1) + 1), options)
    top = read_top((Line(*each, layout) for each in numbered(lines, skipped + 1)), layout, options)
    layout.take_names(top.names, options.by or ())

    text = text[sum(len(line) + 1 for line in lines[: top.start - skipped - 1]) :]
    return top, text, BlockParser(layout, options, text)


def entries_of_text(file: IO[str], options: ReadOptions, resources: ExitStack) -> list[Entry]:
    top, text, parser = open_table(file, options)
    layout, table = parser.layout, Spool(resources)
    rows = Rows(text, top.start, parser)
    for block in rows.blocks(text, file):
        table.add(block)
    if parser.misfit:
        line, cause = parser.misfit
        raise ValueError(f"line {line} {cause}{rows.ways_out(line, always='ragged' not in cause)}")
    if not table.length:
        raise NoTable(NO_ROWS)
    columns = zip_longest(layout.kinds, top.names, top.units[: len(layout.kinds)], fillvalue="")
    headings = [Heading(name or str(c), unit) for c, (_, name, unit) in enumerate(columns)]
    for column in parser.filled:
        _judge(headings[column], column, rows, table.length)
    if options.axis not in (1, -1):
        if table.length == 1:
            raise ValueError(f"it has only one row of numbers; {ACROSS}")
        if (
            layout.width > max(table.length, MOST_CHANNELS)
            and not top.names
            and options.axis is None
        ):
            raise ValueError(
                f"it has {table.length} rows of {layout.width} cells; {ACROSS}, or else axis=0"
            )
        if options.channels or not any(heading.fault for heading in headings):
            refuse_odd_ends(table, rows, bool(top.names))

    entries = table_entries(table, headings, options, resources)
    if doubt := doubtful_empty_line(parser, entries):
        raise ValueError(doubt[1])
    return entries


def doubtful_empty_line(parser: BlockParser, entries: list[Entry]) -> tuple[int, str] | None:
    """The first empty line that could be a missing sample, and what to say of it."""
    # A missing sample would still have had its time.
    has_clock = any(entry.left_out in ("time", "time or index") for entry in entries)
    if not parser.empty_line or parser.options.empty_rows or has_clock:
        return None
    return parser.empty_line, (
        f"line {parser.empty_line} is empty, which may or may not mean a missing sample; "
        "give empty_rows='missing' or empty_rows='skip' (--empty-rows)"
    )


def not_a_number(parser: BlockParser, column: int, name: str) -> str:
    """What to say of a column's first bad cell."""
    (line, cell), decimal = parser.faults[column], parser.layout.decimal or "."
    remedy = "if it stands for a missing sample, name it with missing= (--missing)"
    if MAY_BE_THOUSANDS.fullmatch(cell):
        remedy = f"if its mark separates thousands, give decimal={decimal!r} (--decimal)"
    elif NUMERAL.fullmatch(cell):
        remedy = f"the file's numbers should all be spelled like -1234{decimal}5"
    return f"line {line}: {cell[:40]!r} in column {name!r} is not a number; {remedy}"


def _joined(lines: list[str], quoted: int) -> list[str]:
    """With the lines that a quoted cell spans as one. Only the first few are `quoted`."""
    return [row.replace("\n", " ") for _, row in numbered(lines[:quoted], 0)] + lines[quoted:]


def _refuse_binary(text: str) -> None:
    is_wide = 3 * text.count("\0") > len(text) and re.search(r"\d\0+[\r\n]", text)  # UTF-16 or 32
    controls = len(_CONTROLS.findall(text)) + (0 if is_wide else text.rstrip("\0").count("\0"))
    if controls > len(text) / 100:
        raise ValueError(
            "it is binary, not text; if it has a format, give it as format= (--format)"
        )
    if is_wide:
        raise ValueError("not UTF-8 text; give its encoding, such as utf-16 (--encoding)")


def _judge(heading: Heading, column: int, rows: Rows, length: int) -> None:
    """Say why a column that was read as numbers is no signal, or cannot be read."""
    parser = rows.parser
    filled, words = parser.filled[column], parser.words[column]
    if words > filled or (words and 10 * (filled + words) < length):  # remarks, or settings
        heading.left_out = "text"
    elif column not in parser.faults:
        heading.left_out = None if filled else "empty"
    else:
        line, _ = parser.faults[column]
        heading.fault = (
            not_a_number(parser, column, heading.name)
            + rows.ways_out(line, always=sum(x == line for x, _ in parser.faults.values()) > 1)
            + "; or choose other columns with channels= (--channel)" * (len(parser.filled) > 1)
        )
