"""One kernel for a measure's score of each pair. A thread takes one template."""

import math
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
from ..launch import THREADS, device_rawkernel, launch, rawkernel, specialised
from ..matches.pair_by_pair import FLUSH
from .programs import Outline, number_table, stacked

TOTAL, EACH, NEAREST, HISTOGRAM = range(4)
MOST_COPIES = 16  # of a series' histogram, so that fewer threads wait on one bin

ADD = ("first += {0}", "second += {1}")
# What becomes of a pair's scores. The thread's results begin at out[home].
USES = {
    TOTAL: ADD,
    EACH: ADD,
    NEAREST: ("if j != itself:", "    keep_least(out, home, step, width, {0})"),
    HISTOGRAM: ("count_in_bin(out, home, width, {0})",),
}
PARAMETERS = (
    "own, i, own_step, others, usable, others_step, top, bottom, itself, "
    "table, row, out, home, step, width"
)


@device_rawkernel
def _keep_least(out: Any, home: int, step: int, width: int, score: Any) -> None:
    """The least so far are kept in order."""
    k = width - 1
    if score < out[home + k * step]:
        while k > 0 and out[home + max(k - 1, 0) * step] > score:
            out[home + k * step] = out[home + (k - 1) * step]
            k -= 1
        out[home + k * step] = score


@device_rawkernel
def _count_in_bin(out: Any, home: int, width: int, score: Any) -> None:
    jit.atomic_add(out, home + min(max(cp.int32(score), 0), width - 1), 1)


def partner_loop(mode: int, outline: Outline, real: Any) -> Any:
    """A device function that scores template i against a run of partners, and gives two sums.

    The loop is written out, since the compiler would otherwise load the template and the numbers
    again for every partner.
    """
    scores = outline.results[0], outline.results[-1]
    each_partner = [
        *outline.load_vector("b", "others", "j"),
        *outline.lines,
        "if usable[j]:",
        *(f"    {line}".format(*scores) for line in USES[mode]),
    ]
    body = [
        *outline.load_vector("a", "own", "i"),
        *outline.load_numbers("d"),
        "first = real(0)",
        "second = real(0)",
        "for j in range(top, bottom, -1):",
        *(f"    {line}" for line in each_partner),
        "return first, second",
    ]
    helpers = {"real": real, "keep_least": _keep_least, "count_in_bin": _count_in_bin}
    return device_function(PARAMETERS, body, helpers)


def pair_kernel(mode: int, is_cross: bool, outline: Outline, real: Any) -> Any:
    """A warp walks the partners from the last one down, so that its threads load the same one."""
    meet = partner_loop(mode, outline, real)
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
        table: Any,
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
        start = row * partners
        stop = start + partners
        if only_later:
            start += i + 1
        itself = thread
        if is_cross:
            itself = -1
        home = row * width * count + i
        if bins:
            home = (row * copies + i // THREADS % copies) * width
        first_total = cp.float64(0)
        second_total = cp.float64(0)
        for top in range(stop - 1, start - 1, -FLUSH):
            first, second = meet(
                own,
                thread,
                series * count,
                others,
                others_usable,
                series * partners,
                top,
                max(top - FLUSH, start - 1),
                itself,
                table,
                row,
                out,
                home,
                count,
                width,
            )
            first_total += first
            second_total += second
        if sums:
            out[home] = first_total
            out[home + count] = second_total

    return score_pairs


def _side(side: Stretches, real: Any) -> tuple[Array, Array, int]:
    usable = cp.broadcast_to(side.usable, side.places[0].shape).astype(bool, order="C")
    return stacked(side.places, real), usable, usable.shape[-1]


def _run(mode: int, pairing: Pairing, width: int) -> tuple[Array, int] | None:
    """The results as (..., width, template) or (..., copy, bin), and how many scores there are."""
    score, own, others, numbers, _ = pairing
    program = program_of(score, own.places, own.places, numbers)
    (*batch, count), real = own.places[0].shape, own.places[0].dtype.type
    longest = max(side.places[0].size for side in (own, others or own))
    if not program or len(program.results) > 2 or longest * max(len(own.places), 2) >= 2**31:
        return None
    table = number_table(program, numbers, batch, real)
    one = _side(own, real)
    other = _side(others, real) if others else one
    copies = min(math.ceil(count / THREADS), MOST_COPIES)
    if mode == HISTOGRAM:
        out = cp.zeros((*batch, copies, width), np.uint64)
    elif mode == NEAREST:
        out = cp.full((*batch, width, count), np.inf, real)
    else:
        out = cp.zeros((*batch, width, count))
    outline = Outline.of(program, own.places, numbers)
    kernel = specialised(pair_kernel, mode, bool(others), outline, real)
    series = math.prod(batch)
    arguments = (*one, *other, table, series, width, copies, out)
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
