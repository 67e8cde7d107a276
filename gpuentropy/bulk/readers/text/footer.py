"""Telling a text table's last rows, such as `Total,12.5,7`, from its samples."""

import re

from ..options import ReadOptions
from .cells import FAILED_READING, NUMERAL, TIME, is_comment, is_missing
from .layout import Layout
from .separators import join_quoted, leaves_quote_open, split

_SUMMARY = (
    r"(grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|st(d|d?dev)|rms|count"
)
_CLOSING_WORD = re.compile(rf"(end|eof|{_SUMMARY})\b", re.IGNORECASE)
_SUMMARY_LABEL = re.compile(rf"({_SUMMARY}):?", re.IGNORECASE)


def split_footer(text: str, layout: Layout, options: ReadOptions) -> tuple[str, str]:
    """Some rows, and apart from them the last ones if a table could end with those."""
    end = len(text)
    summaries: dict[str, int] = {}  # where the row with each label ends
    while end:
        start = text.rfind("\n", 0, end - 1) + 1
        if text.count('"', start, end) % 2:  # it may close a cell that spans lines
            *_, row = join_quoted(text[:end].removesuffix("\n").split("\n"))
            start = text.rindex(row, 0, end)
        line = text[start:end]
        cells = split(line.rstrip("\n\x1a"), layout.separator)  # DOS ends a file with \x1a
        if label := _summary_among_labels(cells, layout):
            if label in summaries:  # so it is what those samples are called
                end = summaries[label]
                break
            summaries[label] = end
        elif not _could_be_footer(line, cells, layout, options):
            break
        end = start
    return text[:end], text[end:]


def _summary_among_labels(cells: list[str], layout: Layout) -> str | None:
    """A word such as Total that begins a row, in a column of text."""
    filled = ((cell, kind) for cell, kind in zip(cells, layout.kinds, strict=False) if cell)
    cell, kind = next(filled, ("", ""))
    return cell if kind == "text" and _SUMMARY_LABEL.fullmatch(cell) else None


def _could_be_footer(line: str, cells: list[str], layout: Layout, options: ReadOptions) -> bool:
    if is_comment(line):
        return True
    return not leaves_quote_open(line) and (
        is_empty_row(line, cells)
        or is_remark(cells, layout)
        or _is_label(cells[0], layout, options)
    )


def is_empty_row(line: str, cells: list[str]) -> bool:
    """`""` is not one: that is how CSV writers put a missing sample of a single column."""
    return not any(cells) and line.strip() != '""'


def is_remark(cells: list[str], layout: Layout) -> bool:
    """Whether a line has the wrong length because it is words, and not a broken row."""
    if len(cells) == len(layout.kinds):
        return False
    telling = cells[:1] if layout.kinds[0] == "numbers" else cells
    return not any(NUMERAL.fullmatch(cell) or TIME.search(cell) for cell in telling)


def _is_label(cell: str, layout: Layout, options: ReadOptions) -> bool:
    """Whether a row's first cell is a word that stands where a time or a sample belongs."""
    if layout.kinds[0] == "text" or not cell[:1].isalpha() or is_missing(cell, options):
        return False
    is_value = NUMERAL.fullmatch(cell) or FAILED_READING.fullmatch(cell) or TIME.search(cell)
    return _CLOSING_WORD.match(cell) is not None or (layout.starts_with_clock and not is_value)
