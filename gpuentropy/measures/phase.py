"""Entropies of angles: in the plot of successive differences, and of the analytic signal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Array, namespace
from ..core.checks import flag, whole
from ..core.edges import Edges
from ..core.measure import measure
from ..core.recipe import Recipe
from ..core.series import Coarse
from ..core.vectors import pad
from ..counts.direct import by_length
from ..counts.patterns import Patterns
from ..counts.values import Value, counts_of
from ..encodings.arithmetic import Arithmetic
from ..encodings.classes import MOST_BINS
from ..encodings.orders import Orders
from ..formulas.shares import Entropy


@measure(extends=Entropy, options={"sectors": "Into how many equal sectors the circle is cut."})
def phase_entropy(sectors: int = 16, delay: int = 1, **options: Any) -> Recipe:
    """−Σ p log p over the K sectors' shares of the sum of the angles that lie in them.

    For three samples a, b and c, the angle is that of the point (b − a, c − b), from 0 to 2π. A
    sector holds its first edge. The value is usually normalised.

    Source: Rohila and Sharma 2019.
    """
    angles = Sectors(3, delay, whole("sectors", sectors, least=2, most=MOST_BINS))
    return Recipe(Patterns(angles), Entropy(**options).formula(angles.size))


@dataclass(frozen=True)
class Sectors(Arithmetic):
    sectors: int

    @property
    def radices(self) -> tuple[int, ...]:
        return (self.sectors,)

    def numbers(self, coarse: Coarse) -> list[Array]:
        """A little is added, so that rounding cannot take an angle off the edge that it lies on."""
        return [self.sectors / math.tau * (1 + 4 * float(np.finfo(coarse.points.dtype).eps))]

    def pattern(
        self, edges: Edges, vector: Sequence[Array], numbers: Sequence[Array]
    ) -> list[Array]:
        a, b, c = vector
        angle = _angle(c - b, b - a)
        angle = namespace(angle).where(angle < 0, angle + math.tau, angle)
        return [edges.level(angle * numbers[0], self.sectors), angle]


@measure(
    extends=Entropy,
    options={"unwrap": "Whether the angle is made continuous, not kept in (−π, π]."},
)
def phase_permutation_entropy(
    m: int = 3, delay: int = 1, unwrap: bool = False, **options: Any
) -> Recipe:
    """`permutation_entropy` of the angle of the analytic signal. A gap gives NaN.

    Source: Kang et al. 2021.
    """
    chosen = (orders := Orders(m, delay), flag("unwrap", unwrap), Entropy(**options))
    return Recipe(Value(_of_phases, chosen, orders.lags[-1] + 1, "relaxed"))


def _of_phases(coarse: Coarse, orders: Orders, unwrap: bool, entropy: Entropy) -> Array:
    xp, length = namespace(coarse.points), coarse.points.shape[-1]
    phases = by_length(coarse, partial(_phases, unwrap, length), coarse.from_zero, length, least=1)
    if not coarse.is_whole:
        coarse, phases = (
            replace(coarse, mask=coarse.mask & ~xp.isnan(phases)),
            xp.nan_to_num(phases),
        )
    if coarse.temperature is not None:  # orders are blurred by a share of σ
        phases = phases * coarse.sigma
    return entropy.of_counts(
        counts_of(Patterns(orders), replace(coarse, points=phases)), orders.size
    )


def _phases(unwrap: bool, width: int, y: Array) -> Array:
    xp, length = namespace(y), y.shape[-1]
    # The Hilbert transform turns every frequency by a quarter, and drops 0 and Nyquist.
    k = np.arange(length // 2 + 1)
    turn = xp.asarray(
        (-1j * (k > 0) * (2 * k < length)).astype(np.result_type(y.dtype, np.complex64))
    )
    phases = _angle(xp.fft.irfft(xp.fft.rfft(y - y[..., :1]) * turn, length), y)
    if unwrap:
        turns = xp.cumsum(
            xp.rint(xp.diff(phases, axis=-1, prepend=phases[..., :1]) / math.tau), axis=-1
        )
        phases = phases - math.tau * turns
    return pad(phases, width)


def _angle(y: Array, x: Array) -> Array:
    """arctan2, with a finite gradient at the origin. A zero has no sign."""
    xp = namespace(x)
    return xp.arctan2(xp.where(y == 0, 0, y), xp.where((x == 0) & (y == 0), 1, x))
