"""Sources for a feature that costs nothing, and the same job by each format's own library."""

from collections.abc import Callable
from typing import NamedTuple
from unittest.mock import patch

import h5py
import numpy as np
import pyarrow as pa
import soundfile
from pyarrow import csv, parquet

import gpuentropy as ge
from gpuentropy.core.fixed_point import as_numbers
from gpuentropy.executors import Work

WINDOW, COLUMNS = 2048, 50


class Feed(NamedTuple):
    write: Callable  # (path, samples), where the samples are (channel, time)
    read: Callable  # (path), by the format's own library on one thread
    suffix: str
    files: int
    channels: int
    windows: int  # in each channel

    @property
    def rows(self):
        return self.files * self.channels * self.windows

    def save(self, folder):
        folder.mkdir()
        rng = np.random.default_rng(0)
        for number in range(self.files):
            samples = rng.standard_normal((self.channels, self.windows * WINDOW), np.float32)
            self.write(folder / f"{number}{self.suffix}", samples / 8)
        return folder

    def by_its_library(self, folder, table, output):
        for path in folder.iterdir():
            self.read(path)
        write_table(table, output)


def write_table(table, output):
    """Dictionaries would only slow Arrow down on the values."""
    parquet.write_table(table, output, use_dictionary=["source", "channel"])


def first_samples(windows):
    return windows[:, :COLUMNS]


def on_no_device(work, windows, **_):
    """In place of `Work`, which would copy or widen the windows for the function."""
    return as_numbers(first_samples(windows))


@patch.object(Work, "__call__", on_no_device)
def extract(source, output, threads, **options):
    options |= {"window": WINDOW, "backend": "numpy", "overwrite": True, "progress": False}
    with ge.use_threads(threads):
        return ge.extract(source, {"x": first_samples}, output=output, **options)


def _write_npy(path, samples):
    np.save(path, samples[0])


def _write_wav(path, samples):
    soundfile.write(path, samples.T, 48_000, "PCM_16")


def _read_wav(path):
    return soundfile.read(path, dtype="int16")


def _write_hdf5(path, samples):
    with h5py.File(path, "w") as file:
        file["x"] = samples[0]


def _read_hdf5(path):
    with h5py.File(path) as file:
        return file["x"][:]


def _columns(samples):
    return pa.table(list(samples), names=list("abcdefgh"[: len(samples)]))


def _write_parquet(path, samples):
    parquet.write_table(_columns(samples), path, use_dictionary=False)


def _read_parquet(path):
    """`read_table` takes a second core even when it is told to use no threads."""
    return parquet.ParquetFile(path, pre_buffer=False).read(use_threads=False)


def _write_csv(path, samples):
    csv.write_csv(_columns(samples.astype(float).round(5)), path)


def _read_csv(path):
    return csv.read_csv(path, csv.ReadOptions(use_threads=False))


FEEDS = {
    "npy": Feed(_write_npy, np.load, ".npy", 1, 1, 100_000),
    "wav": Feed(_write_wav, _read_wav, ".wav", 1, 1, 100_000),
    "hdf5": Feed(_write_hdf5, _read_hdf5, ".h5", 1, 1, 100_000),
    "parquet": Feed(_write_parquet, _read_parquet, ".parquet", 1, 8, 12_500),
    "small npy": Feed(_write_npy, np.load, ".npy", 2000, 1, 10),
    "small csv": Feed(_write_csv, _read_csv, ".csv", 300, 4, 10),
    "many npy": Feed(_write_npy, np.load, ".npy", 20_000, 1, 10),
    "many csv": Feed(_write_csv, _read_csv, ".csv", 2000, 4, 10),
}
