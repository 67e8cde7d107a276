"""Counting the distinct values of a series, however many kinds there could be."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array, namespace
from ..core.series import Coarse
from ..encodings.classes import stable_order
from ..loops.vectors import as_given, binned


def distinct_counts(coarse: Coarse, keys: Sequence[Array], usable: Array) -> Array:
    """How often each combination of the keys occurs, as (..., length), with zeros to fill it up."""
    xp, length = namespace(keys[0]), keys[0].shape[-1]
    if len(keys) == 1:
        keys = [xp.sort(xp.where(usable, keys[0], np.inf), axis=-1)]
        usable = xp.arange(length) < usable.sum(axis=-1, keepdims=True)
    else:
        arrays = [xp.broadcast_to(usable, keys[0].shape), *keys]
        for place in range(1, len(arrays)):
            order = stable_order(arrays[place])
            arrays = [xp.take_along_axis(each, order, axis=-1) for each in arrays]
        usable, *keys = arrays
    is_new = sum(key != xp.concatenate([key[..., :1], key[..., :-1]], -1) for key in keys) > 0
    counts = coarse.run(binned, as_given, [xp.cumsum(is_new, axis=-1)], [], usable, length)
    return counts.astype(coarse.points.dtype)


def occurrences(
    coarse: Coarse, codes: Array, counted: Array, bins: int, among: Array = None
) -> Array:
    """For each code, how many that are `counted` equal it: of the same codes, or `among` others."""
    counts = coarse.run(binned, as_given, [codes if among is None else among], [], counted, bins)
    return namespace(codes).take_along_axis(counts.astype(coarse.points.dtype), codes, axis=-1)
