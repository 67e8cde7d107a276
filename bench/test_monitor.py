"""The monitor's warnings and false alarms by default and with plain RMS, and its speed."""

import itertools
from functools import partial

import numpy as np
import pytest
from recordings import ABSENT, FOLDER
from scipy.signal import lfilter

import gpuentropy as ge
from gpuentropy.datasets import pink_noise, simulate_compressor, white_noise
from gpuentropy.monitor import Monitor
from gpuentropy.stall import StallWarning

SETTINGS = {
    "default": {},
    "gain_ignored": {"ignore_gain": True},
    "rms": {"features": partial(np.std, axis=-1)},
}
each_setting = pytest.mark.parametrize("setting", SETTINGS)
needs_recordings = pytest.mark.skipif(bool(ABSENT), reason=str(ABSENT))


@needs_recordings
@each_setting
def test_a_bearing_run_to_failure(benchmark, setting):
    def first_alarm(snapshots):
        monitor = Monitor(window=2048, **SETTINGS[setting]).fit(snapshots[10:200])
        return int(np.argmax([*monitor.watch(snapshots.ravel()).alarms, True]))

    bearings = np.load(FOLDER / "ims_run2.npz")["signals"]
    failing, other = benchmark.pedantic(lambda: list(map(first_alarm, bearings)))
    benchmark.extra_info.update({"bearing 1 alarms at": f"{failing}", "bearing 3 at": f"{other}"})
    if setting == "default":
        assert 520 <= failing <= 565 and other >= 520


@needs_recordings
def test_a_bearing_that_learns_from_only_60_snapshots(benchmark):
    snapshots = np.load(FOLDER / "ims_run2.npz")["signals"][1]
    watch = benchmark.pedantic(
        Monitor(window=2048).fit(snapshots[10:70]).watch, [snapshots.ravel()]
    )
    benchmark.extra_info["bearing 3 alarms at"] = f"{watch.alarms.argmax()}"


@needs_recordings
@each_setting
@pytest.mark.parametrize("load", ["0hp", "2hp"])
def test_bearings_with_seeded_faults(benchmark, setting, load):
    """These had no part in the design. The healthy one is resampled to the faulty ones' rate."""
    data = np.load(FOLDER / f"cwru_{load}.npz")
    healthy, later = np.split(data["normal_12k"], [2 * len(data["normal_12k"]) // 3])
    monitor = Monitor(window=512, **SETTINGS[setting]).fit([healthy])
    faulty = data["signals"][data["labels"] != "normal"]
    alarms = benchmark.pedantic(lambda: [monitor.watch(each).alarms for each in faulty])
    false = monitor.watch(later).alarms
    benchmark.extra_info["faults found"] = f"{np.any(alarms, axis=1).sum()} of {len(faulty)}"
    benchmark.extra_info["healthy windows in alarm"] = f"{false.sum()} of {len(false)}"


@pytest.fixture(scope="module")
def stalling():
    return [simulate_compressor(seed=seed) for seed in range(30)]


@pytest.fixture(scope="module")
def held():
    return [simulate_compressor(seed=seed, close_until=2000) for seed in range(30, 60)]


def watched(run, setting):
    monitor = Monitor(window=400, hop=40, **SETTINGS[setting]).fit([run.measured[run.time < 2000]])
    return monitor.watch(run.measured)


@pytest.mark.parametrize(
    ("setting", "least"), [("default", 300), ("gain_ignored", 150), ("rms", 0)]
)
def test_the_warning_of_stall(benchmark, stalling, setting, least):
    def warnings():
        return [run.stall_time - run.time[watched(run, setting).first_alarm] for run in stalling]

    leads = benchmark.pedantic(warnings)
    benchmark.extra_info.update(median=np.median(leads), range=[min(leads), max(leads)])
    assert np.median(leads) >= least


@each_setting
def test_a_throttle_that_stops_closing_gives_no_alarm(benchmark, held, setting):
    scores = benchmark.pedantic(lambda: [watched(run, setting).scores.max() for run in held])
    benchmark.extra_info["highest score"] = max(scores)
    assert max(scores) <= 1


def healthy_signals(length):
    """Ten of each: white, 1/f and heavy-tailed noise, and a tone beside a resonance."""
    for seed in range(10):
        white = white_noise(length, seed=seed)
        yield from (white, pink_noise(length, seed=10 + seed))
        yield np.random.default_rng(20 + seed).standard_t(4, length)
        yield lfilter([1], [1, -1.2, 0.7], white[::-1]) + np.sin(0.21 * np.arange(length))


@pytest.mark.filterwarnings("ignore:.*false alarms are likelier")
@pytest.mark.parametrize("setting", ["default", "rms"])
@pytest.mark.parametrize("learnt", [20, 50, 200])
def test_false_alarms_in_1000_steady_windows(benchmark, setting, learnt):
    def sounds(signal):
        monitor = Monitor(window=512, **SETTINGS[setting]).fit([signal[: 512 * learnt]])
        return monitor.watch(signal[512 * learnt :]).alarms.any()

    sounded = benchmark.pedantic(lambda: list(map(sounds, healthy_signals(512 * (learnt + 1000)))))
    benchmark.extra_info["signals with any alarm"] = f"{sum(sounded)} of {len(sounded)}"


def calls(kind, signal, window, hop):
    """A `push`, and the same work on a finished signal."""
    if kind == "stream":
        options = {"features": {"wrcmse": {"r": 0.25}}, "window": window, "hop": hop}
        return ge.Stream(**options).push, partial(ge.extract, **options, progress=False)
    if kind == "monitor":
        watcher = Monitor(window=window, hop=hop).fit([signal])
    else:
        stages = np.repeat(["normal", "inception"], len(signal) // 2)
        watcher = StallWarning(window=window, hop=hop).fit([signal], [stages])
    return watcher.push, watcher.watch


too_short = pytest.mark.xfail(reason="one call of wRCMSE alone takes over twice its share")


@pytest.mark.parametrize("kind", ["stream", "monitor", "stall_warning"])
@pytest.mark.parametrize(
    ("window", "hop"), [(2048, 2048), (2048, 256), pytest.param(400, 40, marks=too_short)]
)
def test_a_push_of_one_hop(race, target, kind, window, hop):
    windows = 500
    signal = white_noise(window + (windows - 1) * hop, seed=0)
    hops = itertools.cycle(ge.sliding_windows(signal, hop))
    with ge.use_threads(1):
        push, batch = calls(kind, signal, window, hop)
        push(signal[:window])
        # Many pushes at a time, since the fastest single one would be that of the easiest window.
        pushes, whole = race(lambda: [push(next(hops)) for _ in range(50)], lambda: batch(signal))
    target(pushes / 50 / (whole / windows), "times a window's share", at_most=2)
