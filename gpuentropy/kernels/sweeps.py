"""The relaxed tallies as programs, from which each device makes its kernels for gradients.

A sweep runs one program on every vector of a coarse series, or on every pair of them. A tally gives
only the arithmetic of its counts. That is traced, and differentiated both ways, into three sweeps:

| Mode | It reads | It adds up for each column | It adds to each sample |
|---|---|---|---|
| COUNT | samples, numbers | the counts | |
| PUSH | those, and a change in each | the changes in the counts | |
| PULL | those, and a weight for each count | the gradient by the numbers | the gradient by it |

The numbers are what a column's vectors share, such as cut points and the sigmoids' steepness.
`MatchesOfEach` has a count for each point, so its counts and their weights travel as samples do.
"""

from collections.abc import Callable
from functools import lru_cache, partial, reduce
from operator import add, and_, mul, sub
from typing import Any, NamedTuple

from ..core.arrays import Array
from ..core.derivatives import pulled, pushed
from ..core.edges import Edges
from ..core.grid import Grid
from ..core.relaxation import sharpness, soft_within
from ..core.symbols import Program, Symbol, trace, where
from ..core.vectors import variances
from ..counts.patterns import Patterns
from ..counts.templates import (
    CrossMatches,
    Matches,
    MatchesOfEach,
    Similarities,
    Templates,
    WeightedMatches,
)
from ..encodings.cuts import Amplitudes, Slopes
from ..encodings.orders import Orders

COUNT, PUSH, PULL = range(3)
# Successive pairs on a diagonal have all but one difference in common. Tracing several as one
# program has each difference tested once, since a trace never repeats a line.
CHAIN = 8
MOST_BINS = 6**4  # each bin has its own lines, and this many take about ten seconds to compile

Symbols = list[Symbol]


class Sweep(NamedTuple):
    """A program takes a chain of vectors, each a delay after the last, and a chain of partners.

    Its inputs a are the chain's samples, then any changes or weights of theirs, and for each vector
    a 1 if it is usable. Its inputs b are the same for the partners, and last a 1 if the chains are
    to meet. Its inputs d are the numbers, and then their changes or the counts' weights.

    Its results are the totals, and then what to add to each of a's samples and of b's.
    """

    program: Program
    mode: int
    size: int  # the samples in a vector
    chain: int  # the vectors in a chain
    is_paired: bool  # if not, there are no inputs b
    numbers: int  # how many inputs d it has
    totals: int
    kinds: int  # 1 if it reads only the samples, and 2 if also their changes or weights
    gives_samples: bool  # whether it adds to each sample

    @property
    def places(self) -> int:
        """The samples in a chain."""
        return self.size + self.chain - 1

    @property
    def pulls(self) -> int:
        """How many results each side has."""
        return self.places * self.gives_samples


class Course(NamedTuple):
    """Where a sweep's vectors lie."""

    grid: Grid
    delay: int
    split: int  # unless it is 0, a pair has one vector on each side of this point
    seconds: float  # a guess at what one row costs one CPU core


def _matches(tally: Matches, usable: Any, own: Symbols, other: Symbols, blur: Symbols) -> Symbols:
    *close, last = (soft_within(abs(difference), *blur) for difference in map(sub, own, other))
    shorter = where(usable, reduce(mul, close) if close else 1, 0)
    return [shorter, shorter * last]


def _weighted_matches(
    tally: Matches, usable: Any, own: Symbols, other: Symbols, blur: Symbols
) -> Symbols:
    weight = (variances(own) + variances(other)) / 2
    return [weight * match for match in _matches(tally, usable, own, other, blur)]


def _similarities(
    tally: Similarities, usable: Any, own: Symbols, other: Symbols, numbers: Symbols
) -> Symbols:
    longer = list(map(sub, own, other))
    return [where(usable, tally.similarity(each, *numbers), 0) for each in (longer[:-1], longer)]


def _patterns(tally: Any, usable: Any, own: Symbols, other: Symbols, numbers: Symbols) -> Symbols:
    weight = where(usable, variances(own) if tally.weighted else 1, 0)
    return tally.encoding.soft_vector(own, weight, numbers[0], numbers[1:])


ARITHMETIC: dict[type, Callable[..., Symbols]] = {
    Matches: _matches,
    CrossMatches: _matches,
    MatchesOfEach: _matches,
    WeightedMatches: _weighted_matches,
    Similarities: _similarities,
    Patterns: _patterns,
}


def can_sweep(tally: Any) -> bool:
    """Of a tally in ARITHMETIC. A subclass of an encoding may find other patterns."""
    if type(tally) is not Patterns:
        return True
    is_known = type(tally.encoding) in (Amplitudes, Slopes, Orders)
    return is_known and not callable(tally.weighted) and 1 < tally.width <= MOST_BINS


def numbers_of(tally: Any, edges: Edges, thresholds: Array, sigma: Array) -> list[Array]:
    """What its arithmetic takes. The thresholds are (rows, thresholds, columns)."""
    if type(tally) is Patterns:
        cuts = [thresholds[:, k] for k in range(thresholds.shape[1])]
        return [edges.steepness(sigma), *cuts]
    tolerance = thresholds[:, 0]
    return [sharpness(tolerance)] if tally.smooth else edges.blur_of_match(tolerance)


def vectors_of(tally: Any) -> tuple[int, int]:
    """The samples in each, and their delay."""
    if type(tally) is Patterns:
        return tally.encoding.m, tally.encoding.delay
    return tally.m + isinstance(tally, Templates), tally.delay


@lru_cache(maxsize=128)
def sweep_of(tally: Any, numbers: int, mode: int) -> Sweep:
    by_point, is_paired = type(tally) is MatchesOfEach, type(tally) is not Patterns
    sweep = Sweep(
        Program((), (), ()),
        mode,
        size=vectors_of(tally)[0],
        chain=CHAIN if is_paired else 1,
        is_paired=is_paired,
        numbers=numbers + {COUNT: 0, PUSH: numbers, PULL: 0 if by_point else tally.width}[mode],
        totals=numbers if mode == PULL else tally.width,
        kinds=2 if mode == PUSH or (mode == PULL and by_point) else 1,
        gives_samples=mode == PULL or by_point,
    )
    reads = sweep.kinds * sweep.places + sweep.chain
    sizes = (reads, (reads + 1) * is_paired, sweep.numbers)
    return sweep._replace(program=trace(partial(_results, tally, sweep, numbers), *sizes))


def _results(tally: Any, sweep: Sweep, count: int, a: Symbols, b: Symbols, d: Symbols) -> list:
    places, flags = sweep.places, sweep.kinds * sweep.places
    own, other, numbers = a[:places], b[:places], d[:count]

    def link(k: int) -> Symbols:
        usable = reduce(and_, (side[flags + k] > 0 for side in (a, b) if side))
        vectors = (side[k : k + sweep.size] for side in (own, other))
        return ARITHMETIC[type(tally)](tally, usable, *vectors, numbers)

    links, by_point = list(map(link, range(sweep.chain))), type(tally) is MatchesOfEach
    if by_point:
        counts = [longer for _, longer in links]
    else:
        counts = [reduce(add, each) for each in zip(*links, strict=True)]
    counts = [where(b[-1] > 0, each, 0) for each in counts] if b else counts

    inputs, seconds = numbers + own + other, (a[places:flags], b[places:flags])
    if sweep.mode == PULL:
        weights = list(map(add, *seconds))[: sweep.chain] if by_point else d[count:]
        return pulled(counts, inputs, weights)
    if sweep.mode == PUSH:
        counts = pushed(counts, inputs, [*d[count:], *seconds[0], *seconds[1]])
    # A match counts for the points at which both its templates start.
    return [0, *[*counts, *[0] * (sweep.size - 1)] * 2] if by_point else counts
