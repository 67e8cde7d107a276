"""Formulas of the totals for the shorter and the longer templates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core.arrays import Array, namespace


@dataclass(frozen=True)
class OfTwoTotals:
    """It is plain arithmetic, with functions from a module `xp`, so that kernels can compile it."""

    arithmetic: Callable[[Any], Callable[[Array, Array], Array]]  # given xp

    def __call__(self, counts: Array) -> Array:
        return self.arithmetic(namespace(counts))(counts[:, 0], counts[:, 1])


def _log_ratio(xp: Any) -> Callable[[Array, Array], Array]:
    def value(shorter: Array, longer: Array) -> Array:
        return xp.log(shorter / longer)

    return value


def _difference(xp: Any) -> Callable[[Array, Array], Array]:
    def value(shorter: Array, longer: Array) -> Array:
        return shorter - longer

    return value


difference = OfTwoTotals(_difference)
log_ratio = OfTwoTotals(_log_ratio)  # ln(B / A)


@dataclass(frozen=True)
class LogRatioOfShares:
    """ln(B / A) over a divisor, where each is a sum over its number of pairs."""

    divisor: float = 1

    def __call__(self, counts: Array) -> Array:
        shorter, longer = counts[:, 0] / counts[:, 1], counts[:, 2] / counts[:, 3]
        return namespace(counts).log(shorter / longer) / self.divisor
