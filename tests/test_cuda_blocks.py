"""Kernels in which a block's threads share out one series, against array code on the host."""

from functools import partial

import definitions
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from signals import awkward, noise, with_gaps

import gpuentropy as ge

MEASURES = {
    "prepare_row": partial(ge.slope_entropy, weighted=True),
    "moments": partial(ge.multiscale_statistics, scales=[1, 2]),
    "sum_vectors": ge.hjorth_parameters,
    "fill_squares": ge.detrended_fluctuation,
    "count_phrases": partial(ge.lempel_ziv_complexity, mapping="rank", classes=3),
}


@pytest.mark.parametrize("policy", ["propagate", "omit"])
@pytest.mark.parametrize("warps", [1, 3])
@pytest.mark.parametrize("kernel", MEASURES)
def test_awkward_rows_with_and_without_gaps(kernel, warps, policy, cupy, cuda_limits):
    launched = cuda_limits("launch", THREAD_SAMPLES=1, MOST_THREADS=32 * warps)
    whole = awkward(211, seed=warps)
    x = np.concatenate([whole, with_gaps(whole), whole[:2]])
    x[-2, :110] = x[-1] = np.nan  # no thread's first sample is there
    measure = partial(MEASURES[kernel], nan_policy=policy)
    found = measure(cupy.asarray(x)).get()
    with ge.use_kernels(False):
        assert_allclose(found, measure(x), rtol=1e-7, atol=1e-9)
    assert np.isfinite(found[0]).all()
    blocks = {call.args[0].function.__name__: call.kwargs["block"] for call in launched}
    assert blocks[kernel] == 32 * warps


@pytest.mark.parametrize("longest", [0, 1000], ids=["on the host", "on the card"])
@pytest.mark.parametrize("seed", range(4))
def test_phrases_of_texts_that_repeat(seed, longest, cupy, monkeypatch):
    monkeypatch.setattr("gpuentropy.kernels.cuda.loops.phrases.LONGEST", longest)
    rng = np.random.default_rng(seed)
    length = rng.integers(2, 700)
    x = np.array([np.resize(noise(period, seed=seed), length) for period in (1, 2, 7, 90, 700)])
    x[:, rng.integers(length, size=seed)] *= -1
    with ge.use_threads(2):
        found = ge.lempel_ziv_complexity(cupy.asarray(x)).get()
    assert_array_equal(found, list(map(definitions.lempel_ziv_complexity, x)))
