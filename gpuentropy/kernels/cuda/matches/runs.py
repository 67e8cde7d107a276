"""From words of bits, which say whether one sample matches each of many, to matching templates.

A thread goes through consecutive samples, and meets the same columns with each. Two templates
match where a run of bits is set along a diagonal of those words.
"""

from typing import Any

import cupy as cp
from cupyx import jit

from ..launch import device_rawkernel

LARGEST_M = 16  # neighbouring words overlap by m bits, so a larger m wastes most of them

# cupy.bitwise_count does not compile inside cupyx.jit. There is a loop for each letter, because
# uint32 and uint64 are I and L on Linux, but L and Q on Windows.
popcount = cp._core.create_ufunc(
    "popcount", ("I->I", "L->I", "Q->I"), "out0 = sizeof(in0) > 4 ? __popcll(in0) : __popc(in0)"
)


def run_counter(m: int, word: Any, threads: int) -> Any:
    """A device function that takes a sample's word, and counts the matches that end there.

    `runs` is m * threads words of shared memory, 0 at first, in place of a local array. The
    compiler keeps a thread's own in registers.
    """
    all_bits = ~word(0)

    @device_rawkernel
    def count_runs(runs: Any, close: Any, column: int) -> Any:
        """At lengths m and m + 1. `column` is where the sample itself lies in the word."""
        close &= all_bits << word(max(column + 1, 0))  # later samples only
        run = close  # runs[k] has a bit where the k + 1 samples that end here all match
        for k in jit.range(m, unroll=True):
            slot = k * threads + cp.int32(jit.threadIdx.x)
            previous = runs[slot] << word(1)
            runs[slot] = run
            run = previous & close
        return popcount(previous), popcount(run)

    return count_runs


@device_rawkernel
def add_counts(out: Any, row: int, columns: int, column: int, shorter: Any, longer: Any) -> None:
    if shorter > 0:
        jit.atomic_add(out, 2 * row * columns + column, cp.uint64(shorter))
        jit.atomic_add(out, (2 * row + 1) * columns + column, cp.uint64(longer))
