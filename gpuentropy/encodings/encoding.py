"""What every encoding has."""

import math
from dataclasses import dataclass
from functools import cached_property

from ..core.arrays import Array
from ..core.checks import set_checked, whole
from ..core.series import Coarse

LARGEST_M = 100


@dataclass(frozen=True)
class Encoding:
    """It turns each vector of m samples, `delay` apart, into digits. The first digit leads."""

    m: int
    delay: int
    least_m = 1

    def __post_init__(self) -> None:
        m = whole("m", self.m, least=self.least_m, most=LARGEST_M)
        set_checked(self, m=m, delay=whole("delay", self.delay))

    @property
    def radices(self) -> tuple[int, ...]:
        """How many values each digit can have."""
        raise NotImplementedError

    def digits(self, coarse: Coarse) -> list[Array]:
        """An array of integers, (..., vectors), for each digit."""
        raise NotImplementedError

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        """(..., patterns) under `differentiable`, where a vector has a share in every pattern."""
        raise TypeError(f"{type(self).__name__} has no soft_histogram, and so no gradient")

    @cached_property
    def size(self) -> int:
        """The number of possible patterns."""
        return math.prod(self.radices)
