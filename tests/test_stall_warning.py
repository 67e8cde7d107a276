import numpy as np
import pytest
from scipy.signal import detrend

import gpuentropy as ge
from gpuentropy.datasets import simulate_compressor
from gpuentropy.stall import StallWarning


def rms(windows):
    return windows.std(axis=1)


def bursts(*loud_windows):
    """Twenty windows of ten samples."""
    gains = np.where(np.isin(np.arange(20), loud_windows), 100, 1)
    return np.random.default_rng(0).normal(size=200) * np.repeat(gains, 10)


@pytest.fixture
def warning():
    stages = np.repeat(["normal", "inception"], 100)
    return StallWarning(rms, window=10, hop=10).fit([bursts(*range(10, 20))], [stages])


@pytest.mark.slow
def test_unseen_runs_are_warned_of_early_and_not_falsely():
    seen = [simulate_compressor(seed=seed) for seed in range(1000, 1005)]
    warning = StallWarning().fit([run.measured for run in seen], [run.stage for run in seen])
    unseen = [simulate_compressor(seed=seed) for seed in range(5)]
    alarms = np.array([run.time[warning.watch(run.measured).first_alarm] for run in unseen])
    assert alarms.min() >= 2000
    assert np.median([run.stall_time for run in unseen] - alarms) >= 65


def test_the_alarm_needs_three_in_a_row_and_sounds_at_the_last(warning):
    watch = warning.watch(bursts(0, 1, 4, 5, 8, 9, 10, 11))
    assert np.flatnonzero(watch.alarms).tolist() == [10, 11]
    assert watch.first_alarm == 109
    assert warning.watch(bursts(3, 4)).first_alarm is None


def test_later_samples_do_not_change_a_verdict(warning):
    signal = bursts(5, 6, 7, 8, 15, 16, 17)
    whole = warning.watch(signal)
    for count, end in enumerate(whole.ends, start=1):
        for part, all_of_it in zip(warning.watch(signal[: end + 1]), whole, strict=True):
            np.testing.assert_allclose(part, all_of_it[:count], rtol=1e-12)


def test_each_window_loses_its_own_line(warning):
    signal = bursts() + 50 * np.arange(200) + 1e4
    expected = rms(detrend(ge.sliding_windows(signal, 10)))
    np.testing.assert_allclose(warning.watch(signal).features[:, 0], expected, rtol=1e-9)


@pytest.mark.parametrize("fault", [np.nan, np.inf, 0.1])
def test_a_dead_sensor_is_no_alarm_and_spoils_nothing_later(warning, fault):
    signal = bursts(15, 16, 17)
    signal[20:80] = fault
    assert np.flatnonzero(warning.watch(signal).alarms).tolist() == [17]


@pytest.mark.parametrize("fault", [np.nan, np.inf, 0.1])
def test_a_stage_that_is_lost_to_a_dead_sensor_is_refused(fault):
    signal, stages = bursts(), np.repeat(["normal", "inception"], 100)
    signal[100:] = fault
    with pytest.raises(ValueError, match=r"'inception' has nothing to learn from.*gap"):
        StallWarning(rms, window=10, hop=10).fit([signal], [stages])


def test_bad_use_is_refused():
    untrained, stages = StallWarning(rms, window=10, hop=10), ["normal", "worn"] * 100
    with pytest.raises(ValueError, match="call fit first"):
        untrained.watch(bursts())
    with pytest.raises(ValueError, match=r"'normal'.*\['worn'\]"):
        untrained.fit([bursts()], [stages])
    with pytest.raises(ValueError, match="every sample"):
        untrained.fit([bursts()], [stages[1:]])
    with pytest.raises(ValueError, match="must be positive"):
        StallWarning(lambda windows: -rms(windows), window=10).fit([bursts()], [stages])
