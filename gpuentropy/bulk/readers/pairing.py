"""Leaving out a source's clocks and counters, and handing each signal the one that times it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .clocks import Clock
from .contents import Entry


def mark_clocks(entries: Sequence[Entry], clocks: Sequence[Clock], *, in_order: bool) -> None:
    """If the entries are `in_order`, as a table's columns are, that tells whose clock is whose."""
    if not (clocks := _without_signals(entries, [each for each in clocks if each.counts])):
        return
    for clock in clocks:
        clock.entry.left_out = "time" if clock.unit else clock.entry.left_out or "time or index"
    groups: dict[tuple, list[Clock]] = {}
    for clock in clocks:
        groups.setdefault((clock.entry.folder, clock.entry.length), []).append(clock)
    groups = {place: best for place, group in groups.items() if (best := _best(group))}
    signals = [entry.column for entry in entries if entry.channel and not entry.left_out]

    for entry in entries:
        above = ((entry.folder[:depth], entry.length) for depth in range(len(entry.folder), -1, -1))
        beside = next((groups[place] for place in above if place in groups), None)
        if not (entry.channel and beside):
            continue
        if in_order or len({clock.fs for clock in beside}) == 1:
            own = _nearest(entry.column, beside, signals) if in_order else beside[0]
            fs = entry.channel.fs or own.fs
            entry.channel = replace(entry.channel, length=_length(entry, own), fs=fs, clock=own)


def mark_shared_clocks(parts: Sequence[Sequence[Entry]], clocks: Sequence[Sequence[Clock]]) -> None:
    """For the recordings of one table, where a column is a clock in all of them or in none.

    A signal may rise throughout one recording, and a clock may be too short to show in another.
    """
    votes = Counter[int]()  # rows, by column
    for clock in (clock for found in clocks for clock in found if clock.counts):
        votes[clock.entry.column] += clock.entry.length
    rows = sum(max((entry.length for entry in part), default=0) for part in parts)
    for part, found in zip(parts, clocks, strict=True):
        mark_clocks(part, [c for c in found if 2 * votes[c.entry.column] > rows], in_order=True)
    reasons = {e.column: e.left_out for part in parts for e in part if e.length and e.left_out}
    for entry in (entry for part in parts for entry in part if entry.length):
        entry.left_out = entry.left_out or reasons.get(entry.column)


def _without_signals(entries: Sequence[Entry], clocks: list[Clock]) -> list[Clock]:
    """If every series rises, then what was measured rises too, as a running total does."""
    numbers = [entry for entry in entries if entry.channel and not entry.left_out]
    if not {clock.entry for clock in clocks}.issuperset(numbers):
        return clocks
    timed = {clock.entry for clock in [each for each in clocks if each.unit] or clocks[:1]}
    measured = set(numbers) - timed or set(numbers[-1:])
    return [clock for clock in clocks if clock.entry not in measured]


def _best(clocks: list[Clock]) -> list[Clock]:
    """With no unit a clock still shows pauses, unless it could be a total or it goes round."""
    if timed := [clock for clock in clocks if clock.unit]:
        return [clock for clock in timed if clock.steps.step] or timed
    return [
        clock
        for clock in clocks
        if clock.steps.step
        and (clock.steps.is_even or clock is clocks[0])
        and not (clock.steps.counts_round and clock.steps.has_one_top)
    ]


def _nearest(column: int, clocks: Sequence[Clock], signals: Sequence[int]) -> Clock:
    """The one to a column's left, unless the table begins with a signal and ends with a clock."""

    def place(clock: Clock) -> int:
        return clock.entry.column

    if signals and signals[0] < place(clocks[0]) and signals[-1] < place(clocks[-1]):
        return clocks[min(bisect_left(clocks, column, key=place), len(clocks) - 1)]
    return clocks[max(bisect_right(clocks, column, key=place) - 1, 0)]


def _length(entry: Entry, clock: Clock) -> int:
    """A slow signal and its clock end before the table does, if a faster pair lies beside them."""
    if (end := clock.steps.end) == entry.length:
        return end
    rest = (piece[max(end - start, 0) :] for start, piece in entry.pieces())
    return end if all(np.isnan(x).all() for x in rest) else entry.length
