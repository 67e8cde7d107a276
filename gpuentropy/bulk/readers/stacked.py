"""Noticing that a table holds several recordings, which must not be joined into one series."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .arrow import Table, numpy_type, pieces, plain
from .clocks import PROBE_ROWS, Clock
from .contents import Entry

SHORTEST = 13  # rows of a recording; shorter runs are the parts of a clock, as a year's months are
MOST_PROBE_ROWS = 1 << 18
OR_JOIN = "or by=False (--no-by) if it is one recording"

Runs = dict[int, object]  # from each row where a column's label changes to its new label


def refuse_stacked(
    table: Table, entries: Sequence[Entry], heads: dict[Entry, np.ndarray], clocks: Sequence[Clock]
) -> None:
    """Raise if the rows are of several recordings, one below another or taking turns."""
    timed = {clock.entry for clock in clocks if clock.unit}
    labels = {}
    for entry in entries:
        if entry.left_out == "text" and numpy_type(table.schema.types[entry.column]).kind == "U":
            labels[entry] = _codes(*table.read([entry.column], 0, min(PROBE_ROWS, table.length)))
        elif entry in heads and entry not in timed and _are_whole(heads[entry]):
            labels[entry] = heads[entry]
    if ids := _taking_turns(table, list(labels), clocks) or _in_blocks(
        table, entries, labels, clocks
    ):
        raise ValueError(
            f"it seems to hold a recording for each {' and '.join(repr(e.name) for e in ids)}; "
            f"give {_by([entry.name for entry in ids])} for rows of each, {OR_JOIN}"
        )
    refuse_restarts(entries, clocks, ())


def refuse_restarts(
    entries: Sequence[Entry], clocks: Sequence[Clock], by: Sequence[str | int]
) -> None:
    """Raise if the time starts again, and no other clock runs on. A counter may go round."""
    if any(_is_time(clock) and not clock.steps.restarts for clock in clocks):
        return
    for clock in (each for each in clocks if each.steps.restarts):
        leads = clock.entry is next(entry for entry in entries if entry.length)
        if (clock.unit and clock.counts) or (leads and clock.steps.is_even and not clock.is_whole):
            name, row = clock.entry.name, clock.steps.restarts[0]
            split = (
                f"{_by([*by, name])} for a recording from each start"
                if is_divider(clock)
                else "the column of ids as by= (--by)"
            )
            raise ValueError(f"{name!r} starts again at sample {row:,}; give {split}, {OR_JOIN}")


def is_divider(clock: Clock) -> bool:
    """Whether `by` means the starts of this column, since its values are times and not ids."""
    return bool(clock.steps.restarts and (clock.unit or not clock.is_whole)) and not _lingers(clock)


def _by(names: Sequence[str | int]) -> str:
    flags = " ".join(f"--by {name!r}" for name in names)
    return f"by={names[0] if len(names) == 1 else list(names)!r} ({flags})"


def _lingers(clock: Clock) -> bool:
    return clock.steps.ticks * SHORTEST <= clock.entry.length


def _is_time(clock: Clock) -> bool:
    """Not an id, and not the numbers that a DataFrame gives its rows across all recordings."""
    is_unnamed = clock.entry.left_out == "index" or clock.entry.name in ("0", "Unnamed: 0")
    numbers_rows = is_unnamed and clock.steps.step == 1
    return bool(clock.unit) or not (numbers_rows or _lingers(clock))


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or (
        values[-1].is_integer() and (values == np.rint(values)).all()
    )


def _codes(cells: pa.ChunkedArray) -> np.ndarray:
    return plain(cells).dictionary_encode(null_encoding="encode").indices.to_numpy()


def _taking_turns(table: Table, labels: Sequence[Entry], clocks: Sequence[Clock]) -> list[Entry]:
    """The column whose labels each have a row at one time, before the next time comes."""
    for clock in clocks if labels else ():
        rows_a_time = table.length / (clock.steps.ticks + 1)
        if not (
            clock.steps.never_falls and rows_a_time > 1.5 and clock.steps.ticks >= SHORTEST - 1
        ):
            continue
        rows = min(max(PROBE_ROWS, round(3 * rows_a_time)), table.length, MOST_PROBE_ROWS)
        shown = clock.entry.read(0, rows)
        counts_frames = not clock.unit and rows_a_time < SHORTEST and np.diff(shown).max() == 1
        for entry in labels:
            codes = _codes(*table.read([entry.column], 0, rows))
            takes_turns = codes.max() + 1 < min(1.5 * rows_a_time, rows / 2)
            if (
                takes_turns
                and len(set(zip(shown, codes, strict=True))) == rows
                and not (counts_frames and entry.channel)
            ):
                return [entry]
    return []


def _in_blocks(
    table: Table, entries: Sequence[Entry], labels: dict[Entry, np.ndarray], clocks: Sequence[Clock]
) -> list[Entry]:
    """The columns that change only where a clock breaks or, with no clock, never come back."""
    found: dict[Entry, Runs] = {}
    rising = [clock.entry for clock in clocks if clock.steps.never_falls]
    signals = [entry for entry in entries if entry.channel and not entry.left_out]
    for entry, head in labels.items():
        if _changes_too_often((head[1:] != head[:-1]).sum(), len(head)) or signals == [entry]:
            continue
        others = [clock for clock in clocks if clock.entry is not entry and _is_time(clock)]
        breaks = [{0, *clock.steps.breaks} for clock in others if clock.steps.breaks]
        is_label = not entry.channel or entry in signals[:1]
        may_be_id = is_label or entry in rising
        is_untimed = may_be_id and not any(c.counts and not c.steps.restarts for c in others)
        if len(runs := _runs(table, entry.column) if breaks or is_untimed else {}) < 2:
            continue
        lengths = np.diff([*runs, table.length])
        at_breaks = any(runs.keys() <= each for each in breaks)
        never_back = len(set(runs.values()) - {None, ""}) == len(runs)
        # Further right, numbers are a slow signal unless they start at 1 or change regularly.
        is_untimed &= is_label or runs[0] == 1 or len(set(lengths)) == 1
        if (at_breaks and (lengths.mean() >= SHORTEST or not entry.channel)) or (
            is_untimed and never_back and lengths.min() >= SHORTEST
        ):
            found[entry] = runs
    return _fewest_that_tell_apart(found)


def _changes_too_often(changes: int, rows: int) -> bool:
    return changes > 1 + rows / 3


def _runs(table: Table, column: int) -> Runs:
    """Nothing, if the label changes too often to be an id."""
    import pyarrow.compute as pc

    runs: Runs = {}
    for start, (piece,) in pieces(table, [column]):
        encoded = pc.run_end_encode(plain(piece))
        if _changes_too_often(len(encoded.values) - 1, len(piece)):
            return {}
        rows = [start, *(start + end for end in encoded.run_ends.to_pylist()[:-1])]
        changes = list(zip(rows, encoded.values.to_pylist(), strict=True))
        goes_on = bool(runs) and changes[0][1] == next(reversed(runs.values()))
        runs.update(changes[goes_on:])
    return runs


def _fewest_that_tell_apart(found: dict[Entry, Runs]) -> list[Entry]:
    starts = sorted({row for runs in found.values() for row in runs})
    ids: list[Entry] = []
    keys: list[tuple] = [()] * len(starts)
    for entry in sorted(found, key=lambda each: -len(set(found[each].values()))):
        rows, labels = list(found[entry]), list(found[entry].values())
        places = np.searchsorted(rows, starts, side="right") - 1
        longer = [(*key, labels[place]) for key, place in zip(keys, places, strict=True)]
        if len(set(longer)) > len(set(keys)):
            ids, keys = [*ids, entry], longer
    return sorted(ids, key=lambda entry: entry.column)
