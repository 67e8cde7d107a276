"""The estimators' limits of time and memory."""

import subprocess
import sys
from time import perf_counter, process_time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import gpuentropy as ge
from gpuentropy.estimators import EntropyFeatures, HierarchicalPrototypeClassifier


def time_ratio(benchmark, ours, theirs, rounds=7, clock=perf_counter):
    """The ratio of the fastest runs, taken in turns so that both meet the same load."""
    seconds = {ours: [], theirs: []}

    def run(function):
        start = clock()
        function()
        seconds[function].append(clock() - start)

    benchmark.pedantic(run, (ours,), setup=lambda: run(theirs), rounds=rounds)
    ratio = benchmark.extra_info["ratio"] = min(seconds[ours]) / min(seconds[theirs])
    return ratio


# Exhaustive prediction is one nearest-neighbour search; top-down needs one at each fork of a tree.
@pytest.mark.parametrize(("search", "most"), [("exhaustive", 1.5), ("top-down", 10)])
@pytest.mark.parametrize(
    ("training_rows", "width"), [(100, 5), (400, 5), (20_000, 5), (100, 30), (2000, 30)]
)
def test_predicting_against_nearest_neighbour(benchmark, training_rows, width, search, most):
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=training_rows + 100_000)
    X = rng.normal(size=(10, width))[y] + 0.3 * rng.normal(size=(len(y), width))
    training, unseen = (X[:training_rows], y[:training_rows]), X[training_rows:]
    ours = HierarchicalPrototypeClassifier(search=search).fit(*training)
    theirs = KNeighborsClassifier(1).fit(*training)

    predicted = ours.predict(unseen)
    assert_array_equal(predicted[:2000], ours.decision_function(unseen[:2000]).argmax(axis=1))
    assert np.mean(predicted == y[training_rows:]) > 0.85
    calls = lambda: ours.predict(unseen), lambda: theirs.predict(unseen)
    with threadpool_limits(1):  # threads that wait for each other would count as CPU time
        assert time_ratio(benchmark, *calls, clock=process_time) <= most


@pytest.mark.parametrize("name", ["rcmse", "cmwrsle"])
def test_entropy_features_cost_little_more_than_the_measure(benchmark, name):
    windows, measure = np.random.default_rng(0).normal(size=(500, 2048)), getattr(ge, name)
    entropy = EntropyFeatures(name, backend="numpy")
    assert_array_equal(entropy.fit_transform(windows), measure(windows))
    ratio = time_ratio(benchmark, lambda: entropy.fit_transform(windows), lambda: measure(windows))
    assert ratio <= 1.1


FIT_EMBEDDING = """
import re
from pathlib import Path
import numpy as np
from gpuentropy.estimators import NeighborhoodPreservingEmbedding

X = np.random.default_rng(0).normal(size=(50_000, 30))
embedded = NeighborhoodPreservingEmbedding().fit_transform(X)
np.testing.assert_allclose(embedded.T @ embedded, np.eye(5), atol=1e-9)
print(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's peak memory from /proc")
def test_embedding_50_000_rows_takes_under_500_mb(benchmark):
    command = [sys.executable, "-c", FIT_EMBEDDING]
    kibibytes = int(benchmark.pedantic(subprocess.check_output, (command,), rounds=1))
    benchmark.extra_info["peak_mb"] = kibibytes * 1024 / 1e6
    assert benchmark.extra_info["peak_mb"] < 500
