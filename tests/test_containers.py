"""Dask, xarray and PyTorch input."""

from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise

import gpuentropy as ge

X = noise(4, 90, 3)
MEASURES = {
    "sample": partial(ge.sample_entropy, r=0.5),
    "counts": lambda x, **options: ge.match_counts(x, **options).length_m,
    "histogram": ge.slope_counts,
    "cross": lambda x, **options: ge.cross_sample_entropy(x, x[:, :50], r=0.5, **options),
    "wrcmse": partial(ge.wrcmse, scales=[3, 1], r=0.5, weights={"rms": 1, "kurtosis": 1}),
    "statistics": partial(ge.multiscale_statistics, scales=2),
    "coarse": partial(ge.coarse_grain, scale=4),
    "windows": partial(ge.sliding_windows, window=20, hop=7),
}
every_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)


def never(*_, **__):
    raise AssertionError("a Dask array was computed early")


@every_measure
def test_dask_arrays_stay_lazy(measure):
    with dask.config.set(scheduler=never):
        lazy = measure(da.from_array(X, chunks=(3, 40, 2)), axis=1)
    expected = measure(X, axis=1)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_allclose(lazy.compute(), expected)


def test_dask_thresholds_stay_lazy_and_are_checked_when_computed():
    x = da.from_array(X[..., 0], chunks=(2, -1))
    with dask.config.set(scheduler=never):
        good, bad = (ge.sample_entropy(x, tolerance=k * x.std(axis=1)) for k in (0.5, -1))
    assert_allclose(good.compute(), ge.sample_entropy(X[..., 0], r=0.5))
    with pytest.raises(ValueError, match="0 or more"):
        bad.compute()


def test_dask_batches_and_thresholds_broadcast_across_unlike_chunks():
    x, y, r = X[:, None, :, 0], X[:3, :50, 1], np.array([0.4, 0.6])[:, None, None]
    lazy = ge.cross_sample_entropy(da.from_array(x, (3, 1, 40)), da.from_array(y, 2), r=r)
    assert_allclose(lazy.compute(), ge.cross_sample_entropy(x, y, r=r))
    one = ge.sample_entropy(da.from_array(y[0], 20), r=np.array([0.4, 0.6]))
    assert_allclose(one.compute(), ge.sample_entropy(y[0], r=[0.4, 0.6]))
    alone = ge.sample_entropy(da.from_array(y[0]), r=0.5)
    assert alone.compute() == ge.sample_entropy(y[0], r=0.5)


def labelled(x):
    coords = {"sensor": list("abcd"), "t": np.arange(90) / 10, "run": [7, 8, 9]}
    return xr.DataArray(x, coords, ("sensor", "t", "run"), attrs={"units": "m/s"})


@every_measure
def test_xarray_keeps_its_labels(measure):
    result = measure(labelled(X), axis="t")
    assert result.dims[:2] == ("sensor", "run")
    assert result.run.values.tolist() == [7, 8, 9]
    assert set(result.coords) <= set(result.dims)
    assert_allclose(result, measure(X, axis=1))


def test_xarray_labels_the_new_axes_and_aligns_thresholds():
    x = labelled(da.from_array(X, chunks=2))
    with dask.config.set(scheduler=never):
        statistics = ge.multiscale_statistics(x, scales=[4, 2], axis="t")
        values = ge.sample_entropy(x, r=xr.DataArray([0.3, 0.4, 0.5, 0.6], dims="sensor"), axis=1)
    rms = statistics.sel(sensor="b", run=9, scale=2, statistic="rms")
    assert_allclose(rms, ge.multiscale_statistics(X[1, :, 2], scales=[2])[0, 1])
    assert_allclose(values.sel(sensor="c"), ge.sample_entropy(X[2], r=0.5, axis=0))
    with pytest.raises(ValueError, match="'time' is not one of"):
        ge.sample_entropy(x, axis="time")


@every_measure
def test_torch_tensors(measure):
    torch = pytest.importorskip("torch")
    result = measure(torch.from_numpy(X), axis=1)
    assert isinstance(result, torch.Tensor)
    assert_allclose(result, measure(X, axis=1))


def test_a_dimension_named_time_is_time():
    labelled = xr.DataArray(X[0], dims=("time", "channel"))
    assert_array_equal(ge.sample_entropy(labelled), ge.sample_entropy(X[0], axis=0))
    assert ge.sliding_windows(labelled, 10).dims == ("channel", "window", "time")


def test_torch_shares_its_memory_and_refuses_gradients(monkeypatch):
    torch = pytest.importorskip("torch")
    from gpuentropy.backends import numpy

    seen, real = [], numpy.run

    def run(job, signals, parameters):
        seen.extend([signals[0], real(job, signals, parameters)])
        return seen[-1]

    monkeypatch.setattr(numpy, "run", run)
    x = torch.from_numpy(X[0].T).float()
    result = ge.sample_entropy(x)
    assert [array.ctypes.data for array in seen] == [x.data_ptr(), result.data_ptr()]
    assert_array_equal(ge.sample_entropy(x[0]), result[0])
    with pytest.raises(TypeError, match="detach"):
        ge.sample_entropy(x.requires_grad_())
