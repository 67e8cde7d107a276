"""Every format gives back what was written, in any piece, and refuses a file cut short."""

import pickle
import tracemalloc

import edfio
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import soundfile
from numpy.testing import assert_array_equal

from gpuentropy.bulk.readers import ReadError, ReadOptions, edf, npy, open_recording, parquet, spool
from gpuentropy.bulk.readers.text import rows as text_rows

LENGTH = 6000
NOISE = np.random.default_rng(0).normal(size=(3, LENGTH))


def load(source, **options):
    with open_recording(source, ReadOptions(**options)) as recording:
        samples = recording.read(recording.channels, 0, 10**9)
    return recording, {c.name: x for c, x in zip(recording.channels, samples, strict=True)}


def matlab_73(path):
    return h5py.File(path, "w", userblock_size=512)


def sign_as_matlab(path):
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def put(group, name, value, kind="double"):
    node = group.create_group(name) if value is None else group.create_dataset(name, data=value)
    if kind:
        node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


# Each writer saves (channel, time) samples and returns what a reader should find.
def saving(save, dtype=np.float32):
    def write(path, x):
        with path.open("w+b") as file:
            save(file, x.astype(dtype))
        return x.astype(dtype)

    return write


def write_hdf5(file, x):
    with h5py.File(file, "w") as root:
        root.create_dataset("run/x", data=x.T, chunks=(500, 1))


def write_mat_73(path, x):
    with matlab_73(path) as root:
        put(root, "x", x)
    sign_as_matlab(path)
    return x


def audio(subtype, bits, **options):
    def write(path, x):
        levels = np.round(x / 8 * 2 ** (bits - 1))
        soundfile.write(path, (levels.T * 2 ** (32 - bits)).astype("i4"), 8000, subtype, **options)
        return levels / 2 ** (bits - 1)

    return write


def biosignals(kind, signal):
    def write(path, x):
        written = kind([signal(row, 100, label=f"EEG {i}") for i, row in enumerate(x)])
        written.write(path)
        return np.array([each.data for each in written.signals])

    return write


def as_table(x):
    return pa.table(dict(zip("abc", x, strict=True)))


WRITERS = {
    "rows.npy": saving(np.save),
    "columns.NPY": saving(lambda file, x: np.save(file, x.T.copy()), np.int16),
    "fortran.npy": saving(lambda file, x: np.save(file, x.T)),
    "big-endian.npy": saving(lambda file, x: np.save(file, x.astype(">f4"))),
    "records.npy": saving(lambda file, x: np.save(file, np.rec.fromarrays(x))),
    "stored.npz": saving(np.savez),
    "compressed.npz": saving(lambda file, x: np.savez_compressed(file, *x)),
    "old.mat": saving(lambda file, x: scipy.io.savemat(file, {"x": x})),
    "compressed.mat": saving(lambda file, x: scipy.io.savemat(file, {"x": x}, do_compression=True)),
    "new.mat": write_mat_73,
    "chunked.h5": saving(write_hdf5),
    "groups.parquet": saving(lambda file, x: pq.write_table(as_table(x), file, len(x[0]) // 3)),
    "16.WAV": audio("PCM_16", 16),
    "24.wav": audio("PCM_24", 24),
    "32.wav": audio("PCM_32", 32),
    "long.wav": audio("PCM_16", 16, format="RF64"),
    "float.wav": saving(lambda file, x: soundfile.write(file, x.T, 8000, "FLOAT", format="WAV")),
    "24.flac": audio("PCM_24", 24),
    "sleep.edf": biosignals(edfio.Edf, edfio.EdfSignal),
    "sleep.bdf": biosignals(edfio.Bdf, edfio.BdfSignal),
    "table.TSV": saving(lambda file, x: np.savetxt(file, x.T, delimiter="\t"), np.float64),
}


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(npy, "SMALL_MEMBER", 4096)
    monkeypatch.setattr(edf, "PIECE_BYTES", 4000)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 1024)
    monkeypatch.setattr(text_rows, "BLOCK_CHARACTERS", 1 << 14)
    monkeypatch.setattr(spool, "KEPT_BYTES", 0)


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("name", WRITERS)
def test_any_piece_is_exactly_what_was_written(tmp_path, name):
    expected = WRITERS[name](tmp_path / name, 100 * NOISE if name == "columns.NPY" else NOISE)
    rng = np.random.default_rng(1)
    ascending = [(start, start + 700, [0, 1, 2]) for start in range(0, LENGTH, 450)]
    scattered = [
        (*sorted(rng.integers(LENGTH, size=2)), rng.permutation(3)[: rng.integers(1, 4)])
        for _ in range(12)
    ]
    with open_recording(tmp_path / name, ReadOptions()) as recording:
        assert [(c.length, c.dtype) for c in recording.channels] == [(LENGTH, expected.dtype)] * 3
        for start, stop, rows in ascending + scattered:
            found = recording.read([recording.channels[row] for row in rows], start, stop)
            assert_array_equal(np.array(found), expected[rows, start:stop], strict=True)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "table.TSV"])
@pytest.mark.parametrize("kept", [0, 0.0003, 0.002, 0.5, 0.999])
def test_a_truncated_file_is_refused_on_opening(tmp_path, name, kept):
    path = tmp_path / name
    WRITERS[name](path, NOISE)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ReadError, match=name), open_recording(path, ReadOptions()):
        pass


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    "name", ["rows.npy", "stored.npz", "compressed.npz", "new.mat", "24.wav", "sleep.edf"]
)
def test_a_piece_takes_far_less_memory_than_the_file(tmp_path, name):
    expected = WRITERS[name](tmp_path / name, np.tile(NOISE, 50))
    load(tmp_path / name)  # imports
    tracemalloc.start()
    with open_recording(tmp_path / name, ReadOptions()) as recording:
        recording.read(recording.channels, 200_000, 201_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < expected.nbytes / 5


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([Trap()]))
    (tmp_path / "pickle.npy").write_bytes(pickle.dumps(Trap()))
    np.savez(tmp_path / "mixed.npz", x=NOISE[0], trap=np.array([Trap()]))
    with pytest.raises(ReadError, match="never unpickled"):
        load(tmp_path / "objects.npy")
    with pytest.raises(ReadError, match=r"pickle\.npy"):
        load(tmp_path / "pickle.npy")
    assert "never unpickled" in load(tmp_path / "mixed.npz")[0].left_out["trap"]


@pytest.mark.usefixtures("small_pieces")
def test_a_damaged_archive_fails_its_checksum(tmp_path):
    np.savez(tmp_path / "x.npz", NOISE)
    data = bytearray((tmp_path / "x.npz").read_bytes())
    data[50_000] ^= 1
    (tmp_path / "x.npz").write_bytes(data)
    with pytest.raises(ReadError, match="CRC"):
        load(tmp_path / "x.npz")


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("order", ["C", "F"])
def test_three_dimensions_on_disk(tmp_path, axis, order):
    cube = np.asarray(NOISE.reshape(6, 50, 60), order=order)
    np.save(tmp_path / "cube.npy", cube)
    found = load(tmp_path / "cube.npy", axis=axis, channels=["4,7", "1,2"])[1]
    assert_array_equal(list(found.values()), np.moveaxis(cube, axis, -1)[[4, 1], [7, 2]])


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_fields_named_in_any_script(tmp_path):
    np.save(tmp_path / "x.npy", np.rec.fromarrays([np.arange(LENGTH), NOISE[0]], names="时间,温度"))
    np.testing.assert_equal(load(tmp_path / "x.npy")[1], {"温度": NOISE[0]})


def test_settings_beside_signals(tmp_path):
    times = np.arange(LENGTH) / 50
    np.savez(tmp_path / "x.npz", x=NOISE, t=times, Fs=50, gains=[1, 2, 3], z=1j * times, by="Jo")
    recording, found = load(tmp_path / "x.npz")
    assert list(found) == ["x[0]", "x[1]", "x[2]"]
    assert {channel.fs for channel in recording.channels} == {50}
    assert recording.left_out == {
        "t": "time or index",
        "Fs": "scalar",
        "gains": "only 3 values",
        "z": "complex numbers",
        "by": "text",
    }


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_signals_inside_structs_and_cells(tmp_path, version):
    path, (x, y, z) = tmp_path / "nested.mat", NOISE
    if version == "5":
        trials = np.array([(y,), (z,)], [("v", object)])
        cells = np.array([z[:900], "ab"], object)
        run = {"fs": 250, "name": "ab", "none": [], "probe": {"x": x}}
        scipy.io.savemat(path, {"cells": cells, "run": run, "trials": trials})
    else:
        with matlab_73(path) as root:
            letters, hidden = np.uint16([[97], [98]]), root.create_group("#refs#")
            refs = [put(hidden, str(i), v[:, None]).ref for i, v in enumerate([y, z, z[:900]])]
            refs.append(put(hidden, "text", letters, "char").ref)
            put(root, "cells", np.array([refs[2:]], h5py.ref_dtype), "cell")
            put(put(root, "trials", None, "struct"), "v", np.array([refs[:2]], h5py.ref_dtype), "")
            run = put(root, "run", None, "struct")
            put(run, "fs", [[250.0]])
            put(run, "name", letters, "char")
            put(run, "none", np.uint64([0, 0])).attrs["MATLAB_empty"] = 1
            put(put(run, "probe", None, "struct"), "x", x[None])
        sign_as_matlab(path)
    recording, found = load(path)
    expected = {"cells[0]": z[:900], "run.probe.x": x, "trials[0].v": y, "trials[1].v": z}
    np.testing.assert_equal(found, expected)
    assert [channel.fs for channel in recording.channels] == [None, 250, None, None]
    assert recording.left_out == {
        "cells[1]": "text",
        "run.fs": "scalar",
        "run.name": "text",
        "run.none": "empty",
    }


def test_a_published_bearing_recording(shared_data):
    recording, found = load(shared_data / "107.mat")
    assert list(found) == ["X107_DE_time", "X107_FE_time", "X107_BA_time"]
    assert recording.left_out == {"X107RPM": "scalar"}
    published = scipy.io.loadmat(shared_data / "107.mat")
    assert_array_equal(found["X107_FE_time"], published["X107_FE_time"][:, 0])


def test_hdf5_groups_records_and_links(tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as root:
        root["a/x"], root["b/x"], root["note"] = NOISE[0], NOISE[1], "text"
        root["a"].attrs["sampling_rate"] = 200
        root["a/up"], root["broken"] = root, h5py.SoftLink("/nowhere")
        root["log"] = np.rec.fromarrays([np.arange(LENGTH), NOISE[2]], names="index,v")
    recording, found = load(tmp_path / "x.h5")
    np.testing.assert_equal(found, {"a/x": NOISE[0], "b/x": NOISE[1], "log.v": NOISE[2]})
    assert [channel.fs for channel in recording.channels] == [200, None, None]
    assert recording.left_out == {"broken": "a link", "log.index": "time or index", "note": "text"}


@pytest.mark.parametrize("saved", [False, True])
def test_columns_of_every_type(tmp_path, saved):
    source = pd.DataFrame(
        {
            "when": pd.date_range("2024", periods=4, freq="4ms", tz="UTC"),
            "pair": [{"x": 1, "y": 2}] * 4,
            "gappy": pd.array([5, None, 2**30 + 1, 1], "Int32"),
            "label": pd.Categorical(list("abab")),
            "narrow": np.float32([0.1, 0.3, np.nan, 0.2]),
            "whole": np.int16([3, 1, 4, 1]),
        },
        index=[7, 3, 9, 1],
    )
    if saved:
        source.to_parquet(source := tmp_path / "x.parquet")
    recording, found = load(source)
    assert list(found) == ["gappy", "narrow", "whole"]
    assert_array_equal(found["gappy"], np.array([5, np.nan, 2**30 + 1, 1]), strict=True)
    assert_array_equal(found["narrow"], np.float32([0.1, 0.3, np.nan, 0.2]), strict=True)
    assert_array_equal(found["whole"], np.int16([3, 1, 4, 1]), strict=True)
    assert {channel.fs for channel in recording.channels} == {250}


def test_a_wav_file_written_to_a_pipe_declares_no_size(tmp_path):
    expected = WRITERS["16.WAV"](tmp_path / "x.wav", NOISE)
    data = bytearray((tmp_path / "x.wav").read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    (tmp_path / "x.wav").write_bytes(data)
    assert_array_equal(list(load(tmp_path / "x.wav")[1].values()), expected)


@pytest.mark.usefixtures("small_pieces")
def test_edf_with_several_rates_annotations_and_gaps(tmp_path):
    path = tmp_path / "x.edf"
    signals = [
        edfio.EdfSignal(NOISE[0], 100, label="EEG"),
        edfio.EdfSignal(NOISE[1, :600], 10, label="EEG"),
    ]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(1, None, "asleep")]).write(path)
    marked = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    path.write_bytes(marked[:236] + b"-1      " + marked[244:])  # the count of records, unknown
    recording, found = load(path)
    np.testing.assert_equal(found, {"EEG": signals[0].data, "EEG.1": signals[1].data})
    assert [channel.fs for channel in recording.channels] == [100, 10]
    path.write_bytes(marked.replace(b"+59\x14\x14", b"+95\x14\x14"))
    with pytest.raises(ReadError, match="gaps"):
        load(path)


@pytest.mark.parametrize("onset", [0, 30])
@pytest.mark.parametrize(
    ("kind", "signal"), [(edfio.Edf, edfio.EdfSignal), (edfio.Bdf, edfio.BdfSignal)]
)
def test_annotations_may_be_in_any_encoding(tmp_path, kind, signal, onset):
    path, eeg = tmp_path / "x.edf", signal(NOISE[0], 100, label="EEG")
    kind([eeg], annotations=[edfio.EdfAnnotation(onset, None, "Gerausch")]).write(path)
    data = path.read_bytes().replace(b"DF+C", b"DF+D")
    data = data.replace(b"Gerausch", "Geräusch".encode("latin-1"))
    path.write_bytes(data)
    assert_array_equal(load(path)[1]["EEG"], eeg.data)
    path.write_bytes(data.replace(b"+59\x14\x14", b"+95\x14\x14"))
    with pytest.raises(ReadError, match="gaps"):
        load(path)


@pytest.mark.parametrize("codec", ["GSM610", "G721_32", "NMS_ADPCM_16"])
def test_telephone_codecs_give_any_piece_and_no_padding(tmp_path, codec, monkeypatch):
    monkeypatch.setattr("gpuentropy.bulk.readers.audio.SKIPPED_AT_ONCE", 700)
    path = tmp_path / "call.wav"
    soundfile.write(path, NOISE[0, :5999] / 8, 8000, codec)
    expected = soundfile.read(path, frames=5999)[0]
    assert_array_equal(load(path)[1]["0"], expected)
    with open_recording(path, ReadOptions()) as recording:
        for start, stop in [(1501, 2000), (2000, 2100), (5000, 5999), (3, 900)]:
            (piece,) = recording.read(recording.channels, start, stop)
            assert_array_equal(piece, expected[start:stop])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ReadError, match="truncated"):
        load(path)
