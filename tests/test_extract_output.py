"""Tables on disk: writing, resuming and updating."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from extracting import (
    FEATURES,
    assert_same,
    cpu_batches,
    extract,
    interrupt,
    leftovers,
    read_table,
    save_recordings,
)
from pyarrow import parquet
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import formats, tables


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tables, "CHUNK_VALUES", 100)
    return save_recordings(Path("data"), "bd")


@pytest.fixture(params=["out.csv", "out.parquet"])
def out(request):
    return Path(request.param)


def test_values_come_back_exactly(out, data):
    odd = np.stack([noise(640) * 1e-30, np.arange(640.0), np.full(640, np.nan)]).astype("f4")
    np.save(data / "odd.npy", odd)
    features = {"rcmse": {"scales": 3, "r": 0.05}, "multiscale_statistics": {"scales": 1}}
    assert extract(out, features=features, fs=3) == out
    expected = extract(features=features, fs=3)
    assert np.isinf(expected.rcmse_1).any()
    assert_same(read_table(out), expected)
    assert not leftovers()


def test_parquet_says_how_it_was_made():
    extract("out.parquet", hop=32)
    about = json.loads(parquet.read_schema("out.parquet").metadata[b"gpuentropy"])
    assert (about["format"], about["version"]) == (1, ge.__version__)
    assert (about["options"]["window"], about["options"]["hop"]) == (64, 32)
    assert about["options"]["features"][1].items() >= {"m": 2, "r": 0.5, "scales": [1, 2]}.items()
    assert about["backend"].startswith("numpy")
    assert [source["source"] for source in about["sources"]] == ["data/b.npy", "data/d.npy"]


def test_names_stay_text_in_a_spreadsheet():
    names = ["=1+1", "+x", "-x", "@x", " =x", "\tx", 'a,"b"\nc', "é=1"]
    np.savez("=x.npz", **{name: noise(64) for name in names})
    for options in ({}, {"update": True}):
        extract("out.csv", "=x.npz", {"=f": {"feature": "sample_entropy"}}, **options)
        table = read_table(Path("out.csv"))
        assert list(table.channel) == [f"'{name}" for name in names[:6]] + names[6:]
        assert (set(table.source), table.columns[-1]) == ({"'=x.npz"}, "'=f")


def test_a_name_that_is_not_text(out, data):
    (data / "b.npy").rename(data / os.fsdecode(b"\xff.npy"))
    extract(out)
    assert read_table(out).source.iloc[-1] == "data/\\xff.npy"


def test_an_output_is_replaced_only_on_request(out):
    out.write_text("mine")
    out.chmod(0o600)
    for options, error in [({}, FileExistsError), ({"update": True}, ValueError)]:
        with pytest.raises(error, match="--overwrite"):
            extract(out, **options)
    interrupt(out, overwrite=True)
    with pytest.raises(ValueError, match="no such file"):
        extract(out, "gone.npy", overwrite=True)
    assert out.read_text() == "mine"
    extract(out, overwrite=True)
    assert_same(read_table(out), extract())
    assert out.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("source", ["data", "data/x.csv"])
def test_a_recording_is_never_the_output(source):
    np.savetxt("data/x.csv", noise(100))
    with pytest.raises(ValueError, match="among the recordings"):
        extract("data/../data/x.csv", source, overwrite=True)
    assert len(np.loadtxt("data/x.csv")) == 100


def test_a_folder_s_tables_are_not_read_as_recordings(out, data):
    expected = extract()
    extract(data / f"other{out.suffix}")
    for options in ({}, {"overwrite": True}, {"update": True}):
        extract(data / out, **options)
        assert_same(read_table(data / out), expected)
    as_a_shell_lists = sorted(path for path in data.iterdir() if path.suffix != ".json")
    assert_same(extract(source=as_a_shell_lists), expected)


@pytest.mark.parametrize("hop", [20, 100])
@pytest.mark.parametrize("after", [1, 3, 5])
def test_resuming_gives_the_unbroken_table_and_repeats_nothing(out, data, after, hop, caplog):
    np.save(data / "a.npy", np.where(np.arange(640) % 200, noise(3, 640), np.nan))
    expected = extract(hop=hop)
    first = interrupt(out, after, hop=hop) + interrupt(out, 2, hop=hop)
    assert not out.exists()
    with cpu_batches(1000) as batches, caplog.at_level("INFO", "gpuentropy"):
        extract(out, hop=hop)
    assert first + sum(batches) == len(expected)
    assert_same(read_table(out), expected)
    assert f"{expected.attrs['undefined']['gaps']} hold NaN" in caplog.text
    assert f"{first} of them from an earlier run" in caplog.text
    assert not leftovers()


def rewrite_in_disguise(path):
    """New samples, with the same size and time."""
    status = path.stat()
    np.save(path, np.load(path)[:, ::-1] ** 2)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_file_changed_before_resuming_is_computed_again(out, data):
    interrupt(out)
    rewrite_in_disguise(data / "b.npy")
    extract(out)
    assert_same(read_table(out), extract())


@pytest.mark.parametrize(
    "change",
    [
        {"window": 65},
        {"hop": 32},
        {"fs": 9},
        {"dtype": "float32"},
        {"channels": 0},
        {"nan_policy": "omit"},
        {"features": {**FEATURES, "sample_entropy": {"r": 0.6}}},
    ],
)
def test_other_options_are_never_mixed_in(out, change):
    interrupt(out)
    with pytest.raises(ValueError, match=r"unfinished run with other options \(.* was "):
        extract(out, **change)
    extract(out, overwrite=True, **change)
    assert_same(read_table(out), extract(**change))
    with pytest.raises(ValueError, match=r"cannot be updated: .* was "):
        extract(out, update=True)
    assert not leftovers()


def test_what_cannot_be_recognised_is_not_resumed(out):
    interrupt(out, preprocess=lambda x: x**3)
    assert not leftovers()
    interrupt(out, source=noise(2000))
    assert not leftovers()
    with pytest.raises(ValueError, match="only files"):
        extract(out, noise(2000), update=True)


def test_a_run_stopped_before_its_first_values_leaves_nothing(out):
    interrupt(out, after=0)
    assert not leftovers()


def test_a_full_disk_leaves_no_table_and_loses_no_work(out, monkeypatch):
    def full(file):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(formats, "_to_disk", full)
        with pytest.raises(OSError, match=f"{out} cannot be written: No space"):
            extract(out)
    assert not out.exists()
    with cpu_batches() as batches:
        extract(out)
    assert not batches
    assert_same(read_table(out), extract())
    assert not leftovers()


def test_two_runs_do_not_share_an_output(out):
    def second_run(windows):
        with pytest.raises(OSError, match="another run is writing it"):
            extract(out, overwrite=True)
        return windows

    extract(out, preprocess=second_run)
    assert_same(read_table(out), extract())


def test_a_journal_that_cannot_be_used_is_named(out):
    interrupt(out)
    with closing(sqlite3.connect(f"{out}.partial")) as journal:
        journal.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="from a later gpuentropy"):
        extract(out)
    Path(f"{out}.partial").write_text("rubbish" * 100)
    with pytest.raises(OSError, match="partial is damaged"):
        extract(out)
    assert_same(read_table(extract(out, overwrite=True)), extract())


def test_update_computes_only_new_and_changed_files(out, data):
    extract(out, update=True)
    save_recordings(data, "ac")
    rewrite_in_disguise(data / "d.npy")
    before = out.read_bytes()
    first = interrupt(out, update=True)
    assert out.read_bytes() == before
    with cpu_batches() as batches:
        extract(out, update=True)
        extract(out, update=True)
    assert first + sum(batches) == 3 * 20
    assert_same(read_table(out), extract())
    assert not leftovers()


def test_update_keeps_the_rows_of_files_that_are_gone(out, data):
    before = read_table(extract(out))
    shutil.rmtree(data)
    save_recordings(data, "a")
    extract(out, update=True)
    assert_same(read_table(out), pd.concat([before, extract()], ignore_index=True))


def test_update_retries_a_file_that_failed(out, data):
    (data / "c.npy").write_bytes(b"")
    with pytest.warns(UserWarning, match="c.npy"):
        extract(out)
    save_recordings(data, "c")
    assert_same(read_table(extract(out, update=True)), extract())


def test_update_knows_a_file_by_any_spelling_and_after_the_table_moves(out, data):
    extract(out)
    Path("moved").mkdir()
    for path in list(Path().glob("out.*")):
        path.rename("moved" / path)
    with cpu_batches() as batches:
        extract("moved" / out, update=True)
        extract("moved" / out, data.resolve(), update=True)
    assert not batches
    assert_same(read_table("moved" / out), extract(source=data.resolve()))


def test_update_does_not_take_a_namesake_for_a_changed_file(out, monkeypatch):
    out = extract(out.resolve())
    Path("later").mkdir()
    monkeypatch.chdir("later")
    save_recordings(Path("data"), "b", samples=700)
    with pytest.raises(ValueError, match="another file of that name"):
        extract(out, update=True)


def rewrite_parquet(path, frame):
    """With the description and the types that it had."""
    metadata = parquet.read_schema(path).metadata
    columns = {name: frame[name].tolist() for name in frame}
    parquet.write_table(pa.table(columns, metadata=metadata), path, row_group_size=7)


def test_a_parquet_table_saved_again_unchanged_is_updated(data):
    np.save(data / "c.npy", np.full(640, np.nan))
    np.savez(data / "timed.npz", x=noise(640), fs=10)
    out = extract(Path("out.parquet"))
    rewrite_parquet(out, read_table(out))
    assert_same(read_table(extract(out, update=True)), extract())


@pytest.mark.parametrize(
    "edit", ["reverse", "rename", "shorten", "lengthen", "annotate", "value", "swap", "time"]
)
def test_an_edited_table_is_not_updated(out, edit):
    extract(out, fs=10)
    table = read_table(out)
    table = {
        "reverse": table[::-1],
        "rename": table.assign(channel="x"),
        "shorten": table[:-1],
        "lengthen": pd.concat([table, table[:1]]),
        "annotate": table.assign(fault=1.0),
        "value": table.assign(rcmse_2=table.rcmse_2.mask(table.index == 39, 9.0)),
        "swap": table.assign(rcmse_1=table.rcmse_2, rcmse_2=table.rcmse_1),
        "time": table.assign(time=table.time + 1),
    }[edit]
    if out.suffix == ".csv":
        table.to_csv(out, index=False)
    else:
        rewrite_parquet(out, table)
    before = out.read_bytes()
    with pytest.raises(ValueError, match="has been edited"):
        extract(out, update=True, fs=10)
    assert out.read_bytes() == before
    assert not leftovers()


def test_a_kill_between_a_csv_and_its_sidecar_does_no_harm(data):
    sidecar = Path("out.csv.gpuentropy.json")
    extract("out.csv")
    stale = sidecar.read_bytes()
    save_recordings(data, "e")
    extract("out.csv", update=True)
    sidecar.rename("out.csv.partial-json")
    sidecar.write_bytes(stale)
    save_recordings(data, "f")
    assert_same(read_table(extract("out.csv", update=True)), extract())
    assert not leftovers()


def test_a_table_of_format_1_can_be_updated(data):
    """The files in tests/stored stand for what users have on their disks, and never change."""
    for path in (Path(__file__).parent / "stored").glob("format_1.*"):
        shutil.copy(path, path.name)
    for name in ("format_1.csv", "format_1.parquet"):
        before = read_table(Path(name))
        extract(name, update=True)
        assert_same(read_table(Path(name)), pd.concat([before, extract()], ignore_index=True))


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(
    ("name", "windows_left"), [("stopped.csv", 12), ("table.parquet", 4), ("table.csv", 8)]
)
def test_stored_runs_of_format_1_resume_and_update(name, windows_left, moved):
    """A stopped run, a stopped update and a finished table."""
    shutil.copytree(Path(__file__).parent / "stored/runs_1", ".", dirs_exist_ok=True)
    for path in Path("rec").iterdir():
        os.utime(path, (10**9, 10**9))  # git does not keep times
    folder = Path("rec").rename("moved" if moved else "rec")
    with cpu_batches() as batches:
        out = extract(Path(name), folder, fs=100, update=Path(name).exists())
    assert sum(batches) == windows_left
    pd.testing.assert_frame_equal(read_table(out), extract(source=folder, fs=100), rtol=1e-12)
    assert f"{name}.partial" not in leftovers()
