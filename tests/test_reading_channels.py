"""Finding files, telling signals from the rest, choosing channels, and `gpuentropy info`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from gpuentropy.bulk.readers import ReadError, ReadOptions, find_files, open_recording
from gpuentropy.cli import main

NOISE = np.random.default_rng(0).normal(size=3000)
RAMP = np.arange(3000) / 8
RISING = np.cumsum(abs(NOISE))
TABLE = pd.DataFrame({"time": RAMP, "x [g]": NOISE, "y [g]": NOISE, "note": "ok", "0": NOISE})


def names(source, **options):
    with open_recording(source, ReadOptions(**options)) as recording:
        return [channel.name for channel in recording.channels]


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        (None, ["x [g]", "y [g]", "0"]),
        ("y [g]", ["y [g]"]),
        ("X [G]", ["x [g]"]),
        ("? [g]", ["x [g]", "y [g]"]),
        ("*", ["x [g]", "y [g]", "0"]),
        ("time", ["time"]),
        (0, ["time"]),
        ("0", ["0"]),
        ("1", ["x [g]"]),
        ([-1, np.int64(2), "*g]"], ["0", "y [g]", "x [g]"]),
    ],
)
def test_choosing(channels, expected):
    assert names(TABLE, channels=channels) == expected


@pytest.mark.parametrize(
    ("channels", "cause"),
    [("z", r"no channel 'z'; it has .*'x \[g\]'"), (5, "no channel 5"), ("note", "not a signal")],
)
def test_a_wrong_choice_is_explained(channels, cause):
    with pytest.raises(ReadError, match=cause):
        names(TABLE, channels=channels)


@pytest.mark.parametrize(
    ("name", "values", "is_signal"),
    [
        *((name, RISING, False) for name in ["Time", "timeStamp", "Zeit [s]", "t (s)", "elapsed"]),
        *((name, RAMP, False) for name in ["t", "n", "Sample No.", "Unnamed: 0", "GPS time"]),
        ("time", RAMP.round(), False),
        ("when", 45352 + RAMP, False),
        ("counter", np.arange(3000) % 256, False),
        ("time", NOISE, True),
        ("sample", NOISE, True),
        *((name, RISING, False) for name in ["T", "position", "wear index", "X107_DE_time"]),
        ("packet", np.arange(3000) // 3 % 200, False),
        ("phase", np.arange(3000) % 5, False),
        ("host", np.where(np.arange(3000) == 9, 0, RAMP), False),
        ("time", np.ones(3000), True),
        ("time_s", RAMP + NOISE, True),
        ("drift", RAMP + NOISE / 20, True),
        ("level", np.round(3 * np.sin(RAMP / 50)), True),
    ],
)
def test_a_clock_is_known_by_its_shape_alone(name, values, is_signal):
    assert (name in names(pd.DataFrame({name: values, "x": NOISE}))) == is_signal


@pytest.mark.parametrize(
    ("shape", "axis", "count"),
    [
        ((100,), None, 1),
        ((100, 1), 1, 1),
        ((64, 100), None, 64),
        ((100, 64), None, 64),
        ((100, 65), 0, 65),
        ((3, 100), 0, 100),
        ((2, 100, 3), None, 6),
    ],
)
def test_time_axis(shape, axis, count):
    assert len(names(np.zeros(shape), axis=axis)) == count


@pytest.mark.parametrize("shape", [(65, 100), (100, 65), (8, 8), (9, 9, 100)])
def test_an_unclear_time_axis_is_refused(shape):
    with pytest.raises(ReadError, match="axis=0"):
        names(np.zeros(shape))


def test_an_unclear_matrix_does_not_stop_a_choice_beside_it(tmp_path):
    np.savez(tmp_path / "x.npz", image=np.eye(70), x=NOISE.reshape(2, -1))
    assert names(tmp_path / "x.npz", channels="x") == ["x[0]", "x[1]"]
    with pytest.raises(ReadError, match=r"image has shape \(70, 70\)"):
        names(tmp_path / "x.npz")


@pytest.mark.parametrize(
    "source",
    [
        [1, np.nan, 3],
        np.ma.masked_equal([1, 2, 3], 2),
        pd.Series([1, None, 3], dtype=object),
        pd.Series([1, None, 3], dtype="Float32"),
    ],
)
def test_missing_values_in_memory_become_nan(source):
    with open_recording(source, ReadOptions()) as recording:
        assert_array_equal(recording.read(recording.channels, 0, 3), [[1, np.nan, 3]])


def test_a_stray_word_in_a_dataframe_is_named():
    with pytest.raises(ReadError, match="'OVER' in column 'x'"):
        names(pd.DataFrame({"x": ["1.5", "OVER", "2"], "y": [3, 1, 2]}))


@pytest.mark.parametrize(
    "options",
    [{"channels": []}, {"channels": 1.5}, {"decimal": ";"}, {"separator": "--"}, {"encoding": "?"}],
)
def test_bad_options_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        ReadOptions(**options)


def test_options_travel_to_other_processes():
    options = ReadOptions(channels=["a", 1], separator="tab", missing="ERR")
    assert pickle.loads(pickle.dumps(options)) in {options}


def test_finding_files(tmp_path):
    folder = tmp_path / "run [1]"
    for name in ["b.CSV", "a.npy", "sub/c.wav", "._a.npy", ".cache/d.npy", "photo.jpg"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    assert [path.name for path in find_files(folder)] == ["a.npy", "b.CSV", "c.wav"]
    assert find_files(folder / "a.npy") == find_files(tmp_path / "**/*.npy") == [folder / "a.npy"]
    assert find_files(folder / "*.npy") == [folder / "a.npy"]
    for absent in ["e.npy", "*.mat"]:
        with pytest.raises(ReadError, match="no "):
            find_files(folder / absent)


def test_info_lists_every_file_and_reports_the_bad_ones(tmp_path, capsys):
    (tmp_path / "a.npy").write_text("not an array")
    np.savez(tmp_path / "b.npz", x=NOISE.astype("f4"), fs=12000)
    assert main(["info", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert "a.npy" in printed.err
    assert printed.out.splitlines()[1:] == [
        "  index  channel  samples  type         rate",
        "      0  x          3,000  float32  12000 Hz",
        "      1  fs                                   left out: scalar",
    ]
    assert main(["info", str(tmp_path / "b.npz"), "--channel", "x"]) == 0
    assert "scalar" not in capsys.readouterr().out
