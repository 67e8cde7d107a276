"""One kernel for a measure's score of each pair of templates.

The templates are sorted by their first place, so that those within reach of one lie beside it.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ....core.arrays import FLOAT64, Array
from ....core.tally import kernel_for
from ....core.threads import for_each
from ....loops import pairs
from ....loops.pairs import Pairing, Stretches
from ...traced import program_of
from ..coarse import unsigned
from ..compiler import helper, inlined, kernel
from .arithmetic import BLOCK, address_of, number_table, run_loop
from .vectors import COPIES, gather_copies, scatter

TOTAL, EACH, NEAREST, HISTOGRAM = range(4)
WHOLE = 16  # a count is rounded up to this, as the loop's last few values would be taken singly
TASK_PAIRS = 2**26  # of one series; threads share more, and Ctrl-C is noticed between them
MOST_PARTS = 256

# A side's places as (series, place, template), their order, and how many are usable.
Sorted: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]
# The mode, whether there are two sides, the number of scores, k, and then: it takes the templates
# whose rank is one number modulo the next, and each bin has so many copies.
Options: TypeAlias = tuple[int, int, int, int, int, int, int]


class Scoring(NamedTuple):
    address: int
    partners: np.ndarray  # (places, templates), sorted
    arrays: np.ndarray
    numbers: np.ndarray  # beginning with the template's own places
    scores: np.ndarray
    ones: np.ndarray  # a block of them and then zeros, to weigh the partners in a rounded count


@helper
def _sort(places: np.ndarray, order: np.ndarray, count: int, out: np.ndarray) -> None:
    for k in range(len(places)):
        for i in range(count):
            out[k, i] = places[k, unsigned(order[i])]


@inlined
def _rounded_up(count: int) -> int:
    return (count + WHOLE - 1) & -WHOLE


@inlined
def _score(scoring: Scoring, first: int, count: int) -> None:
    address, partners, arrays, numbers, _, ones = scoring
    arrays[len(partners)] = ones.ctypes.data + 8 * (BLOCK - count)
    for k in range(len(partners)):
        arrays[k] = partners.ctypes.data + k * partners.strides[0] + 8 * first
    run_loop(address, arrays, numbers, _rounded_up(count))


@helper
def _kth_least(scoring: Scoring, left: int, right: int, count: int, best: np.ndarray) -> float:
    """Work outwards from partners `left` and `right`, until the first places rule out the rest."""
    keys, own, scores = scoring.partners[0], scoring.numbers[0], scoring.scores[0]
    last, size = len(best) - 1, min(len(best), BLOCK)
    for k in range(len(best)):
        best[k] = np.inf
    while True:
        goes_right = right < count and keys[right] - own < best[last]
        goes_left = left >= 0 and own - keys[left] < best[last]
        if goes_right and (not goes_left or keys[right] - own < own - keys[left]):
            first, taken = right, min(size, count - right)
            right += taken
        elif goes_left:
            first, taken = max(left + 1 - size, 0), min(size, left + 1)
            left -= taken
        else:
            return best[last]
        _score(scoring, first, taken)
        for j in range(taken):
            k = last
            if scores[j] < best[last]:
                while k and best[k - 1] > scores[j]:
                    best[k], k = best[k - 1], k - 1
                best[k] = scores[j]
        size = min(4 * size, BLOCK)


@helper
def _one_series(
    scoring: Scoring,
    templates: np.ndarray,
    homes: np.ndarray,
    count: int,
    reach: float,
    options: Options,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    """There are `count` partners. `homes` says where each template was before it was sorted."""
    (mode, is_cross, results, _, part, parts, copies), (best, slots, bins) = options, scratch
    keys, scores, low, high = scoring.partners[0], scoring.scores, 0, 0
    for i in range(part, len(homes), parts):
        for k in range(len(templates)):
            scoring.numbers[k] = templates[k, i]
        key = templates[0, i]
        if mode == NEAREST:
            while is_cross and low < count and keys[low] < key:
                low += 1
            left, right = (low - 1, low) if is_cross else (i - 1, i + 1)
            out[0, homes[i]] = _kth_least(scoring, left, right, count, best)
            continue
        while high < count and keys[unsigned(high)] - key <= reach:
            high += 1
        while (is_cross or mode == EACH) and low < high and key - keys[unsigned(low)] > reach:
            low += 1
        for r in range(results if mode != HISTOGRAM else 0):
            total = out[r, homes[i] if mode == EACH else 0 :]
            scoring.arrays[len(templates) + 1 + r] = total.ctypes.data
        for first in range(low if is_cross or mode == EACH else i + 1, high, BLOCK):
            taken = min(BLOCK, high - first)
            _score(scoring, first, taken)
            if mode == HISTOGRAM:
                scatter(scores[0], scoring.ones, taken, slots, copies, bins)
    if mode == HISTOGRAM:
        gather_copies(bins, copies, out[0])


@kernel
def over_pairs(
    address: int,
    own: Sorted,
    others: Sorted,
    numbers: np.ndarray,
    reaches: np.ndarray,
    options: Options,
    out: np.ndarray,
) -> None:
    mode, is_cross, results, k, _, _, copies = options
    places = own[0].shape[1]
    partners = np.zeros((places, others[0].shape[2] + WHOLE))
    templates = np.empty((places, own[0].shape[2])) if is_cross else partners
    arrays, scores = np.empty(places + 1 + results, np.intp), np.empty((results, BLOCK))
    for r in range(results):
        arrays[places + 1 + r] = scores[r].ctypes.data
    ones = np.zeros(BLOCK + WHOLE)
    ones[:BLOCK] = 1
    scoring = Scoring(address, partners, arrays, np.empty(numbers.shape[1]), scores, ones)
    bins = np.zeros(copies * out.shape[2] * (mode == HISTOGRAM))
    scratch = (np.empty(k), np.empty(BLOCK, np.int32), bins)
    for series in range(len(numbers)):
        homes, count = own[1][series, : own[2][series]], others[2][series]
        _sort(others[0][series], others[1][series], count, partners)
        if is_cross:
            _sort(own[0][series], homes, len(homes), templates)
        for j in range(places, numbers.shape[1]):
            scoring.numbers[j] = numbers[series, j]
        _one_series(
            scoring, templates, homes, count, reaches[series], options, scratch, out[series]
        )


def _side(side: Stretches) -> Sorted:
    length = side.places[0].shape[-1]
    places = np.stack(side.places, axis=-2, dtype=FLOAT64).reshape(-1, len(side.places), length)
    usable = np.broadcast_to(side.usable, side.places[0].shape).reshape(-1, length)
    order = np.argsort(np.where(usable, places[:, 0], np.inf), axis=-1)
    return np.ascontiguousarray(places), order, usable.sum(axis=-1)


def _run(mode: int, pairing: Pairing, width: int, k: int = 1) -> list[Array] | None:
    score, own, others, numbers, reach = pairing
    if (program := program_of(score, own.places, own.places, numbers)) is None:
        return None
    batch, places = own.places[0].shape[:-1], len(own.places)
    sizes = {"a": places, "b": places, "d": len(numbers)}
    address = address_of(program, "b", sizes, sums=mode in (TOTAL, EACH))
    table = number_table([*numbers, *program.constants], batch, spare=places)
    reaches = number_table([reach], batch).ravel()
    one = _side(own)
    other = _side(others) if others else one
    parts = min(math.ceil(one[1].shape[1] * other[1].shape[1] / TASK_PAIRS), MOST_PARTS)
    # Parts fill different templates, or else arrays of their own, which are added in order.
    outs = np.zeros(
        (1 if mode in (EACH, NEAREST) else parts, len(table), len(program.results), width)
    )

    copies = COPIES if width <= 1024 else 1

    def run_part(part: int) -> None:
        options = (mode, int(others is not None), len(program.results), k, part, parts, copies)
        over_pairs(address, one, other, table, reaches, options, outs[part % len(outs)])

    for_each(run_part, range(parts))
    return list(outs.sum(axis=0).swapaxes(0, 1).reshape(-1, *batch, width))


@kernel_for("numpy", pairs.pair_totals)
def pair_totals(pairing: Pairing) -> list[Array] | None:
    return _run(TOTAL, pairing, 1)


@kernel_for("numpy", pairs.template_totals)
def template_totals(pairing: Pairing) -> list[Array] | None:
    return _run(EACH, pairing, pairing.own.places[0].shape[-1])


@kernel_for("numpy", pairs.nearest)
def nearest(pairing: Pairing, k: int) -> Array | None:
    found = _run(NEAREST, pairing, pairing.own.places[0].shape[-1], k)
    return found and np.where(pairing.own.usable, found[0], np.inf)


@kernel_for("numpy", pairs.pair_histogram)
def pair_histogram(pairing: Pairing, bins: int) -> Array | None:
    found = _run(HISTOGRAM, pairing, bins)
    return found and found[0]
