"""The inner loop of a sweep: a chain in each thread of a warp meets a run of partners.

A strand is every delay-th point of a coarse series, so that a chain's samples are neighbours in it.
In a stack, it is given by its first index and its count of points, which are `lag` apart.
"""

from collections.abc import Iterator
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ...sweeps import Sweep
from ..generated import device_function
from ..launch import WARP, device_rawkernel
from ..reductions import warp_sum

# The own chain starts at `a_place` in its strand, and the partners at range(first, stop, chain).
# Those before `least` are not to be met. A point's change lies `changes` after it in the sums.
PARAMETERS = (
    "sums, changes, lag, a_strand, a_count, a_place, b_strand, b_count, first, stop, least, "
    "numbers, numbers_at, totals, totals_at, pulls"
)


def meeting(sweep: Sweep, real: Any) -> Any:
    """A device function of the PARAMETERS, which all the threads of a warp must call."""
    gap = real(np.nan)

    @device_rawkernel
    def point(sums: Any, strand: int, count: int, lag: int, place: int) -> Any:
        if place < 0 or place >= count:
            return gap
        return sums[strand + place * lag]

    @device_rawkernel
    def sigmoid(x: Any) -> Any:
        return real(1) / (real(1) + cp.exp(-x))

    names = {"point": point, "sigmoid": sigmoid, "real": real, "isnan": cp.isnan}
    names |= {"minimum": cp.fmin, "maximum": cp.fmax, "stop_gradient": real}
    names |= {"pull": _pull, "pull_warps": _pull_warps, "add_warps": _add_warps}
    return device_function(PARAMETERS, _body(sweep), names)


def _body(sweep: Sweep) -> Iterator[str]:
    lines, results, constants = sweep.program
    pulls = range(sweep.pulls)
    kept = results[: sweep.totals + len(pulls)]
    yield from (f"c{k} = real({constant!r})" for k, constant in enumerate(constants))
    yield from (f"d{k} = numbers[numbers_at + {k}]" for k in range(sweep.numbers))
    yield from _chain(sweep, "a")
    if sweep.is_paired:
        theirs = results[len(kept) :]
        each_partner = [
            *_chain(sweep, "b"),
            f"b{sweep.kinds * sweep.places + sweep.chain} = real(b_place >= least)",
            *lines,
            *(f"kept{k} += {name}" for k, name in enumerate(kept)),
            *(f"pull_warps(pulls, {_place('b', k)}, {theirs[k]})" for k in pulls),
        ]
        kept = tuple(f"kept{k}" for k in range(len(kept)))
        yield from (f"{name} = real(0)" for name in kept)
        yield f"for b_place in range(first, stop, {sweep.chain}):"
        yield from (f"    {line}" for line in each_partner)
    else:
        yield from lines
    yield from (f"add_warps(totals, totals_at + {k}, {kept[k]})" for k in range(sweep.totals))
    yield from (f"pull(pulls, {_place('a', k)}, {kept[sweep.totals + k]})" for k in pulls)


def _place(side: str, k: int) -> str:
    return f"{side}_strand, {side}_count, lag, {side}_place + {k}"


def _chain(sweep: Sweep, side: str) -> Iterator[str]:
    """The lines that set one side's inputs, with 0 at a gap."""
    places, flags = sweep.places, sweep.kinds * sweep.places
    for k in range(places):
        yield f"{side}{k} = point(sums, {_place(side, k)})"
        yield f"{side}_gap{k} = isnan({side}{k})"
        yield f"{side}{k} = real(0) if {side}_gap{k} else {side}{k}"
        if flags > places:
            change = f"point(sums, changes + {_place(side, k)})"
            yield f"{side}{places + k} = real(0) if {side}_gap{k} else {change}"
    for k in range(sweep.chain):
        gaps = " | ".join(f"{side}_gap{k + place}" for place in range(sweep.size))
        yield f"{side}{flags + k} = real(not ({gaps}))"


@device_rawkernel
def _pull(pulls: Any, strand: int, count: int, lag: int, place: int, value: Any) -> None:
    if place >= 0 and place < count:
        jit.atomic_add(pulls, strand + place * lag, cp.float64(value))


@device_rawkernel
def _pull_warps(pulls: Any, strand: int, count: int, lag: int, place: int, value: Any) -> None:
    total = warp_sum(value)
    if cp.int32(jit.threadIdx.x) % WARP == 0:
        _pull(pulls, strand, count, lag, place, total)


@device_rawkernel
def _add_warps(totals: Any, at: int, value: Any) -> None:
    _pull_warps(totals, at, 1, 0, 0, value)
