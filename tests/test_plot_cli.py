"""`gpuentropy plot`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from extracting import extract, save_recordings
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import scale

from gpuentropy.cli import main
from gpuentropy.cli import plot as command
from gpuentropy.estimators import NeighborhoodPreservingEmbedding

FEATURES = {"rms": {}, "pe": {"feature": "permutation_entropy", "scales": [1, 2, 4]}}
OPTIONS = {"features": FEATURES, "fs": 64, "path_columns": "{fault}_{date:%Y%m%d}.npy"}


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_recordings(Path("data"), ["$\\ball$_20240302", "race_20240301"])
    extract("t.csv", **OPTIONS), extract("t.parquet", **OPTIONS)
    return extract(**OPTIONS)


@pytest.fixture
def drawn(monkeypatch):
    def drawn(arguments):
        figures = []
        monkeypatch.setattr(command, "save_picture", lambda figure, *_: figures.append(figure))
        assert main(["plot", *arguments.split()]) == 0
        return figures[0].axes

    return drawn


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_by_scale(drawn, table, name):
    axes = drawn(name)
    assert [(ax.get_ylabel(), ax.get_title()) for ax in axes] == [
        ("pe", "channel 0"),
        ("pe", "channel 1"),
    ]
    race = table.query("fault == 'race' and channel == '1'").filter(like="pe_")
    assert axes[1].lines[1].get_label() == "race"
    assert_allclose(axes[1].lines[1].get_xydata().T, [[1, 2, 4], race.mean()])


@pytest.mark.parametrize("is_described", [True, False])
def test_over_time_goes_by_the_paths_dates(drawn, table, is_described):
    if not is_described:
        Path("t.csv.gpuentropy.json").unlink()
    rms, pe = drawn("t.csv --kind time --channel 1")
    rows = table[table.channel == "1"].sort_values(["date", "start"])
    assert (rms.get_ylabel(), len(pe.lines), pe.get_xlabel()) == ("rms", 3, "date")
    assert_array_equal(rms.lines[0].get_ydata(), rows.rms)
    assert_array_equal(rms.lines[0].get_xdata(), rows.date + pd.to_timedelta(rows.time, unit="s"))


def test_the_embedding_of_a_wide_table(drawn):
    wide = pd.read_parquet(extract("w.parquet", wide=True, **OPTIONS))
    first, second = drawn("w.parquet --kind embedding --feature *_pe")
    expected = NeighborhoodPreservingEmbedding(4).fit_transform(scale(wide.filter(like="_pe_")))
    assert_allclose(first.lines[0].get_xydata(), expected[:10, :2])
    assert_allclose(second.lines[1].get_xydata(), expected[10:, 2:])


def test_a_picture_is_saved_and_never_replaces_another(capsys):
    assert main(["plot", "t.csv"]) == main(["plot", "t.csv"]) == 0
    assert Path("t-scale-2.png").read_bytes().startswith(b"\x89PNG")
    assert main(["plot", "t.csv", "-o", "t-scale.png"]) == 1
    assert "exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none.csv", "No such file"),
        ("x.npy", "is not a .parquet or .csv table"),
        ("t.csv --color load", "no column 'load'; it has source, channel, start, time, fault"),
        ("t.csv --feature mse", "no feature 'mse'; it has rms, pe"),
        ("t.csv --channel x", "no channel 'x'"),
        ("t.csv --kind scale --feature rms", "no feature here has several scales"),
        ("t.csv --kind scale --time date", "--time is for --kind time"),
        ("t.csv --kind embedding --feature rms", "needs two columns"),
    ],
)
def test_refusals(arguments, message, capsys):
    np.save("x.npy", [1.0])
    assert main(["plot", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
