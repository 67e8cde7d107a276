"""The verdicts on some windows."""

from dataclasses import dataclass, field

import numpy as np

from ..core.checks import whole


@dataclass(frozen=True, eq=False)
class Watch:
    """What a `Monitor` or a `StallWarning` made of a signal. Each array has a row for each window.

    Attributes
    ----------
    ends
        The index of the window's last sample.
    features
        (window, column). With several channels, the columns of one follow those of another.
    alarms
        Whether the score is above the threshold: 1 for a `Monitor`, and 0 for a `StallWarning`.
    scores
        The highest among the channels that could be judged, or NaN if none could.
    causes
        (window, channel): why it cannot be judged, which is "gap", "stuck" or "undefined", or "".
    deviations
        (window, column): how far each feature is from what was learnt, in standard deviations.
    columns
        The names of the columns, as "wrcmse_4", or with several channels as "0/wrcmse_4".
    """

    ends: np.ndarray
    features: np.ndarray
    alarms: np.ndarray
    scores: np.ndarray
    causes: np.ndarray
    deviations: np.ndarray
    columns: tuple[str, ...] = field(repr=False)

    @property
    def unknown(self) -> np.ndarray:
        """Whether some channel of the window cannot be judged."""
        return (self.causes != "").any(axis=1)

    @property
    def states(self) -> np.ndarray:
        """Each window's "healthy", "alarm" or "unknown". One dead channel hides no alarm."""
        return np.select([self.alarms, self.unknown], ["alarm", "unknown"], "healthy")

    @property
    def first_alarm(self) -> int | None:
        """The index of the sample at which the alarm first sounds, if it does."""
        return int(self.ends[self.alarms.argmax()]) if self.alarms.any() else None

    def moved(self, row: int = -1, most: int = 3) -> dict[str, float]:
        """The features that have moved furthest at one window, with their `deviations`."""
        deviations = self.deviations[row]
        furthest = np.argsort(-abs(deviations), kind="stable")[: whole("most", most)]
        return {self.columns[k]: float(deviations[k]) for k in furthest if abs(deviations[k]) > 0}
