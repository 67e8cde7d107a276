"""Channels side by side, and features of pairs and of all the channels."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from extracting import assert_same, cpu_batches, extract, interrupt, read_table, save_recordings
from numpy.testing import assert_allclose, assert_array_equal
from own_measures import pooled_orders
from scipy.signal import detrend
from signals import noise

import gpuentropy as ge
from gpuentropy.cli import main
from gpuentropy.estimators import EntropyFeatures, UndefinedFeatureWarning
from gpuentropy.monitor import Monitor

CROSS = {"cross": {"feature": "cross_sample_entropy", "r": 0.5}}
POOLED = {"pooled": {"feature": pooled_orders, "scales": 2}}
EVERY_KIND = {**POOLED, **CROSS, "rms": {}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()


def by_slicing(x, names, window=64, hop=64, level=np.asarray):
    """The oracle for EVERY_KIND."""
    rows = []
    for start in range(0, x.shape[1] - window + 1, hop):
        y = dict(zip(names, level(x[:, start : start + window]), strict=True))
        row = {f"{name}_rms": ge.rms(y[name]) for name in names}
        for a, b in combinations(names, 2):
            row[f"{a}_{b}_cross"] = ge.cross_sample_entropy(y[a], y[b], r=0.5)
        row["pooled_1"], row["pooled_2"] = ge.multiscale(pooled_orders, [*y.values()], scales=2)
        rows.append(row)
    return pd.DataFrame(rows)


def save(name, x, columns="xyz"):
    pd.DataFrame(x.T, columns=list(columns)).to_parquet(f"data/{name}.parquet")


@pytest.mark.parametrize(("channels", "hop"), [(2, 64), (3, 20), (5, 100)])
def test_every_kind_of_feature_in_one_row(channels, hop):
    x, names = noise(channels, 700), "vwxyz"[:channels]
    with cpu_batches(most_samples=700):
        table = extract(source=pd.DataFrame(x.T, columns=[*names]), features=EVERY_KIND, hop=hop)
    expected = by_slicing(x, names, hop=hop)
    assert list(table) == ["source", "channel", "start", *expected]
    assert table.attrs["features"] == list(expected)
    assert (set(table.channel), list(table.start)[:2]) == ({"+".join(names)}, [0, hop])
    assert_allclose(table[list(expected)], expected, rtol=1e-12)


@pytest.mark.parametrize("name", ["numpy", "cupy", "jax"])
def test_audio_on_each_backend(name):
    soundfile.write("a.wav", noise(200, 2) / 9, 8000, subtype="PCM_16")
    table = extract(source="a.wav", features=EVERY_KIND, hop=40, detrend="linear", backend=name)
    expected = by_slicing(soundfile.read("a.wav")[0].T, ["channel0", "channel1"], 64, 40, detrend)
    assert_allclose(table[list(expected)], expected, rtol=1e-9)


def test_wide_holds_the_values_of_the_long_table():
    frame = pd.DataFrame({"a": noise(256), "b": (9 * noise(256, seed=1)).astype("int16")})
    frame["id"] = np.repeat(["p", "q"], 128)
    long, wide = (extract(source=frame, by="id", wide=wide) for wide in (False, True))
    assert list(wide.recording) == ["p", "p", "q", "q"]
    for name in "ab":
        assert_array_equal(wide.filter(regex=f"^{name}_"), long[long.channel == name].iloc[:, 4:])


def test_named_pairs_need_no_other_channel():
    x = noise(2, 128)
    np.savez("a.npz", slow=noise(70), x=x[0], y=x[1])
    table = extract(source="a.npz", features=CROSS, pairs=[("y", "x"), ("x", "x")])
    assert table.attrs["features"] == ["y_x_cross", "x_x_cross"]
    assert table.x_x_cross[1] == ge.cross_sample_entropy(x[0, 64:], x[0, 64:], r=0.5)


def test_channels_are_matched_by_name_and_other_files_fail():
    x = noise(3, 128)
    save("a", x), save("b", x[::-1], "zyx"), save("c", x, "xyw"), save("d", x[:2], "xy")
    with pytest.warns(UserWarning, match=r"c.parquet: its channels are \['x', 'y', 'w'\]"):
        table = extract(features=EVERY_KIND)
    assert len(table.attrs["failed"]) == 2
    assert_array_equal(table.iloc[:2, 3:], table.iloc[2:, 3:])


@pytest.mark.parametrize(
    ("channels", "columns"),
    [
        (["*_DE_time", "*_FE_time"], ["DE_time_rms", "FE_time_rms"]),
        ([1, 0], ["channel1_rms", "channel0_rms"]),
    ],
)
def test_files_with_names_of_their_own_share_columns(channels, columns):
    for number in (97, 105):
        save(number, noise(2, 64) * [[1], [9]], [f"X{number}_FE_time", f"X{number}_DE_time"])
    table = extract(features="rms", wide=True, channels=channels)
    assert table.attrs["features"] == columns
    assert list(table.channel) == ["X97_DE_time+X97_FE_time", "X105_DE_time+X105_FE_time"]
    assert (table[columns[0]] > 5 * table[columns[1]]).all()


def test_unequal_rates_are_refused_by_name_until_they_are_resampled():
    import h5py

    with h5py.File("a.h5", "w") as file:
        for name, fs in (("fast", 200), ("slow", 100)):
            file.create_dataset(name, data=noise(2 * fs)).attrs["fs"] = fs
    with pytest.raises(ValueError, match="'fast' at 200 Hz, 'slow' at 100 Hz"):
        ge.extract("a.h5", CROSS, window="1s")
    assert list(ge.extract("a.h5", CROSS, window="1s", resample=100).start) == [0, 100]


def test_channels_with_clocks_of_their_own_must_keep_time():
    def two_clocks(second_start):
        fast = {"t_s": 5 + np.arange(512) / 256, "x": noise(512)}
        slow = {"u_s": second_start + np.arange(128) / 64, "y": noise(128)}
        table = pd.concat([pd.DataFrame(fast), pd.DataFrame(slow)], axis=1)
        return ge.extract(table, CROSS, window=30, resample=100)

    assert_allclose(two_clocks(5).time, 5 + 0.3 * np.arange(6))
    with pytest.raises(ValueError, match="'x' and 'y' differ in their clocks"):
        two_clocks(6)


def test_the_librarys_own_measures_with_a_list_and_scales():
    x = noise(2, 300)
    features = {"multivariate_fuzzy_entropy": {"m": [2, 1]}, "joint_entropy": {"scales": 2}}
    joint = ge.multiscale(ge.joint_entropy, *x, scales=2)
    expected = [*joint, ge.multivariate_fuzzy_entropy(x, m=[2, 1])]
    assert_allclose(ge.extract(x, features).iloc[0, 3:].astype(float), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": "x"}, "compares two channels, and there is only one"),
        ({"pairs": ("x", "y")}, "pairs must be a list of"),
        ({"pairs": [("x", 1.5)]}, "each of pairs must be a name"),
        ({"pairs": [("x", "w")]}, "no channel 'w'"),
        ({"pairs": [("x", "long")], "channels": ["x", "y"]}, "'long' in pairs must be one of"),
        ({"pairs": [("x", "y")], "features": "rms"}, "pairs needs a feature of two series"),
        ({}, "'x' and 'long' differ in length"),
        ({"channels": ["x", "y"], "nan_policy": "raise"}, "'y' holds NaN .* at sample 70"),
    ],
)
def test_refusals(options, message):
    y = np.where(np.arange(128) == 70, np.nan, noise(128))
    np.savez("data/a.npz", x=noise(128), y=y, long=noise(256))
    with pytest.raises((TypeError, ValueError), match=message):
        extract(**{"features": CROSS, **options})


def test_undefined_values_are_put_down_to_any_channel():
    x = noise(2, 192)
    x[1, 5], x[0, 64:128] = np.nan, 3
    table = extract(source=x, features={**CROSS, "kurtosis": {}})
    assert table.attrs["undefined"] == {"gaps": 1, "constant": 1}


@pytest.mark.parametrize("out", [Path("out.csv"), Path("out.parquet")])
def test_it_resumes_and_updates(out):
    save_recordings(Path("data"), "bc")
    options = {"features": EVERY_KIND, "hop": 50, "pairs": [(1, 0)]}
    done = interrupt(out, **options)
    with cpu_batches() as batches:
        extract(out, **options)
    assert 0 < done == 24 - sum(batches)
    np.save("data/a.npy", noise(3, 640))  # it comes first, but the table has settled the channels
    save_recordings(Path("data"), "d")
    with cpu_batches() as batches, pytest.warns(UserWarning, match="a.npy: its channels are"):
        extract(out, update=True, **options)
    assert sum(batches) == 12
    assert_same(read_table(out), extract(source="data/[bcd].npy", **options))
    with pytest.raises(ValueError, match="pairs was"):
        extract(out, update=True, **options | {"pairs": None})


def test_the_command_line():
    save("a", noise(3, 128), ["=x", "y", "z"])
    job = "extract data --window 64 -f rms -f cross=cross_sample_entropy:r=0.5 --pair z y -o o.csv"
    assert main(job.split()) == 0
    table = read_table(Path("o.csv"))
    assert list(table)[3:] == ["'=x_rms", "y_rms", "z_rms", "z_y_cross"]
    assert_array_equal(table.iloc[:, 3:], by_slicing(noise(3, 128), "xyz").iloc[:, [0, 1, 2, 5]])


@pytest.mark.parametrize("name", ["numpy", "cupy", "jax.numpy"])
def test_the_estimator(name):
    x = noise(3, 256).astype("float32")
    windows = pytest.importorskip(name).asarray(x.reshape(3, 4, 64).swapaxes(0, 1))
    entropy = EntropyFeatures(EVERY_KIND, detrend="linear")
    expected = by_slicing(x, ["channel0", "channel1", "channel2"], level=detrend)
    assert_allclose(entropy.fit_transform(windows), expected, rtol=1e-4)
    assert list(entropy.get_feature_names_out()) == list(expected)


def test_the_estimators_pairs_and_refusals():
    windows = noise(4, 3, 64)
    windows[0, 2, 0] = np.nan
    with pytest.warns(UndefinedFeatureWarning, match="first in channel2_channel0_cross"):
        values = EntropyFeatures(CROSS, pairs=[(2, 0)]).fit_transform(windows)
    assert_array_equal(values[:, 0], ge.cross_sample_entropy(windows[:, 2], windows[:, 0], r=0.5))
    with pytest.raises(ValueError, match="each channel in pairs"):
        EntropyFeatures(CROSS, pairs=[(0, 3)]).fit(windows)
    with pytest.raises(ValueError, match=r"needs X as \(windows, channel, time\)"):
        EntropyFeatures(CROSS).fit(windows[:, 0])


def test_what_takes_each_channel_alone_says_so():
    with pytest.raises(ValueError, match="takes several channels"):
        ge.Stream(CROSS, window=64)
    with pytest.raises(ValueError, match="takes several channels"):
        Monitor(features=CROSS, window=64).fit([noise(2, 9000)])
