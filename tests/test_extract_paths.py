"""Columns from a file's path."""

from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
from extracting import cpu_batches, extract, save_recordings

from gpuentropy.bulk.path_columns import PathPattern
from gpuentropy.cli import main

PATTERN = "{fault}_{load:d}_{date:%Y%m%d-%H%M}.npy"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_recordings(
        Path("data"), ["=ball_2_20240131-0930", "inner_race_0_20240201-1000"], 64
    )


@pytest.mark.parametrize(
    ("pattern", "path", "values"),
    [
        ("{fault}_{load}.mat", "a_b/IR007_02.mat", ["IR007", "02"]),
        ("{rig}/*/{speed:f}rpm*", "x/west/day1/17.5rpm (2).wav", ["west", 17.5]),
        ("{t:%Y.%m.%d.%H.%M.%S}", "2004.02.12.10.32.39", [datetime(2004, 2, 12, 10, 32, 39)]),
        ("{t:%Y/%d%b %H%z}.*", "2024/5Mar 10+0200.csv", [datetime(2024, 3, 5, 8)]),
        ("[{{{id}}}].npy", "[{7}].npy", ["7"]),
    ],
)
def test_fields(pattern, path, values):
    assert PathPattern(pattern).values(path) == values


def test_the_columns_and_their_types():
    table = extract(features="rms", path_columns=PATTERN)
    assert list(table) == ["source", "channel", "start", "fault", "load", "date", "rms"]
    assert table.iloc[-1, 3:6].tolist() == ["inner_race", 0, pd.Timestamp("2024-02-01 10:00")]
    assert (table.load.dtype, table.date.dtype) == ("int64", "datetime64[us]")


@pytest.mark.parametrize(("out", "ball"), [("out.csv", "'=ball"), ("out.parquet", "=ball")])
def test_a_renamed_file_takes_its_new_labels(out, ball):
    job = ["extract", "data", "-f", "rms", "--path-columns", PATTERN, "-o", out]
    assert main(job) == 0
    Path("data/inner_race_0_20240201-1000.npy").rename("data/outer_1_20240202-1100.npy")
    with cpu_batches() as batches:
        assert main([*job, "--update"]) == 0
    table = pd.read_csv(out, parse_dates=["date"]) if out.endswith("csv") else pd.read_parquet(out)
    assert batches == []
    assert table.iloc[::2, 3:6].to_numpy().tolist() == [
        [ball, 2, pd.Timestamp("2024-01-31 09:30")],
        ["outer", 1, pd.Timestamp("2024-02-02 11:00")],
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("notes", "does not fit the pattern"), ("a_1_20241301-0000", "'20241301-0000' .* is no date")],
)
def test_a_file_that_does_not_fit_fails_alone(data, name, message):
    save_recordings(data, [name], 64)
    with pytest.warns(UserWarning, match=f"{name}.npy: .*{message}"):
        assert extract(path_columns=PATTERN).source.nunique() == 2


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{fault}_{rest}.npy", "both as .* and as"),
        ("*.npy", "has no field"),
        ("{a}_{a}", "a name of its own"),
        ("{a", "is no pattern"),
        ("{a:x}", "type is d, f or a date"),
        ("{time}.npy", "'time' in path_columns is one of the table's own"),
        ("{rcmse_1}.npy", "'rcmse_1' in path_columns"),
        (["{a}"], "must be a pattern"),
    ],
)
def test_refusals(pattern, message):
    with pytest.raises((TypeError, ValueError), match=message):
        extract(path_columns=pattern)
