"""Threads, fork, Ctrl-C, imports and the kernel cache."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.core import settings, threads

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run(script, **environment):
    command = [sys.executable, "-c", script]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_import_loads_nothing_heavy():
    loaded = run("import sys, gpuentropy; print(*sys.modules)").split()
    assert not {"numba", "cupy", "jax", "pandas", "sklearn", "scipy", "matplotlib"} & set(loaded)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[jax\]"'):
        ge.differentiable(ge.sample_entropy)


def test_calls_from_python_threads():
    batches = noise(8, 16, 1200)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(ge.rcmse, batches))
    with ge.use_threads(1):
        assert_array_equal(results, ge.rcmse(batches))


def test_threads_do_not_change_rounding():
    x = noise(9000)
    with ge.use_threads(1):
        alone = ge.fuzzy_entropy(x), ge.cmwrsle(x.repeat(4))
    with ge.use_threads(3):
        assert ge.fuzzy_entropy(x) == alone[0]
        assert_array_equal(ge.cmwrsle(x.repeat(4)), alone[1])


@pytest.mark.parametrize("count", [1, 3])
def test_use_threads_sets_how_many_work_at_once(count):
    together, workers = threading.Barrier(count, timeout=30), set()

    def work(_):
        workers.add(threading.get_ident())
        together.wait()
        threads.for_each(lambda _: workers.add(threading.get_ident()), range(4))

    with ge.use_threads(count):
        threads.for_each(work, range(4 * count))
    assert len(workers) == count
    assert settings.current() == settings.Settings()


def test_a_cheap_batch_starts_no_thread_even_if_it_is_cut_up(monkeypatch):
    monkeypatch.setattr(threads, "ThreadPoolExecutor", None)
    x = noise(140, 2048)
    with ge.use_threads(8):
        assert_array_equal(ge.permutation_entropy(x), [ge.permutation_entropy(row) for row in x])


def test_a_failing_task_is_raised():
    with ge.use_threads(3), pytest.raises(ZeroDivisionError):
        threads.for_each(lambda task: 1 / (task - 500), range(1000))


@posix
def test_calls_after_fork():
    script = """
import multiprocessing, numpy as np, gpuentropy as ge
x = np.random.default_rng(0).normal(size=(2, 16, 1200))
with ge.use_threads(2):
    before = ge.rcmse(x)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(np.array_equal(pool.map(ge.rcmse, x), before))
"""
    assert run(script) == "True"


@posix
def test_ctrl_c_stops_long_calls():
    """Each call would take many minutes, so the script ends in time only if they all stop."""
    script = """
import os, signal, threading, numpy as np, gpuentropy as ge
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=3_000_000)
ge.sample_entropy(x[:40_000], r=3), ge.fuzzy_entropy(x[:99]), ge.rcmse(x[:2048])
calls = [
    lambda: ge.mse(x, r=3),
    lambda: ge.fuzzy_entropy(x),
    lambda: ge.rcmse(ge.sliding_windows(x, 2048, hop=1)),
    lambda: ge.use_kernels(False)(ge.wmse)(x.reshape(6, -1)),
]
with ge.use_threads(2):
    for call in calls:
        threading.Timer(0.7, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            call()
        except KeyboardInterrupt:
            print("stopped")
"""
    assert run(script).split() == ["stopped"] * 4


def test_a_read_only_install():
    """No permission stops root, so every attempt to write a cache is made to fail instead."""
    script = """
import tempfile
def refuse(*_, **__):
    print("refused")
    raise PermissionError
tempfile.TemporaryFile = refuse
import gpuentropy as ge
print(ge.multiscale_statistics([3, -3, 3, -3], scales=1)[0, 1])
"""
    *attempts, value = run(script).split()
    assert attempts
    assert value == "3.0"


@pytest.mark.slow
def test_a_kind_of_scale_is_known_to_the_first_call():
    script = "import gpuentropy as ge; ge.multiscale(ge.rms, range(99), scales=2, coarse='std')"
    subprocess.run([sys.executable, "-c", script], check=True)
