"""Refusing first and last rows that may not be samples: a start time, a rate, a total."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

import numpy as np

from ..arrow import Table, pieces, to_numpy
from .heading import HEADER_OPTION, count_from
from .layout import Line
from .rows import Rows

EDGE = 8  # rows that may be in doubt, at each end
NEAR = 128  # rows that they are first compared with
FAR = 4  # times the range of everything between the ends
ABSURD = 1000  # likewise, for one of the outer three rows, whatever the other two hold
OUTSIDE = 0.1  # likewise, for a row that is also a sum, or `0,1,2`


def refuse_odd_ends(table: Table, rows: Rows, has_names: bool) -> None:
    options, layout = rows.parser.options, rows.parser.layout
    columns, dated = layout.columns_of("numbers"), layout.columns_of("dates")
    if table.length < 3 * EDGE:
        return
    if options.skip_rows is None and not dated:  # a row that has its time is a sample
        first = [] if has_names else rows.lines(1, at_top=True)
        may_be_names = first and count_from(0, first[0].cells)
        count = _far_rows(table, columns, 1, OUTSIDE if may_be_names else FAR)
        if count and may_be_names and options.header is None:
            raise ValueError(f"{first[0]} could be column names or samples; {HEADER_OPTION}")
        if not (has_names or options.header is False):
            count = count or _rows_apart(rows, at_top=True)
        if count and not may_be_names:
            lines = rows.lines(NEAR, at_top=True)
            last = lines[_with_settings(lines, count) - 1].number
            raise ValueError(
                f"{lines[count - 1]} is unlike the rows below it; give skip_rows={last} "
                f"(--skip-rows) if samples begin below line {last}, or skip_rows=0 if it is one"
                + "; if it is names, give header=True (--header)"
                * (last == 1)
            )
    if options.skip_footer is not None or (dated and _time_goes_on(rows, dated[-1])):
        return
    if count := max(_far_rows(table, columns, -1, FAR), _rows_apart(rows, at_top=False)):
        line = rows.lines(NEAR, at_top=False)[count - 1]
        below = rows.last_line - line.number + 1
        raise ValueError(
            f"{line} is unlike the rows above it; give skip_footer={below} (--skip-footer) "
            "if the samples end above it, or skip_footer=0 if it is one"
        )


def _time_goes_on(rows: Rows, column: int) -> bool:
    """Whether the last row has a time spelled like the one before, and not just the day's date."""
    dates = ["".join(line.cells[column : column + 1]) for line in rows.lines(2, at_top=False)]
    return len({date.count(":") for date in dates}) == 1


@np.errstate(all="ignore")
def _far_rows(table: Table, columns: Sequence[int], way: int, far: float) -> int:
    """How many rows are no samples by their values, going inwards that `way` from an end."""
    near = min(NEAR, table.length - EDGE)
    start = 0 if way > 0 else table.length - near
    values = np.array([to_numpy(x) for x in table.read(columns, start, start + near)])[:, ::way]
    values[np.isinf(values)] = np.nan
    steps, early = way * (values[:, 1:] - values[:, :-1]), [False, False]
    least = steps[:, EDGE:].min(axis=1)
    if len(columns) > 1 and (is_clock := least >= 0).any():
        is_clock &= (steps > 0).sum(axis=1) > EDGE
        is_clock &= (steps[:, 0] != 0) | (least == 0)  # a repeated time is not the row's own
        if is_clock.any():  # a row that has its time is a sample, whatever else it holds
            outer, limit = steps[is_clock, :2], 3 * steps[is_clock, EDGE:].max(axis=1)[:, None]
            if (abs(outer) <= limit).all():
                return 0
            early, values = (outer < -limit).all(axis=0).tolist(), values[is_clock]
            columns = np.compress(is_clock, columns).tolist()
    edge, inner = values[:, :EDGE], values[:, EDGE:]
    low, high = np.fmin.reduce(inner, axis=1)[:, None], np.fmax.reduce(inner, axis=1)[:, None]
    if not any(early) and _outside(edge[:, :3], low, high).max() <= (far if way > 0 else OUTSIDE):
        return 0

    low, high, total = _summary(table, columns)
    if any(early) and not np.isin(edge[:, 0], [low, high]).any():  # as a counter's would be
        return 1 + early[1]
    sums = total - np.nancumsum(edge, axis=1)
    for row in reversed(range(EDGE)):
        distances = _outside(edge[:, : row + 1], low, high).max(axis=0)
        is_sum = way < 0 and np.allclose(edge[:, row], sums[:, row], rtol=1e-4, atol=0)
        if distances.min() > far or (row < 3 and distances[row] > (OUTSIDE if is_sum else ABSURD)):
            return row + 1
        # The range takes in each row that has passed, so a steep decay is never far from it.
        low, high = np.fmin(low, edge[:, [row]]), np.fmax(high, edge[:, [row]])
    return 0


def _outside(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How many times its width some values lie outside a range; 0 if it has no width."""
    distances = np.fmax(low - values, values - high) / (high - low)
    return np.where(distances < np.inf, distances, 0)


def _summary(table: Table, columns: Sequence[int]) -> np.ndarray:
    """Each column's least and greatest value between the ends, and its sum with them."""
    found = np.full((3, len(columns), 1), np.nan)
    for start, piece in pieces(table, columns):
        values = np.array([to_numpy(column) for column in piece])
        inner = values[:, max(EDGE - start, 0) : max(table.length - EDGE - start, 0)]
        found[0, :, 0] = np.fmin.reduce(np.hstack([found[0], inner]), axis=1)
        found[1, :, 0] = np.fmax.reduce(np.hstack([found[1], inner]), axis=1)
        found[2, :, 0] = np.nansum(np.hstack([found[2], values]), axis=1)
    return found


def _with_settings(lines: Sequence[Line], count: int) -> int:
    """A rate below a start time may be within the range, but is spelled unlike any sample."""
    shapes = [{re.sub(r"^\d+(?=([.,]0+)?$)", "N", cell) for cell in line.cells} for line in lines]
    unusual = {shape for each in shapes[:EDGE] for shape in each if shape[:1] == "N"}
    unusual.difference_update(*shapes[EDGE:])
    return count + len(list(takewhile(unusual.issuperset, shapes[count:EDGE])))


def _rows_apart(rows: Rows, *, at_top: bool) -> int:
    """How many rows with no time lie beyond a blank line, or have a label of their own."""
    layout, text = rows.parser.layout, rows.top if at_top else rows.ending
    columns = layout.columns_of("text") + ([] if at_top else list(+rows.parser.words))
    is_spaced = not at_top and layout.width > 1 and re.search(r"\n[,;|\t ]*\n", text[-100 * EDGE :])
    if layout.clocks or not (columns or is_spaced):
        return 0
    lines = rows.lines(NEAR, at_top=at_top)
    gaps = [place for place, (a, b) in enumerate(pairwise(lines), 1) if a.number > b.next_number]
    counts = [gaps[0] if is_spaced and gaps and gaps[-1] <= EDGE else 0]
    for column in columns:
        labels = ["".join(line.cells[column : column + 1]) for line in lines]
        shapes = [re.sub(r"\d+", "0", label) for label in labels]
        usual, joined = set(shapes[EDGE:]), "\n".join(labels)
        if 0 < 2 * len(usual) <= len(shapes) - EDGE:  # otherwise every row has a name of its own
            odd = labels[: [shape in usual for shape in shapes].index(True)]
            is_own = (
                not x or (odd.count(x) == 1 and text.count(x) <= joined.count(x)) for x in odd
            )
            counts.append(len(list(takewhile(bool, is_own))))
    return max(counts)
