"""What a run did, in a few lines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from .precedent import distinct_rates, hertz
from .records import Record
from .undefined import CAUSES

MOST_NAMES = 8


@dataclass
class Summary:
    records: Sequence[Record] = ()
    backend: str | None = None  # None if there was nothing to compute
    computed: int = 0  # windows, in this run
    seconds: float = 0.0
    failed: dict[str, str] = field(default_factory=dict)  # source -> message
    passed_over: dict[str, str] = field(default_factory=dict)  # file -> what it was taken for
    waiting: str | None = None  # a message, if the journal keeps values that the table lacks

    @property
    def undefined(self) -> dict[str, int]:
        """Cause -> windows."""
        counts = sum((record.undefined for record in self.records if record.undefined), Counter())
        return {cause: counts[cause] for cause in CAUSES if counts[cause]}

    @property
    def left_out(self) -> dict[str, str]:
        """Channel -> why, for those left out of any source."""
        return {name: why for record in self.records for name, why in record.left_out.items()}

    @property
    def pauses(self) -> str | None:
        """A message, if any source's clock pauses or goes back."""
        paused = [record for record in self.records if record.pauses]
        if not paused:
            return None
        return (
            f"the clock has {_some(sum(record.pauses for record in paused), 'pause')} in "
            f"{_listed([record.source for record in paused])}; windows start again after each, "
            "but a channel taken whole spans them; "
            "pauses='ignore' (--pauses) takes the rows as they come"
        )

    @property
    def mixed_rates(self) -> str | None:
        """A message, if recordings differ in their rates. One's own sensors well may."""
        rates = distinct_rates(track for record in self.records for track in record.tracks)
        counts = (
            len(distinct_rates(tracks))
            for record in self.records
            for _, tracks in groupby(record.tracks, attrgetter("recording"))
        )
        if len(rates) < 2 or not any(0 < count < len(rates) for count in counts):
            return None
        return (
            f"the recordings differ in rate ({_listed([hertz([rate]) for rate in rates])}), and a "
            "feature's scales, delays and bands mean something else at each; "
            "resample (--resample) brings them to one"
        )

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, [self.pauses, self.mixed_rates, self.waiting]))

    def lines(self) -> list[str]:
        """All but `failed` and the `warnings`, which are reported in any case."""
        rows = sum(record.rows for record in self.records)
        lines = [f"{_some(rows, 'window')} from {_some(len(self.records), 'source')}"]
        if self.computed < rows:
            lines[0] += f", {rows - self.computed:,} of them from an earlier run"
        if self.backend:
            lines.append(f"computed in {self.seconds:.1f} s by {self.backend}")
        if left_out := self.left_out:
            lines.append(f"left out: {_listed([f'{n} ({why})' for n, why in left_out.items()])}")
        for kind, count in Counter(self.passed_over.values()).items():
            names = [name for name, taken_for in self.passed_over.items() if taken_for == kind]
            lines.append(f"passed over as {kind} ({count:,}): {_listed(names)}")
        if replaced := [record.source for record in self.records if record.rate_replaced]:
            lines.append(f"fs replaced a different rate in: {_listed(replaced)}")
        if undefined := self.undefined:
            lines.append(f"undefined values in {_some(sum(undefined.values()), 'window')}:")
            lines += [f"  {count:,} {CAUSES[cause]}" for cause, count in undefined.items()]
        return lines


def windows_of(counts: Counter[str]) -> str:
    """From source -> windows."""
    return f"{_some(counts.total(), 'window')} of {_listed(list(counts))}"


def _some(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMES
    return ", ".join(names[:MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
