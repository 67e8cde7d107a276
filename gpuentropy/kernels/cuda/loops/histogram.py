"""Histograms of any encoding's codes. Each thread has its own, so that results repeat."""

from collections.abc import Sequence
from typing import Any

import cupy as cp
from cupyx import jit

from ....core.arrays import Array
from ....core.edges import SHARP
from ....core.tally import kernel_for
from ....loops import vectors
from ..launch import launch, rawkernel

LEAST_VECTORS = 32  # for a thread, which must also repay clearing its bins


@kernel_for("cupy", vectors.binned)
def binned(
    function: vectors.OfVector,
    places: Sequence[Array],
    numbers: Sequence[Array],
    weights: Array,
    bins: int,
) -> Array:
    codes, weights = vectors.codes_and_weights(function(SHARP, places, numbers), weights)
    *batch, length = codes.shape
    series, chunks = codes.size // length, max(length // max(bins, LEAST_VECTORS), 1)
    weights = weights.astype(cp.int32 if weights.dtype == bool else weights.dtype, order="C")
    partials = cp.zeros((series, bins, chunks), weights.dtype)
    arguments = (codes.astype(cp.int32, order="C"), weights, series, length, bins, chunks, partials)
    launch(fill_chunks, (series * chunks, 1, 1), *arguments)
    return partials.sum(axis=-1).reshape(*batch, bins)


@rawkernel
def fill_chunks(
    codes: Any, weights: Any, series: int, length: int, bins: int, chunks: int, partials: Any
) -> None:
    thread = cp.int32(jit.grid(1))
    row = thread // chunks
    if row >= series:
        return
    for i in range(row * length + thread % chunks, (row + 1) * length, chunks):
        code = min(max(codes[i], 0), bins - 1)
        partials[(row * bins + code) * chunks + thread % chunks] += weights[i]
