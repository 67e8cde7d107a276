"""The formats that other libraries read give what those libraries do."""

import sys
from pathlib import Path

import dask.array
import h5py
import mne
import netCDF4
import nptdms
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pybv
import pytest
import wfdb
import xarray as xr
import zarr
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk.readers import ReadError, ReadOptions, find_files, open_recording
from gpuentropy.cli import main

X = noise(2, 1000)
FRAME = pd.DataFrame({"t_s": np.arange(1000) / 100, "a": X[0], "b": X[1]})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(source, **options):
    """Each channel, read in two pieces, and the rates."""
    with open_recording(source, ReadOptions(**options)) as recording:
        channels = recording.channels
        ends, starts = recording.read(channels, 333, 10**9), recording.read(channels, 0, 333)
    found = {c.name: np.r_[a, b] for c, a, b in zip(channels, starts, ends, strict=True)}
    return found, [channel.fs for channel in channels]


def raw():
    info = mne.create_info(["a", "b"], 100.0, "eeg")
    return mne.io.RawArray(X * 1e-5, info, verbose="error")


# Each writer saves two signals at 100 Hz, and returns what its library reads back.
def compressed(name):
    FRAME.to_csv(name, index=False)
    return pd.read_csv(name, float_precision="round_trip")[["a", "b"]].to_dict("series")


def zstandard(name):
    with pa.output_stream(name) as file:
        file.write(FRAME.to_csv(index=False).encode())
    return FRAME[["a", "b"]].to_dict("series")


def excel(name):
    FRAME.to_excel(name, index=False)
    return pd.read_excel(name, engine="openpyxl")[["a", "b"]].to_dict("series")


def tdms(name):
    about = {"wf_increment": 0.01, "NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear"}
    about |= {"NI_Scale[0]_Linear_Slope": 0.5, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    with nptdms.TdmsWriter(name) as writer:
        for part in np.split((100 * X).astype("i2"), 4, axis=1):
            channels = zip("ab", part, strict=True)
            writer.write_segment([nptdms.ChannelObject("rig", n, x, about) for n, x in channels])
    return {f"rig/{each.name}": each[:] for each in nptdms.TdmsFile.read(name)["rig"].channels()}


def physionet(name):
    samples = np.where(np.arange(1000) == 5, np.nan, X).T
    wfdb.wrsamp(Path(name).stem, 100, ["mV"] * 2, ["a", "b"], samples, fmt=["212"] * 2)
    return dict(zip("ab", wfdb.rdsamp(Path(name).stem)[0].T, strict=True))


def through_mne(save):
    def write(name):
        save(name)
        return dict(zip("ab", mne.io.read_raw(name, verbose="error").get_data(), strict=True))

    return write


def brainvision(name):
    about = {"sfreq": 100, "ch_names": ["a", "b"], "folder_out": ".", "overwrite": True}
    pybv.write_brainvision(data=X * 1e-5, fname_base=Path(name).stem, **about)


def through_xarray(method, **options):
    def write(name):
        times = pd.date_range("2024", periods=1000, freq="10ms")
        a, b = np.where(np.arange(1000) == 5, np.nan, X)
        variables = {"a": ("time", a), "b": (("site", "time"), [b]), "depth": ("level", X[0])}
        packed = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 2.0, "_FillValue": -32767}
        encoding = {"a": packed, "b": {"_FillValue": -999.0}, "time": {"dtype": "i4"}}
        getattr(xr.Dataset(variables, {"time": times}), method)(name, encoding=encoding, **options)
        with xr.open_dataset(name, engine="zarr" if "zarr" in name else "netcdf4") as found:
            return {"a": found.a.to_numpy(), "b": found.b.to_numpy()[0]}

    return write


def plain_zarr(name):
    root = zarr.open_group(name, mode="w", attributes={"fs": 100})
    root.create_array("run/x", shape=X.shape, chunks=(1, 300), dtype="f8")[:] = X
    return dict(zip(["run/x[0]", "run/x[1]"], zarr.open_group(name)["run/x"][:], strict=True))


WRITERS = {
    **dict.fromkeys(["x.csv.gz", "x.CSV.bz2", "x.txt.xz", "x.csv.zip"], compressed),
    "x.csv.zst": zstandard,
    "x.xlsx": excel,
    "x.tdms": tdms,
    "x.hea": physionet,
    "x.vhdr": through_mne(brainvision),
    "x_raw.fif": through_mne(lambda name: raw().save(name, verbose="error")),
    "x_raw.fif.gz": through_mne(lambda name: raw().save(name, verbose="error")),
    "x.set": through_mne(lambda name: raw().export(name, verbose="error")),
    "x.nc": through_xarray("to_netcdf", engine="netcdf4"),
    "classic.nc": through_xarray("to_netcdf", engine="netcdf4", format="NETCDF3_CLASSIC"),
    "2.zarr": through_xarray("to_zarr", zarr_format=2),
    "3.zarr": through_xarray("to_zarr", zarr_format=3),
    "plain.zarr": plain_zarr,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_gives_what_its_library_reads(name, capsys):
    expected = WRITERS[name](name)
    found, rates = load(name)
    assert_equal(found, {channel: np.asarray(x) for channel, x in expected.items()})
    assert rates == [100, 100]
    assert find_files(".") == find_files("*") == [Path(name)]
    table = ge.extract(".", "sample_entropy", window="5s")
    windows = np.reshape(list(found.values()), (4, 500))
    assert_array_equal(table.sample_entropy, ge.sample_entropy(windows))
    assert main(["info", name]) == 0
    assert capsys.readouterr().out.count("100 Hz") >= 2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [name for name in WRITERS if name[-4:] not in ("zarr", "vhdr")])
def test_a_file_cut_short_is_refused(name):
    WRITERS[name](name)
    largest = max(Path().iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[: int(0.7 * largest.stat().st_size)])
    with pytest.raises(ReadError, match=name):
        load(name)


@pytest.mark.parametrize(
    ("name", "module"),
    [
        ("x.xlsx", "python_calamine"),
        ("x.tdms", "nptdms"),
        ("x.hea", "wfdb"),
        ("x.vhdr", "mne"),
        ("x.nc", "netCDF4"),
        ("plain.zarr", "zarr"),
    ],
)
def test_a_missing_library_names_the_extra(name, module, monkeypatch):
    WRITERS[name](name)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ReadError, match=rf"needs {module}.*\[files\]"):
        load(name)


@pytest.mark.parametrize(
    ("name", "part"),
    [("x.hea", "x.dat"), ("x.vhdr", "x.eeg"), ("plain.zarr", "plain.zarr/run/x/c/0/1")],
)
def test_update_notices_a_change_in_any_of_a_recording_s_files(name, part):
    WRITERS[name](name)
    options = {"window": 100, "output": "out.parquet", "update": True}
    before = pd.read_parquet(ge.extract(name, "sample_entropy", **options))
    other = Path(part).with_name("2").read_bytes() if "zarr" in name else Path(part).read_bytes()
    Path(part).write_bytes(other if "zarr" in name else other[600:] + other[:600])
    after = pd.read_parquet(ge.extract(name, "sample_entropy", **options))
    assert not after.equals(before)
    assert after.equals(ge.extract(name, "sample_entropy", window=100))


def test_a_missing_part_is_named_without_the_folders_above_it(tmp_path):
    for name, part in [("x.hea", "x.dat"), ("x.vhdr", "x.eeg")]:
        WRITERS[name](name)
        Path(part).unlink()
        with pytest.raises(ReadError, match=part) as caught:
            load(name)
        assert tmp_path.name not in str(caught.value)


def test_wfdb_signals_keep_their_own_rates_whichever_file_is_named():
    np.arange(3000, dtype="<i2")[np.random.default_rng(0).permutation(3000)].tofile("x.dat")
    Path("x.hea").write_text(
        "x 2 50 1000\nx.dat 16x2 200/mV 16 0 0 0 0 a\nx.dat 16 10/mV 16 0 0 0 0 b\n"
    )
    expected = dict(zip("ab", wfdb.rdrecord("x", smooth_frames=False).e_p_signal, strict=True))
    for name in ("x.hea", "x.dat"):
        assert_equal(load(name), (expected, [100, 50]))


def test_a_workbook_of_several_sheets():
    book = openpyxl.Workbook()
    book.active.append(["Recorded on 3 May"])
    dates = pd.date_range("2024-01-01 23:59:59", periods=1000, freq="250ms").to_pydatetime()
    rows = [["Pump 3"], [], ["when", "a"], *zip(dates, X[0].round(3), strict=True), ["Total", 9]]
    for name, content in {"run": rows, "odd": [["b"], [1.5], ["?!"], [2], [0.5]]}.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save("x.xlsx")
    with pytest.raises(ReadError, match=r"sheet 'odd': line 3: '\?!'"):
        load("x.xlsx")
    assert_equal(load("x.xlsx", channels="run/*"), ({"run/a": X[0].round(3)}, [4]))
    assert list(load("x.xlsx", missing="?!")[0]) == ["run/a", "odd/b"]


@pytest.mark.parametrize("name", ["x.h5", "x.nwb"])
def test_hdf5_gaps_and_scales_are_those_that_netcdf_applies(name):
    with h5py.File(name, "w") as root:
        root["a"] = np.where(X[0] > 2, -32767, 1000 * X[0]).astype("i2")
        root["a"].attrs.update(scale_factor=0.001, add_offset=5.0, _FillValue=np.int16(-32767))
        root["b"] = np.where(X[1] > 2, -999.9, X[1]).astype("f4")
        root["b"].attrs["missing_value"] = np.float32(-999.9)
    with netCDF4.Dataset(name) as root:
        expected = {each: root[each][:].filled(np.nan) for each in "ab"}
    assert np.isnan(expected["a"]).any()
    assert_equal(load(name)[0], expected)
    with h5py.File(name) as root:
        assert_equal(load(root["a"])[0], {"0": expected["a"]})


def test_raw_keeps_its_names_and_rate_and_no_window_spans_a_seam():
    joined = mne.concatenate_raws(
        [raw().crop(0, 2.495, include_tmax=False), raw()], verbose="error"
    )
    seam = joined.n_times - 1000
    joined.set_channel_types({"b": "stim"}, verbose="error")
    with pytest.warns(UserWarning, match="1 pause"):
        table = ge.extract(joined, "sample_entropy", window="2s")
    assert (set(table.channel), table.attrs["left_out"]) == ({"a"}, {"b": "triggers"})
    assert list(table.start) == [0, *range(seam, seam + 1000, 200)]
    assert_array_equal(
        table.sample_entropy[1:], ge.sample_entropy(raw().get_data()[0].reshape(5, -1))
    )


@pytest.mark.parametrize("saved", [False, True])
def test_each_epoch_is_a_recording(saved):
    events = np.array([[start, 0, 1] for start in (10, 200, 500, 800)])  # the first is cut off
    source = epochs = mne.Epochs(raw(), events, tmin=-0.2, tmax=1, verbose="error")
    if saved:
        epochs.save(source := "x-epo.fif", fmt="double", verbose="error")
    table = ge.extract(source, "sample_entropy")
    assert (list(table.recording), list(table.channel)) == (list("112233"), list("ababab"))
    assert_allclose(table.time, -0.2)
    expected = ge.sample_entropy(epochs.get_data(verbose="error"))
    assert_allclose(table.sample_entropy, expected.ravel())


def test_format_stands_in_for_a_suffix_in_a_file_and_a_folder(capsys):
    names = ["2004.02.12.10.32.39", "2004.02.12.10.42.39"]
    for name, x in zip(names, X, strict=True):
        np.savetxt(name, x)
    np.save("other.npy", X)
    with pytest.raises(ReadError, match="--format"):
        load(names[0])
    for _ in range(2):  # the second time, beside its own table
        command = "extract . --format text -f sample_entropy -o out.csv --overwrite"
        assert main(command.split()) == 0
        assert list(pd.read_csv("out.csv").source) == names
        assert "other.npy" in capsys.readouterr().err
    assert main(["info", names[0], "--format", "csv"]) == 0
    assert_equal(
        load(Path("other.npy").rename("other.dat"), format="npy")[0],
        dict(zip("01", X, strict=True)),
    )
    with pytest.raises(ValueError, match="format must be one of"):
        load("other.dat", format="word")


def stored_with_room_for_gaps(kind, values):
    if kind == "hdf5":
        with h5py.File("x.h5", "w") as file:
            file.create_dataset("x", data=values).attrs["_FillValue"] = -1
        return "x.h5"
    if kind == "dask":
        return dask.array.from_array(values)
    return pa.table({"x": [*values, None] if kind == "arrow" else [values]})


@pytest.mark.parametrize("kind", ["hdf5", "dask", "arrow", "lists"])
def test_integers_that_are_read_as_floats_are_never_rounded(kind):
    steps = (noise(1000) * 3).astype(int)
    (read,) = load(stored_with_room_for_gaps(kind, 2**52 + steps))[0].values()
    assert_array_equal(read[:1000] - 2**52, steps)
    with pytest.raises(ReadError, match="cannot compare exactly"):
        load(stored_with_room_for_gaps(kind, 2**60 + steps))
