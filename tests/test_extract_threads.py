"""Reading and writing on several threads gives the table that one thread does."""

import threading
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import soundfile
from extracting import (
    assert_same,
    cpu_batches,
    extract,
    leftovers,
    one_at_a_time,
    read_table,
    save_recordings,
)
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import cutting, drafts, opening, tables
from gpuentropy.bulk.readers import Recording, hdf5, parquet, sharing, stored
from gpuentropy.bulk.readers.text import blocks, rows
from gpuentropy.executors.accelerator import Accelerator

X = np.round(noise(3, 700) * 2**12) / 2**15


@pytest.fixture(autouse=True)
def _small_shares(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in (sharing, stored, hdf5, blocks):
        monkeypatch.setattr(module, "THREAD_BYTES", 200)
    monkeypatch.setattr(sharing, "RECYCLED_BYTES", 0)
    monkeypatch.setattr(parquet, "SHARED_CELLS", 100)
    monkeypatch.setattr(rows, "BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(opening, "FEWEST_BYTES", 0)
    monkeypatch.setattr(cutting, "LONG_READ", 500)
    monkeypatch.setattr(tables, "CHUNK_VALUES", 100)
    with ge.use_threads(64):
        yield


def in_hdf5(userblock_size=0, **options):
    def save(path):
        with h5py.File(path, "w", userblock_size=userblock_size) as file:
            file.create_dataset("x", data=X, **options)

    return save


WRITERS = {
    "rows.npy": lambda path: np.save(path, X),
    "columns.npy": lambda path: np.save(path, X.T.copy()),
    "fortran.npy": lambda path: np.save(path, np.asfortranarray(X)),
    "cube.npy": lambda path: np.save(path, X[:, :, None].copy()),
    "plain.h5": in_hdf5(),
    "swapped.h5": in_hdf5(dtype=">f4"),
    "offset.h5": in_hdf5(userblock_size=512),
    "chunked.h5": in_hdf5(compression="gzip"),
    "16.wav": lambda path: soundfile.write(path, X.T, 100, "PCM_16"),
    "24.flac": lambda path: soundfile.write(path, X.T, 100, "PCM_24"),
    "table.parquet": lambda path: pd.DataFrame(X.T).to_parquet(path, row_group_size=300),
    "groups.parquet": lambda path: pd.DataFrame(X.T).to_parquet(path, row_group_size=70),
    "table.csv": lambda path: pd.DataFrame(X.T, columns=[*"abc"]).to_csv(path, index=False),
}


@pytest.mark.parametrize("hop", [64, 20])
@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_shared_among_threads(name, hop):
    WRITERS[name](name)
    with cpu_batches(900):
        table = read_table(extract(Path("out.parquet"), name, hop=hop))
    samples = X.astype("f4") if name == "swapped.h5" else X
    assert_same(
        table, one_at_a_time(dict(zip(table.channel.unique(), samples, strict=True)), 64, hop)
    )


def test_a_dataset_that_was_never_written_holds_its_fill_value():
    with h5py.File("x.h5", "w", userblock_size=512) as file:
        file.create_dataset("x", (640,), "f8", fillvalue=3)
    assert set(extract(source="x.h5", features={"top": lambda w: w.max(axis=1)}).top) == {3}


def test_files_are_read_together_and_keep_their_order(monkeypatch):
    Path("data").mkdir()
    for name, save in WRITERS.items():
        save(Path("data", name))
    Path("data/empty.npy").touch()
    with ge.use_threads(1), pytest.warns(UserWarning, match="empty"):
        expected = extract()
    pair, read = threading.Barrier(2, timeout=20), Recording.read

    def meeting(recording, *arguments):
        if "table" in recording._label:
            pair.wait()
        return read(recording, *arguments)

    monkeypatch.setattr(Recording, "read", meeting)
    with pytest.warns(UserWarning, match="empty"):
        assert_same(read_table(extract(Path("out.parquet"))), expected)


def test_ctrl_c_neither_waits_for_a_slow_file_nor_reads_on(monkeypatch):
    save_recordings(Path("data"), "abcdefgh")
    monkeypatch.setattr(opening, "MOST_BYTES", 0)
    read, readers, is_slow, may_go_on = Recording.read, {}, threading.Event(), threading.Event()

    def slow(recording, *arguments):
        readers[Path(recording._label).stem] = threading.current_thread()
        if "d" in readers:
            is_slow.set()
            assert may_go_on.wait(20)
        return read(recording, *arguments)

    def interrupting(windows):
        assert is_slow.wait(20)
        raise KeyboardInterrupt

    monkeypatch.setattr(Recording, "read", slow)
    with cpu_batches(3000), pytest.raises(KeyboardInterrupt):
        extract(preprocess=interrupting)
    may_go_on.set()
    readers["d"].join(20)
    assert list(readers) == [*"abcd"]


@pytest.fixture
def written(monkeypatch):
    """The rows that each draft of a table was given."""
    counts, add = {}, drafts.Draft.add

    def counted(draft, block):
        counts[draft] = counts.get(draft, 0) + len(block.rows)
        add(draft, block)

    monkeypatch.setattr(drafts.Draft, "add", counted)
    return counts


@pytest.mark.parametrize("out", [Path("out.csv"), Path("out.parquet")])
def test_a_table_is_written_once_and_while_it_is_computed(out, written):
    so_far = []

    def preprocess(windows):
        so_far.append(sum(written.values()))
        return windows

    with cpu_batches():
        extract(out, [X, X[0], X[:2]], preprocess=preprocess)
    assert list(written.values()) == [60]
    assert so_far[-1] > 40
    assert_same(read_table(out), extract(source=[X, X[0], X[:2]]))


@pytest.mark.parametrize("name", WRITERS)
def test_long_channels_are_read_in_the_table_s_order_if_that_wastes_nothing(monkeypatch, name):
    WRITERS[name](name)
    read, widths = Recording.read, set()

    def watched(recording, channels, *arguments):
        widths.add(len(channels))
        return read(recording, channels, *arguments)

    monkeypatch.setattr(Recording, "read", watched)
    extract(source=name)
    apart = {"rows.npy", "cube.npy", "plain.h5", "swapped.h5", "offset.h5", "groups.parquet"}
    assert widths == {1 if name in apart else 3}


@pytest.mark.filterwarnings("ignore:1 of the sources failed")
@pytest.mark.parametrize("later", ["timed.wav", "fails.npy", "ids.csv"])
def test_a_draft_that_proves_wrong_is_written_again(later, written):
    pd.DataFrame({"id": "a", "x": X[0]}).to_csv("first.csv", index=False)
    WRITERS["16.wav"]("timed.wav")
    np.save("fails.npy", np.r_[X[0], np.nan, X[1]])
    pd.DataFrame({"id": "a", "x": X[0], "t_s": np.arange(700) / 10}).to_csv("ids.csv", index=False)
    options = {"source": [X[0], later, X[1]], "nan_policy": "raise"}
    with cpu_batches():
        table = read_table(extract(Path("out.parquet"), **options))
    assert len(written) == 2
    pd.testing.assert_frame_equal(table, extract(**options), check_exact=True)
    assert not leftovers()


def test_a_draft_that_cannot_be_written_yet_does_not_stop_the_run(monkeypatch):
    add, failures = drafts.Draft.add, [OSError(28, "No space left on device")]

    def failing_once(draft, block):
        if failures:
            raise failures.pop()
        add(draft, block)

    monkeypatch.setattr(drafts.Draft, "add", failing_once)
    assert_same(read_table(extract(Path("out.parquet"), X)), extract(source=X))
    assert not failures


@pytest.mark.parametrize("dtype", [None, "float32"])
@pytest.mark.parametrize("hop", [64, 20])
@pytest.mark.parametrize("name", ["numpy", "cupy", "jax"])
def test_audio_is_a_fraction_of_full_scale_on_every_device(request, name, hop, dtype):
    if name == "cupy":
        request.getfixturevalue(name)
    x = np.r_[X[0], np.zeros(64)]
    soundfile.write("x.wav", x, 100, "PCM_16")
    np.save("x.npy", (x * 2**15).astype("i2"))
    features = {"top": lambda w: w.max(axis=1), "sample_entropy": {}}
    options = {"hop": hop, "dtype": dtype, "backend": name, "nan_policy": "raise"}
    table = extract(None, ["x.wav", "x.npy"], features, **options)
    top = ge.sliding_windows(x, 64, hop=hop).max(axis=1)
    np.testing.assert_array_equal(table.top, np.r_[top, top * 2**15])
    assert table.attrs["undefined"] == extract(None, [x, x], features, hop=hop).attrs["undefined"]


@pytest.mark.parametrize(
    ("name", "width"), [("rows.npy", 8), ("table.parquet", 8), ("mono.wav", 2)]
)
def test_samples_are_read_into_the_buffer_that_travels(cupy, monkeypatch, name, width):
    WRITERS.get(name, lambda path: soundfile.write(path, X.ravel(), 100, "PCM_16"))(name)
    monkeypatch.setattr(Accelerator, "most_samples", 3 * 320)
    read, copy, landed, sent = Recording.read, cupy.ndarray.set, [], []

    def watched_read(*arguments):
        landed.append(pieces := read(*arguments))
        return pieces

    def watched_copy(array, host, stream=None):
        kind = cupy.cuda.runtime.pointerGetAttributes(host.ctypes.data).type
        sent.append((host.ctypes.data, host.itemsize, kind))
        copy(array, host, stream)

    monkeypatch.setattr(Recording, "read", watched_read)
    monkeypatch.setattr(cupy.ndarray, "set", watched_copy)
    table = extract(None, name, {"top": lambda w: w.max(axis=1)}, backend="cupy")
    pinned = cupy.cuda.runtime.memoryTypeHost
    assert len(sent) > 1
    assert sorted(sent) == sorted((pieces[0].ctypes.data, width, pinned) for pieces in landed)
    samples = X.ravel()[:2048] if width == 2 else X[:, :640]
    np.testing.assert_array_equal(table.top, samples.reshape(-1, 64).max(axis=1))
