"""Where a text table's samples begin, and which of the lines above them names the columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from string import ascii_uppercase
from typing import NamedTuple

from ..cells import INTEGER, NUMERAL
from ..clocks import seconds_in_unit
from ..options import ReadOptions
from .layout import Line, TextLayout
from .lines import SPACES

ROWS_COMPARED = 50
HEADER_OPTION = "give header=True or header=False (--header, --no-header)"

_GAPS_BETWEEN_NAMES = (r"\s{2,}|\t", r"\s+(?![\[(\s])")  # "Sensor 1  Sensor 2", "x (m) y (m)"
_SENTENCE = re.compile(r": |\S+ \S+ \S*[^)\]]$")
_UNIT = re.compile(r"[\[(].*[\])]|\D{0,5}|\S*[/^°]\S*")


class Top(NamedTuple):
    start: int  # the number of the first line that belongs to the samples
    names: Sequence[str] = ()
    units: Sequence[str] = ()


def read_top(lines: Iterator[Line], layout: TextLayout, options: ReadOptions) -> Top:
    above, row = _divide(lines, layout)
    if row.text == '""' and above and re.search(r" .*[^)\]]$", above[-1].text):
        if options.header is None:
            raise ValueError(f"{above[-1]} could be a name above a gap or a title; {HEADER_OPTION}")
        if not options.header:
            return Top(row.next_number)
    if options.header is False:
        while above and _is_mixed(above[-1], layout) and not above[-1].lacks_time:
            row = above.pop()
        return Top(row.number)

    last = next((line for line in reversed(above) if not line.is_comment), None)
    headers = _headers(above, row, layout)
    # Below a name, `about 810` above `795` is a spoiled sample rather than another name.
    is_spoiled = len(headers) > 1 and re.fullmatch(rf"\w+ \d{{{len(row.text)}}}", headers[-1].text)
    if last and (_is_mixed(last, layout) or is_spoiled):
        are_names = options.header or count_from(1, [last.cells[c] for c in last.values], least=2)
        if not (last.lacks_time or (are_names and not headers)):  # with no time it is no sample
            raise ValueError(
                f"{last} mixes text and numbers; if it is samples, name what stands for a missing "
                "one with missing= (--missing), "
                + "if it is names, give header=True (--header), " * (not headers)
                + f"and otherwise give skip_rows={last.number} (--skip-rows)"
            )
        headers = headers or [last]
    elif last and not headers and last.lacks_time and count_from(0, last.cells[1:]):
        headers = [last]  # above pandas' index
    elif _is_names(row, lines, headers, layout, options):
        return Top(row.next_number, row.cells)
    if not headers:
        may_be_split = layout.separator == "," and "." not in row.text  # at its decimal commas
        if may_be_split and last and not last.values and 1 < len(last.cells) < layout.width:
            raise ValueError(
                f"line {last.number} has {len(last.cells)} names, but the rows have {layout.width} "
                "cells; numbers with commas need quotes or another separator, and if that line "
                "is a title, give header=False (--no-header)"
            )
        return Top(row.number)

    # The line that names the most columns: the lowest such, unless that is units.
    found = [_names(line, row, layout) for line in headers]
    most = max(len(set(names) - {""}) for names in found)
    fullest = [names for names in found if len(set(names) - {""}) == most]
    names = next((names for names in reversed(fullest) if not _are_units(names)), fullest[0])
    units = next(filter(_are_units, found[found.index(names) + 1 :]), ())
    # A blank line below the names may be a missing sample.
    return Top(row.number if headers[-1].is_comment else above[-1].next_number, names, units)


def _divide(lines: Iterator[Line], layout: TextLayout) -> tuple[list[Line], Line]:
    """The filled lines above the first row of samples, and that row."""
    seen: list[Line] = []
    for line in lines:
        seen.append(line)
        is_labelled = any(line.cells[c] for c in layout.columns_of("empty") if c < len(line.cells))
        is_full = 2 * len(line.values) > len(layout.columns_of("numbers", "dates"))
        if line.fits and is_full and not is_labelled:  # as a setting would be
            break
    else:  # no row is even half full
        seen = seen[: 1 + next((i for i, line in enumerate(seen) if line.fits and line.values), 0)]
    row = full = seen[-1]
    for line in reversed(seen):  # the first rows may lack samples, or their time
        is_title = "dates" in layout.kinds and ":" in full.text and ":" not in line.text
        is_numbers = line.has_numbers and not line.words and len(line.cells) == layout.width
        has_fraction = any(re.search(r"\d[.,]\d", cell) for cell in line.cells)  # unlike `,1,2`
        if (line.fits and not is_title) or (line.lacks_time and is_numbers and has_fraction):
            row = line
        elif not (line.is_empty or line.is_comment):
            break
    return [line for line in seen if line.number < row.number and not line.is_empty], row


def _is_mixed(line: Line, layout: TextLayout) -> bool:
    return line.has_numbers and bool(line.words) and len(line.cells) == layout.width


def _names(line: Line, row: Line, layout: TextLayout) -> list[str]:
    if layout.separator == SPACES and len(line.cells) > layout.width:
        ways = (re.split(gap, line.content.strip()) for gap in _GAPS_BETWEEN_NAMES)
        return next((way for way in ways if len(way) == layout.width), line.cells)
    has_row_names = len(line.cells) == layout.width - 1 and row.cells[0] == "1"
    return ["", *line.cells] if has_row_names else line.cells  # R gives those no heading


def _headers(above: Sequence[Line], row: Line, layout: TextLayout) -> list[Line]:
    """The lowest run of lines that have words, and no numbers, above the columns of numbers."""
    numeric = layout.columns_of("numbers")

    def could_be_names(line: Line) -> bool:
        names = _names(line, row, layout)
        if len(names) <= numeric[-1] or (layout.separator == SPACES and len(names) != layout.width):
            return False
        if layout.width == 1:  # one name may be several words, so it takes a gap to tell a title
            is_apart = line.is_comment or (line is above[-1] and line.next_number < row.number)
            is_title = is_apart and bool(_SENTENCE.search(names[0]))
        else:
            is_title = numeric[-1] > 0 and not any(names[1:])
        ours = [names[column] for column in numeric]
        if line.lacks_time:  # then it may number its channels, as in `time,1,2`
            has_numbers = any(map(NUMERAL.fullmatch, ours)) and not count_from(1, ours[1:], least=2)
        else:
            has_numbers = any(map(NUMERAL.fullmatch, ours)) or _is_mixed(line, layout)
        return any(ours) and not (is_title or line.is_setting or has_numbers)

    found = [line for line in above if not line.is_comment and could_be_names(line)]
    found = found or list(filter(could_be_names, above[-2:]))  # in a comment, as NumPy writes them
    run = [line for up, line in enumerate(reversed(found)) if line.number + up == found[-1].number]
    # A title has a space after its comma, unlike the rows.
    return ([line for line in run if ", " not in line.text or ", " in row.text] or run)[::-1]


def _are_units(cells: Sequence[str]) -> bool:
    """Units are short or in brackets, and are not merely letters as `x,y` and `A,B,C` are."""
    letters = "".join(cells)
    are_small = letters.isalpha() and letters.islower()
    are_letters = are_small or (len(letters) > 1 and letters in ascii_uppercase)
    return bool(seconds_in_unit(cells[0])) or (all(map(_UNIT.fullmatch, cells)) and not are_letters)


def count_from(start: int, cells: Sequence[str], least: int = 1) -> bool:
    """Whether cells count up, as the names that programs give to columns do."""
    return len(cells) >= least and all(cell == str(n) for n, cell in enumerate(cells, start))


def _is_names(
    row: Line,
    below: Iterator[Line],
    headers: Sequence[Line],
    layout: TextLayout,
    options: ReadOptions,
) -> bool:
    """Whether the first row's integers name the columns, as in `0,1,2` or `400,450`."""
    has_names = bool(headers) and not headers[-1].is_comment
    several = count_from(0, row.cells, least=3) or count_from(1, row.cells, least=3)
    counts = several or (count_from(0, row.cells) and not has_names)
    if options.header:
        return counts or not headers
    if not row.cells[0]:  # as above pandas' index
        return count_from(0, row.cells[1:]) and not has_names
    may_be_names = not has_names or (several and options.skip_rows is None)
    if not (may_be_names and all(map(INTEGER.fullmatch, row.cells))):
        return False
    rows = [line.cells for line in islice(below, ROWS_COMPARED) if line.fits]
    fractional = [
        not any(map(INTEGER.fullmatch, cells))
        for cells in zip(*rows, strict=False)
        if len(cells) > 2 and NUMERAL.fullmatch(cells[0])
    ]
    if several and any(fractional) and not headers:
        return True
    stands_out = len(rows) == ROWS_COMPARED and all(fractional) and any(map(int, row.cells))
    if several or (counts and any(fractional)) or (stands_out and not layout.clocks):
        option = "header=False (--no-header)"
        if has_names:  # which that would throw away
            option = f"skip_rows={headers[0].number - 1} (--skip-rows)"
        raise ValueError(
            f"{row} could be column names or samples; give header=True (--header) for names "
            f"or {option} for samples"
        )
    return False
