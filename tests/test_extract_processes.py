"""Files that are read ahead, by threads or by processes, give the table that one thread does."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile
from extracting import FEATURES, assert_same, extract, interrupt, one_at_a_time, read_table
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import cutting, opening, pace, processes, sources
from gpuentropy.bulk.readers import Recording

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev")


def samples_of(seed, length=701):
    """Exact in every format."""
    return np.round(noise(2, length, seed=seed) * 2**7) / 2**10


def in_hdf5(path, x):
    with h5py.File(path, "w") as file:
        file["x"] = x


WRITERS = {
    ".npy": lambda path, x: np.save(path, x),
    ".narrow.npy": lambda path, x: np.save(path, (x * 200).astype("i1")),
    ".swapped.npy": lambda path, x: np.save(path, x.T.astype(">f4", order="C")),
    ".wav": lambda path, x: soundfile.write(path, x.T, 100, "PCM_16"),
    ".flac": lambda path, x: soundfile.write(path, x.T, 100, "PCM_24"),
    ".csv": lambda path, x: pd.DataFrame(x.T, columns=[*"ab"]).to_csv(path, index=False),
    ".parquet": lambda path, x: pd.DataFrame(x.T).to_parquet(path),
    ".mat": lambda path, x: scipy.io.savemat(path, {"x": x}, do_compression=True),
    ".h5": in_hdf5,
}


@pytest.fixture(autouse=True)
def _data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for number in range(12):
        np.save(f"data/{number}.npy", samples_of(number))
    with ge.use_threads(2):
        yield


@pytest.fixture
def children(monkeypatch):
    """The processes that a run started, which it does after its second file."""
    started, popen = [], subprocess.Popen

    def watched(command, **options):
        started.append(popen(command, **options))
        return started[-1]

    monkeypatch.setattr(pace.Pace, "processes_repaid", lambda _: 2)
    monkeypatch.setattr(pace, "GROUP_BYTES", 30_000)
    monkeypatch.setattr(
        processes, "subprocess", SimpleNamespace(Popen=watched, PIPE=subprocess.PIPE)
    )
    yield started
    assert [child for child in started if child.poll() is None] == []


@pytest.fixture(params=["threads", "processes"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr(opening, "FEWEST_BYTES", 0)
    if request.param == "processes":
        request.getfixturevalue("children")


@pytest.fixture
def opened_here(monkeypatch):
    names, open_recording = [], cutting.open_recording

    def watched(path, *arguments, **options):
        names.append(path.name)
        return open_recording(path, *arguments, **options)

    monkeypatch.setattr(cutting, "open_recording", watched)
    return names


def on_one_thread(**options):
    with ge.use_threads(1):
        return extract(**options)


def test_processes_give_the_oracle_s_values(children, opened_here):
    table = extract(hop=20)
    assert len(children) == 2
    assert len(opened_here) <= 3
    oracle = [one_at_a_time(dict(zip("01", samples_of(k), strict=True)), 64, 20) for k in range(12)]
    assert_same(table, pd.concat(oracle, ignore_index=True))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"window": 33, "hop": 7},
        {"hop": 100},
        {"window": None},
        {"wide": True, "channels": [0, 1], "hop": 33},
        {"fs": 100, "resample": 250, "path_columns": "{number:d}.*"},
    ],
    ids=str,
)
def test_processes_read_every_kind_of_sample(children, opened_here, options):
    for number, (suffix, write) in enumerate(WRITERS.items(), 20):
        write(f"data/{number}{suffix}", samples_of(number))
    # A lambda cannot be pickled, so the user's code has to stay behind.
    options |= {"features": FEATURES | {"top": lambda windows: windows.max(axis=1)}}
    table = extract(**options)
    assert len(opened_here) <= 3
    pd.testing.assert_frame_equal(table, on_one_thread(**options), check_exact=True)


def test_processes_feed_a_gpu(cupy, children, opened_here):
    WRITERS[".wav"]("data/20.wav", samples_of(20))
    options = {"features": {"top": lambda windows: windows.max(axis=1)}, "hop": 20}
    table = extract(backend="cupy", **options)
    assert len(opened_here) <= 3
    pd.testing.assert_frame_equal(table, on_one_thread(**options), check_exact=True)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("window", [64, None])
def test_trouble_is_reported_as_on_one_thread(window):
    Path("data/20.npy").write_bytes(Path("data/1.npy").read_bytes()[:500])
    np.save("data/21.npy", np.arange(3.0))  # too short for the features
    np.savez("data/22.npz", long=noise(90), short=noise(3))
    np.save("data/23.npy", np.r_[noise(200), np.nan, noise(200)])
    for number, rate in enumerate([100, 200, 200, 100], 24):  # the first rate holds for the table
        soundfile.write(f"data/{number}.wav", samples_of(number).T, rate)
    results = []
    for run in (extract, on_one_thread):
        with pytest.warns(UserWarning, match="failed|differ in rate") as warned:
            table = run(window=window, nan_policy="raise")
        results.append((table, table.attrs | {"backend": None}, [str(w.message) for w in warned]))
    pd.testing.assert_frame_equal(results[0][0], results[1][0], check_exact=True)
    assert results[0][1:] == results[1][1:]
    failed = {Path(name).stem for name in table.attrs["failed"]}
    assert failed == {"20", "21", "23", *(["25", "26"] if window else [])}


def test_a_library_s_warning_reaches_the_caller(children):
    """NumPy warns of a header that Python 2 wrote."""
    np.save("data/20.npy", samples_of(20, 697))
    old = Path("data/20.npy").read_bytes().replace(b"(2, 697), }  ", b"(2L, 697L), }")
    Path("data/20.npy").write_bytes(old)
    with pytest.warns(UserWarning, match="Python 2"):
        assert extract().source.nunique() == 13


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_run_with_processes_resumes_and_updates(children, opened_here, name):
    done = interrupt(out := Path(name), after=30)
    assert 60 < done < 200
    assert_same(read_table(extract(out)), on_one_thread())
    assert len(children) == 4
    opened_here.clear()
    extract(out, update=True)
    assert opened_here == []


def test_a_lost_process_loses_nothing(children, opened_here, monkeypatch):
    read = processes.ReaderProcesses.read

    def killing(pool, errand):
        if any(pending.source.name.endswith("7.npy") for pending in errand.group):
            for child in children:
                child.kill()
        return read(pool, errand)

    monkeypatch.setattr(processes.ReaderProcesses, "read", killing)
    table = extract()
    assert "7.npy" in opened_here
    assert_same(table, on_one_thread())


@pytest.mark.parametrize(("name", "value"), [("executable", "absent"), ("frozen", True)])
def test_a_job_goes_on_where_no_process_can_start(children, monkeypatch, name, value):
    monkeypatch.setattr(sys, name, value, raising=False)
    assert_same(extract(), on_one_thread())
    assert children == []


def test_start_up_code_may_print(children, opened_here, monkeypatch, tmp_path):
    text = "import sys; print('Banner', flush=True); print('more', file=sys.stderr, flush=True)"
    Path("sitecustomize.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    table = extract()
    assert len(opened_here) <= 3
    assert_same(table, on_one_thread())


SCRIPT = """
import sys, time, gpuentropy as ge
from gpuentropy.bulk import pace, processes
pace.Pace.processes_repaid = lambda _: 2
print("the script runs", flush=True)
"""


def test_plain_tables_are_read_without_importing_pandas():
    for suffix in (".csv", ".parquet"):
        WRITERS[suffix](f"data/20{suffix}", samples_of(20))
    call = "ge.extract('data/20*', 'rms', window=64, output='out.csv')"
    script = f"import sys, gpuentropy as ge; {call}; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


@posix
def test_a_script_needs_no_guard_and_may_read_its_standard_input():
    call = "ge.extract(['data', '/dev/stdin'], 'rms', window=64, format='npy')"
    Path("script.py").write_text(f"{SCRIPT}with ge.use_threads(2): print(len({call}))")
    with Path("data/0.npy").open("rb") as file:
        printed = subprocess.check_output([sys.executable, "script.py"], stdin=file, timeout=100)
    assert printed.decode().splitlines() == ["the script runs", "260"]


@posix
def test_processes_end_with_a_caller_that_is_killed():
    waiting = "lambda *given: (read(*given), print('reading', flush=True), time.sleep(100))"
    script = f"""{SCRIPT}
read, processes.ReaderProcesses.read = processes.ReaderProcesses.read, {waiting}
with ge.use_threads(2): ge.extract('data', 'rms', window=64)
"""
    held, passed = os.pipe()  # every process inherits one end, so the other shows when all are gone
    keeping = "import subprocess as s, functools as f; s.Popen = f.partial(s.Popen, pass_fds=[{}])"
    command = [sys.executable, "-c", keeping.format(passed) + script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, pass_fds=[passed]) as caller:
        os.close(passed)
        assert any(b"reading" in line for line in caller.stdout)
        caller.send_signal(signal.SIGKILL)
    assert select.select([held], [], [], 30)[0]
    os.close(held)


@pytest.mark.parametrize(
    ("job_bytes", "waited", "busy_cores", "cores", "expected"),
    [
        pytest.param(10**10, 0.2, 1, 64, 16, id="a long wait"),
        pytest.param(10**10, 0.2, 1, 2, 2, id="two cores"),
        pytest.param(10**9, 0.2, 1, 64, 3, id="a shorter job"),
        pytest.param(2 * 10**8, 0.2, 1, 64, 0, id="a short job"),
        pytest.param(10**10, 0.2, 1.7, 2, 0, id="threads fill the cores"),
        pytest.param(10**12, 0.05, 1, 64, 0, id="too soon to tell"),
    ],
)
def test_processes_start_only_where_they_repay(
    monkeypatch, job_bytes, waited, busy_cores, cores, expected
):
    clock = SimpleNamespace(perf_counter=[1, 0].pop, process_time=[busy_cores, 0].pop)
    monkeypatch.setattr(pace, "time", clock)
    job = pace.Pace(job_bytes, cores)
    job.note(10**8, waited)
    assert job.processes_repaid() == expected


def test_reading_ahead_is_bounded(monkeypatch, opened_here):
    monkeypatch.setattr(opening, "FEWEST_BYTES", 0)
    monkeypatch.setattr(opening, "MOST_BYTES", 3 * opening.LEAST_ROOM)
    admit, ahead = opening.is_admitted, []

    def slowly(record, request):
        time.sleep(0.01)
        ahead.append(len(opened_here) - int(Path(record.source).stem))
        return admit(record, request)

    monkeypatch.setattr(opening, "is_admitted", slowly)
    with ge.use_threads(16):
        extract()
    assert 1 < max(ahead) <= 3


def test_a_file_that_unpacks_too_far_waits_for_its_turn(monkeypatch):
    soundfile.write("data/20.flac", np.zeros(3 * opening.LEAST_ROOM), 100)
    admit, whole = opening.is_admitted, []

    def watched(record, request):
        whole.append(Path(record.source).suffix)
        return admit(record, request)

    monkeypatch.setattr(opening, "is_admitted", watched)
    assert len(extract(features="rms", window=512)) == 24 + 3 * opening.LEAST_ROOM // 512
    assert whole == [".npy"] * 11


@pytest.mark.parametrize("tick", [0, sources.TICK_NS])
def test_a_change_that_keeps_a_file_s_size_and_time_is_seen(monkeypatch, tick):
    """With no tick, the file has rested long enough for its times to be trusted."""
    monkeypatch.setattr(sources, "TICK_NS", tick)
    path, read = Path("data/3.npy"), Recording.read

    def overwriting(recording, *arguments):
        if recording._label == str(path):
            before = path.stat()
            time.sleep(0.02)  # a tick of the file system's real clock
            np.save(path, samples_of(99))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return read(recording, *arguments)

    monkeypatch.setattr(Recording, "read", overwriting)
    with pytest.warns(UserWarning, match="3.npy: it changed while it was being read"):
        on_one_thread()
