"""What a table's first source settles for the others, so that a column has one meaning."""

import copy
from collections.abc import Iterable, Sequence

from ..features import Feature, check_features
from ..montage import Montage
from .records import Record, Track

RATE_TOLERANCE = 0.01  # clocks that are meant to agree differ by less


class Precedent:
    """The channels that lie side by side and, if windows are counted in samples, their rate."""

    def __init__(self, features: Sequence[Feature], counts_samples: bool) -> None:
        self._features, self._counts_samples = features, counts_samples
        self.montage: Montage | None = None
        self._rates: list[float] = []

    def follow(self, records: Sequence[Record]) -> None:
        """Take on what an earlier run settled."""
        self._rates = distinct_rates(track for record in records for track in record.tracks)
        self.montage = records[0].montage if records else None

    def without_features(self) -> "Precedent":
        bare = copy.copy(self)
        bare._features = []
        return bare

    def objection(self, record: Record) -> str | None:
        """Why a source's rows cannot join the table."""
        if self.montage and record.montage and record.montage != self.montage:
            return (
                f"its channels are {list(record.montage.names)} and the table's are "
                f"{list(self.montage.names)}; choose each by a pattern that fits every file, "
                "such as '*_DE_time', or by its index"
            )
        if not self._counts_samples:
            return None
        rates = self._rates or distinct_rates(record.tracks)[:1]
        for track in record.tracks:
            if track.fs and not any(_agree(track.fs, rate) for rate in rates):
                return (
                    f"channel {track.channel!r} is at {hertz([track.fs])} and others are at "
                    f"{hertz(rates)}, so a window in samples would have different durations; "
                    "bring them to one rate with resample (--resample), or give a duration"
                )
        return None

    def admit(self, record: Record) -> None:
        """Raise any objection. Otherwise the source settles whatever is still open."""
        if objection := self.objection(record):
            raise ValueError(objection)
        if record.montage and not self.montage:
            record.montage.columns(self._features)
            check_features(self._features, channels=len(record.montage.names))
            self.montage = record.montage
        self._rates = self._rates or distinct_rates(record.tracks)


def distinct_rates(tracks: Iterable[Track]) -> list[float]:
    """The known sampling rates that really differ, in the order of their first use."""
    rates: list[float] = []
    for fs in dict.fromkeys(track.fs for track in tracks):
        if fs and not any(_agree(fs, rate) for rate in rates):
            rates.append(fs)
    return rates


def hertz(rates: Iterable[float]) -> str:
    return " and ".join(f"{rate:,.8g}" for rate in rates) + " Hz"


def _agree(first: float, second: float) -> bool:
    return abs(first - second) <= RATE_TOLERANCE * second
