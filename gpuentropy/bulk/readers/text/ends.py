"""Refusing first and last rows that may not be samples: a start time, a rate, a total."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from ..arrow import Table, pieces
from .heading import HEADER_OPTION, count_from
from .layout import Line
from .rows import Rows

EDGE = 8  # rows that may be in doubt, at each end
NEAR = 64  # rows that they are first compared with
FAR = 4  # times the range of everything between the ends
ABSURD = 1000  # likewise, for one of the outer three rows, whatever the other two hold
OUTSIDE = 0.1  # likewise, for a row that is a sum or `0,1,2` as well


def refuse_odd_ends(table: Table, rows: Rows, has_names: bool) -> None:
    options, layout = rows.parser.options, rows.parser.layout
    if table.length < 3 * EDGE or "dates" in layout.kinds:  # a row that has its date is a sample
        return
    columns = layout.columns_of("numbers")
    near = min(NEAR, table.length - EDGE)
    labels = [c for c in range(columns[-1]) if c not in columns and not layout.clocks]

    if options.skip_rows is None:
        values = _matrix(table, columns, 0, near)
        first = [] if has_names else rows.lines(1, at_top=True)
        if first and count_from(0, first[0].cells):
            if options.header is None and _odd_rows(table, columns, values, 1, OUTSIDE):
                raise ValueError(f"{first[0]} could be column names or samples; {HEADER_OPTION}")
        elif count := _odd_rows(table, columns, values, 1, FAR) or (
            not has_names and options.header is None and _own_labels(rows, labels, at_top=True)
        ):
            lines = rows.lines(NEAR, at_top=True)
            last = lines[_with_settings(lines, count) - 1].number
            raise ValueError(
                f"{lines[count - 1]} is unlike the rows below it; give skip_rows={last} "
                f"(--skip-rows) if samples begin below line {last}, or skip_rows=0 if it is one"
                + "; if it is names, give header=True (--header)"
                * (last == 1)
            )
    if options.skip_footer is None:
        values = _matrix(table, columns, table.length - near, table.length)[:, ::-1]
        if count := max(
            _odd_rows(table, columns, values, -1, FAR), _own_labels(rows, labels, at_top=False)
        ):
            line = rows.lines(NEAR, at_top=False)[count - 1]
            below = rows.last_line - line.number + 1
            raise ValueError(
                f"{line} is unlike the rows above it; give skip_footer={below} (--skip-footer) "
                "if the samples end above it, or skip_footer=0 if it is one"
            )


@np.errstate(all="ignore")
def _odd_rows(
    table: Table, columns: Sequence[int], values: np.ndarray, way: int, far: float
) -> int:
    """How many rows at an end are no samples by their `values`, which go inwards that `way`."""
    # The range of whatever lies further in than each row. A decay never leaves a gap to that.
    low, high = (
        f.accumulate(values[:, :0:-1], axis=1)[:, : -EDGE - 1 : -1] for f in (np.fmin, np.fmax)
    )
    edge, steps = values[:, :EDGE], way * (values[:, 1:] - values[:, :-1])
    inner = steps[:, EDGE:]
    is_clock = (inner.min(axis=1) >= 0) & ((inner > 0).sum(axis=1) > 4) & (len(columns) > 1)
    early = steps[:, :2] < -3 * inner.max(axis=1, keepdims=True)
    if is_clock.any():  # a row that has its time is a sample, whatever else it holds
        columns, edge, low, high, early = (
            np.asarray(x)[is_clock] for x in (columns, edge, low, high, early)
        )
    is_early = is_clock.any() and early.all(axis=0).any()
    if not is_early and not (_outside(edge, low, high) > (far if way > 0 else OUTSIDE)).any():
        return 0

    least, most, total = _summary(table, list(map(int, columns)))
    if is_early and not np.isin(edge[:, 0], [least, most]).any():  # unlike a counter going round
        return int(np.flatnonzero(early.all(axis=0))[-1]) + 1
    low, high, sums = np.fmin(low, least), np.fmax(high, most), total - np.nancumsum(edge, axis=1)
    for row in reversed(range(EDGE)):
        distances = _outside(edge[:, : row + 1], low[:, [row]], high[:, [row]])
        half = max((high[:, row] > low[:, row]).sum(), 1) / 2
        is_sum = way < 0 and np.allclose(edge[:, row], sums[:, row], rtol=1e-4, atol=0)
        if (
            ((distances > far).sum(axis=0) >= half).all()
            or (row < 3 and (distances[:, row] > ABSURD).sum() >= half)
            or (row < 3 and is_sum and distances[:, row].max() > OUTSIDE)
        ):
            return row + 1
    return 0


def _outside(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How many times its width some values lie outside a range; 0 if it has no width."""
    return np.where(high > low, np.fmax(low - values, values - high) / (high - low), 0)


def _matrix(table: Table, columns: Sequence[int], start: int, stop: int) -> np.ndarray:
    values = np.array([column.to_numpy() for column in table.read(columns, start, stop)])
    values[np.isinf(values)] = np.nan
    return values


def _summary(table: Table, columns: Sequence[int]) -> np.ndarray:
    """Each column's least and greatest value between the ends, and its sum with them."""
    found = np.full((3, len(columns), 1), np.nan)
    for start, piece in pieces(table, columns):
        values = np.array([column.to_numpy() for column in piece])
        inner = values[:, max(EDGE - start, 0) : max(table.length - EDGE - start, 0)]
        found[0, :, 0] = np.fmin.reduce(np.c_[found[0], inner], axis=1)
        found[1, :, 0] = np.fmax.reduce(np.c_[found[1], inner], axis=1)
        found[2, :, 0] = np.nansum(np.c_[found[2], values], axis=1)
    return found


def _with_settings(lines: Sequence[Line], count: int) -> int:
    """A rate below a start time may be within the range, but is spelled unlike any sample."""
    shapes = [
        {re.sub(r"^\d+(?=([.,]0+)?$)", "whole", cell) for cell in line.cells} for line in lines
    ]
    usual = set().union(*shapes[EDGE:])
    settings = takewhile(
        lambda cells: all(c.startswith("whole") and c not in usual for c in cells),
        shapes[count:EDGE],
    )
    return count + len(list(settings))


def _own_labels(rows: Rows, columns: Sequence[int], *, at_top: bool) -> int:
    """How many rows at an end have a label that no other row has, or lack the others' label."""
    counts, text = [0], rows.top if at_top else rows.ending
    lines = rows.lines(NEAR, at_top=at_top) if columns else []
    for column in columns:
        labels = ["".join(line.cells[column : column + 1]) for line in lines]
        shapes = [re.sub(r"\d+", "0", label) for label in labels]
        usual = set(shapes[EDGE:])
        is_own = [
            shape not in usual
            and (
                not label
                or (
                    labels.count(label) == 1 and text.count(label) <= "\n".join(labels).count(label)
                )
            )
            for label, shape in zip(labels[:EDGE], shapes, strict=False)
        ]
        if 2 * len(usual) <= len(shapes) - EDGE:  # otherwise every row has a name of its own
            counts.append(len(list(takewhile(bool, is_own))))
    return max(counts)
