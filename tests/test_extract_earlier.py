"""Earlier runs' values are neither lost nor doubled, whatever happens to their files."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from extracting import (
    assert_same,
    cpu_batches,
    extract,
    interrupt,
    leftovers,
    read_table,
    save_recordings,
)
from signals import noise

from gpuentropy.bulk.readers import ReadError, Recording, variables

pytestmark = pytest.mark.parametrize("out", [Path("out.csv"), Path("out.parquet")], ids=str)


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_recordings(Path("data"), "bd")


def brought_up_to_date(out, source="data", **options):
    """Check the table against a run from scratch, and give the number of windows computed."""
    with cpu_batches(1000) as batches:
        extract(out, source, update=True, **options)
    assert_same(read_table(out), extract(source=source, **options))
    assert not leftovers()
    return sum(batches)


def move_table(out, folder):
    Path(folder).mkdir()
    for path in list(Path().glob("out.*")):
        path.rename(folder / path)
    return folder / out


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"update": True}])
def test_the_journal_keeps_the_values_of_an_unreachable_source(out, data, options):
    sources = [data, save_recordings(Path("local"), "x")]
    done = interrupt(out, 8, source=sources)
    data.rename("offline")
    with (
        pytest.warns(UserWarning, match="data: no such file"),
        pytest.warns(UserWarning, match=f"keeps {done} windows of data/b.npy, data/d.npy"),
    ):
        extract(out, sources, **options)
    assert_same(read_table(out), extract(source="local"))
    Path("offline").rename(data)
    assert brought_up_to_date(out, sources) == 40 - done


def test_the_journal_keeps_the_values_of_sources_that_are_not_named(out):
    done = interrupt(out)
    for source in (noise(640), save_recordings(Path("other"), "x")):
        with pytest.warns(UserWarning, match=f"partial keeps {done} windows of data/b.npy"):
            extract(out, source, overwrite=True)
    assert brought_up_to_date(out, ["data", "other"]) == 40 - done


def test_the_journal_keeps_the_values_of_a_file_that_was_damaged(out, data):
    done = interrupt(out)
    shutil.copy2(data / "b.npy", "backup")
    os.truncate(data / "b.npy", 999)
    with (
        pytest.warns(UserWarning, match="truncated"),
        pytest.warns(UserWarning, match=f"keeps {done} windows of data/b.npy"),
    ):
        extract(out)
    shutil.copy2("backup", data / "b.npy")
    assert brought_up_to_date(out) == 20 - done


def test_a_file_that_goes_out_of_reach_while_it_is_read_resumes(out, data, monkeypatch):
    read = Recording.read

    def unplugged(recording, channels, start, stop):
        if start:
            data.rename("offline")
            raise ReadError("Input/output error")
        return read(recording, channels, start, stop)

    with monkeypatch.context() as patch, cpu_batches() as batches:
        patch.setattr(Recording, "read", unplugged)
        with pytest.raises(ReadError, match=r"keeps 4 windows of data/b\.npy"):
            extract(out)
    Path("offline").rename(data)
    assert brought_up_to_date(out) == 40 - sum(batches)


def test_a_run_resumes_after_a_move_and_under_another_version(out, data, monkeypatch):
    done = interrupt(out, 8)
    monkeypatch.setattr("gpuentropy.bulk.output.__version__", "99")
    assert brought_up_to_date(out, data.rename("moved")) == 40 - done


@pytest.mark.parametrize("damage", ["cut", "late gap"])
def test_update_keeps_and_reports_the_rows_of_a_file_that_now_fails(out, data, damage):
    before = read_table(extract(out, nan_policy="raise"))
    if damage == "cut":
        os.truncate(data / "b.npy", 999)
    else:
        np.save(data / "b.npy", np.where(np.arange(640) == 600, np.nan, noise(2, 640)))
    for _ in range(2):
        with cpu_batches(), pytest.warns(UserWarning, match="b.npy: .*keeps its earlier rows"):
            extract(out, update=True, nan_policy="raise")
        assert_same(read_table(out), before)
        assert not leftovers()
    save_recordings(data, "b", samples=704)
    assert brought_up_to_date(out, nan_policy="raise") == 22


def test_update_follows_renamed_files_and_folders(out, data):
    extract(out)
    (data / "b.npy").rename(data / "z.npy")
    assert brought_up_to_date(out) == 0
    for old, new in ["db", "zd", "bz"]:  # they swap names
        (data / f"{old}.npy").rename(data / f"{new}.npy")
    assert brought_up_to_date(out) == 0
    assert brought_up_to_date(out, data.rename("moved")) == 0


def test_update_follows_a_folder_that_left_a_link_behind(out, data):
    extract(out)
    data.symlink_to(data.rename("disk"))
    save_recordings(data, "d", samples=704)
    assert brought_up_to_date(out) == 22


def test_update_follows_a_log_that_was_rotated(out, data):
    extract(out)
    (data / "b.npy").rename(data / "b.1.npy")
    save_recordings(data, "b", samples=704)
    assert brought_up_to_date(out) == 22


@pytest.mark.parametrize("absolute", [False, True])
def test_a_moved_table_still_knows_its_changed_files(out, data, absolute):
    out = move_table(extract(out), "moved")
    extract(out, data / "b.npy", update=True)
    save_recordings(data, "d", samples=704)
    assert brought_up_to_date(out, data.resolve() if absolute else data) == 22


def test_a_table_does_not_give_away_the_folders_above_it(out, tmp_path):
    extract(out)
    interrupt("out.stopped.csv")
    stored = [path.read_bytes() for path in Path().glob("out.*")]
    assert sum(b"data/b.npy" in each for each in stored) >= 2
    assert not any(tmp_path.name.encode() in each for each in stored)


def test_a_table_elsewhere_does_not_give_away_the_way_to_its_files(out, monkeypatch):
    out = out.resolve().parent / "data" / out
    Path("secret").mkdir()
    monkeypatch.chdir("secret")
    data = save_recordings(Path("data"), "bd")
    extract(out)
    assert not any(b"secret" in path.read_bytes() for path in out.parent.glob("out.*"))
    save_recordings(data, "d", samples=704)
    shutil.copy2(data / "b.npy", data / "c.npy")
    assert brought_up_to_date(out) == 22 + 20


def test_a_file_that_is_now_read_differently_starts_again(out, monkeypatch):
    np.savez("x.npz", ramp=np.arange(640.0), x=noise(640))
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(variables, "mark_clocks", lambda *_, **__: None)
        interrupt(out, source="x.npz")
    assert brought_up_to_date(out, "x.npz") == 10


def test_a_moved_table_knows_a_changed_file_from_any_folder(out, data, monkeypatch):
    out, data = move_table(extract(out), "moved").resolve(), data.resolve()
    monkeypatch.chdir("moved")
    extract(out, data / "b.npy", update=True)
    save_recordings(data, "d", samples=704)
    assert brought_up_to_date(out, data) == 22


@pytest.mark.parametrize("inside", [False, True])
def test_a_moved_table_takes_no_other_file_for_one_that_stayed_behind(out, monkeypatch, inside):
    before = read_table(extract(out))
    out = move_table(out, "moved").resolve()
    other = save_recordings(Path("moved/data"), "b", samples=704)
    if inside:
        monkeypatch.chdir("moved")
        with pytest.raises(ValueError, match="another file of that name"):
            extract(out, update=True)
        other = Path("data").resolve()
    extract(out, other, update=True)
    assert_same(read_table(out), pd.concat([before, extract(source=other)], ignore_index=True))


def test_a_table_that_moves_with_its_files_still_knows_them(out, data):
    out = move_table(extract(out), "moved")
    data = data.rename("moved/data")
    save_recordings(data, "d", samples=704)
    assert brought_up_to_date(out, data) == 22


def test_a_stopped_update_after_a_move_doubles_nothing(out, data):
    extract(out)
    data = save_recordings(data.rename("moved"), "e")
    done = sum(interrupt(out, 2, source=data, update=True) for _ in range(2))
    assert brought_up_to_date(out, data) == 20 - done


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_a_copy_beside_the_original_is_a_new_source(out, data, copy):
    extract(out)
    copy(data / "b.npy", data / "a.npy")
    assert brought_up_to_date(out) == 20
    extract(out, copy(data / "d.npy", data / "e.npy"), update=True)  # without the original
    assert_same(read_table(out), extract())


def test_a_move_that_changes_the_time_is_known_by_the_values(out, data):
    extract(out)
    for path in data.rename("moved").iterdir():
        os.utime(path, (1, 1))
    assert brought_up_to_date(out, "moved") == 40


@pytest.mark.parametrize("same_name", [False, True])
def test_another_recording_with_the_same_ends_replaces_nothing(out, monkeypatch, same_name):
    def save(name, seed):
        np.save(name, np.pad(noise(512, seed=seed), 2**13))
        os.utime(name, (seed, seed))
        return name

    out = extract(out.resolve(), save("first.npy", 1), window=2**9)
    before = read_table(out)
    Path("first.npy").unlink()
    if same_name:
        monkeypatch.chdir("data")
        with pytest.raises(ValueError, match="another file of that name"):
            extract(out, save("first.npy", 2), window=2**9, update=True)
        assert_same(read_table(out), before)
    else:
        extract(out, save("second.npy", 2), window=2**9, update=True)
        second = extract(source="second.npy", window=2**9)
        assert_same(read_table(out), pd.concat([before, second], ignore_index=True))
