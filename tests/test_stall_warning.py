import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import detrend
from streaming import ARRAYS, assert_same_verdicts, cut_up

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
    for count, end in enumerate(whole.ends[2:], start=3):
        part = warning.watch(signal[: end + 1])
        for name in ARRAYS:
            assert_array_equal(getattr(part, name), getattr(whole, name)[:count])


@pytest.mark.parametrize("most", [1, 10, 45])
def test_pushes_give_the_verdicts_of_watch(warning, most):
    signal = bursts(5, 6, 7, 8, 15, 16, 17)
    signal[112] = np.nan
    assert_same_verdicts(map(warning.push, cut_up(signal, most)), warning.watch(signal))


def test_it_pickles_in_the_middle_of_a_streak(warning):
    signal = bursts(5, 6, 7)
    before = warning.push(signal[:75])
    after = pickle.loads(pickle.dumps(warning)).push(signal[75:])
    assert after.first_alarm == 79
    assert_same_verdicts([before, after], warning.watch(signal))


def test_a_score_is_the_least_decision_value_of_its_streak(warning):
    watch = warning.watch(bursts(5, 6, 7, 8, 15))
    values = [-1, -1, *warning.classifier_.decision_function(np.log(watch.features))]
    np.testing.assert_allclose(watch.scores, [min(values[k : k + 3]) for k in range(20)])
    assert_array_equal(watch.alarms, watch.scores > 0)


def test_a_signal_too_short_for_a_streak_is_sent_to_push(warning):
    with pytest.raises(ValueError, match=r"29 samples.*3 windows, which take 30.*push"):
        warning.watch(bursts()[:29])
    warning.streak = 1
    assert warning.watch(bursts(0)[:10]).alarms.tolist() == [True]


def test_features_may_be_given_by_name():
    signal, stages = bursts(*range(10, 20)), np.repeat(["normal", "inception"], 100)
    named, function = (
        StallWarning(feature, window=40, hop=5).fit([signal], [stages]).watch(signal)
        for feature in ({"wrcmse": {"scales": 2, "r": 1}}, partial(ge.wrcmse, scales=2, r=1))
    )
    assert named.columns == ("wrcmse_1", "wrcmse_2") and named.alarms.any()
    assert_same_verdicts([named], function)


def test_a_function_may_give_its_values_in_any_shape():
    def moments(windows):
        return abs(windows[..., None, None] ** np.array([[1, 2], [3, 4]])).mean(axis=1)

    signal, stages = bursts(*range(10, 20)), np.repeat(["normal", "inception"], 100)
    warning = StallWarning(moments, window=10, hop=10).fit([signal], [stages])
    assert warning.watch(signal).features.shape == (20, 4)


def test_a_gap_breaks_the_streak(warning):
    signal = bursts(*range(5, 11))
    signal[75] = np.nan
    assert np.flatnonzero(warning.watch(signal).alarms).tolist() == [10]


def test_each_window_loses_its_own_line(warning):
    signal = bursts() + 50 * np.arange(200) + 1e4
    expected = rms(detrend(ge.sliding_windows(signal, 10)))
    np.testing.assert_allclose(warning.watch(signal).features[:, 0], expected, rtol=1e-9)


@pytest.mark.parametrize("fault", [np.nan, np.inf, 0.1])
def test_a_dead_sensor_is_unknown_and_spoils_nothing_later(warning, fault):
    signal = bursts(15, 16, 17)
    signal[20:80] = fault
    watch = warning.watch(signal)
    assert np.flatnonzero(watch.alarms).tolist() == [17]
    assert np.flatnonzero(watch.states == "unknown").tolist() == [2, 3, 4, 5, 6, 7]
    assert_array_equal(np.isnan(watch.scores), watch.unknown)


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
