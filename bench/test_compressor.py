"""The compressor paper's results over many seeds, and the speed of what produces them."""

import timeit
from functools import partial

import numpy as np
import pytest

import gpuentropy as ge
from gpuentropy.datasets import simulate_compressor, white_noise
from gpuentropy.estimators import WeightedRCMSE
from gpuentropy.stall import StallWarning


@pytest.fixture(scope="module")
def runs():
    return [simulate_compressor(seed=seed) for seed in range(30)]


def test_a_run_takes_under_a_second(benchmark, runs):
    stalls = [run.stall_time for run in runs]
    assert 2900 <= min(stalls) <= max(stalls) <= 2917
    benchmark.extra_info["stalls"] = [min(stalls), max(stalls)]
    benchmark.pedantic(partial(simulate_compressor, seed=0), rounds=3)
    assert benchmark.stats["min"] < 1


def test_rms_ranks_first(benchmark, runs):
    def fit(run):
        return WeightedRCMSE(r=0.25, random_state=0).fit(*run.samples())

    fitted = [fit(run) for run in runs[:10]]
    assert [each.weights_ for each in fitted] == [{"rms": 1}] * 10
    ranked = np.sort([list(each.importances_.values()) for each in fitted])
    benchmark.extra_info["rms"] = [ranked[:, -1].min(), ranked[:, -1].max()]
    benchmark.extra_info["best of the others"] = ranked[:, -2].max()
    benchmark.pedantic(fit, [runs[0]])


def test_fitting_does_not_slow_with_more_windows(benchmark):
    windows, labels = white_noise((20_000, 400), seed=0), np.arange(20_000) % 2
    windows[labels == 1] *= 2
    entropy = WeightedRCMSE(random_state=0)
    assert entropy.fit(windows[:200], labels[:200]).weights_ == {"rms": 1}
    few = min(timeit.repeat(lambda: entropy.fit(windows[:200], labels[:200]), number=1, repeat=2))
    assert benchmark.pedantic(entropy.fit, [windows, labels], rounds=2).weights_ == {"rms": 1}
    benchmark.extra_info["100 times the windows take"] = ratio = benchmark.stats["min"] / few
    assert ratio < 3


@pytest.mark.parametrize("noise", [0.2, 0.3, 0.4])
def test_inception_is_above_normal_at_every_scale(benchmark, noise):
    def ratios(seed):
        recordings, labels = simulate_compressor(seed=seed, noise=noise).samples()
        values = np.array([ge.wrcmse(recording, r=0.25) for recording in recordings])
        return values[labels == "inception"].mean(axis=0) / values[labels == "normal"].mean(axis=0)

    least = benchmark.pedantic(lambda: np.min([ratios(seed) for seed in range(10)]))
    benchmark.extra_info["least ratio"] = least
    assert least > 1


@pytest.mark.parametrize(
    "feature", [partial(ge.wrcmse, r=0.25), partial(np.std, axis=-1)], ids=["wrcmse", "rms"]
)
def test_the_warning_is_early_and_never_false(benchmark, runs, feature):
    seen = [simulate_compressor(seed=seed) for seed in range(1000, 1010)]
    warning = StallWarning(feature).fit([run.measured for run in seen], [run.stage for run in seen])
    alarms = np.array([run.time[warning.watch(run.measured).first_alarm] for run in runs])
    leads = [run.stall_time for run in runs] - alarms
    benchmark.extra_info.update(median=np.median(leads), least=leads.min(), earliest=alarms.min())
    assert np.median(leads) >= 65
    assert alarms.min() >= 2000
    benchmark.pedantic(warning.watch, [runs[0].measured], rounds=3)
