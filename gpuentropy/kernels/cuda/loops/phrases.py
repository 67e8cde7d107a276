"""Lempel and Ziv's parse. A block's threads try every earlier place for each phrase."""

from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....core.threads import for_each, free_threads
from ....loops import phrases as loops
from ..launch import device_rawkernel, launch_blocks, rawkernel, share_in_block
from ..reductions import block_longest

LONGEST = 2**13  # that is quadratic, so the CPU's automaton takes longer texts


@kernel_for("cupy", loops.phrases)
def phrases(symbols: Array, size: int) -> Array:
    *batch, length = symbols.shape
    texts = symbols.astype(np.int32, order="C").reshape(-1, length)
    if length > LONGEST:
        return cp.asarray(_on_the_host(texts.get(), size)).reshape(*batch, 1)
    out = cp.empty((*batch, 1), np.int32)
    launch_blocks(count_phrases, (len(texts), 1, 1), 2 * length, texts, length, out)
    return out


def _on_the_host(texts: np.ndarray, size: int) -> np.ndarray:
    from ...cpu.loops.phrases import count_phrases

    out, threads = np.empty(len(texts)), min(free_threads(), len(texts))
    parts = list(zip(np.array_split(texts, threads), np.array_split(out, threads), strict=True))
    for_each(lambda part: count_phrases(part[0], size, part[1]), parts)
    return out


@device_rawkernel
def _matching(texts: Any, earlier: int, start: int, end: int) -> Any:
    """For how many symbols the text at these two places is the same, and has no gap."""
    k = 0
    while start + k < end and texts[start + k] >= 0 and texts[earlier + k] == texts[start + k]:
        k += 1
    return k


@rawkernel
def count_phrases(texts: Any, length: int, out: Any) -> None:
    own, step = share_in_block()
    first = cp.int32(jit.blockIdx.x) * length
    end = first + length
    start = first
    count = 0
    while start < end:
        longest = 0
        if texts[start] >= 0:
            for earlier in range(first + own, start, step):
                # Only a place that matches one symbol beyond the longest so far can beat it.
                if start + longest < end and texts[earlier + longest] == texts[start + longest]:
                    longest = max(longest, _matching(texts, earlier, start, end))
            longest = block_longest(longest)
            count += 1
        start += longest + 1
    out[jit.blockIdx.x] = count
