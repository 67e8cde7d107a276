"""`gpuentropy extract` and `gpuentropy features`."""

import io
import os
import pty
import signal
import subprocess
import sys
import termios
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from extracting import assert_same, extract, interrupt, read_csv, read_table, save_recordings
from signals import noise

import gpuentropy as ge
from gpuentropy.cli import main
from gpuentropy.cli.spelling import parse_spelled
from gpuentropy.features import channel_features, defaults, named_features

JOB = "extract data --window 64 -f sample_entropy:r=0.5 -f rcmse:scales=2,r=0.5 --backend numpy"


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_recordings(Path("data"), "ab")


@pytest.fixture
def run(capsys):
    def run(command):
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def start(command, first="pass", **options):
    """`first` is Python to run before the command. preexec_fn would fork under JAX's threads."""
    script = f"{first}; import runpy; runpy.run_module('gpuentropy', run_name='__main__')"
    return subprocess.Popen([sys.executable, "-c", script, *command.split()], **options)


def test_the_bearing_recording(run, shared_data):
    from scipy.io import loadmat

    Path("107.mat").symlink_to(shared_data / "107.mat")
    features = "--feature rcmse:r=0.15 --feature cmwrsle"
    assert run(f"extract 107.mat --channel X107_DE_time --window 2048 {features} -o o.csv")[0] == 0
    windows = ge.sliding_windows(loadmat("107.mat")["X107_DE_time"][:, 0], 2048)
    expected = np.hstack([ge.rcmse(windows, r=0.15), ge.cmwrsle(windows)])
    np.testing.assert_array_equal(read_table(Path("o.csv")).iloc[:, 3:], expected)


def test_a_pipe_gets_the_table_and_no_progress(run):
    status, out, err = run(f"{JOB} --quiet")
    assert_same(read_csv(io.StringIO(out)), extract())
    assert (status, err) == (0, "")

    status, out, err = run(f"{JOB} -o out.parquet --threads 1")
    assert (status, out) == (0, "")
    assert err.startswith("out.parquet: 40 windows from 2 sources\n")
    assert "by numpy on 1 CPU thread" in err
    assert "\r" not in err


def test_output_that_takes_a_little_at_a_time_gets_it_all(run, monkeypatch):
    class Trickle(io.BytesIO):
        def write(self, data):
            return super().write(data[:100])

    whole = run(JOB)[1]
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Trickle()))
    assert main(JOB.split()) == 0
    assert sys.stdout.buffer.getvalue().decode() == whole


def test_the_summary_and_the_failures(run, data):
    (data / "bad.npy").write_text("rubbish")
    np.savez(data / "c.npz", x=np.full(64, np.nan), rpm=1750)
    status, _, err = run(f"{JOB} -o out.csv")
    assert status == 1
    assert "left out: rpm (scalar)" in err
    assert "undefined values in 1 window:\n  1 hold NaN" in err
    assert err.splitlines()[-1].startswith("gpuentropy extract: data/bad.npy: ")
    assert len(read_table(Path("out.csv"))) == 41


def test_what_the_journal_keeps_is_said_even_when_quiet(run, data):
    kept = f"out.csv.partial keeps {interrupt('out.csv')} windows of data/a.npy"
    data.rename("offline")
    status, _, err = run(f"{JOB} -o out.csv --quiet")
    assert status == 1
    assert f"{kept}\n" in err
    save_recordings(data, "c", samples=700)
    status, _, err = run(f"{JOB} -o out.csv --quiet")
    assert status == 0
    assert f"{kept}, which the table lacks" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("extrat", "invalid choice"),
        ("extract data", "--feature"),
        ("extract gone.npy -f mse -o out.csv", "gone.npy: no such file"),
        ("extract data/a.npy -f mse --channel x -o out.csv", "no channel 'x'"),
        ("extract data -f rcsme", "did you mean 'rcmse'"),
        ("extract data -f rcmse:r=big", "r must be a number"),
        ("extract data -f rcmse:r=0,15", "not OPTION=VALUE"),
        ("extract data -f rcmse:scales=1,2,5", "scales=1+2+5"),
        ("extract data -f rcmse:scales=5..1", "list such as"),
        ("extract data -f rcmse:scales=1..99999999999999999999", "list such as"),
        ("extract data -f rcmse:scales=999999999999", "largest scale"),
        ("extract data -f rcmse:m=2,m=3", "given twice"),
        ("extract data -f wrcmse:weights=rms", "weights.rms=1"),
        ("extract data -f mse -f mse:m=3", "label one"),
        ("extract data -f mse --window 0.5", "such as '0.5s'"),
        ("extract data -f mse --threads 0", "--threads"),
        ("extract data -f mse --update", "-o"),
        ("extract data -f mse --update --overwrite -o out.csv", "choose one"),
        ("extract data -f mse -o nowhere/out.csv", "folder does not exist"),
        ("features rcsme", "did you mean"),
    ],
)
def test_a_mistake_gets_one_line(run, command, message):
    status, out, err = run(command)
    assert status in (1, 2)
    assert (out, len(err.splitlines())) == ("", 1)
    assert message in err
    assert os.listdir() == ["data"]  # noqa: PTH208


def test_spelling():
    spelled = ["mse", "p=permutation_entropy:scales=3..3,normalize=True,offsets=full, base=2.5"]
    options = {"scales": [3], "normalize": True, "offsets": "full", "base": 2.5}
    assert parse_spelled(spelled) == {
        "mse": {"feature": "mse"},
        "p": {"feature": "permutation_entropy", **options},
    }


def test_each_listed_default_reads_back_as_itself(run):
    for name, known in (named_features() | channel_features()).items():
        listed = run(f"features {name}")[1].rpartition("options: ")[2].split()
        settings = ",".join(each for each in listed if each != "weights=None")
        spelled = parse_spelled([f"{name}:{settings}"])[name]
        for option, usual in defaults(known).items():
            assert np.array_equal(spelled.get(option), usual), (name, option)


@pytest.mark.parametrize(
    ("spelled", "measure"),
    [
        ("spectral_entropy:band=0.1+5e-1", partial(ge.spectral_entropy, band=(0.1, 0.5))),
        ("sample_entropy:tolerance=1e+0", partial(ge.sample_entropy, tolerance=1)),
        ("rms:levels=3", partial(ge.hierarchical, ge.rms, levels=3)),
        (
            "rms:scales=2,coarse=butterworth,order=4",
            partial(ge.multiscale, ge.rms, scales=2, coarse="butterworth", order=4),
        ),
    ],
)
def test_lists_and_kinds_of_scale(run, spelled, measure):
    table = read_csv(io.StringIO(run(f"extract data/a.npy -f {spelled}")[1]))
    np.testing.assert_array_equal(table.iloc[:, 3:], measure(np.load("data/a.npy")).reshape(2, -1))


def test_help(run):
    assert "examples:\n  gpuentropy extract" in run("extract --help")[1]
    assert "extract" in run("")[1]
    listing = run("features")[1]
    assert set(named_features() | channel_features()) <= set(listing.splitlines())
    assert "gamma=1.0" in listing
    assert "weights" in run("features wrcmse")[1]


@pytest.mark.slow
def test_a_terminal_gets_a_bar():
    np.save("long.npy", noise(2048 * 1500))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    job = "extract long.npy --window 2048 -f cmwrsle --backend numpy --threads 1 -o out.parquet"
    process = start(job, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as stream:  # noqa: PTH123
        while text := stream.read(4096):
            shown += text
    assert process.wait() == 0
    assert any(
        b"%|" in line and b"<00:" in line and b"windows/s" in line for line in shown.split(b"\r")
    )


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_stopped_process_resumes(run, stop):
    np.save("long.npy", noise(2048 + 4 * 6000))
    job = "extract long.npy --window 2048 --hop 4 -f cmwrsle --threads 1 -o out.parquet"
    job += " --backend numpy"  # a GPU would finish in one batch
    journal = Path("out.parquet.partial")
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    restore += "; from gpuentropy.bulk import stores; stores.LEAST_WAIT = 0"  # commit each batch
    with start(job, stderr=subprocess.PIPE, text=True, first=restore) as process:
        while not journal.exists() or journal.stat().st_size < 700_000:  # three batches
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(stop)
        complaint = process.stderr.read()
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert complaint == "gpuentropy extract: interrupted; run it again to resume\n"
    assert not Path("out.parquet").exists()

    status, _, err = run(job.replace("--threads 1", ""))
    assert status == 0
    assert "of them from an earlier run" in err
    expected = ge.cmwrsle(ge.sliding_windows(np.load("long.npy"), 2048, hop=4)[::7])
    np.testing.assert_array_equal(pd.read_parquet("out.parquet").iloc[::7, 3:], expected)
    assert sorted(os.listdir()) == ["data", "long.npy", "out.parquet"]  # noqa: PTH208


@pytest.mark.parametrize("limit", [100_000, 400_000])  # stops the journal, and the table
@pytest.mark.slow
def test_running_out_of_room(run, data, limit):
    save_recordings(data, "c", samples=64 * 5000)
    expected = extract()
    restrict = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    with start(f"{JOB} -o out.csv", stderr=subprocess.PIPE, text=True, first=restrict) as job:
        (complaint,) = job.stderr.read().splitlines()
    assert job.returncode == 1
    assert "out.csv cannot be written" in complaint
    assert not Path("out.csv").exists()
    assert run(f"{JOB} -o out.csv")[0] == 0
    assert_same(read_table(Path("out.csv")), expected)
