"""Telling a sensor that has failed from a machine that has.

A sensor that is stuck repeats its value, and a logger that hides a gap draws a line across it.
Either way some samples in a row lie on a straight line: a straight run.
"""

import numpy as np

from ..core.rounding import working_floats

ROUNDING = 8  # units in the last place by which the floats of a straight line may bend
# A run means a stuck sensor once it reaches all three of these.
TIMES_THE_USUAL_RUN = 4
SHARE_OF_A_WINDOW = 0.1
FEWEST_SAMPLES = 8


def straight_runs(windows: np.ndarray) -> np.ndarray:
    """The length of each row's longest straight run, or NaN if the row has a gap."""
    samples = working_floats(windows)
    peaks = abs(samples).max(axis=1)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = samples[:, 1:] - samples[:, :-1]
        bends = abs(steps[:, 1:] - steps[:, :-1])
    is_straight = bends <= ROUNDING * np.finfo(samples.dtype).eps * peaks[:, None]
    runs = 2  # any two samples lie on a line
    if is_straight.any():
        places = np.arange(1, is_straight.shape[1] + 1)
        last_bend = np.maximum.accumulate(np.where(is_straight, 0, places), axis=1)
        runs += (places - last_bend).max(axis=1)
    return np.where(np.isfinite(peaks), runs, np.nan)


def stuck_run(runs: np.ndarray, window: int) -> float:
    """The shortest run that means a stuck sensor, from the runs of its windows in training.

    It is learnt, because a coarse sensor repeats its values even when it works.
    """
    working = runs[runs < window]
    usual = float(np.median(working)) if len(working) else 0
    return max(TIMES_THE_USUAL_RUN * usual, SHARE_OF_A_WINDOW * window, FEWEST_SAMPLES)


def faults(runs: np.ndarray, stuck: float, window: int) -> np.ndarray:
    """For each window, "gap", "stuck" or ""."""
    return np.where(runs < min(stuck, window), "", np.where(np.isnan(runs), "gap", "stuck"))
