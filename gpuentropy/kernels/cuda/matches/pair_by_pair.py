"""Comparing templates one pair at a time, which serves every tally, delay and gap."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.grid import OFFSETS, SCALE
from ....counts.templates import CrossMatches, Neighbours, Similarities, Templates, WeightedMatches
from ..launch import device_rawkernel, launch, rawkernel, specialised
from ..stack import Stack, locate, offsets_here, sum_partials
from ..variance import vector_variance

FLUSH = 256  # this many scores are added in the samples' type, and then to a float64 total


def width(tally: Templates) -> int:
    """Two totals; for Neighbours, of logarithms, and then the two numbers of templates."""
    return 4 if isinstance(tally, Neighbours) else 2


def score_templates(
    stack: Stack, levels: np.ndarray, limits: Array, tally: Templates, split: int, out: Array
) -> None:
    """Fill the levels' columns of `out`. For Similarities, the limits are 1 / tolerance."""
    points = stack.length // levels[:, SCALE]
    tasks = int((points * levels[:, OFFSETS]).max())
    partials = cp.zeros((len(levels), tasks, width(tally), stack.rows))
    kernel = specialised(template_kernel, tally, stack.sums.dtype.type)
    arguments = (*stack, limits, split, tasks, partials)
    launch(kernel, (tasks * stack.rows, 1, len(levels)), *arguments)
    sum_partials(stack, levels, partials, out)


def match_scores(m: int, real: Any) -> Any:
    unroll = m <= 16

    @device_rawkernel
    def scores(sums: Any, own: int, other: int, lag: int, last: Any, limit: Any) -> Any:
        """At lengths m and m + 1. `last` is the difference of the last samples."""
        hit = True
        for k in jit.range(m, unroll=unroll):
            hit &= cp.abs(sums[own + k * lag] - sums[other + k * lag]) < limit
        return real(hit), real(hit & (cp.abs(last) < limit))

    return scores


def similarity_scores(m: int, power: float, real: Any) -> Any:
    unroll, exponent, gaussian = m <= 16, real(power), power == 2

    @device_rawkernel
    def similarity(low: Any, high: Any, mean: Any, inverse: Any) -> Any:
        distance = cp.fmax(high - mean, mean - low) * inverse
        if gaussian:
            return cp.exp(-distance * distance)
        return cp.exp(-cp.power(cp.abs(distance), exponent))

    @device_rawkernel
    def scores(sums: Any, own: int, other: int, lag: int, last: Any, inverse: Any) -> Any:
        """Centred templates differ by their differences less the mean difference."""
        anchor = sums[own] - sums[other]
        low = real(0)
        high = real(0)
        total = anchor - anchor  # NaN at a gap
        for k in jit.range(1, m, unroll=unroll):
            rise = sums[own + k * lag] - sums[other + k * lag] - anchor
            low = cp.fmin(low, rise)
            high = cp.fmax(high, rise)
            total += rise
        shorter = similarity(low, high, total * real(1 / m), inverse)
        rise = last - anchor
        mean = (total + rise) * real(1 / (m + 1))
        longer = similarity(cp.fmin(low, rise), cp.fmax(high, rise), mean, inverse)
        if cp.isnan(mean):
            return real(0), real(0)
        return shorter, longer

    return scores


def template_kernel(tally: Templates, real: Any) -> Any:
    """One thread scores one template against its partners.

    A warp takes neighbouring templates of one series, and walks the partners from the last one
    down, so that all its threads load the same sample.
    """
    m, delay, count = tally.m, tally.delay, width(tally)
    neighbours, cross = isinstance(tally, Neighbours), isinstance(tally, CrossMatches)
    weighted, variance_of = isinstance(tally, WeightedMatches), vector_variance(m + 1, real)
    meets_all = neighbours or weighted
    if isinstance(tally, Similarities):
        scores = similarity_scores(m, tally.power, real)
    else:
        scores = match_scores(m, real)

    @rawkernel
    def score_template(
        sums: Any,
        levels: Any,
        lengths: Any,
        length: int,
        rows: int,
        columns: int,
        limits: Any,
        split: int,
        tasks: int,
        partials: Any,
    ) -> None:
        thread = cp.int32(jit.grid(1))
        offsets = offsets_here(levels)
        points = tasks // offsets
        i = thread % points
        offset = thread // points % offsets
        row = thread // points // offsets
        if row >= rows:
            return
        first, stride, n, column = locate(levels, lengths, length, rows, row, offset)
        templates = n - m * delay
        start = i + 1
        stop = templates
        if meets_all:
            start = 0
        if neighbours:
            stop += delay  # the templates that have no last sample
        if cross:
            start = split
            if i >= split - m * delay:
                return
        if i >= stop:
            return

        limit = limits[column * rows + row]
        own = first + i * stride
        own_last = sums[first + min(i + m * delay, n - 1) * stride]
        shorter = cp.float64(0)
        longer = cp.float64(0)
        for top in range(stop - 1, start - 1, -FLUSH):
            some_shorter = real(0)
            some_longer = real(0)
            for j in range(top, max(top - FLUSH, start - 1), -1):
                last = own_last - sums[first + min(j + m * delay, n - 1) * stride]
                hit, extended = scores(sums, own, first + j * stride, delay * stride, last, limit)
                if neighbours or not cp.isnan(last):
                    some_shorter += hit
                if not neighbours or max(i, j) < templates:
                    some_longer += extended
            shorter += some_shorter
            longer += some_longer

        task = cp.int32(jit.blockIdx.z) * tasks + i * offsets + offset
        at = task * count * rows + row
        if neighbours:  # a template exists if it matches itself
            partials[at + 2 * rows] = cp.float64(shorter > 0)
            partials[at + 3 * rows] = cp.float64(longer > 0)
            shorter = cp.log(cp.fmax(shorter, 1))
            longer = cp.log(cp.fmax(longer, 1))
        if weighted:  # it adds half its variance for each match with another template
            weight = cp.fmax(variance_of(sums, own, delay * stride), real(0)) / 2  # 0 at a gap
            shorter = cp.fmax(shorter - 1, 0) * weight
            longer = cp.fmax(longer - 1, 0) * weight
        partials[at] = shorter
        partials[at + rows] = longer

    return score_template
