"""`Monitor`, beside a slow and obvious version of it."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import sqrtm
from scipy.signal import detrend, lfilter
from scipy.stats import iqr
from signals import noise
from sklearn.covariance import LedoitWolf
from streaming import assert_same_verdicts, cut_up

import gpuentropy as ge
from gpuentropy.datasets import simulate_compressor
from gpuentropy.monitor import Monitor, evidence
from gpuentropy.monitor.normal import NormalState, distances
from gpuentropy.monitor.sensors import straight_runs

FEATURES = {"wrcmse": {"scales": 3, "r": 0.5}}
HEALTHY = noise(8000, seed=1)


def learnt(recordings=(HEALTHY,), features=FEATURES, **options):
    return Monitor(features, **{"window": 100, **options}).fit(recordings)


def failing(*channels):
    """Forty windows, of which the last twenty are four times as loud in the last channel."""
    x = noise(*channels, 4000, seed=2)
    np.atleast_2d(x)[-1, 2000:] *= 4
    return x


def where(flags):
    return np.flatnonzero(flags).tolist()


@pytest.fixture
def monitor():
    return learnt()


def naive_scores(healthy, signal, window, hop, span):
    def features(x):
        starts = range(0, len(x) - window + 1, hop)
        return np.array([ge.wrcmse(detrend(x[k : k + window]), scales=3, r=0.5) for k in starts])

    def whitened(rows, by):
        logs, seen = np.arcsinh(rows / by.std(axis=0)), np.arcsinh(by / by.std(axis=0))
        logs, seen = ((each - seen.mean(axis=0)) / seen.std(axis=0) for each in (logs, seen))
        return logs @ np.linalg.inv(sqrtm(LedoitWolf().fit(seen).covariance_))

    def size(rows):
        return np.sqrt(np.mean(np.square(rows), axis=1))

    def smoothed(rows):
        padded = np.vstack([np.zeros((span - 1, 3)), rows])
        return size([np.median(padded[k : k + span], axis=0) for k in range(len(rows))])

    known, held_out = features(healthy), []
    for part in np.array_split(range(len(known)), 5):
        apart = [k for k in range(len(known)) if min(abs(part - k)) * hop >= window]
        held_out += list(whitened(known[part], known[apart]))
    threshold = smoothed(held_out).max() + 2 * max(iqr(size(held_out), scale="normal"), 6**-0.5)
    return smoothed(whitened(features(signal), known)) / threshold


@pytest.mark.parametrize(("hop", "span"), [(100, 5), (30, 17), (130, 5)])
def test_scores_follow_the_definition(hop, span, monkeypatch):
    monkeypatch.setattr(evidence, "BATCH_VALUES", 200)
    watch = learnt(hop=hop).watch(failing())
    assert_allclose(watch.scores, naive_scores(HEALTHY, failing(), 100, hop, span), rtol=1e-4)
    assert_array_equal(watch.ends, np.arange(99, 4000, hop))
    assert_array_equal(watch.alarms, watch.scores > 1)


@pytest.mark.parametrize("most", [3, 100, 900])
@pytest.mark.parametrize(("hop", "channels"), [(100, ()), (30, (2,)), (170, ())])
def test_pushes_give_the_verdicts_of_watch(hop, channels, most):
    monitor, x = learnt([noise(*channels, 9000)], hop=hop), failing(*channels)
    x[..., 700], x[..., 2500:2650] = np.nan, 1
    parts = []
    for chunk in cut_up(x, most):
        parts.append(monitor.push(chunk))
        if len(parts) == 4:
            whole = monitor.watch(x)  # which must not disturb the pushes
    assert_same_verdicts(parts, whole)
    assert set(whole.states) == {"healthy", "unknown", "alarm"}


def test_a_lasting_change_sounds_and_clears_but_a_knock_does_not(monitor):
    x = noise(4000, seed=3)
    x[500:700] *= 1000
    x[2000:3000] *= 4
    watch = monitor.watch(x)
    assert where(watch.alarms) == list(range(22, 32))
    assert watch.first_alarm == 2299
    assert where(learnt(memory=1).watch(x).alarms)[:3] == [5, 6, 20]


def test_it_says_which_features_moved_and_which_way():
    features = {
        "rms": lambda x: x.std(axis=1),
        "skew": lambda x: (x**3).mean(axis=1) / x.std(axis=1) ** 3,
        "permutation_entropy": {},
    }
    frame = pd.DataFrame(noise(8000, 2), columns=["x", "y"])
    monitor = learnt(frame, features)
    quiet = monitor.watch(frame.assign(y=frame["y"] / 3))
    assert quiet.alarms[-1] and quiet.features.shape == quiet.deviations.shape == (80, 6)
    (name, deviation), (_, second), _ = quiet.moved().items()
    assert name == "y/rms" and deviation < -10 and abs(second) < 2

    skewed = monitor.watch(frame.assign(x=(1 - frame["x"] ** 2) / 2**0.5))
    assert skewed.alarms[-1] and skewed.moved(most=1)["x/skew"] < -2


def test_an_offset_or_a_drift_changes_nothing(monitor):
    moved = monitor.watch(failing() + 1e6 + np.arange(4000))
    assert_allclose(moved.scores, monitor.watch(failing()).scores, atol=1e-6)
    assert_allclose(learnt([HEALTHY - 1e6]).thresholds_, monitor.thresholds_, rtol=1e-6)


def test_the_units_do_not_matter(monitor):
    tiny = learnt([HEALTHY * 1e-12]).watch(failing() * 1e-12)
    assert_allclose(tiny.scores, monitor.watch(failing()).scores, rtol=1e-6)


def test_the_gain_can_be_ignored_while_the_shape_still_counts():
    monitor, x = learnt(ignore_gain=True), noise(4000, seed=2)
    assert_allclose(monitor.watch(-30 * failing()).scores, monitor.watch(x).scores, atol=1e-9)
    assert not monitor.watch(x).alarms.any()
    assert monitor.watch(lfilter([1], [1, 0.9], x)).alarms[5:].all()


@pytest.mark.parametrize("ignore_gain", [False, True])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ([np.nan], "gap"),
        ([-np.inf], "gap"),
        (np.zeros(100), "stuck"),
        (np.full(15, 0.3), "stuck"),
        (np.linspace(-0.7, 1.1, 40), "stuck"),
    ],
)
def test_a_window_that_cannot_be_judged_is_unknown(fault, cause, ignore_gain):
    x = noise(4000, seed=2)
    x.reshape(40, 100)[10:20, : len(fault)] = fault
    watch = learnt(ignore_gain=ignore_gain).watch(x)
    assert watch.states.tolist() == ["healthy"] * 10 + ["unknown"] * 10 + ["healthy"] * 20
    assert set(watch.causes[10:20, 0]) == {cause}
    assert where(np.isnan(watch.scores)) == list(range(10, 20))
    assert watch.moved(10) == {}


def test_a_masked_sample_is_a_gap(monitor):
    assert where(monitor.watch(np.ma.masked_where(np.arange(4000) == 150, failing())).unknown) == [
        1
    ]


def test_frequent_gaps_do_not_hide_a_fault(monitor):
    x = failing()
    x.reshape(10, 400)[:, [0, 100, 200]] = np.nan
    assert where(monitor.watch(x).alarms) == [31, 35, 39]


def test_a_dead_channel_does_not_hide_the_alarm_of_another():
    x = failing(2)
    x[0] = 0
    watch = learnt([noise(2, 8000)]).watch(x)
    assert watch.states.tolist() == ["unknown"] * 22 + ["alarm"] * 18
    assert watch.unknown.all() and watch.causes[0].tolist() == ["stuck", ""]


def test_a_coarse_sensor_is_not_taken_for_a_stuck_one():
    coarse = np.round(lfilter([0.17], [1, -0.9], noise(40_000))).astype("i2")
    monitor, later = learnt([coarse[:30_000]], window=400), coarse[30_000:]
    assert np.median(straight_runs(ge.sliding_windows(later, 400))) > 40  # a tenth of a window
    later[4000:4380] = 1
    assert where(monitor.watch(later).unknown) == [10]


def test_straight_runs_follow_the_definition():
    rows = np.random.default_rng(0).integers(0, 2, (200, 12))
    expected = [
        max(b - a for a in range(12) for b in range(a, 13) if not np.diff(row[a:b], 2).any())
        for row in rows
    ]
    assert straight_runs(rows).tolist() == expected


def test_an_undefined_feature_leaves_the_distance_of_the_others():
    normal = NormalState.learn(noise(200, 4) @ noise(4, 4, seed=1))
    row = np.array([[1.0, np.inf, -2, np.nan]])
    known = ((np.arcsinh(row / normal.unit) - normal.centre) / normal.spread)[0, ::2]
    expected = known @ np.linalg.inv(normal.correlation[::2, ::2]) @ known
    assert_allclose(4 * distances(normal.whitened(row)) ** 2, expected)


def test_a_window_with_most_features_undefined_is_unknown():
    def fragile(x):
        return np.where(abs(x).max(axis=1)[:, None] < [np.inf, 500, 50], x[:, :3], np.nan)

    x = noise(1000, seed=2)
    x[[250, 650]] = 100, 1000
    assert learnt(features=fragile).watch(x).causes[[2, 6], 0].tolist() == ["", "undefined"]


def test_a_feature_that_was_constant_counts_any_change():
    monitor = learnt(features={**FEATURES, "clips": lambda x: (abs(x) > 6).any(axis=1)})
    x = noise(2000, seed=2)
    x[1050::100] = 7
    watch = monitor.watch(x)
    assert where(watch.alarms) == list(range(12, 20)) and [*watch.moved(most=1)] == ["clips"]


def test_it_learns_round_the_gaps_in_healthy_recordings(monitor):
    spoiled = np.r_[np.zeros(300), HEALTHY[:4000], np.full(200, np.nan), HEALTHY[4000:]]
    assert_same_verdicts([learnt([spoiled]).watch(failing())], monitor.watch(failing()))


def test_recordings_may_come_in_any_form(monitor):
    halves = [np.r_[half, 1e9] for half in np.split(HEALTHY, 2)]  # a short tail is dropped
    forms = [HEALTHY, HEALTHY.tolist(), pd.Series(HEALTHY), HEALTHY.reshape(80, 100), halves]
    for form in [*forms, iter(halves), [HEALTHY[None]], {"x": HEALTHY}]:
        assert learnt(form).thresholds_ == monitor.thresholds_


def test_a_window_may_be_a_duration(monitor):
    timed = learnt(window="0.5s", fs=200)
    assert timed.window_ == 100 and timed.thresholds_ == monitor.thresholds_


@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.copy])
def test_it_pickles_in_mid_stream(clone):
    monitor, x = learnt(hop=30), failing()
    before = monitor.push(x[:2150])
    for each in (clone(monitor), monitor):
        assert_same_verdicts([before, each.push(x[2150:])], monitor.watch(x))


def test_a_pickle_names_no_inner_class(monitor):
    monitor.push(HEALTHY[:150])
    assert pickle.dumps(monitor, 0).count(b"gpuentropy") == 1


def test_reset_and_fit_start_a_new_signal(monitor):
    for restart in (monitor.reset, lambda: monitor.fit([HEALTHY])):
        monitor.push(9 * HEALTHY[:750])
        restart()
        assert_same_verdicts([monitor.push(failing())], monitor.watch(failing()))


def test_an_option_that_is_changed_counts_in_the_next_fit(monitor):
    monitor.hop = 50
    assert monitor.fit([HEALTHY]).thresholds_ == learnt(hop=50).thresholds_


def test_it_is_saved_as_json(tmp_path):
    features = {"wrcmse": {"scales": range(1, 4), "r": np.float32(0.5)}}
    monitor = learnt([noise(2, 8000)], features, hop=np.int64(50), ignore_gain=True, memory=3)
    monitor.save(tmp_path / "m.json")
    assert_same_verdicts(
        [Monitor.load(tmp_path / "m.json").watch(failing(2))], monitor.watch(failing(2))
    )
    with pytest.raises(TypeError, match="pickle the monitor"):
        learnt(features=lambda x: x.std(axis=1)).save(tmp_path / "m.json")
    assert Monitor.load(tmp_path / "m.json").memory == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(format=2), "its format is 2"),
        (lambda saved: saved.pop("options"), "lacks 'options'"),
        (lambda saved: saved["channels"].clear(), "no channel"),
        (lambda saved: saved["channels"][0]["centre"].pop(), "damaged"),
        (lambda saved: saved["channels"][0].update(threshold=np.nan), "damaged"),
        (lambda saved: saved["options"].update(features="mse"), "no longer give the columns"),
    ],
)
def test_a_damaged_file_is_refused(monitor, tmp_path, damage, message):
    monitor.save(path := tmp_path / "m.json")
    damage(saved := json.loads(path.read_text()))
    path.write_text(json.dumps(saved))
    with pytest.raises(ValueError, match=message):
        Monitor.load(path)


def test_little_healthy_data_brings_a_warning():
    with pytest.warns(UserWarning, match="only 30 healthy windows; with fewer than 50"):
        learnt([HEALTHY[:3000]])


@pytest.mark.parametrize(
    ("recordings", "options", "message"),
    [
        ([], {}, "no healthy recording"),
        ("healthy/", {}, "gpuentropy monitor fit"),
        ([Path("healthy.npy")], {}, "must hold real numbers"),
        ([HEALTHY[:1000]], {}, "has 10 healthy windows.*takes 20"),
        ([np.ones(8000)], {}, r"80 more are unknown \(stuck\)"),
        ([np.where(np.arange(8000) % 100, HEALTHY, np.nan)], {}, r"80 more are unknown \(gap\)"),
        ([noise(8000, 2)], {}, r"recording 0 is shorter.*\(channel, time\) it is \(8000, 2\)"),
        ([HEALTHY, noise(2, 800)], {}, "must be one series"),
        ([HEALTHY], {"features": {"mse": {"scales": 2, "r": 1e-3}}}, "mse_1 is undefined in most"),
        (
            [HEALTHY],
            {"features": lambda x: x.std(axis=1), "ignore_gain": True},
            "no feature.*varies",
        ),
        ([HEALTHY], {"features": "rcmes"}, "did you mean 'rcmse'"),
        ([HEALTHY], {"memory": 0}, "memory must be at least 1"),
        ([HEALTHY], {"ignore_gain": "no"}, "True or False"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(recordings, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        learnt(recordings, **options)


def test_bad_use_is_refused(monitor, tmp_path):
    untrained = Monitor(window=100)
    for call in (untrained.watch, untrained.push, untrained.save):
        with pytest.raises(ValueError, match="call fit first"):
            call(tmp_path / "m.json")
    with pytest.raises(ValueError, match=r"5 windows, which take 500.*push"):
        monitor.watch(HEALTHY[:100])
    with pytest.raises(ValueError, match=r"one series, as before, not the shape \(80, 100\)"):
        monitor.push(HEALTHY.reshape(80, 100))


@pytest.mark.slow
def test_a_compressor_is_warned_of_only_if_its_throttle_goes_on_closing():
    stalling, held = (simulate_compressor(seed=100, close_until=end) for end in (3000, 2000))
    monitor = Monitor(window=400, hop=40).fit([stalling.measured[:40_000]])
    assert 2000 < stalling.time[monitor.watch(stalling.measured).first_alarm] < 2750
    assert set(monitor.watch(held.measured).states) == {"healthy"}
    assert set(held.stage) == {"normal"} and np.isnan([held.inception_time, held.stall_time]).all()
    assert_array_equal(held.flow[:40_000], stalling.flow[:40_000])
