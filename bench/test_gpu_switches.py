"""Where one GPU kernel gives way to another, the one that is chosen must be the faster."""

from importlib import import_module
from unittest.mock import patch

import pytest
from on_gpu import REHEARSAL, checked

from gpuentropy.benchmark.cases import Case, feature

MATCHES = feature("sample_entropy", r=0.15)

# The module and the name of the length at which they switch, what is computed, and a full batch.
SWITCHES = {
    "strips to tiles": ("matches.sorted_tiles", "LEAST_POINTS", MATCHES, 4096),
    "tiles to stripes": ("matches.long_series", "LONG_SERIES", MATCHES, 16),
    "preparing by kernel to arrays": ("prepare", "LONGEST", feature("permutation_entropy"), 1),
    "phrases here to the host": ("loops.phrases", "LONGEST", feature("lempel_ziv_complexity"), 512),
}


def kernels(module):
    return import_module(f"gpuentropy.kernels.cuda.{module}")


def under(module, name, value, function):
    """The function, with one of the kernels' constants changed while it runs."""
    return patch.object(kernels(module), name, value)(function)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("rows", ["one", "batch"])
@pytest.mark.parametrize("times", [0.5, 1.01, 2])
@pytest.mark.parametrize("switch", SWITCHES)
def test_switch(switch, times, rows, dtype, cupy, race, target):
    module, name, measure, batch = SWITCHES[switch]
    at = 200 if REHEARSAL else getattr(kernels(module), name)
    case = Case(measure, int(times * at), batch if rows == "batch" else 1, dtype)
    calls = [
        checked(cupy, case, under(module, name, value, cupy.function(measure)))
        for value in (at, 0 if times < 1 else 2**31)
    ]
    chosen, other = race(*calls, rounds=2)
    target(chosen / other, "of the other's time", at_most=1 if rows == "batch" else 1.1)


@pytest.mark.parametrize("length", [2048, 2100, 65_536])
def test_histograms_in_shared_memory(length, cupy, race, target):
    call = checked(cupy, Case(feature("cmwrsle"), length, 2**23 // length, "float32"))
    chosen, other = race(
        call, under("histograms.in_shared_memory", "PRIVATE_BYTES", 0, call), rounds=2
    )
    target(chosen / other, "of the time in device memory", at_most=1)
