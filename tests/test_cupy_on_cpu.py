"""The simulated cards catch the mistakes that they are there to catch."""

import numpy as np
import pytest

pytestmark = [pytest.mark.usefixtures("cards"), pytest.mark.filterwarnings("ignore::FutureWarning")]


@pytest.fixture
def jit():
    return pytest.importorskip("cupyx.jit")


def test_a_stream_works_only_for_those_who_wait(cupy):
    x = cupy.zeros(4)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x += 1
        added = stream.record()
        x += 1
    assert x.tolist() == [0] * 4
    cupy.cuda.get_current_stream().wait_event(added)
    assert x.tolist() == [1] * 4
    stream.synchronize()
    assert x.tolist() == [2] * 4


def test_the_default_stream_waits_for_a_blocking_one(cupy):
    with cupy.cuda.Stream():
        x = cupy.ones(4)
    assert x.tolist() == [1] * 4


def test_pinned_memory_is_read_late(cupy):
    host, x = pytest.importorskip("cupyx").zeros_pinned(4), cupy.empty(4)
    x.set(host, stream=cupy.cuda.get_current_stream())
    host[:] = 7
    assert x.tolist() == [7] * 4


@pytest.mark.parametrize(("index", "shared"), [(-1, 0), (4, 0), (0, 2)])
def test_an_index_out_of_range_is_raised(cupy, jit, index, shared):
    @jit.rawkernel()
    def store(x, index, shared):
        held = jit.shared_memory(np.float64, 2)
        jit.syncthreads()
        x[index] = held[shared]

    store((1,), (32,), (cupy.zeros(4), index, shared))
    with pytest.raises(RuntimeError, match=f"store: thread 31 used index {index + shared}"):
        cupy.cuda.Device().synchronize()


def test_another_card_s_memory_is_refused(cupy, jit):
    @jit.rawkernel()
    def clear(x):
        x[0] = 0

    with cupy.cuda.Device(1):
        x = cupy.ones(1)
    clear((1,), (1,), (x,))
    with pytest.raises(RuntimeError, match=r"cards \{0, 1\}"):
        cupy.zeros(1).get()


@pytest.mark.parametrize("waits", [True, False])
def test_a_missing_barrier_shows(cupy, jit, waits):
    @jit.rawkernel()
    def reverse(x):
        held = jit.shared_memory(np.int64, 64)
        held[jit.threadIdx.x] = x[jit.threadIdx.x]
        if waits:
            jit.syncthreads()
        x[jit.threadIdx.x] = held[63 - jit.threadIdx.x]

    reverse((1,), (64,), (x := cupy.arange(64),))
    assert (x.tolist() == list(range(64))[::-1]) == waits
