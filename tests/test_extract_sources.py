"""Which files a folder or a glob gives, and in what order."""

import os
from pathlib import Path

import numpy as np
import pytest
from extracting import assert_same, cpu_batches, extract, read_table, save_recordings
from signals import noise


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_recordings(Path("data"), "a")


def sources(source="data"):
    return list(extract(source=source, window=640, channels=0).source)


@pytest.mark.parametrize("source", ["data", "data/**", "data/**/*.npy", "dat?/**/**/*", "dat*"])
def test_linked_folders_are_followed_once_each(data, source):
    save_recordings(Path("disk"), "b")
    save_recordings(data / "own", "c")
    links = {"day": "../disk", "day2": "../disk", "alias": "own", "loop": ".", "own/up": ".."}
    for name, target in {**links, "knot": "knot", "day/back": "../data"}.items():
        (data / name).symlink_to(target)
    assert sources(source) == ["data/a.npy", "data/day/b.npy", "data/own/c.npy"]


@pytest.mark.parametrize("source", ["data", "data/**/*.npy"])
def test_numbered_names_are_in_the_order_of_their_numbers(data, source):
    names = ["a", "a1", "a02", "a2", "a2_9", "a2_10", "a10", "day9/b", "day10/a", "day10/b"]
    for name in reversed(names):
        save_recordings((data / name).parent, [Path(name).name])
    assert sources(source) == [f"data/{name}.npy" for name in names]


def test_what_was_passed_over_is_counted_and_named(data, capsys):
    save_recordings(data / ".cache", "b")
    save_recordings(data, [".named", ".unnamed"])
    for k in range(10):
        (data / f"photo{k}.jpg").touch()
    os.mkfifo(data / "live.csv")
    (data / "unmounted").symlink_to("../nowhere")
    extract(data / "table.csv", data / "a.npy")
    table = extract(source=[data, data / ".named.npy"], progress=True)
    assert set(table.source) == {"data/a.npy", "data/.named.npy"}
    assert table.attrs["passed_over"] == {
        **{f"data/photo{k}.jpg": "other kinds of file" for k in range(10)},
        "data/table.csv.gpuentropy.json": "other kinds of file",
        "data/table.csv": "feature tables",
        "data/.cache": "hidden",
        "data/.unnamed.npy": "hidden",
        "data/live.csv": "pipes or devices",
        "data/unmounted": "broken links",
    }
    summary = capsys.readouterr().err
    assert "passed over as other kinds of file (11): data/photo0.jpg, data/photo1.jpg" in summary
    assert "data/photo7.jpg and 3 more\n" in summary
    assert "passed over as pipes or devices (1): data/live.csv\n" in summary


def test_a_pipe_that_was_not_named_is_never_opened(data):
    os.mkfifo(data / "live.csv")
    assert sources("data/*") == ["data/a.npy"]


def test_a_broken_link_to_a_recording_fails(data):
    (data / "b.npy").symlink_to("nowhere.npy")
    with pytest.warns(UserWarning, match="b.npy: No such file"):
        assert sources() == ["data/a.npy"]


@pytest.mark.parametrize("out", [Path("out.csv"), Path("out.parquet")])
def test_names_that_would_print_alike_are_told_apart(data, out):
    for seed, name in enumerate([rb"\x5cxff", rb"\xff", b"\xff"]):
        np.save(data / os.fsdecode(name + b".npy"), noise(640, seed=seed))
    assert sources() == [f"data/{n}.npy" for n in (r"\x5cx5cxff", r"\x5cxff", "a", r"\xff")]
    extract(out)
    with cpu_batches() as batches:
        extract(out, data / "a.npy", update=True)
        extract(out, update=True)
    assert not batches
    assert_same(read_table(out), extract())
