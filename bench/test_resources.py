"""Memory, start-up and Ctrl-C on the CPU, each in a process of its own."""

import signal
import subprocess
import sys
from time import perf_counter, sleep

import pytest

import gpuentropy as ge
from gpuentropy.benchmark.cases import NOISE

linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc, or sends SIGINT")

PRELUDE = """
import numpy as np
import gpuentropy as ge
from gpuentropy.benchmark.cases import NOISE
from resident import extra_megabytes
"""

# With this few samples first, loading Numba and the kernels is not counted as the call's memory.
ONE_SERIES = """
x = NOISE.samples(1, 10**6)[0]
measure = lambda x: ge.{call}
estimate = measure(x[:100_000])
values, megabytes = extra_megabytes(lambda: measure(x))
np.testing.assert_allclose(values, estimate, rtol=0.05)  # noise has one entropy at any length
print(megabytes)
"""


@linux
@pytest.mark.parametrize(
    "call",
    [
        "sample_entropy(x, r=0.15)",
        "rcmse(x, r=0.15)",
        "cmwrsle(x)",
        "approximate_entropy(x, r=0.15)",
        "permutation_entropy(x, m=5)",
        "dispersion_entropy(x)",
    ],
    ids=lambda call: call.partition("(")[0],
)
def test_memory_of_a_million_samples(call, fresh, target):
    target(fresh(PRELUDE + ONE_SERIES.format(call=call)), "MB", at_most=300)


OVERLAPPING = """
view = ge.sliding_windows(NOISE.samples(1, 2048 + 16 * 99_999)[0], 2048, hop=16)
assert view.shape == (100_000, 2048)
expected = ge.{name}(view[::9999].copy())
values, megabytes = extra_megabytes(lambda: ge.{name}(view))
np.testing.assert_array_equal(values[::9999], expected)
print(megabytes)
"""


@linux
@pytest.mark.parametrize("name", ["rcmse", "cmwrsle"])
def test_memory_of_100_000_overlapping_windows(name, fresh, target):
    target(fresh(PRELUDE + OVERLAPPING.format(name=name)), "MB", at_most=300)


PAGE_FAULTS = """
import resource, numpy as np, gpuentropy as ge
x = np.random.default_rng(0).standard_normal((200, 2048))
with ge.use_threads(1):
    ge.{name}(x), ge.{name}(x)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    ge.{name}(x)
print((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) / len(x))
"""


@linux
@pytest.mark.parametrize("name", ["cmwrsle", "multiscale_statistics"])
def test_a_fresh_process_reuses_its_pages(name, fresh, target):
    target(fresh(PAGE_FAULTS.format(name=name)), "page faults a window", at_most=1)


IMPORT = """
import sys, time
start = time.perf_counter()
import gpuentropy
seconds = time.perf_counter() - start
assert not {"numba", "cupy", "jax", "pandas", "sklearn"} & sys.modules.keys()
print(seconds)
"""


def test_import(fresh, target):
    target(fresh(IMPORT, rounds=5), "s", at_most=0.3)


FIRST_RESULT = """
import time
start = time.perf_counter()
import numpy as np
import gpuentropy as ge
values = ge.{name}(np.random.default_rng(0).standard_normal(2048))
seconds = time.perf_counter() - start
np.testing.assert_allclose(values, {expected})
print(seconds)
"""


def first_result(name):
    expected = getattr(ge, name)(NOISE.samples(1, 2048)[0])  # which fills the usual cache
    return FIRST_RESULT.format(name=name, expected=expected.tolist())


@pytest.mark.parametrize("name", ["sample_entropy", "rcmse", "cmwrsle"])
def test_first_result_with_an_empty_cache(name, fresh, target, tmp_path):
    seconds = fresh(first_result(name), NUMBA_CACHE_DIR=str(tmp_path))
    assert any(tmp_path.rglob("*.nbc")), "nothing was compiled, so the cache was not empty"
    target(seconds, "s", at_most=12)


@pytest.mark.parametrize("name", ["sample_entropy", "rcmse", "cmwrsle"])
def test_first_result_afterwards(name, fresh, target):
    target(fresh(first_result(name), rounds=3), "s", at_most=2)


INTERRUPTED = """
import signal
import numpy as np
import gpuentropy as ge
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
x = np.random.default_rng(0).standard_normal(10**7)
def call(n):
    return ge.{call}
call(40_000)
try:
    print("started", flush=True)
    while True:
        call(len(x))
except KeyboardInterrupt:
    print("stopped", flush=True)
"""
LONG_CALLS = {
    "batch": "rcmse(ge.sliding_windows(x[:n], 2048, hop=50))",
    "sample-1e7": "sample_entropy(x[:n])",
    "rcmse-1e7": "rcmse(x[:n])",
    "fuzzy-1e6": "fuzzy_entropy(x[: n // 10])",
}


@linux
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c(name, benchmark, target):
    command = [sys.executable, "-c", INTERRUPTED.format(call=LONG_CALLS[name])]

    def interrupt(child):
        start = perf_counter()
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "stopped\n"
        return perf_counter() - start

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "started\n"
            sleep(2)
            seconds = benchmark.pedantic(interrupt, (child,))
        finally:
            child.kill()
    target(seconds, "s to exit", at_most=1)
