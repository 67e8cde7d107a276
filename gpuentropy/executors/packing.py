"""Windows on their way to a device: as one run of samples, however much they overlap."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Array, is_masked, namespace, working_dtype
from ..core.rounding import masked_to_nan
from ..core.windows import sliding_windows

Blocks: TypeAlias = Sequence[np.ndarray]  # each (rows, time), and perhaps an overlapping view


class Packed(NamedTuple):
    samples: Array
    window: int
    starts: range | np.ndarray

    def windows(self) -> Array:
        """Cut the windows, on the samples' device."""
        if not isinstance(self.starts, range):
            xp = namespace(self.samples)
            offsets = xp.arange(self.window, dtype=self.starts.dtype)
            return self.samples[xp.asarray(self.starts)[:, None] + offsets]
        if self.starts.step == self.window:
            return self.samples.reshape(-1, self.window)
        return sliding_windows(self.samples, self.window, hop=self.starts.step)


def pack(blocks: Blocks, dtype: np.dtype | None, allocate: Callable = np.empty) -> Packed:
    """Copy blocks of one width and type into a buffer from `allocate(size, dtype)`."""
    window = blocks[0].shape[1]
    runs, hops = zip(*map(_without_overlap, blocks), strict=True)
    ends = [0, *accumulate(run.size for run in runs)]
    samples = allocate(ends[-1], _travelling_dtype(runs[0]) if dtype is None else dtype)
    for run, first in zip(runs, ends, strict=False):
        samples[first : first + run.size].reshape(run.shape)[...] = run
    if len(blocks) == 1 or set(hops) == {window}:
        return Packed(samples, window, range(0, ends[-1] - window + 1, hops[0]))
    starts = [
        np.arange(first, end - window + 1, hop, dtype=np.int32)
        for first, end, hop in zip(ends, ends[1:], hops, strict=False)
    ]
    return Packed(samples, window, np.concatenate(starts))


def alike(blocks: Blocks) -> list[list[int]]:
    """The blocks' indices, in groups that can be computed as one array."""
    groups: dict[tuple[int, np.dtype], list[int]] = {}
    for index, block in enumerate(blocks):
        groups.setdefault((block.shape[1], block.dtype), []).append(index)
    return list(groups.values())


def in_given_order(
    blocks: Blocks, groups: Sequence[Sequence[int]], results: Sequence[np.ndarray]
) -> np.ndarray:
    """Join the results of `alike`'s groups."""
    if len(groups) <= 1:
        return results[0] if groups else np.empty((0, 0))
    parts: dict[int, np.ndarray] = {}
    for group, values in zip(groups, results, strict=True):
        ends = list(accumulate(len(blocks[index]) for index in group))
        parts.update(zip(group, np.split(values, ends[:-1]), strict=True))
    return np.concatenate([parts[index] for index in range(len(blocks))])


def split(blocks: Blocks, rows: int) -> tuple[Blocks, Blocks]:
    """The first rows, and the rest."""
    head, tail = [], []
    for block in blocks:
        if rows > 0:
            head.append(block[:rows])
        if rows < len(block):
            tail.append(block[max(rows, 0) :])
        rows -= len(block)
    return head, tail


def _without_overlap(block: np.ndarray) -> tuple[np.ndarray, int]:
    """A view of each sample once, and the step between windows in it."""
    rows, window = block.shape
    if is_masked(block):
        return masked_to_nan(block), window
    between, within = block.strides
    if rows > 1 and within and between % within == 0 and 0 < (hop := between // within) < window:
        size = (rows - 1) * hop + window
        return np.lib.stride_tricks.as_strided(block, (size,), (within,), writeable=False), hop
    return block, window


def _travelling_dtype(samples: np.ndarray) -> np.dtype:
    """Integers stay narrow until they arrive."""
    return samples.dtype.newbyteorder("=") if samples.dtype.kind in "iu" else working_dtype(samples)
