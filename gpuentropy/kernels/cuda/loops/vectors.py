"""A measure's arithmetic on each vector, in the kernel that sums or bins its results."""

import math
from collections.abc import Sequence
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import vectors
from ....loops.vectors import OfVector
from ...traced import program_of
from ..generated import device_function
from ..launch import launch, launch_blocks, rawkernel, share_in_block, specialised
from ..reductions import block_sum
from .programs import Outline, number_table, stacked

LEAST_VECTORS = 32  # for a thread, which must also repay clearing its bins


@kernel_for("cupy", vectors.summed)
def summed(
    function: OfVector, places: Sequence[Array], numbers: Sequence[Array], weights: Array
) -> list[Array] | None:
    if not (ready := _ready(function, places, numbers, weights)):
        return None
    (outline, real, inputs), (*batch, length) = ready, places[0].shape
    out = cp.empty((len(outline.results), *batch, 1), real)
    kernel = specialised(sum_kernel, outline, real)
    launch_blocks(kernel, (math.prod(batch), 1, 1), length, *inputs, out)
    return list(out)


@kernel_for("cupy", vectors.binned)
def binned(
    function: OfVector, places: Sequence[Array], numbers: Sequence[Array], weights: Array, bins: int
) -> Array | None:
    if not (ready := _ready(function, places, numbers, weights)):
        return None
    (outline, real, inputs), (*batch, length) = ready, places[0].shape
    series, chunks = math.prod(batch), max(length // max(bins, LEAST_VECTORS), 1)
    total = real if outline.results[1:] else np.int32 if weights.dtype == bool else weights.dtype
    partials = cp.zeros((series, bins, chunks), total)
    kernel = specialised(bin_kernel, outline, real)
    launch(kernel, (series * chunks, 1, 1), *inputs, bins, chunks, partials)
    return partials.sum(axis=-1).reshape(*batch, bins)


def _ready(
    function: OfVector, places: Sequence[Array], numbers: Sequence[Array], weights: Array
) -> tuple[Outline, Any, tuple] | None:
    """What to compile, in which type, and the first arguments of either kernel."""
    program, (*batch, length) = program_of(function, places, numbers), places[0].shape
    if not program or len(program.results) > 2 or places[0].size * len(places) >= 2**31:
        return None
    real = np.result_type(places[0].dtype, np.float32).type  # float64, for codes that are integers
    weights = cp.ascontiguousarray(cp.broadcast_to(weights, places[0].shape))
    table = number_table(program, numbers, batch, real)
    inputs = (stacked(places, real), weights, table, math.prod(batch), length)
    return Outline.of(program, places, numbers), real, inputs


def _of_vector(outline: Outline, real: Any) -> Any:
    """A device function that gives the program's first result and its last."""
    body = [
        *outline.load_vector("a", "places", "i"),
        *outline.load_numbers("b"),
        *outline.lines,
        f"return {outline.results[0]}, {outline.results[-1]}",
    ]
    return device_function("places, places_step, i, table, row", body, {"real": real})


def sum_kernel(outline: Outline, real: Any) -> Any:
    of_vector, has_two = _of_vector(outline, real), len(outline.results) == 2

    @rawkernel
    def sum_vectors(
        places: Any, weights: Any, table: Any, series: int, length: int, out: Any
    ) -> None:
        row = cp.int32(jit.blockIdx.x)
        own, step = share_in_block()
        first_total = cp.float64(0)
        second_total = cp.float64(0)
        for i in range(row * length + own, (row + 1) * length, step):
            first, second = of_vector(places, series * length, i, table, row)
            if weights[i] != 0:
                first_total += first * real(weights[i])
                second_total += second * real(weights[i])
        out[row] = block_sum(first_total)
        if has_two:
            out[series + row] = block_sum(second_total)

    return sum_vectors


def bin_kernel(outline: Outline, real: Any) -> Any:
    """Each thread has its own histogram, so that results repeat."""
    of_vector, has_factor = _of_vector(outline, real), len(outline.results) == 2

    @rawkernel
    def bin_vectors(
        places: Any,
        weights: Any,
        table: Any,
        series: int,
        length: int,
        bins: int,
        chunks: int,
        partials: Any,
    ) -> None:
        thread = cp.int32(jit.grid(1))
        row, chunk = thread // chunks, thread % chunks
        if row >= series:
            return
        for i in range(row * length + chunk, (row + 1) * length, chunks):
            code, factor = of_vector(places, series * length, i, table, row)
            if weights[i] != 0:
                slot = (row * bins + min(max(cp.int32(code), 0), bins - 1)) * chunks + chunk
                if has_factor:
                    partials[slot] += factor * real(weights[i])
                else:
                    partials[slot] += weights[i]

    return bin_vectors
