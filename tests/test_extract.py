"""`extract` into memory."""

import subprocess
import sys
import threading
import warnings
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import soundfile
from extracting import COLUMNS, FEATURES, assert_same, cpu_batches, one_at_a_time, save_recordings
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import tables
from gpuentropy.bulk.readers import ReadError, Recording
from gpuentropy.core import settings
from gpuentropy.features import named_features


@pytest.mark.parametrize("most_samples", [50, 300, 10**6])
@pytest.mark.parametrize("hop", [None, 1, 17, 64, 150])
def test_windows_are_right_across_pieces_and_batches(tmp_path, hop, most_samples):
    x = noise(3, 130 if hop == 1 else 701)
    np.save(tmp_path / "x.npy", x.T)
    with cpu_batches(most_samples):
        table = ge.extract(tmp_path / "x.npy", FEATURES, window=64, hop=hop, backend="numpy")
    assert list(table.columns) == ["source", "channel", "start", *COLUMNS]
    assert set(table.source) == {str(tmp_path / "x.npy")}
    assert_same(table, one_at_a_time(dict(zip("012", x, strict=True)), 64, hop))


def test_each_sample_is_read_once(tmp_path, monkeypatch):
    spans, read = [], Recording.read

    def watched(recording, channels, start, stop):
        spans.append((start, stop))
        return read(recording, channels, start, stop)

    monkeypatch.setattr(Recording, "read", watched)
    with cpu_batches():
        ge.extract(noise(1004), FEATURES, window=64, hop=10, backend="numpy")
    starts, stops = zip(*spans, strict=True)
    assert len(spans) > 2
    assert (*starts, 1004) == (0, *stops)


@pytest.mark.parametrize("name", named_features())
def test_every_feature_is_its_measure(name):
    x = noise(2, 400)
    table = ge.extract(x, name)
    np.testing.assert_array_equal(
        table.iloc[:, 3:], named_features()[name].function(x).reshape(2, -1)
    )


@pytest.mark.parametrize("length", [80, 4000])  # long enough for a thread each
def test_sources_of_mixed_lengths_and_types_share_a_batch(length):
    types = ["f8", "f4", "i2", ">f8"]
    series = [(100 * noise(length + k // 2, seed=k)).astype(types[k % 4]) for k in range(24)]
    with ge.use_threads(2), cpu_batches(10**6) as batches:
        table = ge.extract(series, "sample_entropy", backend="numpy")
    assert batches == [24]
    assert list(table.source) == [f"array[{k}]" for k in range(24)]
    assert list(table.sample_entropy) == [float(ge.sample_entropy(x)) for x in series]


@pytest.mark.parametrize("x", [noise(100), noise(100) > 0])
def test_a_list_of_numbers_is_one_series(x):
    assert list(ge.extract(list(x), "sample_entropy").sample_entropy) == [ge.sample_entropy(x)]


def test_a_file_named_twice_counts_once(tmp_path):
    save_recordings(tmp_path, "ab")
    table = ge.extract([tmp_path / "b.npy", tmp_path, tmp_path / "*.npy"], "sample_entropy")
    assert [name[-5:] for name in table.source] == ["b.npy", "b.npy", "a.npy", "a.npy"]
    (tmp_path / "link.npy").symlink_to("a.npy")
    assert ge.extract(tmp_path, "sample_entropy").source.nunique() == 3


def test_durations_follow_each_file_s_rate(tmp_path):
    for rate in (100, 200):
        soundfile.write(tmp_path / f"{rate}.wav", noise(2 * rate) / 9, rate, subtype="DOUBLE")
    with pytest.warns(UserWarning, match="differ in rate"):
        table = ge.extract(tmp_path, FEATURES, window="1s", hop="500ms")
    assert list(table.start) == [0, 50, 100, 0, 100, 200]
    assert list(table.time) == [0, 0.5, 1] * 2
    assert table.sample_entropy[4] == ge.sample_entropy(noise(400)[100:300] / 9, r=0.5)

    mixed = ge.extract([tmp_path / "100.wav", noise(200)], FEATURES, window=100)
    np.testing.assert_array_equal(mixed.time, [0, 1, np.nan, np.nan])
    with pytest.raises(ValueError, match=r"rate is unknown.*fs"):
        ge.extract(noise(200), FEATURES, window="1s")


def test_lengths_beyond_any_recording():
    extract = partial(ge.extract, noise(200), FEATURES, fs=100)
    assert list(extract(window=100, hop="1e308s").start) == [0]
    with pytest.raises(ValueError, match="hop may be up to"):
        extract(window=100, hop=10**30)
    with pytest.raises(ValueError, match="it has 200 samples, and a window needs"):
        extract(window="1e308s")


def test_a_replaced_rate_is_reported(tmp_path, capsys):
    soundfile.write(tmp_path / "x.wav", noise(200) / 9, 100)
    table = ge.extract(tmp_path / "x.wav", FEATURES, window="2s", fs=50, progress=True)
    assert list(table.time) == [0, 2]
    assert "fs replaced a different rate" in capsys.readouterr().err


def test_failures_are_named_and_the_rest_is_finished(tmp_path):
    save_recordings(tmp_path, "az")
    np.save(tmp_path / "short.npy", noise(10))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-9])
    with pytest.warns(UserWarning, match=r"(?s)3 of the sources.*gone.npy.*cut.npy.*short.npy"):
        table = ge.extract([tmp_path, tmp_path / "gone.npy"], FEATURES, window=64)
    assert_same(table, ge.extract([tmp_path / "a.npy", tmp_path / "z.npy"], FEATURES, window=64))
    assert "10 samples, and a window needs 64" in table.attrs["failed"][str(tmp_path / "short.npy")]
    with pytest.raises(ReadError, match=r"short\.npy.*largest scale"):
        ge.extract(tmp_path / "short.npy", "rcmse")


def test_a_file_that_changes_while_it_is_read_gives_no_rows(tmp_path, monkeypatch):
    save_recordings(tmp_path, "ab")
    read = Recording.read

    def meddling(recording, channels, start, stop):
        if start and recording._label.endswith("a.npy"):
            np.save(tmp_path / "a.npy", noise(2, 700))
        return read(recording, channels, start, stop)

    monkeypatch.setattr(Recording, "read", meddling)
    with cpu_batches(), pytest.warns(UserWarning, match="a.npy: it changed"):
        table = ge.extract(tmp_path, FEATURES, window=64, backend="numpy")
    assert set(table.source) == {str(tmp_path / "b.npy")}


def test_a_short_channel_is_left_out_unless_it_was_asked_for(tmp_path):
    np.savez(tmp_path / "x.npz", signal=noise(200), gains=noise(5), rpm=1750)
    table = ge.extract(tmp_path / "x.npz", FEATURES, window=64)
    assert set(table.channel) == {"signal"}
    assert table.attrs["left_out"] == {"gains": "too short", "rpm": "scalar"}
    with pytest.raises(ReadError, match="'gains' is too short"):
        ge.extract(tmp_path / "x.npz", FEATURES, window=64, channels=["signal", "gains"])


def test_a_short_source_is_noticed_after_long_ones():
    with pytest.warns(UserWarning, match="2 of the sources"):
        table = ge.extract([noise(n) for n in (50, 3, 4, 3, 9)], "sample_entropy")
    assert list(table.source) == ["array[0]", "array[2]", "array[4]"]


def test_nan_policy():
    x = noise(300)
    x[110] = np.nan
    assert list(ge.extract(x, "sample_entropy", window=100).sample_entropy.isna()) == [0, 1, 0]
    features = {
        "sample_entropy": {},
        "own": {"feature": "mse", "scales": 1, "nan_policy": "propagate"},
    }
    table = ge.extract(x, features, window=100, nan_policy="omit")
    assert table.sample_entropy[1] == ge.sample_entropy(x[100:200], nan_policy="omit")
    assert np.isnan(table.own_1[1])
    with pytest.warns(UserWarning, match=r"array\[0\].*sample 110"):
        table = ge.extract([x, noise(100)], FEATURES, window=100, nan_policy="raise")
    assert list(table.source) == ["array[1]"]
    assert len(ge.extract(x, FEATURES, window=100, hop=200, nan_policy="raise")) == 2


def test_undefined_windows_are_counted_by_cause():
    x = np.round(noise(7, 100))
    x[0, 5], x[1], x[2], x[3], x[4] = np.nan, np.nan, 7, np.arange(100), np.arange(100)
    features = {"sample_entropy": {"tolerance": 0.5}, "slope_entropy": {"weighted": True}}
    causes = ge.extract(x, features).attrs["undefined"]
    assert causes == {"gaps": 2, "constant": 1, "no_matches": 2}
    causes = ge.extract(x, features, nan_policy="omit").attrs["undefined"]
    assert causes == {"too_few": 1, "constant": 1, "no_matches": 2}
    causes = ge.extract(x[5:], features, preprocess=lambda y: y * np.nan).attrs["undefined"]
    assert causes == {"other": 2}


def test_preprocess_may_work_in_place():
    def ramped(windows):
        windows += np.arange(64) / 10
        return windows

    x = (10 * noise(200)).astype(int)
    table = ge.extract(x, "sample_entropy", window=64, hop=8, preprocess=ramped)
    expected = ge.sample_entropy(ge.sliding_windows(x, 64, hop=8) + np.arange(64) / 10)
    np.testing.assert_array_equal(table.sample_entropy, expected)
    with pytest.raises(ValueError, match="a row for each"):
        ge.extract(x, "sample_entropy", window=64, preprocess=np.ravel)


def test_dtype_sets_the_precision():
    x = noise(300)
    table = ge.extract(x, FEATURES, window=100, dtype="float32")
    assert_same(table, one_at_a_time({"0": x.astype("f4")}, 100))
    assert not table.equals(ge.extract(x, FEATURES, window=100))


def test_reading_options_are_passed_on(tmp_path):
    x = noise(100)
    pd.DataFrame({"a": x}).to_csv(tmp_path / "x.csv", index=False, encoding="cp037")
    table = ge.extract(tmp_path / "x.csv", FEATURES, encoding="cp037")
    assert_same(table, one_at_a_time({"a": x}, 100))


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        ("rcsme", {}, "did you mean 'rcmse'"),
        ({"rcmse": {"r": -1}}, {}, "rcmse: r must be 0 or more"),
        ({"rcmse": {"r": [0.1, 0.2]}}, {}, "one number"),
        ({"rcmse": {"scales": None}}, {}, "scales must be"),
        ({"rcmse": {"scales": 10**7}}, {}, "rcmse: a feature may have up to 100,000 scales"),
        ({"slope_entropy": {"scales": 10**30}}, {}, "up to 100,000 scales"),
        ({"rcmse": {"method": "plain"}}, {}, "not a known option"),
        ({"wrcmse": {"weights": {"mean": 1}}}, {}, "a statistic must be"),
        ({"start": {"feature": "sample_entropy"}}, {}, "column 'start'"),
        (["mse", "mse"], {}, "two features"),
        ("rcmse", {"window": 30}, "largest scale that fits is 6"),
        ("rcmse", {"window": 0.5}, "such as '0.5s'"),
        ("rcmse", {"window": 0}, "at least 1"),
        ("rcmse", {"hop": 5}, "give a window"),
        ("rcmse", {"fs": -1}, "fs must be positive"),
        ("rcmse", {"dtype": "int8"}, "dtype must be"),
        ("rcmse", {"backend": "gpu"}, "backend must be"),
        ("rcmse", {"nan_policy": "drop"}, "nan_policy must be"),
        ("rcmse", {"r": 0.2}, "no option 'r'"),
        ("rcmse", {"update": True}, "as output"),
        ("rcmse", {"client": "scheduler"}, "distributed.Client"),
        ("rcmse", {"output": "out.xlsx"}, "end in .parquet or .csv"),
    ],
)
def test_bad_options_are_refused_before_the_source_is_looked_at(features, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ge.extract("no such file.npy", features, **options)


def test_the_transformer_refuses_too_many_scales_when_it_is_fitted():
    from gpuentropy.estimators import EntropyFeatures

    with pytest.raises(ValueError, match="up to 100,000 scales"):
        EntropyFeatures({"rcmse": {"scales": 10**7}}).fit(noise(2, 100))


def test_settings_hold_and_no_thread_outlives_a_failure():
    def preprocess(windows):
        assert settings.current() == (False, 1)
        raise KeyError("mine")

    before = threading.active_count()
    with cpu_batches(), ge.use_threads(1), ge.use_kernels(False), pytest.raises(KeyError):
        ge.extract(noise(5000), FEATURES, window=64, preprocess=preprocess, backend="numpy")
    assert threading.active_count() == before


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.slow
def test_writing_a_file_loads_neither_pandas_nor_arrow_s_functions(tmp_path, output):
    call = f"gpuentropy.extract(list(range(9)), 'permutation_entropy', output={output!r})"
    script = [sys.executable, "-c", f"import sys, gpuentropy; {call}; print(*sys.modules)"]
    loaded = subprocess.check_output(script, text=True, cwd=tmp_path).split()
    assert (tmp_path / output).exists()
    assert not {"pandas", "pyarrow.compute"} & set(loaded)


def test_importing_loads_no_table_library():
    script = "import sys, gpuentropy.cli as c; c._parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "pyarrow", "numba", "cupy", "jax"} & set(loaded)


class Stored:
    """Like a netCDF variable, it declares the type on disk, whatever its slices have."""

    dtype, ndim = np.dtype(np.int16), 1

    def __init__(self, samples):
        self.samples, self.shape = samples, samples.shape

    def __getitem__(self, box):
        return self.samples[box]


def as_records(x):
    records = np.ma.zeros(len(x), [("signal", x.dtype), ("note", "U1")])
    records["signal"] = x
    return records


@pytest.mark.parametrize("dtype", [np.float64, np.int16])
@pytest.mark.parametrize(
    "convert",
    [partial(da.from_array, chunks=100, asarray=False), Stored, as_records, lambda x: [[x]]],
)
def test_a_mask_is_kept(convert, dtype):
    x = np.ma.masked_array((3 * noise(400)).astype(dtype), np.arange(400) == 7)
    values = ge.extract(convert(x), "sample_entropy", window=200).sample_entropy
    np.testing.assert_array_equal(values, [np.nan, ge.sample_entropy(x.data[200:])])


def test_the_table_can_be_edited_however_wide_it_is():
    table = ge.extract(noise(2, 400), "multiscale_statistics", fs=10)
    with warnings.catch_warnings(action="error"):  # as that the DataFrame is fragmented
        table["fault"] = 1
    table.loc[0, ["source", "start", "time", "multiscale_statistics_1_rms"]] = ["mine", 1, 2, 3]
    assert list(table.source) == ["mine", "array"]


def test_names_may_outgrow_ordinary_strings(monkeypatch, tmp_path):
    extract = partial(ge.extract, noise(2, 400), FEATURES, window=100)
    expected = extract()
    monkeypatch.setattr(tables, "MOST_TEXT_BYTES", 9)
    names = tables._strings(["é", "", "ab"], [3, 1, 2], large=False)
    assert (names.type, names.to_pylist()) == ("large_string", ["é", "é", "é", "", "ab", "ab"])
    assert_same(extract(), expected)
    assert_same(pd.read_parquet(extract(output=tmp_path / "out.parquet")), expected)
