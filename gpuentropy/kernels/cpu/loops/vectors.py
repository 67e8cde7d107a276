"""One kernel for a measure's arithmetic on each vector, whose results it keeps, sums or bins."""

from collections.abc import Sequence

import numpy as np

from ....core.arrays import FLOAT64, Array
from ....core.tally import kernel_for
from ....loops import vectors
from ....loops.vectors import OfVector
from ...traced import program_of
from ..coarse import unsigned
from ..compiler import helper, kernel
from .arithmetic import BLOCK, address_of, number_table, run_loop

KEEP, SUM, BIN = range(3)
COPIES = 4  # of a small histogram, or each addition would await the last
MOST_COPIED = 128


@helper
def scatter(
    codes: np.ndarray,
    weights: np.ndarray,
    count: int,
    slots: np.ndarray,
    copies: int,
    bins: np.ndarray,
) -> None:
    """Each bin has its `copies` side by side. A code that is out of range goes to the nearest."""
    last = len(bins) // copies - 1.0
    for i in range(count):
        code = codes[i] if codes[i] > 0 else 0.0
        slots[i] = np.int32(code if code < last else last) * copies + (i & (copies - 1))
    for i in range(count):
        bins[unsigned(slots[i])] += weights[i]


@helper
def gather_copies(bins: np.ndarray, copies: int, out: np.ndarray) -> None:
    for slot in range(len(bins)):
        out[unsigned(slot) // unsigned(copies)] += bins[slot]
        bins[slot] = 0


@helper
def _each_block(
    address: int,
    starts: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    options: tuple[int, int, int],
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    out: np.ndarray,
) -> None:
    (mode, length, copies), (arrays, found, slots, bins) = options, scratch
    places, results, step = len(starts), len(found), BLOCK if mode == BIN else length
    for series in range(len(numbers)):
        for first in range(0, length, step):
            count, own = min(step, length - first), weights[series % len(weights), first:]
            for k in range(places):
                arrays[k] = starts[k, 0] + series * starts[k, 1] + 8 * first
            arrays[places] = own.ctypes.data
            for k in range(results):
                target = found[k] if mode == BIN else out[k, series, first * (mode == KEEP) :]
                arrays[places + 1 + k] = target.ctypes.data
            run_loop(address, arrays, numbers[series], count)
            if mode == BIN:
                for i in range(count if results > 1 else 0):
                    found[1, i] = found[1, i] * own[i] if own[i] != 0 else 0.0
                scatter(found[0], found[1] if results > 1 else own, count, slots, copies, bins)
        if mode == BIN:
            gather_copies(bins, copies, out[0, series])


@kernel
def over_vectors(
    address: int,
    starts: np.ndarray,
    numbers: np.ndarray,
    weights: np.ndarray,
    length: int,
    results: int,
    mode: int,
    out: np.ndarray,
) -> None:
    """`starts` has each place's address and the bytes between series. Weights may be a row."""
    copies = COPIES if out.shape[2] <= MOST_COPIED else 1
    arrays, found = np.empty(len(starts) + 1 + results, np.intp), np.empty((results, BLOCK))
    slots, bins = np.empty(BLOCK, np.int32), np.zeros(copies * out.shape[2] * (mode == BIN))
    _each_block(
        address, starts, numbers, weights, (mode, length, copies), (arrays, found, slots, bins), out
    )


def _run(
    mode: int,
    function: OfVector,
    places: Sequence[Array],
    numbers: Sequence[Array],
    weights: Array,
    width: int,
) -> list[Array] | None:
    if (program := program_of(function, places, numbers)) is None:
        return None
    batch, length = places[0].shape[:-1], places[0].shape[-1]
    rows = [_as_rows(place, length) for place in places]
    starts = np.array([(each.ctypes.data, each.strides[0]) for each in rows], np.intp)
    table = number_table([*numbers, *program.constants], batch)
    if weights.size > weights.shape[-1]:
        weights = np.broadcast_to(weights, places[0].shape)
    weights = np.array(weights, FLOAT64, order="C").reshape(-1, weights.shape[-1])
    address = address_of(program, "a", {"a": len(places), "b": len(numbers)}, sums=mode == SUM)
    results = len(program.results)
    shape = (1 if mode == BIN else results, len(table), width)
    out = np.empty(shape) if mode == KEEP else np.zeros(shape)
    over_vectors(address, starts, table, weights, length, results, mode, out)
    return list(out.reshape(len(out), *batch, width))


def _as_rows(place: np.ndarray, length: int) -> np.ndarray:
    rows = place.reshape(-1, length)
    is_ready = rows.dtype == FLOAT64 and rows.strides[1] == FLOAT64.itemsize
    return rows if is_ready else np.ascontiguousarray(rows, FLOAT64)


@kernel_for("numpy", vectors.mapped)
def mapped(
    function: OfVector, places: Sequence[Array], numbers: Sequence[Array]
) -> list[Array] | None:
    return _run(KEEP, function, places, numbers, np.ones(1), places[0].shape[-1])


@kernel_for("numpy", vectors.summed)
def summed(
    function: OfVector, places: Sequence[Array], numbers: Sequence[Array], weights: Array
) -> list[Array] | None:
    return _run(SUM, function, places, numbers, weights, 1)


@kernel_for("numpy", vectors.binned)
def binned(
    function: OfVector, places: Sequence[Array], numbers: Sequence[Array], weights: Array, bins: int
) -> Array | None:
    found = _run(BIN, function, places, numbers, weights, bins)
    return found and found[0]
