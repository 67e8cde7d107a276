"""Windows on their way to a device: as one run of samples, however much they overlap."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Array, is_masked, namespace, working_dtype
from ..core.fixed_point import as_stored, fixed_point, fractions, is_fixed_point
from ..core.rounding import masked_to_nan
from ..core.windows import sliding_windows

Blocks: TypeAlias = Sequence[np.ndarray]  # each (rows, time), and perhaps an overlapping view


class Packed(NamedTuple):
    samples: Array
    window: int
    starts: range | np.ndarray
    is_fixed_point: bool

    def windows(self, dtype: np.dtype | None = None) -> Array:
        """Cut the windows, on the samples' device. There, fixed point becomes `dtype`."""
        samples, xp = self.samples, namespace(self.samples)
        if self.is_fixed_point:
            samples = fixed_point(samples) if xp is np else fractions(samples, dtype)
        if not isinstance(self.starts, range):
            offsets = xp.arange(self.window, dtype=self.starts.dtype)
            return samples[xp.asarray(self.starts)[:, None] + offsets]
        return cut_windows(samples, self.window, self.starts.step)


def cut_windows(samples: Array, window: int, hop: int) -> Array:
    """Views where the library has them. The samples end where the last window does."""
    if hop == window:  # ten times quicker, which shows with many short channels
        return samples.reshape(-1, window)
    if is_fixed_point(samples):
        return fixed_point(cut_windows(as_stored(samples), window, hop))
    return sliding_windows(samples, window, hop=hop)


def pack(
    blocks: Blocks,
    dtype: np.dtype | None,
    allocate: Callable = np.empty,
    can_travel: Callable[[Any], bool] = lambda buffer: True,
) -> Packed:
    """Blocks of one width and type as one run of samples.

    They are copied into `allocate(size, dtype)`, unless they lie end to end in a buffer that
    `can_travel`.
    """
    window, is_fixed = blocks[0].shape[1], is_fixed_point(blocks[0])
    runs, hops = zip(*map(_without_overlap, map(as_stored, blocks)), strict=True)
    ends = [0, *accumulate(run.size for run in runs)]
    travelling = _travelling_dtype(runs[0], None if is_fixed else dtype)
    samples = _end_to_end(runs)
    if samples is None or samples.dtype != travelling or not can_travel(_owner(runs[0])):
        samples = allocate(ends[-1], travelling)
        for run, first in zip(runs, ends, strict=False):
            samples[first : first + run.size].reshape(run.shape)[...] = run
    if len(blocks) == 1 or set(hops) == {window}:
        return Packed(samples, window, range(0, ends[-1] - window + 1, hops[0]), is_fixed)
    starts = [
        np.arange(first, end - window + 1, hop, dtype=np.int32)
        for first, end, hop in zip(ends, ends[1:], hops, strict=False)
    ]
    return Packed(samples, window, np.concatenate(starts), is_fixed)


def as_one(blocks: Blocks) -> np.ndarray | None:
    """Blocks of one width and type as a single view, if they allow it."""
    if len(blocks) == 1:
        return blocks[0]
    samples = _end_to_end(blocks)
    return None if samples is None else samples.reshape(-1, blocks[0].shape[1])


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


def _end_to_end(runs: Sequence[np.ndarray]) -> np.ndarray | None:
    """One flat view of arrays that follow one another in the same memory."""
    first = runs[0]
    if all(type(run) is np.ndarray and run.flags.c_contiguous for run in runs) and all(
        _owner(run) is _owner(following) and run.ctypes.data + run.nbytes == following.ctypes.data
        for run, following in pairwise(runs)
    ):
        size = sum(run.size for run in runs)
        return np.lib.stride_tricks.as_strided(first, [size], [first.itemsize])
    return None


def _owner(view: Any) -> Any:
    """The object whose memory an array is a view of."""
    while getattr(view, "base", None) is not None:
        view = view.base
    return view


def _travelling_dtype(samples: np.ndarray, wanted: np.dtype | None) -> np.dtype:
    """The narrower of their own and the one `wanted`, since the device can widen them."""
    own = samples.dtype.newbyteorder("=") if samples.dtype.kind in "iu" else working_dtype(samples)
    return own if wanted is None or own.itemsize < wanted.itemsize else wanted
