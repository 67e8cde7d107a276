"""Which samples make a template, and which templates are paired."""

from dataclasses import dataclass
from typing import ClassVar

from ..core.checks import set_checked, whole
from ..core.series import Coarse
from ..core.vectors import lagged, unbroken
from ..encodings.encoding import LARGEST_M
from ..loops.pairs import Stretches

Sides = tuple[Stretches, Stretches | None]  # the templates, and their partners if those are others


@dataclass(frozen=True)
class Embedding:
    """m samples of one series, `delay` apart."""

    m: int
    delay: int
    joint: ClassVar[bool] = False
    nests: ClassVar[bool] = True  # whether a longer template is a shorter one and one more place

    def __post_init__(self) -> None:
        set_checked(self, m=whole("m", self.m, most=LARGEST_M), delay=whole("delay", self.delay))

    def sides(self, coarse: Coarse, *, longer: bool = False, extendable: bool = False) -> Sides:
        """Templates of m samples, or of one more. `extendable` takes those with room for it."""
        usable = unbroken(coarse.mask, self.m + (longer or extendable), self.delay)
        places = lagged(coarse.points, self.m + longer, self.delay, usable.shape[-1])
        return Stretches(places, usable), None

    def least_length(self, *, longer: bool) -> int:
        """For one pair."""
        return (self.m - 1 + longer) * self.delay + 2

    @property
    def places(self) -> int:
        return self.m + 1
