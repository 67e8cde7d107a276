"""Choosing a backend and feeding it, on simulated cards where there is no GPU."""

import sys
import threading

import jax
import numpy as np
import pytest
from extracting import FEATURES, assert_same, cpu_batches
from signals import noise

import gpuentropy as ge
from gpuentropy.core import settings
from gpuentropy.core.arrays import library
from gpuentropy.executors import Work, choose_engine, compute_on_backend
from gpuentropy.executors.accelerator import Accelerator
from gpuentropy.executors.cupy import STREAMS
from gpuentropy.executors.packing import pack, split
from gpuentropy.features import compute_features, parse_features

pytestmark = pytest.mark.gpu

PARSED = parse_features(FEATURES)
X = noise(300)
VIEWS = {
    "apart": ge.sliding_windows(X, 40),
    "overlapping": ge.sliding_windows(X, 40, hop=27),
    "gapped": ge.sliding_windows(X, 40, hop=50),
    "strided": ge.sliding_windows(X[::-2], 40, hop=15),
    "backwards": ge.sliding_windows(X, 40, hop=27)[::-1],
    "transposed": X.reshape(50, 6).T,
    "repeated": np.broadcast_to(X[:40], (3, 40)),
    "big-endian integers": ge.sliding_windows((X * 99).astype(">i2"), 40, hop=27),
    "masked": ge.sliding_windows(np.ma.masked_greater(X, 2), 40, hop=27),
    "float32": ge.sliding_windows(X.astype("f4"), 40),
    "empty": np.empty((0, 40)),
}


@pytest.fixture
def large_cards(cards, monkeypatch):
    monkeypatch.setattr(cards, "multiprocessors", 10_000)
    return cards


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(Accelerator, "most_samples", 160)
    with cpu_batches(160):
        yield


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", ["numpy", "cupy", "jax"])
def test_any_view_gives_the_measure_s_values(name, view, small_batches):
    features = parse_features({"sample_entropy": {"r": 0.9}})
    expected = compute_features(features, VIEWS[view])
    values = compute_on_backend(features, VIEWS[view], name)
    assert type(values) is np.ndarray
    assert (values.dtype, values.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(values, expected, rtol=1e-6 if view == "float32" else 1e-13)


@pytest.mark.parametrize("name", ["cupy", "jax"])
def test_extract_computes_on_the_named_backend(name):
    seen = []

    def preprocess(windows):
        seen.append((library(windows), windows.dtype.name, len(windows)))
        return windows

    sources = [X[:100], X[:70].astype("f4"), X[100:230]]
    options = {"window": 40, "hop": 30}
    table = ge.extract(sources, FEATURES, backend=name, preprocess=preprocess, **options)
    assert seen == [(name, "float64", 7), (name, "float32", 2)]  # shared by sources and features
    assert table.attrs["backend"].startswith(f"{name} on")
    expected = ge.extract(sources, FEATURES, backend="numpy", **options)
    np.testing.assert_allclose(table.iloc[:, 2:], expected.iloc[:, 2:], rtol=1e-6)
    assert not jax.config.jax_enable_x64


def test_overlapping_windows_travel_as_their_samples():
    blocks = [ge.sliding_windows(X[:100], 40, hop=1), ge.sliding_windows(X[::2], 40, hop=10)]
    for chosen, size in [(blocks[:1], 100), (blocks, 250)]:
        packed = pack(chosen, None)
        assert packed.samples.size == size
        np.testing.assert_array_equal(packed.windows(), np.concatenate(chosen))
    for rows in range(74):
        head, tail = split(blocks, rows)
        assert sum(map(len, head)) == rows
        np.testing.assert_array_equal(np.concatenate([*head, *tail]), np.concatenate(blocks))


def test_samples_cross_once_from_pinned_memory(cupy, monkeypatch):
    copied, copy, runtime = [], cupy.ndarray.set, cupy.cuda.runtime

    def watched(array, host, stream=None):
        copied.append((host.nbytes, runtime.pointerGetAttributes(host.ctypes.data).type))
        copy(array, host, stream)

    monkeypatch.setattr(cupy.ndarray, "set", watched)
    ge.extract((X[:100] * 99).astype("i2"), FEATURES, window=40, hop=10, backend="cupy")
    assert copied == [(200, runtime.memoryTypeHost)]


def test_every_stream_of_every_gpu_works_at_once(cards, small_batches):
    lanes, seen = 2 * STREAMS, []
    together = threading.Barrier(lanes)

    def preprocess(windows):
        seen.append((windows.device.id, settings.current()))
        if len(seen) > 1:  # the first batch goes alone
            together.wait(timeout=30)
        return windows

    x = noise((2 * lanes + 1) * 160)
    with ge.use_kernels(False), ge.use_threads(1):
        table = ge.extract(x, "sample_entropy", window=40, backend="cupy", preprocess=preprocess)
        assert_same(table, ge.extract(x, "sample_entropy", window=40, backend="numpy"))
    assert sorted(seen[1:]) == [(k, (False, 1)) for k in range(2) for _ in range(2 * STREAMS)]
    assert table.attrs["backend"] == "cupy on 2 x simulated card"


@pytest.mark.parametrize("name", ["cupy", "jax"])
def test_a_batch_that_does_not_fit_is_halved(name, cupy):
    tried, room = [], 3

    def preprocess(windows):
        tried.append(len(windows))
        if len(windows) <= room:
            return windows
        if name == "jax":
            raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")
        raise cupy.cuda.memory.OutOfMemoryError(1, 1)

    sources, options = [X[:130], X[50:]], {"window": 40, "hop": 30}
    table = ge.extract(sources, "sample_entropy", backend=name, preprocess=preprocess, **options)
    assert tried == [12, 6, 3, 3, 3, 3]
    expected = ge.extract(sources, "sample_entropy", backend="numpy", **options)
    np.testing.assert_allclose(table.sample_entropy, expected.sample_entropy, rtol=1e-13)
    room = 0
    with pytest.raises(MemoryError, match="one window of 40 samples"):
        ge.extract(sources, "sample_entropy", backend=name, preprocess=preprocess, **options)


def test_a_window_that_needs_the_whole_device_gets_it(cupy, small_batches):
    crowded, calls = threading.Barrier(2), []

    def preprocess(windows):
        calls.append(len(windows))
        if len(calls) in (2, 3):  # the first batch goes alone
            crowded.wait(timeout=30)
            raise cupy.cuda.memory.OutOfMemoryError(1, 1)
        return windows

    table = ge.extract(X, "sample_entropy", window=100, backend="cupy", preprocess=preprocess)
    np.testing.assert_allclose(table.sample_entropy, ge.sample_entropy(X.reshape(3, -1)))


def test_auto_takes_the_gpu_only_when_it_repays(large_cards, monkeypatch):
    def taken(seconds, **work):
        return choose_engine("auto", Work(PARSED, **work), seconds).description

    assert taken(1e6).startswith("cupy")
    assert taken(1e6, preprocess=lambda x: x - x.mean(axis=1, keepdims=True)).startswith("cupy")
    assert "does not take CuPy arrays" in taken(1e6, preprocess=np.asarray)
    assert "job is too small" in taken(1e-3)
    monkeypatch.setattr(large_cards, "multiprocessors", 2)
    with ge.use_threads(64):
        assert "GPU is too small" in taken(1e6)


def test_auto_counts_the_time_to_compile(large_cards, monkeypatch, tmp_path):
    def taken(seconds, name):
        with ge.use_threads(1):
            return choose_engine("auto", Work(parse_features(name)), seconds).description[:4]

    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    assert [taken(5, "rcmse"), taken(9, "rcmse")] == ["nump", "cupy"]
    ge.extract(X, "rcmse", backend="cupy")
    assert [taken(1, "rcmse"), taken(1, "mse")] == ["cupy", "nump"]
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path / "cannot/be/written"))
    ge.extract(X, "rcmse", backend="cupy")
    assert taken(1, "rcmse") == "nump"


def test_a_named_backend_never_falls_back(cupy, monkeypatch):
    def no_driver():
        raise cupy.cuda.runtime.CUDARuntimeError(35)

    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceCount", no_driver)
    with pytest.raises(RuntimeError, match="no working GPU: cudaErrorInsufficientDriver"):
        ge.extract("no such file.npy", FEATURES, backend="cupy")
    assert "no working GPU" in choose_engine("auto", Work(PARSED), 1e6).description

    for name in ("cupy", "jax"):
        monkeypatch.setitem(sys.modules, name, None)
        with pytest.raises(ModuleNotFoundError, match="pip install"):
            compute_on_backend(PARSED, VIEWS["apart"], name)
    assert "CuPy is not installed" in choose_engine("auto", Work(PARSED), 1e6).description
