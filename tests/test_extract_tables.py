"""Tables of every library, tables of several recordings, and options that cannot apply."""

import ast
import re
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import soundfile
import xarray as xr
from extracting import assert_same, cpu_batches, extract, interrupt
from numpy.testing import assert_array_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk.readers import ReadError, splitting, spool
from gpuentropy.cli import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X = noise(3, 100)
IDS, TIME = np.repeat([7, 3, 9], 100), np.tile(np.arange(100), 3)
LONG = pd.DataFrame({"id": IDS, "t_s": TIME / 10, "x": X.ravel()})
EXPECTED = list(ge.sample_entropy(X))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saving(name, save):
    return lambda frame: [save(frame, name), name][1]


def as_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


KINDS = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: pl.from_arrow(as_arrow(frame)),
    "lazy polars": lambda frame: pl.from_arrow(as_arrow(frame)).lazy(),
    "Arrow": as_arrow,
    "Dask": lambda frame: dd.from_pandas(frame.reset_index(drop=True), 4),
    "CSV": saving("x.csv", lambda frame, name: frame.to_csv(name, index=False)),
    "Parquet": saving("x.parquet", lambda frame, name: frame.to_parquet(name, row_group_size=70)),
}
every_kind = pytest.mark.parametrize("convert", KINDS.values(), ids=KINDS)


def entropy(source, **options):
    return ge.extract(source, "sample_entropy", **options)


@every_kind
def test_every_library_s_table_is_taken_alike(convert):
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024", periods=100, freq="20ms"),
            "x": X[0],
            "note": ["a", "b"] * 50,
            "gappy": pd.array([*np.round(9 * X[1, 1:]), None], "Int32"),
        }
    )
    table = entropy(convert(frame), window="1s")
    assert list(table.channel) == ["x", "x", "gappy", "gappy"]
    assert list(table.time) == [0, 1, 0, 1]
    columns = frame[["x", "gappy"]].to_numpy(float, na_value=np.nan).T
    assert_array_equal(table.sample_entropy, ge.sample_entropy(columns.reshape(4, 50)))
    assert table.attrs["left_out"] == {"when": "time", "note": "text"}


@pytest.mark.parametrize("make", [pl.Series, pa.array, lambda x: dd.from_pandas(pd.Series(x), 2)])
def test_a_lone_column(make):
    assert list(entropy(make(X[0])).sample_entropy) == EXPECTED[:1]


STACKED = {
    "time starts again": LONG,
    "whole times": LONG.assign(t_s=TIME).rename(columns={"t_s": "t"}),
    "uneven times": LONG.assign(t_s=abs(X).cumsum(axis=1).ravel() + 0.3 * TIME),
    "names": LONG.assign(id=[f"s{i}" for i in IDS]),
    "no times": LONG[["id", "x"]],
    "ids last": LONG[["x", "id"]].assign(id=np.sort(IDS)),
    "on other days": LONG.assign(t_s=TIME + 86400 * np.sort(IDS)),
    "taking turns": LONG.sort_values("t_s", kind="stable"),
    "names taking turns": LONG.assign(id=[f"s{i}" for i in IDS]).sort_values("t_s", kind="stable"),
    "two ids": LONG.assign(id=np.repeat(list("aab"), 100), trial=np.repeat([1, 2, 1], 100)),
    "no ids": LONG[["t_s", "x"]],
}


@every_kind
@pytest.mark.parametrize("form", STACKED)
def test_a_long_table_is_never_joined_and_the_message_s_options_work(convert, form):
    source = convert(STACKED[form])
    with pytest.raises(ReadError, match="by=False") as caught:
        entropy(source)
    by = ast.literal_eval(re.search(r"give by=(.*?) \(", str(caught.value))[1])
    table = entropy(source, by=by)
    assert list(table.sample_entropy) == EXPECTED
    assert table.recording.nunique() == 3
    joined = entropy(source, by=False, channels="x", pauses="ignore")
    assert list(joined.sample_entropy) == [ge.sample_entropy(STACKED[form].x)]


@pytest.mark.parametrize(
    "columns",
    [
        {"t": np.arange(300), "stage": np.repeat(list("abc"), 100)},
        {"state": np.repeat(list("aba"), 100)},
        {"year": np.arange(300) // 12, "month": np.arange(300) % 12},
        {"packet": np.arange(300) % 64, "site": "north"},
    ],
)
def test_stages_and_counters_do_not_make_a_table_long(columns):
    table = entropy(pd.DataFrame(columns | {"x": X.ravel()}))
    assert list(table.sample_entropy) == [ge.sample_entropy(X.ravel())]


@every_kind
@pytest.mark.parametrize("form", ["time starts again", "taking turns"])
def test_each_id_has_its_own_windows_and_time(convert, form, monkeypatch):
    monkeypatch.setattr(splitting, "CELLS_AT_ONCE", 50)
    monkeypatch.setattr(spool, "KEPT_BYTES", 0)
    table = entropy(convert(STACKED[form]), by="id", window="4s")
    assert list(table.columns[:5]) == ["source", "recording", "channel", "start", "time"]
    assert list(table.recording) == list("773399")
    assert (list(table.start), list(table.time)) == ([0, 40] * 3, [0, 4] * 3)
    assert_array_equal(table.sample_entropy, ge.sample_entropy(X[:, :80].reshape(6, 40)))


def test_a_column_is_a_clock_in_every_recording_or_in_none():
    frame = LONG.assign(y=np.r_[np.sort(X[0]), X[1], X[2]], t_s=TIME**1.1)[:205]
    table = ge.extract(frame, "permutation_entropy", by="id")
    assert list(table.channel) == ["x", "y"] * 3


def test_dask_s_partitions_may_wait_on_disk(monkeypatch):
    monkeypatch.setattr(spool, "KEPT_BYTES", 0)
    monkeypatch.setattr(spool, "BLOCK_ROWS", 32)
    source = dd.from_pandas(LONG.assign(id=pd.Categorical(IDS)), 4)
    assert list(entropy(source, by="id").sample_entropy) == EXPECTED


def test_very_many_ids_may_take_turns():
    ids, seconds = np.tile(np.arange(500), 20), np.repeat(np.arange(20), 500)
    with pytest.raises(ReadError, match="by='id'"):
        entropy(pd.DataFrame({"t": seconds, "id": ids, "x": noise(10_000)}))


@pytest.mark.parametrize("dtype", [">f8", np.longdouble, object, str, pd.SparseDtype(float)])
def test_numbers_that_arrow_has_no_type_for(dtype):
    assert list(entropy(pd.DataFrame({"x": X[0]}).astype(dtype)).sample_entropy) == EXPECTED[:1]


def test_an_id_that_holds_several_recordings_is_refused():
    with pytest.raises(ReadError, match=r"starts again at sample 100; give by=\['id', 't_s'\]"):
        entropy(STACKED["two ids"], by="id")
    assert list(entropy(STACKED["two ids"], by=["id", "t_s"], channels="x").recording) == [
        "a/0",
        "a/1",
        "b/2",
    ]


def test_ids_may_be_in_the_index_or_missing_and_a_short_recording_is_left_out():
    assert list(entropy(LONG.set_index(["id", "t_s"]), by="id").sample_entropy) == EXPECTED
    table = entropy(LONG.assign(id=np.where(IDS == 3, np.nan, IDS))[:210], by="id", window=50)
    assert list(table.recording) == ["7", "7", "", ""]
    assert table.attrs["left_out"] == {"id": "id", "t_s": "time", "9/x": "too short"}


def test_a_feature_may_be_called_recording_only_in_a_table_without_ids():
    features = {"recording": {"feature": "sample_entropy"}}
    assert list(ge.extract(X, features).recording) == EXPECTED
    with pytest.raises(ValueError, match="another label"):
        ge.extract(LONG, features, by="id")


def test_groups_are_sent_to_by():
    for groups in (LONG.groupby("id"), pl.from_arrow(as_arrow(LONG)).group_by("id")):
        with pytest.raises(ReadError, match=r"groups.*by="):
            entropy(groups)


@pytest.mark.parametrize("out", [Path("out.csv"), Path("out.parquet")], ids=str)
def test_ids_stay_text_through_resuming_and_updating(out):
    LONG.assign(id=np.repeat(["007", "7", "=1+1"], 100)).to_csv("x.csv", index=False)
    options = {"source": "x.csv", "by": "id", "window": 32}
    done = interrupt(out, 2, hop=4, **options)
    with cpu_batches() as batches:
        extract(out, hop=4, **options)
        extract(out, hop=4, **options | {"source": "."}, update=True)
    expected = extract(hop=4, **options)
    assert done + sum(batches) == len(expected)
    assert list(expected.recording.unique()) == ["007", "7", "=1+1"]
    if out.suffix == ".csv":
        assert list(pd.read_csv(out, dtype=str).recording.unique()) == ["007", "7", "'=1+1"]
    else:
        assert_same(pd.read_parquet(out), expected)
    with pytest.raises(ValueError, match="by was"):
        extract(out, hop=4, **options | {"by": False}, update=True)


def test_the_command_line_takes_ids(capsys):
    LONG.to_csv("x.csv", index=False)
    assert main(["info", "x.csv"]) == 1
    assert "--by 'id'" in capsys.readouterr().err
    assert main(["info", "x.csv", "--by", "id", "--channel", "x"]) == 0
    assert capsys.readouterr().out.splitlines()[1:3] == [
        "  recording  index  channel  samples  type      rate",
        "  7              2  x            100  float64  10 Hz",
    ]
    for option, rows in (["--by=id", 3], ["--no-by", 1]):
        assert main(["extract", "x.csv", "-f", "sample_entropy", "--channel=x", option]) == 0
        assert len(capsys.readouterr().out.splitlines()) == 1 + rows


@pytest.mark.parametrize("kind", ["pandas", "polars", "Arrow", "Parquet"])
def test_a_series_in_each_cell(kind, monkeypatch):
    monkeypatch.setattr(splitting, "CELLS_AT_ONCE", 150)
    cells = [X[0], None, X[1, :60], X[2]]
    times = [None if x is None else np.arange(len(x)) / 10 for x in cells]
    source = KINDS[kind](pd.DataFrame({"id": list("abcd"), "t_s": times, "x": cells, "age": 3}))
    table = entropy(source)
    assert list(table.recording) == ["0", "2", "3"]
    assert list(table.sample_entropy) == [EXPECTED[0], ge.sample_entropy(X[1, :60]), EXPECTED[2]]
    assert list(entropy(source, by="id", window="5s", channels="x").recording) == list("aacdd")
    with pytest.raises(ReadError, match="several rows have the id '3'"):
        entropy(source, by="age")


@every_kind
def test_a_table_s_axis_is_obeyed(convert):
    source = convert(pd.DataFrame(X).add_prefix("s").assign(label=list("abc")))
    assert list(entropy(source, axis=1).sample_entropy) == EXPECTED
    with pytest.raises(ReadError, match=r"axis=2 .*cannot apply"):
        entropy(source, axis=2)


def test_a_dimension_named_time_is_time():
    x = noise(50, 60)
    times = pd.date_range("2024", periods=50, freq="100ms")
    array = xr.DataArray(x, {"time": times}, ("time", "sensor"))
    for source in (array, array.T, array.chunk(time=9), array.to_dataset(name="x")):
        assert_array_equal(entropy(source, window="5s").sample_entropy, ge.sample_entropy(x.T))
    assert_array_equal(entropy(array, axis=1).sample_entropy, ge.sample_entropy(x))


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("x.wav", {"axis": 0}),
        ("x.wav", {"by": "id"}),
        ("x.npy", {"axis": 1}),
        ("x.npy", {"by": "id"}),
        ("x.npy", {"missing": -999}),
        ("x.npy", {"skip_rows": 0}),
        (".", {"separator": ";"}),
        (".", {"header": False}),
        (LONG, {"skip_footer": 1}),
        (LONG, {"format": "text"}),
        (X, {"by": "id"}),
    ],
)
def test_an_option_that_cannot_apply_is_an_error(source, option):
    np.save("x.npy", X[0])
    soundfile.write("x.wav", X[0] / 9, 100)
    with pytest.raises(ValueError, match=f"{next(iter(option))}.*cannot apply"):
        entropy(source, **option)


def test_an_option_for_text_serves_a_folder_that_has_some(capsys):
    np.save("a.npy", X[0])
    np.savetxt("b.txt", X[1], header="9", comments="")
    assert list(entropy(".", skip_rows=1).sample_entropy) == EXPECTED[:2]
    assert main(["info", "a.npy", "--skip-rows", "1"]) == 1
    assert "cannot apply" in capsys.readouterr().err
    with pytest.raises(ValueError, match="give its path as output"):
        entropy("a.npy", overwrite=True)
    with pytest.raises(ReadError, match=r"by .*no column 'name'"):
        entropy(LONG, by="name")
