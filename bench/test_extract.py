"""The limits of bulk extraction: its rate beside the measures' own, and its memory."""

import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import csv
from scipy import signal

import gpuentropy as ge
from gpuentropy.bulk.readers import ReadOptions, open_recording

WINDOW = 2048
OPTIONS = {"rcmse": {"r": 0.15}, "cmwrsle": {}}


def noise(windows, dtype=np.float64, seed=0):
    return np.random.default_rng(seed).standard_normal((windows, WINDOW), dtype)


def to_parquet(source, name, output):
    features = {name: OPTIONS[name]}
    options = {"window": WINDOW, "backend": "numpy", "progress": False}
    return ge.extract(source, features, output=output, overwrite=True, **options)


def values(path):
    return pd.read_parquet(path).iloc[:, 3:].to_numpy()


@pytest.mark.parametrize(("name", "count"), [("rcmse", 4_000), ("cmwrsle", 16_000)])
def test_a_file_to_parquet_keeps_up_with_memory(race, target, tmp_path, name, count):
    windows, source, output = noise(count), tmp_path / "x.npy", tmp_path / "out.parquet"
    np.save(source, windows.ravel())
    from_file = partial(to_parquet, source, name, output)
    in_memory = partial(getattr(ge, name), windows, **OPTIONS[name])
    assert_array_equal(values(from_file()), in_memory())
    ours, measure = race(from_file, in_memory)
    source.unlink()
    target(measure / ours, "of the rate in memory", at_least=0.85)


@pytest.mark.parametrize("option", ["wide", "detrend", "resample"])
def test_an_option_against_doing_it_by_hand(race, target, option):
    """With a feature that costs next to nothing, on two channels."""
    x = noise(4000).reshape(2, -1)
    given, prepared = {
        "wide": (True, lambda: ge.sliding_windows(x, WINDOW).swapaxes(0, 1).copy()),
        "detrend": ("linear", lambda: signal.detrend(ge.sliding_windows(x, WINDOW))),
        "resample": (1, lambda: ge.sliding_windows(signal.resample_poly(x, 1, 4, 1), WINDOW)),
    }[option]
    ours = partial(ge.extract, x, "rms", window=WINDOW, fs=4, backend="numpy", **{option: given})
    seconds, by_hand = race(ours, lambda: ge.rms(prepared()))
    target(seconds / by_hand, "of the time by hand", at_most=2)


def test_many_short_files(race, target, tmp_path):
    windows, folder, output = noise(2000), tmp_path / "many", tmp_path / "out.parquet"
    folder.mkdir()
    for number, window in enumerate(windows):
        np.save(folder / f"{number:04}.npy", window)
    from_files = partial(to_parquet, folder, "rcmse", output)
    assert_array_equal(values(from_files()), ge.rcmse(windows, r=0.15))
    (seconds,) = race(from_files, rounds=3)
    target(len(windows) / seconds, "files a second", at_least=300)


@pytest.mark.parametrize(("files", "rows", "share"), [(1, 500_000, 0.5), (200, 2048, 0.25)])
def test_text_keeps_up_with_arrow(race, target, tmp_path, files, rows, share):
    samples = np.random.default_rng(0).standard_normal((rows, 4)).round(5)
    frame = pd.DataFrame(samples, columns=list("abcd")).assign(time_s=np.arange(rows) / 1000)
    paths = [tmp_path / f"{number}.csv" for number in range(files)]
    for path in paths:
        frame.to_csv(path, index=False)

    def ours():
        for path in paths:
            with open_recording(path, ReadOptions()) as recording:
                found = recording.read(recording.channels, 0, rows)
        return found

    def arrow():
        return [csv.read_csv(path, csv.ReadOptions(use_threads=False)) for path in paths]

    assert_array_equal(ours(), samples.T)
    reader, library = race(ours, arrow)
    target(library / reader, "of Arrow's own rate", at_least=share)


def cheap_table(windows):
    options = {"window": windows.shape[1], "backend": "numpy", "progress": False}
    return ge.extract(windows.ravel(), "permutation_entropy", **options)


def test_many_cheap_windows(race, target):
    windows = np.random.default_rng(0).standard_normal((100_000, 150))
    assert_array_equal(cheap_table(windows).permutation_entropy, ge.permutation_entropy(windows))
    ours, measure = race(partial(cheap_table, windows), partial(ge.permutation_entropy, windows))
    target(measure / ours, "of the measure's rate", at_least=0.7)


def test_a_small_job_beats_a_script(race, target):
    antropy = pytest.importorskip("antropy")
    windows = np.random.default_rng(0).standard_normal((50, 1500))

    def script():
        keys = {"source": "array", "channel": "0", "start": 1500 * np.arange(50)}
        return pd.DataFrame(
            {**keys, "permutation_entropy": antropy.perm_entropy(windows) * np.log(2)}
        )

    pd.testing.assert_frame_equal(cheap_table(windows), script())
    ours, theirs = race(partial(cheap_table, windows), script)
    target(ours / theirs, "of the script's time", at_most=1)


PEER_SCRIPT = """
import sys, antropy, numpy as np, pandas as pd
bits = antropy.perm_entropy(np.load(sys.argv[1]).reshape(-1, 1500))
pd.DataFrame({"permutation_entropy": bits * np.log(2)}).to_parquet(sys.argv[2])
"""


def test_a_small_command_beats_a_script(race, target, tmp_path):
    pytest.importorskip("antropy")
    source, *outputs = (tmp_path / name for name in ("x.npy", "ours.parquet", "theirs.parquet"))
    np.save(source, np.random.default_rng(0).standard_normal(50 * 1500))
    command = ["-m", "gpuentropy", "extract", source, "-f", "permutation_entropy", "-q"]
    command += ["--window", "1500", "--overwrite", "-o", outputs[0]]
    calls = [
        partial(subprocess.check_call, [sys.executable, *arguments])
        for arguments in (command, ["-c", PEER_SCRIPT, source, outputs[1]])
    ]
    ours, theirs = race(*calls, rounds=2)
    assert_allclose(*(pd.read_parquet(output).permutation_entropy for output in outputs))
    target(ours / theirs, "of the script's time", at_most=1)


# The peak is read in the child, because getrusage would count what its parent held at the fork.
PEAK_OF_COMMAND = """
import re, sys
from pathlib import Path
from gpuentropy.cli import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def peak_megabytes(folder, megabytes):
    piece, source, output = noise(2441), folder / "x.npy", folder / f"{megabytes}.parquet"
    pieces = megabytes // 40
    # Quick to compute, yet 30 columns wide. This call also leaves the kernels compiled.
    expected = ge.multiscale_statistics(piece, scales=5).reshape(len(piece), -1)
    feature = "multiscale_statistics:scales=5"
    command = ["extract", source, "--window", str(WINDOW), "-f", feature, "-o", output]
    try:
        with source.open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (pieces * piece.size,)}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(pieces):
                piece.tofile(file)
        script = [sys.executable, "-c", PEAK_OF_COMMAND, *command, "--backend", "numpy", "-q"]
        peak = int(subprocess.check_output(script)) * 1024 / 1e6
    finally:
        source.unlink()
    assert_array_equal(values(output), np.tile(expected, (pieces, 1)))
    return peak


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_does_not_follow_the_file(benchmark, tmp_path):
    small = benchmark.extra_info["MB for 400 MB"] = peak_megabytes(tmp_path, 400)
    large = benchmark.pedantic(peak_megabytes, (tmp_path, 4000), rounds=1)
    benchmark.extra_info["MB for 4 GB"] = large
    assert max(small, large) < 700
    assert large < 1.1 * small
