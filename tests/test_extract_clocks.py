"""Rates, pauses and times, from each signal's own clock."""

import warnings
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from extracting import assert_same, cpu_batches, extract, interrupt, read_table
from numpy.testing import assert_allclose, assert_array_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import windowing
from gpuentropy.bulk.readers import ReadError, ReadOptions, contents, open_recording
from gpuentropy.cli import main

X, Y = noise(2, 1000)
ROW = np.arange(1000)
PAUSED = ROW / 100 + 3600 * (ROW >= 250)


@pytest.fixture(autouse=True, params=[1 << 16, 300], ids=["whole", "in pieces"])
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(contents, "PIECE_ROWS", request.param)
    warnings.simplefilter("error", UserWarning)  # pytest undoes this


def saved(columns, name="x.csv"):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


def rates(source):
    with open_recording(source, ReadOptions()) as recording:
        return {channel.name: channel.fs for channel in recording.channels}


@pytest.mark.parametrize(
    ("name", "per_second"),
    [
        *((name, 1) for name in ["X[s]", "Zeit (s)", "t/s", "seconds_elapsed", "elapsedSec"]),
        *((name, 1e3) for name in ["millis", "timestamp_ms", "T (msec)"]),
        ("micros", 1e6),
        ("t (µs)", 1e6),
        ("t [min]", 1 / 60),
        ("t (h)", 1 / 3600),
    ],
)
def test_the_unit_is_read_from_the_name(name, per_second):
    assert rates(saved({name: ROW / 100 * per_second, "x": X})) == {"x": 100}


@pytest.mark.parametrize("name", ["timer", "speed (m/s)", "day", "samples"])
def test_a_clock_with_no_unit_gives_no_rate(name):
    assert rates(saved({name: ROW / 100, "x": X})) == {"x": None}


@pytest.mark.parametrize(
    ("spelling", "step"),
    [
        ("%Y-%m-%d %H:%M:%S.%f", "10ms"),
        ("%Y-%m-%dT%H:%M:%S.%f+02:00", "10ms"),
        ("%Y-%m-%dT%H:%M:%SZ", "1s"),
        ("%Y-%m-%d %H:%M:%S", "100ms"),
        ("%Y/%m/%d %H:%M:%S,%f", "10ms"),
        ("%d.%m.%Y %H:%M", "1min"),
        ("%d/%m/%Y %H:%M", "1h"),
        ("%m/%d/%Y %I:%M:%S %p", "1h"),
        ("%d-%b-%Y %H:%M:%S", "1s"),
        ("%d/%m/%Y", "24h"),
        ("%b %d, %Y", "24h"),
        ("%H:%M:%S.%f", "10ms"),
        ("%M:%S.%f", "10ms"),
    ],
)
def test_dates_and_times_give_the_rate_across_midnight(spelling, step):
    dates = pd.date_range("2024-02-01 23:59:57", periods=1000, freq=step)
    columns = {"when": dates.strftime(spelling), "x": X}
    for source in (saved(columns), pd.DataFrame(columns)):
        assert rates(source) == {"x": pytest.approx(1 / pd.Timedelta(step).total_seconds())}
        extract(source=source)  # with no warning of a pause


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_first_of_each_month_is_not_twelve_days_of_january(spelling):
    dates = pd.date_range("1940", periods=1000, freq="MS")
    table = extract(source=saved({"when": dates.strftime(spelling), "x": X}))
    assert_allclose(table.time, (dates - dates[0]).total_seconds()[:-64:64])


def test_the_date_and_the_time_may_be_apart():
    dates = pd.date_range("2024-02-01 23:59:00", periods=1000, freq="1s")
    assert rates(saved({"date": dates.date, "time": dates.time, "x": X})) == {"x": 1}


@pytest.mark.parametrize("order", ["t a u b", "a t b u"])
def test_each_signal_has_its_own_clock_and_ends_with_it(order):
    slow = np.where(ROW < 400, 1, np.nan)
    columns = {"t": ROW / 2000, "a": X, "u": slow * ROW / 200, "b": slow * Y}
    name = saved({f"{key} (s)" if key in "tu" else key: columns[key] for key in order.split()})
    assert rates(name) == {"a": 2000, "b": 200}
    table = ge.extract(name, "sample_entropy")
    assert list(table.sample_entropy) == [ge.sample_entropy(X), ge.sample_entropy(Y[:400])]


def test_each_group_has_its_own_clock():
    with h5py.File("x.h5", "w") as root:
        for group, fs in [("a", 10), ("b", 50)]:
            root[f"{group}/x"], root[f"{group}/stamps"] = X, ROW / fs
            root[f"{group}/stamps"].attrs["units"] = "seconds"
    assert rates("x.h5") == {"a/x": 10, "b/x": 50}


def test_a_matrix_in_a_file_may_have_a_clock_among_its_columns():
    np.save("x.npy", np.stack([ROW / 100, X], axis=1))
    assert list(rates("x.npy")) == ["1"]


@pytest.mark.parametrize(
    ("clock", "options"),
    [
        ({"t_s": PAUSED}, {}),
        ({"t_s": PAUSED}, {"fs": 100}),
        ({"stamp": 1_700_000_000_000 + np.round(1000 * PAUSED)}, {"fs": 100}),
        ({"when": pd.Timestamp("2024") + pd.to_timedelta(np.round(1000 * PAUSED), "ms")}, {}),
    ],
)
def test_windows_start_again_after_a_pause(clock, options):
    with pytest.warns(UserWarning, match=r"1 pause in x.csv"):
        table = ge.extract(saved(clock | {"x": X}), "sample_entropy", window="1s", **options)
    starts = [0, 100, *range(250, 950, 100)]
    assert list(table.start) == starts
    assert_allclose(table.time, PAUSED[starts])
    assert list(table.sample_entropy) == [ge.sample_entropy(X[s : s + 100]) for s in starts]


def test_a_pause_may_be_ignored_but_is_never_unnoticed(capsys):
    name = saved({"t_s": PAUSED, "x": X})
    table = ge.extract(name, "sample_entropy", window=100, pauses="ignore")
    assert list(table.start) == list(ROW[::100])
    assert_allclose(table.time, PAUSED[::100])
    with pytest.warns(UserWarning, match="taken whole spans"):
        assert len(ge.extract(name, "sample_entropy")) == 1
    with pytest.raises(ReadError, match=r"first at sample 250.*--pauses"):
        ge.extract(name, "sample_entropy", window=800)
    assert main(["extract", name, "-f", "sample_entropy", "-q"]) == main(["info", name]) == 0
    printed = capsys.readouterr()
    assert "1 pause" in printed.err
    assert "100 Hz  1 pause" in printed.out


@pytest.mark.parametrize(
    "seconds",
    [
        100 + ROW / 100,
        ROW / 100 + noise(1000) / 700,
        np.random.default_rng(0).exponential(size=1000).cumsum(),
        np.round(ROW / 128, 3) + 1.7e9,
        np.float32(5000 + ROW / 1000),
        86400.0 * (ROW + 2 * (ROW // 5)),
    ],
    ids=["offset", "jitter", "events", "rounded", "float32", "weekdays"],
)
def test_time_is_the_clock_s_and_jitter_is_no_pause(seconds):
    table = extract(source=pd.DataFrame({"t_s": seconds, "x": X}))
    assert list(table.start) == list(ROW[:-64:64])
    assert_allclose(table.time, seconds[:-64:64], rtol=0, atol=1e-6)


def test_a_clock_that_changes_its_pace_gives_no_rate():
    assert rates(saved({"t_s": np.cumsum(np.where(ROW < 500, 0.01, 0.008)), "x": X})) == {"x": None}


def test_a_long_clock_is_stored_in_few_marks(monkeypatch):
    monkeypatch.setattr(windowing, "MOST_MARKS", 3)
    with pytest.warns(UserWarning, match="1 pause"):
        table = extract(source=saved({"t_s": PAUSED, "x": X}), hop=7)
    assert_allclose(table.time, PAUSED[table.start])


@pytest.mark.parametrize("out", [Path("out.csv"), Path("out.parquet")], ids=str)
def test_a_run_with_pauses_resumes_and_updates(out):
    warnings.filterwarnings("ignore", "the clock has")
    name = saved({"t_s": PAUSED, "x": X, "y": Y})
    expected = extract(source=name, hop=20)
    assert_array_equal(expected.start[:12], [*range(0, 200, 20), 250, 270])
    done = interrupt(out, 5, source=name, hop=20)
    with cpu_batches() as batches:
        extract(out, name, hop=20)
        extract(out, name, hop=20, update=True)
    assert done + sum(batches) == len(expected)
    assert_same(read_table(out), expected)
