"""How a column that mostly rises goes from row to row: its pace, its pauses and its falls.

Only ticks count, the rows where the value changes, so a coarse clock is judged like any other.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

RISES_A_FALL = 12  # at least, in a clock whose steps are not all equal
JITTERS_IN_A_PAUSE = 20
MOST_PAUSES = 0.05  # of the steps; more than that are a rhythm, as weekends are
LEVELS_OF_A_COUNTER = 8  # at least, if it lingers on each, as the stages of a signal do too
STEPS_COMPARED = 2048  # to find the usual one


@dataclass
class Steps:
    first_row: int
    first: float  # the value there
    end: int  # the row after the last value
    ticks: int
    step: float | None  # from row to row between its breaks, if it keeps to one pace
    breaks: list[int] = field(default_factory=list)  # the row after each jump, forward or back
    restarts: list[int] = field(default_factory=list)  # those that go back most of the way
    precision: float = 0  # of the step, as a share of it
    is_straight: bool = False  # from end to end, give or take its rounding
    is_even: bool = False  # nearly all its steps are equal
    never_falls: bool = False
    seldom_falls: bool = False
    counts_round: bool = False  # it rises in equal steps, and falls only to start again
    has_one_top: bool = False  # from which it always starts again

    @property
    def is_exact(self) -> bool:
        """Whether its values follow from its step, so that they need not be read."""
        return self.is_straight and self.precision * self.end < 1e-4


def could_count(values: np.ndarray) -> bool:
    """Whether the beginning of a column leaves open that it is a clock. Most signals end here."""
    later, earlier = values[1:], values[:-1]
    if (falls := int(np.count_nonzero(later < earlier))) > 1 + len(values) / 3:
        return False
    rising = later > earlier
    rises = np.subtract(later[rising], earlier[rising], dtype=float)
    return not _falls_too_often(falls, len(rises), rises)


def _falls_too_often(falls: int, rises: int, some_rises: np.ndarray) -> bool:
    if falls <= 1 + rises / RISES_A_FALL:
        return False
    return falls > 1 + rises / 2 or some_rises.max(initial=0) > 1.25 * some_rises.min(
        initial=np.inf
    )


def follow(pieces: Iterable[tuple[int, np.ndarray]]) -> Steps | None:
    """The steps of a column, from its pieces and their rows; None if it does not mostly rise."""
    walk = _Walk()
    with np.errstate(all="ignore"):  # a signal may be near the largest float
        went_on = all(walk.take(start, piece) for start, piece in pieces)
        return walk.steps() if went_on and walk.rises > walk.falls else None


def _usual_and_longest(steps: np.ndarray) -> tuple[float, float]:
    """The usual step, and the longest that is no pause.

    A pause can only lengthen a step, so the shortest steps show how much the clock jitters.
    """
    ordered = np.sort(steps)
    usual, least = ordered[(len(steps) - 1) // 2], ordered[len(steps) // 100]
    return usual, usual + max(usual / 2, JITTERS_IN_A_PAUSE * (usual - least))


class _Walk:
    def __init__(self) -> None:
        self.marks: list[np.ndarray] = []  # (rows, values) of some ticks, to judge the pace by
        self.jumps = [np.empty((4, 0))]  # (row, rows since the last tick, value, its change)
        self.end = self.rises = self.equal_rises = self.falls = 0
        self.usual = self.longest = self.longest_a_row = 0.0

    def take(self, start: int, piece: np.ndarray) -> bool:
        """Follow another piece, and say whether the column may still be a clock."""
        rows, values = self._ticks(start, piece)
        if len(rows) < 2:
            return True
        steps = values[1:] - values[:-1]
        rising = steps > 0
        rises = steps if rising.all() else steps[rising]
        if len(rises) and self.rises < STEPS_COMPARED:
            some = np.flatnonzero(rising)[:STEPS_COMPARED]
            self.usual, self.longest = _usual_and_longest(steps[some])
            self.longest_a_row = _usual_and_longest(steps[some] / (rows[some + 1] - rows[some]))[1]
        self.rises, self.falls = self.rises + len(rises), self.falls + len(steps) - len(rises)
        self.equal_rises += int(np.count_nonzero(abs(rises - self.usual) < self.usual / 4))
        if len(odd := np.flatnonzero(~rising | (steps > self.longest))):
            waits = rows[odd + 1] - rows[odd]
            is_jump = ~rising[odd] | (steps[odd] > self.longest_a_row * waits)
            self.jumps.append(
                np.array([rows[odd + 1], waits, values[odd + 1], steps[odd]])[:, is_jump]
            )
        return not _falls_too_often(self.falls, self.rises, rises)

    def _ticks(self, start: int, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and values of a piece's ticks, after the last tick before it."""
        rows, values = (
            np.arange(start, start + len(piece), dtype=float),
            piece.astype(float, copy=False),
        )
        if not (known := np.isfinite(values)).all():
            rows, values = rows[known], values[known]
        if not len(rows):
            return rows, values
        self.end = int(rows[-1]) + 1
        if self.marks:
            last_row, last_value = self.marks[-1][:, -1:]
            rows, values = np.concatenate([last_row, rows]), np.concatenate([last_value, values])
        if not (moved := values[1:] != values[:-1]).all():
            is_tick = np.concatenate([[True], moved])
            rows, values = rows[is_tick], values[is_tick]
        for some in (slice(2), slice(2, None, 1 + len(rows) // 512), slice(-1, None)):
            self.marks.append(np.array([rows[some], values[some]]))
        return rows, values

    def steps(self) -> Steps:
        marks = np.concatenate(self.marks, axis=1)
        first_row, first = marks[:, 0]
        jumps = np.concatenate(self.jumps, axis=1)
        found = Steps(
            int(first_row),
            first,
            self.end,
            self.rises + self.falls,
            None,
            never_falls=not self.falls,
        )
        found.is_even = self.equal_rises >= 0.9 * self.rises
        found.seldom_falls = self.falls <= self.rises / 100
        if jumps.size:
            marks = self._take_out_breaks(jumps, marks, found)
        if marks[0, 1] > first_row + 1:  # it began somewhere within its first tick
            marks = marks[:, 1:]
        rows, values = marks - marks[:, :1]
        if rows[-1] > 0 and values[-1] > 0:
            step = float(values[-1] / rows[-1])
            error = abs(values - step * rows).max()
            found.step = step if error <= max(3 * self.usual, values[-1] / 100) else None
            found.precision = float(2 * error / values[-1])
            every_row = self.rises > 1 and self.usual < 1.5 * step
            found.is_straight = every_row and not jumps.size and error < step / 4
        return found

    def _take_out_breaks(self, jumps: np.ndarray, marks: np.ndarray, found: Steps) -> np.ndarray:
        """Note the jumps that are breaks, and give the marks as they would be without them."""
        rows, _, values, changes = jumps
        pauses, longest = changes[changes > 0], 0.0
        if len(pauses) > max(4, MOST_PAUSES * self.rises):
            longest = _usual_and_longest(pauses)[1]
        is_break = (changes > longest) | (changes < -1.5 * self.usual)
        found.breaks = rows[is_break].astype(int).tolist()

        # Two jumps in a row that cancel out are one value out of line, and no new start.
        cancel = (np.diff(rows) == 1) & (abs(changes[1:] + changes[:-1]) < 3 * self.usual)
        is_glitch = np.r_[cancel, False] | np.r_[False, cancel]
        if (back := is_break & (changes < 0) & ~is_glitch).any():
            bottoms, tops = values[back], values[back] - changes[back]
            beginnings = np.r_[found.first, bottoms[:-1]]
            found.restarts = rows[back][bottoms < (beginnings + tops) / 2].astype(int).tolist()
            lingers = self.rises + self.falls < 0.9 * (self.end - found.first_row - 1)
            levels = (tops - bottoms).max() / self.usual + 1
            found.has_one_top = np.median(tops) > tops.max() - max(1.5, levels / 8) * self.usual
            found.counts_round = (
                found.is_even
                and len(found.restarts) == self.falls
                and (levels >= LEVELS_OF_A_COUNTER or not lingers)
            )
        lost = np.pad(jumps[1::2, is_break].cumsum(axis=1), ((0, 0), (1, 0)))
        return marks - lost[:, np.searchsorted(rows[is_break], marks[0], side="right")]
