"""Large batches and overlapping views are cut up inside the library."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.backends.pieces import cut


@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (3, 5), (2, 1, 9, 2)])
@pytest.mark.parametrize("most", [1, 4, 10, 1000])
def test_pieces_cover_a_batch_once(shape, most):
    covered = np.zeros(shape, int)
    for index in cut(shape, most):
        assert covered[index].size <= most
        covered[index] += 1
    assert (covered == 1).all()


@pytest.mark.parametrize("library", ["numpy", "cupy"])
def test_pieces_of_a_view_with_its_own_thresholds(library, monkeypatch):
    x, r = noise(2, 100), np.linspace(0.3, 1, 7)
    windows = ge.sliding_windows(x, 30, hop=11)
    expected = [
        [ge.match_counts(w, r=size) for w, size in zip(row, r, strict=True)] for row in windows
    ]
    name, three_rows = {"numpy": ("_limits", (3, 1e-3)), "cupy": ("_most_rows", 3)}[library]
    monkeypatch.setattr(f"gpuentropy.backends.{library}.{name}", lambda *_: three_rows)
    xp = pytest.importorskip(library)
    counts = ge.match_counts(ge.sliding_windows(xp.asarray(x), 30, hop=11), r=r)
    assert_array_equal(np.stack([count.tolist() for count in counts], axis=-1), expected)


def test_a_view_past_2_to_the_31_elements():
    """Only the last three rows are free of gaps."""
    length, rows = 2**15, 2**16 + 2**11
    x = np.zeros(length + rows - 1, np.float32)
    x[: rows - 3] = np.nan
    x[rows - 3 :] = noise(length + 2)
    windows = ge.sliding_windows(x, length, hop=1)
    assert windows.size > 2**31
    values = ge.permutation_entropy(windows)
    assert np.isnan(values[:-3]).all()
    assert_allclose(values[-3:], [ge.permutation_entropy(w) for w in windows[-3:]])
    assert np.isfinite(values[-3:]).all()


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "measure", [ge.wrcmse, ge.approximate_entropy, ge.fuzzy_entropy, ge.cmwrsle]
)
def test_kernels_keep_no_memory(measure):
    x = noise(8, 1000)
    measure(x)
    tracemalloc.start()
    for _ in range(10):
        measure(x)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < x.nbytes


def test_an_overlapping_view_is_not_copied():
    windows = ge.sliding_windows(noise(2, 12_000), 2048, hop=1)
    ge.permutation_entropy(windows[0, :2])
    with ge.use_threads(2):
        assert peak_bytes(lambda: ge.permutation_entropy(windows)) < windows.nbytes / 20


@pytest.mark.parametrize(
    "measure",
    [
        ge.sample_entropy,
        ge.approximate_entropy,
        ge.fuzzy_entropy,
        lambda x: ge.slope_entropy(x, m=12),
    ],
)
def test_array_operations_need_linear_memory(measure):
    x = noise(4000)
    with ge.use_kernels(False):
        assert peak_bytes(lambda: measure(x)) < x.size**2 / 2
