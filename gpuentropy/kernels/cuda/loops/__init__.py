"""A GPU's kernels for `gpuentropy.loops`. Arithmetic on single vectors stays array code."""

import cupy as cp

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops.phrases import phrases
from . import histogram, pairs  # importing them registers their kernels

__all__ = ["histogram", "pairs"]


@kernel_for("cupy", phrases)
def phrases_on_the_host(symbols: Array, size: int) -> Array:
    """Each step of the parse waits for the last, which a CPU core does far better."""
    from ...cpu.loops.phrases import phrases

    return cp.asarray(phrases(symbols.astype(cp.int32).get(), size))
