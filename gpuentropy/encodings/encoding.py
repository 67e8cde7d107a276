"""What every encoding has."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..core.arrays import Array, library, namespace
from ..core.checks import set_checked, whole
from ..core.series import Coarse
from ..core.vectors import all_present

LARGEST_M = 100


@dataclass(frozen=True)
class Encoding:
    """It turns each vector of m samples, `delay` apart, into digits. The first digit leads."""

    m: int
    delay: int
    least_m = 1
    aligned = False  # whether a vector has samples of x and of y, at the same times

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

    @property
    def lags(self) -> Sequence[int]:
        """How far each sample that a vector depends on is from its start."""
        return range(0, self.m * self.delay, self.delay)

    def usable(self, coarse: Coarse) -> Array:
        """Which vectors touch no gap."""
        return all_present(coarse.mask, self.lags)

    def weighed(self, coarse: Coarse, weights: Array) -> tuple[list[Array], Array]:
        """The digits, and the vectors' weights with any factor of the encoding's own."""
        return self.digits(coarse), weights

    def soft_histogram(self, coarse: Coarse, weights: Array, steepness: Array) -> Array:
        """(..., patterns) under `differentiable`, where a vector has a share in every pattern."""
        raise TypeError(f"{type(self).__name__} has no soft_histogram, and so no gradient")

    @cached_property
    def size(self) -> int:
        """The number of possible patterns."""
        return math.prod(self.radices)


def joint_histogram(shares: Sequence[Array], weights: Array) -> Array:
    """(..., patterns), from each digit's shares as (..., value, vectors), which multiply."""
    *leading, last = shares
    joint = weights[..., None, :]
    for digit in leading:
        joint = joint[..., None, :] * digit[..., None, :, :]
        joint = joint.reshape(*digit.shape[:-2], -1, digit.shape[-1])
    in_full = {"precision": "highest"} if library(last) == "jax" else {}
    counts = namespace(last).matmul(joint, last.swapaxes(-1, -2), **in_full)
    return counts.reshape(*last.shape[:-2], -1)
