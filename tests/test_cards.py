"""CuPy arrays on any card and stream, and from many threads at once."""

import json
import subprocess
from functools import partial

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import PYTHON_WITH_CUPY
from numpy.testing import assert_allclose
from signals import noise

import gpuentropy as ge
from gpuentropy.core.arrays import on_host
from gpuentropy.core.measure import MEASURES
from gpuentropy.estimators import EntropyFeatures

X = noise(3, 2, 160)
CALLS = {
    **{
        name: partial(lambda pair, x: pair(x, x[0]), each.function)
        if each.takes == "pair"
        else each.function
        for name, each in MEASURES.items()
        if each.is_built_in and each.takes != "image"
    },
    **{
        name: partial(lambda of_image, x: of_image(x.reshape(3, 20, 16)), each.function)
        for name, each in MEASURES.items()
        if each.takes == "image"
    },
    "hierarchical": partial(ge.hierarchical, ge.rms),
    "match_counts": lambda x: ge.match_counts(x).length_m,
    "slope_counts": ge.slope_counts,
    "cross_match_counts": lambda x: ge.cross_match_counts(x, X[0]).length_m,
    "coarse_grain": partial(ge.coarse_grain, scale=3),
    "sliding_windows": partial(ge.sliding_windows, window=50, hop=20),
    "multiscale": partial(ge.multiscale, lambda x, axis: x.std(axis), scales=2, rescale=True),
    "extract": lambda x: ge.extract(x[:, 0], "sample_entropy", axis=1).sample_entropy.to_numpy(),
    "refusing gaps": partial(ge.sample_entropy, nan_policy="raise", axis=2),
    "xarray": lambda x: ge.wrcmse(xr.DataArray(x), scales=2).data,
    "the estimator": lambda x: EntropyFeatures("slope_entropy").fit_transform(x[:, ::-1]),
}


@pytest.fixture
def on_second_card(cupy):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("there is only one card")

    def send(x):
        with cupy.cuda.Device(1):
            return cupy.asarray(x)

    return send


def test_every_public_function_is_tried():
    not_of_arrays = {
        "STATISTICS",
        "MatchCounts",
        "Stream",
        "differentiable",
        "use_kernels",
        "use_threads",
    }
    assert set(ge.__all__) - not_of_arrays <= set(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_a_card_that_is_not_the_current_one(cupy, on_second_card, name):
    result = CALLS[name](on_second_card(X))
    assert type(result) is np.ndarray or result.device.id == 1
    assert cupy.cuda.Device().id == 0
    assert_allclose(on_host(result), CALLS[name](X), atol=1e-12)


@pytest.mark.parametrize("signal", ["host", "first", "second"])
def test_inputs_on_different_cards(cupy, on_second_card, signal):
    x = {"host": np.asarray, "first": cupy.asarray, "second": on_second_card}[signal](X)
    r = np.array([0.3, 0.6])
    for send in (cupy.asarray, on_second_card):
        assert_allclose(on_host(ge.sample_entropy(x, r=send(r))), ge.sample_entropy(X, r=r))
        values = ge.cross_sample_entropy(x, send(X[0]))
        assert_allclose(on_host(values), ge.cross_sample_entropy(X, X[0]))
        values = ge.wrcmse(x, scales=2, weights={"rms": send(2.0), "kurtosis": 1})
        assert_allclose(on_host(values), ge.wrcmse(X, scales=2, weights={"rms": 2, "kurtosis": 1}))


def test_thresholds_of_different_libraries(cupy):
    delta, gamma = np.array([0.125, 0.25]), np.array([0.5, 1.0])
    expected = ge.slope_entropy(X, delta=delta, gamma=gamma)
    for one, other in [(np, cupy), (cupy, np), (cupy, jnp), (jnp, cupy)]:
        sizes = {"delta": one.asarray(delta), "gamma": other.asarray(gamma)}
        assert_allclose(ge.slope_entropy(cupy.asarray(X), **sizes).get(), expected)
        narrow = {name: size.astype(np.float32) for name, size in sizes.items()}
        assert_allclose(ge.slope_entropy(jnp.asarray(X), **narrow), expected, rtol=1e-5)
        with pytest.raises(ValueError, match="delta must be at most gamma"):
            ge.slope_entropy(X, delta=sizes["gamma"], gamma=sizes["delta"])


@pytest.mark.parametrize("name", ["wrcmse", "cmwrsle"])
def test_all_the_work_is_on_the_current_stream(cupy, name):
    for _ in range(2):  # the second stream uses what the first one sent
        with cupy.cuda.Stream(non_blocking=True):
            values = CALLS[name](cupy.asarray(X) + 0, scales=13).get()
        assert_allclose(values, CALLS[name](X, scales=13))


def in_a_fresh_process(script, *arguments):
    command = [*PYTHON_WITH_CUPY, "-c", script, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


THREADS_AT_ONCE = """
import collections, concurrent.futures, json, sys, threading, time
import numpy as np, cupy, gpuentropy as ge

transpiled, inside, together = collections.Counter(), [], threading.Barrier(4)

def watch(frame, event, _):
    if frame.f_code.co_name == "transpile" and event == "call":
        assert not inside, "two threads are transpiling"
        inside.append(frame)
        transpiled[frame.f_locals["func"].__name__] += 1
        time.sleep(0.01)
    elif frame.f_code.co_name == "transpile" and event == "return":
        inside.pop()

def run(x):
    sys.setprofile(watch)
    together.wait()
    return ge.extract(x, ["rcmse", "cmwrsle"], backend="cupy")

x = np.random.default_rng(0).normal(size=2048)
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    threading.setprofile(watch)
    first, *others = pool.map(run, [x] * 4)
assert all(first.equals(other) for other in others)
print(json.dumps(transpiled))
"""


def test_threads_that_start_at_once_compile_each_kernel_once(cupy):
    transpiled = json.loads(in_a_fresh_process(THREADS_AT_ONCE))
    assert {"count_tiles", "count_strip", "fill_segment"} <= transpiled.keys()
    assert set(transpiled.values()) == {1}


COMMAND = """
import sys
from gpuentropy.cli import main
from gpuentropy.executors.accelerator import Accelerator
Accelerator.most_samples = 4 * 2048
sys.exit(main(["extract", *sys.argv[1:]]))
"""


def test_the_command_fills_every_lane_of_a_fresh_process(cupy, tmp_path):
    np.save(tmp_path / "x.npy", x := noise(2048 + 47))
    job = "--window 2048 --hop 1 -f rcmse --backend cupy -o".split()
    in_a_fresh_process(COMMAND, tmp_path / "x.npy", *job, tmp_path / "o.parquet")
    expected = ge.rcmse(ge.sliding_windows(x, 2048, hop=1))
    assert_allclose(pd.read_parquet(tmp_path / "o.parquet").iloc[:, 3:], expected, rtol=1e-12)
