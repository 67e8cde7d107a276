"""A recording at another sampling rate, read a piece at a time as if it had been filtered whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from ..core.arrays import working_dtype
from ..core.fixed_point import as_numbers
from .readers import Channel, Recording
from .readers.contents import Timekeeper

REACH = 10  # of the filter to either side, in samples at the lower rate
RATIO_TOLERANCE = 1e-4
LARGEST_TERM = 10**5  # of the ratio, which sets the filter's length
MOST_SAMPLES = 2**21  # filtered at one time


@dataclass(eq=False)
class Conversion:
    """`up` new samples for every `down` old ones. Each stretch between pauses is done apart."""

    fs: float
    up: int
    down: int
    old_edges: np.ndarray
    clock: Timekeeper | None

    def __post_init__(self) -> None:
        self.edges = np.cumsum([0, *-(-np.diff(self.old_edges) * self.up // self.down)])
        self.breaks: list[int] = self.edges[1:-1].tolist()

    def is_plain(self, fs: float | None) -> bool:
        return self.clock is None or self.clock.is_plain(self.fs)

    def seconds(self, rows: np.ndarray, fs: float | None) -> np.ndarray:
        assert self.clock is not None
        stretch = np.searchsorted(self.edges, rows, side="right") - 1
        old, rest = np.divmod((rows - self.edges[stretch]) * self.down, self.up)
        return self.clock.seconds(self.old_edges[stretch] + old, self.fs) + rest / self.up / self.fs


class Resampled:
    """The `channels` of a recording at `rate`. `fs`, if it is given, stands for their own."""

    def __init__(self, recording: Recording, rate: float, fs: float | None, splits: bool) -> None:
        self._recording = recording
        self._origins: dict[Channel, tuple[Channel, Conversion]] = {}
        self._held: tuple[Sequence[Channel], int, np.ndarray] = (), 0, np.empty((0, 0))
        convert: Callable = cache(_conversion)  # so that channels which shared a clock still do
        for old in recording.channels:
            # Two rows of a table of recordings show no rate, and should not fail the others.
            own = fs or old.fs or (rate if old.recording is not None and old.length < 3 else None)
            if own is None:
                raise ValueError(
                    f"the sampling rate of {old.name!r} is unknown, and resample needs it; "
                    "give fs (--fs)"
                )
            way = convert(own, rate, old.length, old.clock, splits)
            length, clock = int(way.edges[-1]), way if old.clock else None
            reached = float(f"{own * way.up / way.down:.12g}")  # without the division's rounding
            new = replace(old, length=length, fs=reached, clock=clock)
            self._origins[new] = old, way
        self.channels = list(self._origins)

    def read(self, channels: Sequence[Channel], start: int, stop: int) -> list[np.ndarray]:
        together: dict[Conversion, list[Channel]] = {}
        for channel in channels:
            together.setdefault(self._origins[channel][1], []).append(channel)
        samples: dict[Channel, np.ndarray] = {}
        for way, group in together.items():
            old = [self._origins[channel][0] for channel in group]
            samples.update(zip(group, self._converted(old, way, start, stop), strict=True))
        return [samples[channel] for channel in channels]

    def _converted(
        self, old: Sequence[Channel], way: Conversion, start: int, stop: int
    ) -> list[np.ndarray]:
        if way.up == way.down:
            return self._recording.read(old, start, stop)
        step = max(MOST_SAMPLES * min(way.up, way.down) // (way.down * len(old)), 64 * REACH)
        pauses = way.edges[(start < way.edges) & (way.edges < stop)]
        cuts = sorted({*range(start, stop, step), *pauses.tolist(), stop})
        rows = np.concatenate([self._piece(old, way, *ends) for ends in pairwise(cuts)], axis=1)
        types = (working_dtype(channel) for channel in old)
        return [row.astype(dtype, copy=False) for row, dtype in zip(rows, types, strict=True)]

    def _piece(self, old: Sequence[Channel], way: Conversion, start: int, stop: int) -> np.ndarray:
        """New samples of one stretch, from the old ones that the filter reaches."""
        stretch = np.searchsorted(way.edges, start, side="right") - 1
        origin, (old_origin, old_end) = way.edges[stretch], way.old_edges[stretch : stretch + 2]
        # In whole turns of the ratio, so that the filter falls as it would on the whole stretch.
        margin = REACH // min(way.up, way.down) + 3
        first = max((start - origin) // way.up - margin, 0)
        last = (stop - origin) // way.up + margin
        ends = old_origin + first * way.down, min(old_origin + last * way.down, old_end)
        samples = _filtered(self._old_samples(old, *map(int, ends)), way.up, way.down)
        return samples[:, start - origin - first * way.up :][:, : stop - start]

    def _old_samples(self, old: Sequence[Channel], start: int, stop: int) -> np.ndarray:
        """Neighbouring pieces overlap, and readers prefer not to go back, so the last is kept."""
        channels, first, held = self._held
        follows = channels == old and first <= start
        kept = held[:, start - first : stop - first] if follows else np.empty((len(old), 0))
        fresh = self._recording.read(old, start + kept.shape[1], stop)
        samples = np.concatenate([kept, list(map(as_numbers, fresh))], axis=1, dtype=float)
        self._held = old, start, samples
        return samples


def _conversion(
    fs: float, rate: float, length: int, clock: Timekeeper | None, splits: bool
) -> Conversion:
    wanted = Fraction(rate) / Fraction(fs)
    for most in (LARGEST_TERM // 100, LARGEST_TERM // 10, LARGEST_TERM):
        up, down = (ratio := wanted.limit_denominator(most)).as_integer_ratio()
        if abs(ratio / wanted - 1) <= RATIO_TOLERANCE and up <= LARGEST_TERM:
            edges = [0, *(clock.breaks if clock and splits else ()), length]
            return Conversion(fs, up, down, np.array(edges), clock)
    raise ValueError(f"{fs:g} Hz is too far from {rate:g} Hz to be resampled to it")


def _filtered(samples: np.ndarray, up: int, down: int) -> np.ndarray:
    from scipy.signal import resample_poly  # slow to import

    taps = _taps(up, down)
    result = resample_poly(samples, up, down, axis=1, window=taps, padtype="symmetric")
    if up == 1:
        return result
    # The filter's phases round differently, which would turn a stuck sensor into faint noise.
    changes = np.cumsum(samples != np.roll(samples, 1, axis=1), axis=1)
    centres, half = np.arange(result.shape[1]) * down, len(taps) // 2
    low, high = np.clip([(centres - half) // up, (centres + half) // up], 0, samples.shape[1] - 1)
    return np.where(changes[:, low] == changes[:, high], samples[:, low], result)


@lru_cache(maxsize=8)
def _taps(up: int, down: int) -> np.ndarray:
    """SciPy's usual filter, with one gain in every phase, or an offset would become a tone."""
    from scipy.signal import firwin

    taps = firwin(2 * REACH * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 5.0))
    phases = np.arange(len(taps)) % up
    return taps / (up * np.bincount(phases, taps)[phases])
