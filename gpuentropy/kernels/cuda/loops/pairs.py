"""One kernel for a measure's score of each pair. A thread takes one template."""

import math
from collections.abc import Sequence
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import pairs
from ....loops.pairs import Pairing, Stretches
from ...traced import program_of
from ..generated import device_function
from ..launch import THREADS, launch, rawkernel, specialised
from ..matches.pair_by_pair import FLUSH

TOTAL, EACH, NEAREST, HISTOGRAM = range(4)
MOST_COPIES = 16  # of a series' histogram, so that fewer threads wait on one bin


def device_score(
    lines: Sequence[str], results: Sequence[str], sizes: Sequence[int], real: Any
) -> Any:
    """A device function that gives two scores. `sizes` are of the places, numbers and constants."""
    places, numbers, constants = sizes
    names = [*(f"d{k}" for k in range(numbers)), *(f"c{k}" for k in range(constants))]
    body = [
        *(f"a{k} = own[i + {k} * own_step]" for k in range(places)),
        *(f"b{k} = others[j + {k} * other_step]" for k in range(places)),
        *(f"{name} = numbers[at + {k}]" for k, name in enumerate(names)),
        *lines,
        f"return {results[0]}, {results[-1]}",
    ]
    parameters = "own, i, own_step, others, j, other_step, numbers, at"
    return device_function(parameters, body, {"real": real})


def pair_kernel(mode: int, is_cross: bool, real: Any, lines: Any, results: Any, sizes: Any) -> Any:
    """A warp walks the partners from the last one down, so that its threads load the same one."""
    score = device_score(lines, results, sizes, real)
    only_later = not is_cross and mode in (TOTAL, HISTOGRAM)
    sums, bins = mode in (TOTAL, EACH), mode == HISTOGRAM

    @rawkernel
    def score_pairs(
        own: Any,
        own_usable: Any,
        count: int,
        others: Any,
        others_usable: Any,
        partners: int,
        numbers: Any,
        table_width: int,
        series: int,
        width: int,
        copies: int,
        out: Any,
    ) -> None:
        thread = cp.int32(jit.grid(1))
        row = thread // count
        i = thread % count
        if row >= series:
            return
        if not own_usable[thread]:
            return
        start = 0
        if only_later:
            start = i + 1
        itself = i
        if is_cross:
            itself = -1
        home = row * width * count + i
        first_total = cp.float64(0)
        second_total = cp.float64(0)
        for top in range(partners - 1, start - 1, -FLUSH):
            some_first = real(0)
            some_second = real(0)
            for j in range(top, max(top - FLUSH, start - 1), -1):
                at = row * partners + j
                if not others_usable[at]:
                    continue
                first, second = score(
                    own,
                    thread,
                    series * count,
                    others,
                    at,
                    series * partners,
                    numbers,
                    row * table_width,
                )
                if sums:
                    some_first += first
                    some_second += second
                elif bins:
                    code = min(max(cp.int32(first), 0), width - 1)
                    jit.atomic_add(out, (row * copies + i // THREADS % copies) * width + code, 1)
                else:
                    if j == itself:
                        continue
                    k = width - 1  # the least so far are kept in order
                    if first < out[home + k * count]:
                        while k > 0 and out[home + max(k - 1, 0) * count] > first:
                            out[home + k * count] = out[home + (k - 1) * count]
                            k -= 1
                        out[home + k * count] = first
            first_total += some_first
            second_total += some_second
        if sums:
            out[home] = first_total
            out[home + count] = second_total

    return score_pairs


def _side(side: Stretches, real: Any) -> tuple[Array, Array, int]:
    usable = cp.broadcast_to(side.usable, side.places[0].shape).astype(bool, order="C")
    return cp.stack(side.places).astype(real, order="C", copy=False), usable, usable.shape[-1]


def _run(mode: int, pairing: Pairing, width: int) -> tuple[Array, int] | None:
    """The results as (..., width, template) or (..., copy, bin), and how many scores there are."""
    score, own, others, numbers, _ = pairing
    program = program_of(score, own.places, own.places, numbers)
    (*batch, count), real = own.places[0].shape, own.places[0].dtype.type
    longest = max(side.places[0].size for side in (own, others or own))
    if not program or len(program.results) > 2 or longest * max(len(own.places), 2) >= 2**31:
        return None
    table = cp.empty((*batch, len(numbers) + len(program.constants) + 1), real)
    for k, number in enumerate([*numbers, *program.constants]):
        table[..., k : k + 1] = number
    one = _side(own, real)
    other = _side(others, real) if others else one
    copies = min(math.ceil(count / THREADS), MOST_COPIES)
    if mode == HISTOGRAM:
        out = cp.zeros((*batch, copies, width), np.uint64)
    elif mode == NEAREST:
        out = cp.full((*batch, width, count), np.inf, real)
    else:
        out = cp.zeros((*batch, width, count))
    sizes = (len(own.places), len(numbers), len(program.constants))
    kernel = specialised(pair_kernel, mode, bool(others), real, *program[:2], sizes)
    series = math.prod(batch)
    arguments = (*one, *other, table, table.shape[-1], series, width, copies, out)
    launch(kernel, (series * count, 1, 1), *arguments)
    return out, len(program.results)


@kernel_for("cupy", pairs.pair_totals)
def pair_totals(pairing: Pairing) -> list[Array] | None:
    found = _run(TOTAL, pairing, 2)
    return found and [found[0][..., k, :].sum(axis=-1, keepdims=True) for k in range(found[1])]


@kernel_for("cupy", pairs.template_totals)
def template_totals(pairing: Pairing) -> list[Array] | None:
    found = _run(EACH, pairing, 2)
    return found and [found[0][..., k, :] for k in range(found[1])]


@kernel_for("cupy", pairs.nearest)
def nearest(pairing: Pairing, k: int) -> Array | None:
    found = _run(NEAREST, pairing, k)
    return found and found[0][..., -1, :]


@kernel_for("cupy", pairs.pair_histogram)
def pair_histogram(pairing: Pairing, bins: int) -> Array | None:
    found = _run(HISTOGRAM, pairing, bins)
    return found and found[0].sum(axis=-2).astype(np.float64)
