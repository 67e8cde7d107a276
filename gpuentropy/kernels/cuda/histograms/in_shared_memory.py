"""Pattern histograms from a segment of a row that stays in shared memory through every scale.

Only the samples and the counts cross the device's memory, where a stack of moving sums would
cross it twice for each scale. If the segment is the whole row, the counts need not leave either.
"""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.grid import FIRST_COLUMN, LEVEL_SIZE, OFFSETS, SCALE, TRIM, Grid
from ....core.series import Series
from ....counts.patterns import Patterns
from ....formulas.shares import SumOverShares, Term
from ..launch import (
    THREADS,
    WARP,
    device_rawkernel,
    launch,
    levels_on_device,
    rawkernel,
    specialised,
)
from ..reductions import warp_sum
from ..stack import blocks_in_use
from .sliding import bin_type, vector_adder

SEGMENT = 2048  # samples at which a block's vectors start
OVERLAP = 240  # samples beyond those, into which they may reach
PRIVATE_BYTES = 30 * 1024  # of shared memory for the threads; a float64 segment takes the rest
MOST_COUNTS = 2**26  # that all the segments of a row may write out
LEAST_VECTORS = 8  # with fewer for each thread, adding up their histograms costs the most


def block_size(tally: Patterns, grid: Grid, length: int, dtype: np.dtype) -> int:
    """Threads for a segment, at least one for each offset; 0 if the job does not fit a block."""
    reach = tally.least_length * grid.scales[-1]
    counts = -(-length // SEGMENT) * tally.width * grid.columns
    if length > SEGMENT and (reach > OVERLAP or counts > min(12 * length, MOST_COUNTS)):
        return 0
    # A thread has its bins and their total, and its latest vector's samples and digits.
    bins = (tally.width + 1) * np.dtype(bin_type(tally, dtype.type)).itemsize
    private = bins + tally.encoding.m * dtype.itemsize + 4 * len(tally.encoding.radices)
    least = -(-grid.offsets(grid.scales[-1]) // WARP) * WARP
    most = min(PRIVATE_BYTES // private, THREADS) // WARP * WARP
    return min(max(length // LEAST_VECTORS // WARP * WARP, least), most) if least <= most else 0


def histograms(tally: Patterns, series: Series, grid: Grid, cuts: Array) -> Array:
    (rows, length), weight = series.samples.shape, bin_type(tally, series.samples.dtype.type)
    out = cp.empty((-(-length // SEGMENT), rows, tally.width, grid.columns), weight)
    _fill(tally, None, series, grid, cuts, 1.0, out)
    return out[0] if len(out) == 1 else out.sum(axis=0, dtype=weight)


def values(
    tally: Patterns, formula: SumOverShares, series: Series, grid: Grid, cuts: Array
) -> Array:
    """A value for each scale, of rows that are one segment."""
    out = cp.empty((len(series.samples), len(grid.scales)), series.samples.dtype)
    _fill(tally, formula.term, series, grid, cuts, formula.divisor, out)
    return out


def _fill(
    tally: Patterns,
    term: Term | None,
    series: Series,
    grid: Grid,
    cuts: Array,
    divisor: float,
    out: Array,
) -> None:
    (rows, length), real = series.samples.shape, series.samples.dtype.type
    threads = block_size(tally, grid, length, series.samples.dtype)
    pooled = term is not None and grid.method == "refined"
    kernel = specialised(segment_kernel, tally, term, pooled, real, threads)
    levels, lengths = levels_on_device(grid.levels), cp.asarray(series.lengths, np.int32)
    arguments = (series.samples, levels, lengths, length, rows, grid.columns, len(levels), cuts)
    blocks = -(-length // SEGMENT) * rows
    launch(kernel, (blocks * threads, 1, 1), *arguments, real(divisor), out, block=threads)


def segment_kernel(
    tally: Patterns, term: Term | None, pooled: bool, real: Any, threads: int
) -> Any:
    """Each thread fills a private histogram, so there are no float atomics, and results repeat."""
    span, size, cut_count = tally.least_length - 1, tally.width, tally.threshold_count or 0
    weight, add_vectors = bin_type(tally, real), vector_adder(tally, real, threads)
    take_bins, gives_counts = _bin_taker(weight, threads), term is None
    sum_terms: Any = term and _term_summer(term(cp, real), size, real, weight, threads)

    @rawkernel
    def fill_segment(
        samples: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        scales: int,
        cuts: Any,
        divisor: Any,
        out: Any,
    ) -> None:
        sums = jit.shared_memory(real, SEGMENT + OVERLAP)
        bins = jit.shared_memory(weight, size * threads)
        own = cp.int32(jit.threadIdx.x)
        block = cp.int32(jit.blockIdx.x)
        row = block % rows
        start = block // rows * SEGMENT
        held = min(SEGMENT + OVERLAP, length - start)
        for i in range(own, held, threads):
            sums[i] = samples[row * length + start + i]
        for code in range(size):
            bins[code * threads + own] = weight(0)

        width = 1
        for level in range(scales):
            scale = levels[LEVEL_SIZE * level + SCALE]
            while width < scale:
                for i in range(own, held - width, threads):
                    sums[i] += samples[row * length + start + i + width]
                width += 1
            jit.syncthreads()

            # The threads are dealt out to the offsets in turn. A few may be left over.
            offsets = levels[LEVEL_SIZE * level + OFFSETS]
            parts = threads // offsets
            part = own // offsets
            first = own - part * offsets
            column = levels[LEVEL_SIZE * level + FIRST_COLUMN] + first
            if start > 0:
                first = (first - start) % scale
            if part < parts:
                used = blocks_in_use(lengths[row], scale, levels[LEVEL_SIZE * level + TRIM])
                vectors = (min(used - span * scale - start, SEGMENT) - first + scale - 1) // scale
                at = row * cut_count * columns + column
                add_vectors(
                    sums, first, scale, vectors, part, parts, cuts, at, columns, bins, own, threads
                )
            jit.syncthreads()

            if gives_counts:
                for code in range(part if part < parts else size, size, parts):
                    total = take_bins(bins, code, offsets, parts)
                    out[(block * size + code) * columns + column] = total
            else:
                if pooled:  # all the threads' bins make one histogram
                    value = sum_terms(bins, 1, own, threads)
                else:
                    value = sum_terms(bins, offsets, part, parts) / offsets
                if own == 0:
                    out[row * scales + level] = value / divisor

    return fill_segment


def _bin_taker(weight: Any, threads: int) -> Any:
    @device_rawkernel
    def take_bins(bins: Any, code: int, histograms: int, parts: int) -> Any:
        """Add up and empty one bin of each of the threads that share this thread's histogram."""
        slot = cp.int32(jit.threadIdx.x)  # each starts at its own, and so in a bank of its own
        busy = histograms * parts
        total = weight(0)
        for _ in range(parts):
            total += bins[code * threads + slot]
            bins[code * threads + slot] = weight(0)
            slot += histograms - busy if slot + histograms >= busy else histograms
        return total

    return take_bins


def _term_summer(term: Any, size: int, real: Any, weight: Any, threads: int) -> Any:
    term, take_bins, even = device_rawkernel(term), _bin_taker(weight, threads), real(1 / size)

    @device_rawkernel
    def sum_terms(bins: Any, histograms: int, part: int, parts: int) -> Any:
        """The sum over every histogram's shares. It empties the bins. All threads must call it."""
        masses = jit.shared_memory(weight, threads)
        by_warp = jit.shared_memory(real, threads // WARP)
        own = cp.int32(jit.threadIdx.x)
        first_code = part if part < parts else size
        mass = weight(0)
        for code in range(first_code, size, parts):
            total = take_bins(bins, code, histograms, parts)
            bins[code * threads + own] = total
            mass += total
        masses[own] = mass
        jit.syncthreads()

        terms = real(0)
        if first_code < size:
            mass = weight(0)
            for other in range(min(parts, size)):
                mass += masses[own + (other - part) * histograms]
            for code in range(first_code, size, parts):
                terms += term(real(bins[code * threads + own]) / real(mass), even)
                bins[code * threads + own] = weight(0)
        terms = warp_sum(terms)
        if own % WARP == 0:
            by_warp[own // WARP] = terms
        jit.syncthreads()

        terms = real(0)
        for warp in jit.range(threads // WARP, unroll=True):
            terms += by_warp[warp]
        return terms

    return sum_terms
