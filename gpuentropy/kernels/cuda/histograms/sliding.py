"""Finding the patterns of a coarse series by sliding along it, one sample at a time."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....counts.patterns import Patterns
from ....encodings.cuts import Amplitudes, Slopes
from ....encodings.orders import Orders
from ..launch import device_rawkernel
from ..variance import vector_variance

ENCODINGS = (Amplitudes, Slopes, Orders)


def bin_type(tally: Patterns, real: Any) -> Any:
    return real if tally.weighted else np.int32


def vector_adder(tally: Patterns, real: Any, threads: int) -> Any:
    """A device function that adds one thread's part of a coarse series to its histogram.

    The thread slides from each vector to the one that starts `delay` points later. The two share
    all but one sample, so each sample is read, and compared, only once.
    """
    encoding, weighted, weight = tally.encoding, tally.weighted, bin_type(tally, real)
    m, delay, digit_count = encoding.m, encoding.delay, len(encoding.radices)
    by_order, radix = type(encoding) is Orders, encoding.radices[0]
    slide, variance_of = _slider(encoding, real, threads), vector_variance(m, real)

    @device_rawkernel
    def add_vectors(
        sums: Any,
        first: int,
        stride: int,
        vectors: int,
        part: int,
        parts: int,
        cuts: Any,
        own_cuts: int,
        step: int,
        bins: Any,
        home: int,
        pitch: int,
    ) -> None:
        """Point i is sums[first + i * stride], cut point c is cuts[own_cuts + c * step], and bin b
        is bins[home + b * pitch]."""
        # These stand in for local arrays. The compiler keeps a thread's own in registers.
        samples = jit.shared_memory(real, m * threads)
        digits = jit.shared_memory(cp.int32, digit_count * threads)
        own = cp.int32(jit.threadIdx.x)

        # A delay splits the vectors into that many chains, and each chain is cut into stretches.
        # An odd length starts neighbouring threads in different banks of shared memory.
        stretches = max(parts // delay, 1) * delay
        reach = ((vectors + stretches - 1) // stretches | 1) * delay
        for stretch in range(part, stretches, parts):
            start = stretch // delay * reach + stretch % delay
            if start >= vectors:
                break
            for k in jit.range(m, unroll=True):
                samples[k * threads + own] = real(0)
            for k in jit.range(digit_count, unroll=True):
                digits[k * threads + own] = 0
            for k in jit.range(m - 1, unroll=True):
                newest = sums[first + (start + k * delay) * stride]
                slide(samples, digits, newest, cuts, own_cuts, step)

            for i in range(start, min(start + reach, vectors), delay):
                newest = sums[first + (i + (m - 1) * delay) * stride]
                slide(samples, digits, newest, cuts, own_cuts, step)
                code = 0
                for k in jit.range(digit_count, unroll=True):
                    if by_order:
                        code = code * (m - k) + digits[k * threads + own]
                    else:
                        code = code * radix + digits[k * threads + own]
                # A gap is a NaN, and a vector that touches one adds 0.
                if weighted:
                    bins[home + code * pitch] += cp.fmax(variance_of(samples, own, threads), 0)
                else:
                    total = samples[own]
                    for k in jit.range(1, m, unroll=True):
                        total += samples[k * threads + own]
                    bins[home + code * pitch] += weight(not cp.isnan(total))

    return add_vectors


def _slider(encoding: Any, real: Any, threads: int) -> Any:
    m, cuts, closed, last = encoding.m, encoding.cuts, encoding.closed, len(encoding.radices) - 1
    by_order, differences = type(encoding) is Orders, type(encoding) is Slopes
    unroll = cuts <= 16

    @device_rawkernel
    def cuts_below(value: Any, points: Any, first: int, step: int) -> Any:
        """A sign bit takes fewer instructions than `<`. The sums with 0 turn -0 into +0."""
        count = closed
        for c in jit.range(cuts, unroll=unroll):
            if c < closed:
                count -= cp.int32(cp.signbit(value + (real(0) - points[first + c * step])))
            else:
                count += cp.int32(cp.signbit(real(0) + points[first + c * step] - value))
        return count

    @device_rawkernel
    def slide(samples: Any, digits: Any, newest: Any, points: Any, first: int, step: int) -> None:
        """Drop the thread's oldest sample and digit, and take in a new sample."""
        own = cp.int32(jit.threadIdx.x)
        for k in jit.range(m - 1, unroll=True):
            samples[k * threads + own] = samples[(k + 1) * threads + own]
        samples[(m - 1) * threads + own] = newest
        for k in jit.range(last, unroll=True):
            digits[k * threads + own] = digits[(k + 1) * threads + own]
        if by_order:
            digits[last * threads + own] = 0
            for k in jit.range(m - 1, unroll=True):
                digits[k * threads + own] += cp.int32(newest < samples[k * threads + own])
        else:
            if differences:
                newest -= samples[(m - 2) * threads + own]
            digits[last * threads + own] = cuts_below(newest, points, first, step)

    return slide
