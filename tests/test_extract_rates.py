"""One rate in a table, resampling and detrending."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from extracting import assert_same, cpu_batches, extract, interrupt, read_table
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from signals import noise, with_gaps

import gpuentropy as ge
from gpuentropy.bulk import resampling
from gpuentropy.bulk.precedent import Precedent
from gpuentropy.cli import main

SAMPLES = {"x": lambda windows: windows}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()


def save(name, rate, seconds=2):
    soundfile.write(f"data/{name}.wav", noise(seconds * rate) / 9, rate, subtype="PCM_16")


def samples(source, window=1, **options):
    """What the features were given."""
    table = extract(source=source, features=SAMPLES, window=window, **options)
    return table[table.attrs["features"]].to_numpy().squeeze()


def test_a_window_in_samples_has_one_duration():
    save("a", 100), save("b", 400), save("c", 100)
    with pytest.warns(UserWarning, match="b.wav: .* at 400 Hz and others are at 100 Hz.*resample"):
        assert set(extract().source) == {"data/a.wav", "data/c.wav"}
    with pytest.warns(UserWarning, match=r"differ in rate \(100 Hz, 400 Hz\)"):
        assert len(extract(window="1s")) == 6
    assert extract(resample=100).time.tolist() == [0, 0.64, 1.28] * 3


def test_an_update_keeps_to_the_tables_rate():
    save("b", 100)
    before = read_table(extract("out.parquet"))
    save("a", 400)
    with pytest.warns(UserWarning, match="a.wav: .* at 400 Hz"):
        assert_same(read_table(extract("out.parquet", update=True)), before)


def test_a_rate_for_each_glob():
    np.save("data/Normal_0.npy", noise(1024)), np.save("data/ball_0.npy", noise(256))
    job = "extract data --window 64 -f rms --fs 100 --fs normal*=400 --resample 100 -o out.csv"
    assert main([*job.split(), "--detrend", "constant"]) == 0
    assert read_table(Path("out.csv")).time.tolist() == [0, 0.64, 1.28, 1.92] * 2
    stored = json.loads(Path("out.csv.gpuentropy.json").read_text())["options"]
    assert (stored["resample"], stored["detrend"]) == (100, "constant")
    options = {"features": "rms", "fs": {"normal*": 400, "*": 100}, "resample": 100, "update": True}
    extract("out.csv", detrend="constant", **options)
    with pytest.raises(ValueError, match="detrend was 'constant'"):
        extract("out.csv", **options)


def test_a_file_is_computed_again_if_its_new_name_has_another_rate():
    options = {"fs": {"normal*": 400, "*": 100}, "resample": 100}
    np.save("data/97.npy", noise(1024))
    extract("out.parquet", **options)
    Path("data/97.npy").rename("data/normal.npy")
    assert_same(read_table(extract("out.parquet", update=True, **options)), extract(**options))


def test_a_table_that_mixed_rates_before_the_rule_still_updates(monkeypatch):
    save("a", 100), save("b", 400)
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="differ in rate"):
        patch.setattr(Precedent, "objection", lambda *_: None)
        extract("out.parquet")
    save("c", 400)
    with pytest.warns(UserWarning, match="differ in rate"):
        assert read_table(extract("out.parquet", update=True)).source.nunique() == 3


@pytest.mark.parametrize(("up", "down"), [(1, 4), (40, 147), (3, 2), (1, 1)])
def test_resampling_in_pieces_is_resampling_whole(up, down, monkeypatch):
    monkeypatch.setattr(resampling, "MOST_SAMPLES", 1)
    x = noise(6001)
    whole = signal.resample_poly(x, up, down, padtype="symmetric")
    found = samples(x, fs=300 * down, resample=300 * up)
    assert_allclose(found, whole, atol=1e-12 if up == 1 else 5e-3)  # the phases' gains differ
    with cpu_batches(most_samples=170):
        assert_array_equal(samples(x, fs=300 * down, resample=300 * up), found)
        apart = samples(x, 50, hop=333, fs=300 * down, resample=300 * up)
    assert_array_equal(apart, ge.sliding_windows(found, 50, hop=333))


def test_resampling_keeps_a_tone_and_an_offset_and_removes_what_would_alias():
    time = np.arange(4410) / 44_100
    x = 1e6 + np.sin(2 * np.pi * 500 * time) + np.sin(2 * np.pi * 10_000 * time)
    x[3000:] = 0.3
    found = samples(x, fs=44_100, resample=12_000)
    assert_allclose(found[20:800] - 1e6, np.sin(np.pi * np.arange(20, 800) / 12), atol=5e-3)
    assert set(found[830:]) == {0.3}  # a stuck sensor stays exactly constant


def test_resampling_stops_at_a_pause_and_keeps_the_clock():
    time = np.concatenate([np.arange(301), 1000 + np.arange(200)]) / 100
    x = noise(501)
    table = pd.DataFrame({"time_s": 5 + time, "x": x})
    with pytest.warns(UserWarning, match="1 pause"):
        found = extract(source=table, features=SAMPLES, window=1, resample=40)
    apart = [samples(part, fs=100, resample=40) for part in (x[:301], x[301:])]
    assert_array_equal(found.x_1, np.concatenate(apart))
    assert_allclose(found.time, np.concatenate([5 + np.arange(121) / 40, 15 + np.arange(80) / 40]))


def test_a_resampled_run_resumes():
    save("a", 441, seconds=9)
    options = {"resample": 120, "detrend": "linear", "hop": 40}
    done = interrupt("out.parquet", **options)
    with cpu_batches() as batches:
        table = read_table(extract("out.parquet", **options))
    assert 0 < done == len(table) - sum(batches)
    assert_same(table, extract(**options))


@pytest.mark.parametrize("name", ["numpy", "cupy", "jax"])
@pytest.mark.parametrize("trend", ["constant", "linear"])
def test_detrending_leaves_gaps_out_of_the_fit(name, trend):
    x = noise(4, 50) + 1e6 + np.arange(50)
    x[:2], x[3] = with_gaps(x[:2]), np.nan
    expected = np.full_like(x, np.nan)
    for row, result in zip(x[:3], expected, strict=False):
        (at,) = np.isfinite(row).nonzero()
        result[at] = row[at] - np.polyval(np.polyfit(at, row[at], int(trend == "linear")), at)
    found = samples(x.ravel(), 50, detrend=trend, backend=name)
    assert_allclose(found, expected, atol=1e-8)
    if name == "numpy":  # whatever else is in its batch
        assert_array_equal(found[2], samples(x[2], 50, detrend=trend))


def test_a_stream_detrends_as_extract_does():
    x, options = noise(2, 300) + 50, {"window": 100, "hop": 30, "detrend": "linear"}
    stream = ge.Stream("wrcmse", **options)
    rows = pd.concat([stream.push(chunk) for chunk in np.split(x, [130, 170], axis=1)])
    rows = rows.sort_values(["channel", "start"], ignore_index=True)
    assert_same(rows, ge.extract(x, "wrcmse", **options))


def test_an_offset_no_longer_reverses_healthy_and_faulty(shared_data):
    data = np.load(shared_data / "cwru_2hp.npz")
    healthy, faulty = data["normal_12k"][:8192] + 1, data["signals"][4, :8192]

    def is_healthy_lower(**options):
        means = [
            ge.extract(x, "wrcmse", window=2048, **options).wrcmse_1 for x in (healthy, faulty)
        ]
        return means[0].max() < means[1].min()

    assert is_healthy_lower(detrend="constant") and not is_healthy_lower()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resample": 100}, "rate of '0' is unknown, and resample needs it"),
        ({"resample": 0, "fs": 1}, "resample must be"),
        ({"resample": 1e9, "fs": 1}, "too far from"),
        ({"fs": {"": 100}}, "fs must map globs"),
        ({"fs": {"*": -1}}, "fs must be"),
        ({"detrend": True}, "detrend must be"),
    ],
)
def test_refusals(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        extract(source=noise(200), **options)
