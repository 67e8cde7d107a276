"""Which samples make a template, and which templates are paired."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any, ClassVar

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import set_checked, whole
from ..core.series import Coarse
from ..core.vectors import lagged, unbroken
from ..encodings.encoding import LARGEST_M
from ..loops.pairs import Stretches
from .views import two_sides

Sides = tuple[Stretches, Stretches | None]  # the templates, and their partners if those are others


@dataclass(frozen=True)
class Embedding:
    """m samples of one series, `delay` apart."""

    m: Any
    delay: Any
    joint: ClassVar[bool] = False
    nests: ClassVar[bool] = True  # whether a longer template is a shorter one and one more place

    def __post_init__(self) -> None:
        set_checked(self, m=whole("m", self.m, most=LARGEST_M), delay=whole("delay", self.delay))

    def sides(self, coarse: Coarse, *, longer: bool = False, extendable: bool = False) -> Sides:
        """Templates of m samples, or of one more. `extendable` takes those with room for it."""
        usable = unbroken(coarse.mask, self.m + (longer or extendable), self.delay)
        places = lagged(coarse.points, self.m + longer, self.delay, usable.shape[-1])
        return Stretches(places, usable), None

    def extensions(self, coarse: Coarse) -> list[Sides]:
        """The longer templates, in groups that are not paired with one another."""
        return [self.sides(coarse, longer=True)]

    def least_length(self, *, longer: bool) -> int:
        """For one pair."""
        return (self.m - 1 + longer) * self.delay + 2

    @property
    def places(self) -> int:
        """Roughly how many a longer template has."""
        return self.m + 1


@dataclass(frozen=True)
class Across(Embedding):
    """The templates of x, each paired with all those of y."""

    def sides(self, coarse: Coarse, **size: bool) -> Sides:
        own, others = (Embedding.sides(self, side, **size)[0] for side in two_sides(coarse))
        return own, others

    def least_length(self, *, longer: bool) -> int:
        return super().least_length(longer=longer) - 1


@dataclass(frozen=True)
class Joined(Embedding):
    """Each channel's vector at one time, end to end. A longer one has one more of some channel.

    `m` and `delay` are tuples, with one number for all the channels or one for each.
    """

    is_pooled: bool = True  # whether the templates that lengthen different channels are paired
    joint, nests = True, False

    def __post_init__(self) -> None:
        set_checked(self, m=_numbers("m", self.m, LARGEST_M), delay=_numbers("delay", self.delay))

    def sides(self, coarse: Coarse, *, longer: bool = False, extendable: bool = False) -> Sides:
        return self._lengthened(coarse, None, extendable), None

    def extensions(self, coarse: Coarse) -> list[Sides]:
        xp, channels = namespace(coarse.points), range(coarse.points.shape[2])
        each = [self._lengthened(coarse, channel, True) for channel in channels]
        if not self.is_pooled:
            return [(templates, None) for templates in each]
        places = [
            xp.concatenate(alike, axis=-1) for alike in zip(*(t.places for t in each), strict=True)
        ]
        return [(Stretches(places, xp.concatenate([t.usable for t in each], axis=-1)), None)]

    def least_length(self, *, longer: bool) -> int:
        return self._reach(max(len(self.m), len(self.delay)), longer) + 2

    @property
    def places(self) -> int:
        return max(sum(self.m), 3 * max(self.m)) + 1

    def _lengthened(self, coarse: Coarse, channel: int | None, has_room: bool) -> Stretches:
        channels = coarse.points.shape[2]
        sizes, delays = self._each(channels)
        count = coarse.points.shape[-1] - self._reach(channels, has_room)
        places, present = [], []
        for c, (m, delay) in enumerate(zip(sizes, delays, strict=True)):
            places += lagged(coarse.points[:, :, c], m + (c == channel), delay, count)
            present += lagged(
                coarse.mask[:, :, c % coarse.mask.shape[2]], m + has_room, delay, count
            )
        return Stretches(places, reduce(and_, present))

    def _reach(self, channels: int, longer: bool) -> int:
        """How far a template's last sample lies from its first."""
        return max((m - 1 + longer) * d for m, d in zip(*self._each(channels), strict=True))

    def _each(self, channels: int) -> list[Sequence[int]]:
        for name, numbers in {"m": self.m, "delay": self.delay}.items():
            if len(numbers) not in (1, channels):
                raise ValueError(
                    f"{name} must be one number or one for each of the {channels} channels, "
                    f"not {list(numbers)}"
                )
        return [numbers * (channels // len(numbers)) for numbers in (self.m, self.delay)]


@dataclass(frozen=True)
class Patches(Embedding):
    """m = (rows, columns) pixels, `delay` apart, read row by row. A longer one has more of both."""

    nests = False

    def __post_init__(self) -> None:
        if len(m := _numbers("m", self.m, LARGEST_M)) > 2:
            raise ValueError(f"m must be one number or (rows, columns), not {self.m!r}")
        whole("the pixels of a patch", m[0] * m[-1], most=LARGEST_M)
        set_checked(self, m=(m[0], m[-1]), delay=whole("delay", self.delay))

    def sides(self, coarse: Coarse, *, longer: bool = False, extendable: bool = False) -> Sides:
        high, wide = self.least_shape(longer=longer or extendable)

        def pixels(values: Array, extra: int) -> list[Array]:
            image = values.reshape(*values.shape[:-1], -1, coarse.series.across)
            rows, columns = image.shape[-2] - high + 1, image.shape[-1] - wide + 1
            down, along = (range(0, (side + extra) * self.delay, self.delay) for side in self.m)
            corners = (image[..., i : i + rows, j : j + columns] for i in down for j in along)
            return [each.reshape(*values.shape[:-1], rows * columns) for each in corners]

        usable = reduce(and_, pixels(coarse.mask, longer or extendable))
        return Stretches(pixels(coarse.points, longer), usable), None

    def least_shape(self, *, longer: bool) -> tuple[int, int]:
        high, wide = ((side - 1 + longer) * self.delay + 1 for side in self.m)
        return high, wide

    def least_length(self, *, longer: bool) -> int:
        return 1

    @property
    def pixels(self) -> int:
        return self.m[0] * self.m[1]

    @property
    def places(self) -> int:
        return (self.m[0] + 1) * (self.m[1] + 1)


def _numbers(name: str, given: Any, most: float = np.inf) -> tuple[int, ...]:
    listed = list(given) if np.ndim(given) == 1 and len(given) else [given]
    return tuple(whole(name, each, most=most) for each in listed)
