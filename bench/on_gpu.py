"""What the GPU benchmarks share. On simulated cards they are rehearsed, at a small size."""

import sys
from dataclasses import replace
from functools import partial

from gpuentropy.benchmark.meter import matches_reference

REHEARSAL = "cupy_on_cpu" in sys.modules


def sized(case):
    if not REHEARSAL:
        return case
    return replace(case, batch=min(case.batch, 2), length=min(case.length, 2048))


def checked(backend, case, function=None):
    """A call that waits for the device, and whose answer is the CPU's."""
    x, function = sized(case).samples(), function or backend.function(case.feature)
    call = partial(function, backend.send(x))
    assert matches_reference(case.feature, x, backend.fetch(call()).reshape(len(x), -1))
    return call
