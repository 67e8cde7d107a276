"""`gpuentropy monitor`, and the pipes that it and `extract` read."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
import pytest
import soundfile
from extracting import assert_same, extract, read_table
from signals import noise
from streaming import feed_stdin

from gpuentropy.bulk.readers import pipes
from gpuentropy.cli import main
from gpuentropy.monitor import Monitor

FIT = "monitor fit --window 50 -f wrcmse:scales=2,r=0.5 -o new.json"
FEATURES = {"wrcmse": {"scales": 2, "r": 0.5}}
HEALTHY = noise(2, 3000, seed=1).round(4)
LIVE = (noise(2, 600, seed=2) * np.repeat([[1, 1], [1, 6]], 300, axis=1)).round(4)
LIVE[0, 120] = np.nan


def table(samples, rate=100, **spelling):
    columns = {"time_s": np.arange(samples.shape[1]) / rate, "x": samples[0], "y": samples[1]}
    return pd.DataFrame(columns).to_csv(index=False, **spelling)


def column(series):
    return "".join(f"{sample}\n" for sample in series)


@pytest.fixture(scope="module")
def monitors():
    pair = Monitor(FEATURES, window=50, fs=100).fit(dict(zip("xy", HEALTHY, strict=True)))
    return {"pair": pair, "one": Monitor(FEATURES, window=50).fit([HEALTHY[1]])}


@pytest.fixture(autouse=True)
def saved(monitors, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, monitor in monitors.items():
        monitor.save(f"{name}.json")


@pytest.fixture
def run(capsys, monkeypatch):
    """run(command, stdin) gives the status, the lines of JSON and standard error."""

    def call(command, stdin=b"", size=2**16):
        feed_stdin(monkeypatch, stdin, size)
        status, (out, err) = main(command.split()), capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())), err

    return call


def assert_watched(result, monitor, samples):
    (status, lines, err), watch = result, monitor.watch(samples)
    assert (status, err) == (0, "")
    assert [line["end"] for line in lines] == watch.ends.tolist()
    assert [line["state"] for line in lines] == watch.states.tolist()
    np.testing.assert_array_equal(np.array([line["score"] for line in lines], float), watch.scores)


def test_a_line_says_what_moved_and_what_is_unknown(run):
    _, lines, _ = run("monitor watch pair.json", table(LIVE))
    assert list(lines[2]) == ["end", "time", "state", "score", "moved", "unknown"]
    assert [lines[2][key] for key in ("time", "state", "unknown")] == [
        1.49,
        "unknown",
        {"x": "gap"},
    ]
    assert (lines[-1]["state"], lines[-1]["unknown"]) == ("alarm", {})
    assert sorted(list(lines[-1]["moved"])[:2]) == ["y/wrcmse_1", "y/wrcmse_2"]


SPELLINGS = {
    "plain": table(LIVE),
    "no last line end": table(LIVE).rstrip(),
    "blank lines at the end": table(LIVE) + "\n\n",
    "Windows": "\ufeff" + table(LIVE, lineterminator="\r\n"),
    "decimal commas": table(LIVE, sep=";", decimal=","),
    "spaces": table(LIVE, sep=" ", na_rep="NaN"),
    "no header": table(LIVE, header=False),
    "a title and comments": "Pump 7, µm\n\n" + table(LIVE).replace("\n4.0,", "\n# 4 s\n4.0,"),
    "another order": pd.DataFrame({"y": LIVE[1], "z": 0.5, "x": LIVE[0]}).to_csv(index=False),
}


@pytest.mark.parametrize("size", [37, 2**16])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_is_read_however_it_arrives(run, monitors, spelling, size):
    result = run("monitor watch pair.json", SPELLINGS[spelling], size)
    assert_watched(result, monitors["pair"], LIVE)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("", column(LIVE[1])),
        ("--channel y", table(LIVE)),
        ("--skip-rows 60", "1,2\n" * 60 + column(LIVE[1])),
        ("--encoding utf-16", column(LIVE[1]).encode("utf-16")),
    ],
)
def test_one_channel_of_text(run, monitors, options, text):
    assert_watched(run(f"monitor watch one.json - {options}", text, 101), monitors["one"], LIVE[1])


@pytest.mark.parametrize("spelled", ["nan", "NA", "OVER", ""])
def test_a_sensor_that_is_dead_from_the_start_is_unknown(run, monitors, spelled):
    series = np.r_[np.full(200, np.nan), LIVE[1]]
    text = table(np.array([series, series]), na_rep=spelled)
    assert_watched(
        run("monitor watch pair.json --missing OVER", text), monitors["pair"], [series] * 2
    )
    text = column(series).replace("nan", spelled or "null")
    assert_watched(run("monitor watch one.json --missing OVER", text), monitors["one"], series)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("1.2.3", "line 261: '1.2.3' in column '0' is not a number"),
        ("", "line 261 is empty"),
        ('"4', "line 261 opens a quote"),
    ],
)
@pytest.mark.parametrize("size", [50, 2**16])
def test_a_bad_line_ends_it_after_the_windows_above(run, bad, message, size):
    text = column(LIVE[1, :260]) + f"{bad}\n" + column(LIVE[1, 260:])
    status, lines, err = run("monitor watch one.json", text, size)
    assert (status, len(lines)) == (1, 5)
    assert err.startswith(f"gpuentropy monitor: stdin: {message}")


@pytest.mark.parametrize("kind", ["float32", ">f8", "int16"])
def test_raw_samples(run, monitors, kind):
    samples = np.nan_to_num(3 * LIVE).astype(kind)
    data, command = samples.T.tobytes(), f"--raw {kind} --raw-channels 2"
    assert_watched(run(f"monitor watch pair.json {command}", data, 333), monitors["pair"], samples)
    Path("live.bin").write_bytes(data + b"\0")
    result = run(f"monitor watch one.json live.bin {command} --channel 1")
    assert_watched(result, monitors["one"], samples[1])


def test_what_was_learnt_from_a_wav_file_suits_its_raw_samples(run):
    healthy, live = ((1000 * x[1]).astype("i2") for x in (HEALTHY, LIVE))
    soundfile.write("healthy.wav", healthy, 8000)
    assert run(f"{FIT} healthy.wav")[0] == 0
    result = run("monitor watch new.json --raw pcm16", live.tobytes())
    assert_watched(result, Monitor.load("new.json"), live / 2**15)
    assert [result[1][k]["state"] for k in (5, -1)] == ["healthy", "alarm"]


def test_a_finished_file_may_have_any_format(run, monitors):
    np.savez("live.npz", y=LIVE[1], x=LIVE[0])
    assert_watched(run("monitor watch pair.json live.npz"), monitors["pair"], LIVE)


def test_a_growing_file_is_followed_until_it_is_truncated(run, monitors, monkeypatch):
    text, path = table(LIVE), Path("live.csv")
    versions = iter([text[:3001], text[:3001], text, ""])
    path.write_text("")
    monkeypatch.setattr(pipes.time, "sleep", lambda _: path.write_text(next(versions)))
    status, lines, err = run("monitor watch pair.json live.csv --follow")
    assert_watched((0, lines, ""), monitors["pair"], LIVE)
    assert status == 1 and "live.csv: it was truncated or replaced" in err


def named_pipe(name, data):
    os.mkfifo(name)
    Thread(target=Path(name).write_bytes, args=[data], daemon=True).start()
    return name


def test_a_named_pipe(run, monitors):
    pipe = named_pipe("live", table(LIVE).encode())
    assert_watched(run(f"monitor watch pair.json {pipe}"), monitors["pair"], LIVE)


def test_fit_learns_as_python_does(run, monitors):
    Path("healthy").mkdir()
    Path("healthy/1.csv").write_text(table(HEALTHY[:, :1000]))
    np.savez("healthy/2.npz", y=HEALTHY[1, 1000:2000], x=HEALTHY[0, 1000:2000], fs=100)
    status, _, err = run(f"{FIT} healthy - --window 0.5s", table(HEALTHY[:, 2000:]))
    assert (status, err) == (0, "new.json: learnt from 3 sources; channels: x, y\n")
    fitted = Monitor.load("new.json")
    assert (fitted.fs, fitted.thresholds_) == (100, monitors["pair"].thresholds_)


def test_fit_takes_raw_files_and_every_option(run):
    HEALTHY.T.tofile("healthy.bin")
    options = "--raw float64 --raw-channels 2 --channel 1 --hop 25 --ignore-gain --memory 3"
    assert run(f"{FIT} healthy.bin {options}")[0] == 0
    expected = Monitor(FEATURES, window=50, hop=25, ignore_gain=True, memory=3).fit([HEALTHY[1]])
    assert Monitor.load("new.json").thresholds_ == expected.thresholds_


def test_no_healthy_window_spans_a_pause(run):
    time = np.arange(3000) / 100 + 60 * (np.arange(3000) >= 1020)
    pd.DataFrame({"time_s": time, "y": HEALTHY[1]}).to_csv("paused.csv", index=False)
    assert run(f"{FIT} paused.csv")[0] == 0
    expected = Monitor(FEATURES, window=50).fit(np.split(HEALTHY[1], [1020]))
    assert Monitor.load("new.json").thresholds_ == expected.thresholds_


def test_fit_passes_on_a_warning(run):
    status, _, err = run(f"{FIT} -", column(HEALTHY[0, :1500]))
    assert status == 0 and "gpuentropy monitor: channel '0' has only 30 healthy windows" in err


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        (f"{FIT} absent.csv", "", "absent.csv: no such file"),
        (f"{FIT} a.csv -o one.json", "", "one.json exists"),
        (f"{FIT} a.csv -o a.csv --overwrite", "", "a.csv is among the recordings"),
        (f"{FIT} a.csv fast.csv", "", "fast.csv: its rate is 200 Hz and the monitor's 100 Hz"),
        (f"{FIT} a.csv -", column(LIVE[1]), "stdin: its channels are ['0']"),
        (f"{FIT} a.csv --window 5000", "", "a.csv: it has no unbroken window of 5,000"),
        (f"{FIT} - --raw int16", "", "stdin: it is empty"),
        ("monitor watch a.csv", "", "a.csv cannot be read as a saved monitor"),
        ("monitor watch one.json", "", "stdin: it holds no rows of numbers"),
        ("monitor watch one.json", column(LIVE[1, :49]), "ended before a window of 50 samples"),
        ("monitor watch one.json", table(LIVE), "choose as many with --channel"),
        ("monitor watch one.json", table(LIVE, header=False), "choose as many with --channel"),
        ("monitor watch one.json", LIVE.tobytes(), "give their type with --raw"),
        ("monitor watch one.json --raw complex64", "", "--raw must be a type"),
        ("monitor watch one.json --raw-channels 2", "", "give their type with --raw"),
        ("monitor watch one.json --raw int16 --decimal ,", "", "cannot apply to raw samples"),
        ("monitor watch one.json --format wav", "", "only plain text and raw samples"),
        ("monitor watch pair.json fast.csv", "", "its rate is 200 Hz"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named(run, command, stdin, message):
    Path("a.csv").write_text(table(HEALTHY))
    Path("fast.csv").write_text(table(LIVE, rate=200))
    status, lines, err = run(command, stdin)
    assert (status, lines) == (1, []) and message in err and err.count("\n") == 1
    assert not Path("new.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "status", "complaint"),
    [("input", 0, ""), ("output", 141, ""), ("Ctrl-C", 130, "gpuentropy monitor: interrupted\n")],
)
def test_each_line_comes_at_once_and_the_end_is_clean(ending, status, complaint):
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "signal.alarm(120); from gpuentropy.cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "monitor", "watch", "one.json"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **streams) as process:
        for end in (49, 99):
            process.stdin.write(column(LIVE[1, end - 49 : end + 1]))
            assert json.loads(process.stdout.readline())["end"] == end
        if ending == "input":
            process.stdin.close()
        elif ending == "output":
            process.stdout.close()
            process.stdin.write(column(LIVE[1, :50]))
        else:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (complaint, status)


def test_extract_reads_standard_input(run):
    Path("live.csv").write_text(text := table(LIVE, sep=";"))
    job = "extract - - --window 64 -f sample_entropy:r=0.5 -f rcmse:scales=2,r=0.5 --separator ;"
    assert run(f"{job} -o out.parquet", text, 1000)[0] == 0
    assert_same(read_table(Path("out.parquet")), extract(source="live.csv").assign(source="stdin"))
    assert "takes only files" in run(f"{job} -o out.parquet --update", text)[2]
    assert run(job)[2] == "gpuentropy extract: stdin: the file is empty\n"


def test_extract_reads_a_pipe_in_the_format_that_it_is_given():
    np.save(file := io.BytesIO(), LIVE[1])
    expected = extract(source=LIVE[1]).drop(columns="source")
    assert_same(extract(source=named_pipe("a", file.getvalue()), format="npy"), expected)
    packed = gzip.compress(column(LIVE[1]).encode())
    assert_same(extract(source=named_pipe("b.csv.gz", packed)), expected)
