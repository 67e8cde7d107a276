"""Extraction on a Dask cluster of two worker processes, on loopback."""

import logging
import os
import pickle
import shutil
import signal
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from extracting import FEATURES, assert_same, interrupt, read_table, save_recordings
from signals import noise

import gpuentropy as ge
from gpuentropy.bulk import delegating
from gpuentropy.bulk.readers import Recording
from gpuentropy.cli import main
from gpuentropy.executors.cluster import Cluster

pytestmark = pytest.mark.slow


@contextmanager
def connected(**options):
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(threads_per_worker=1, **local, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with connected(n_workers=2) as client:
        yield client


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch, client):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Cluster, "most_samples", 500)
    monkeypatch.setattr(delegating, "TASK_SECONDS", (2e-4, 2e-4))
    monkeypatch.setattr(delegating, "OPENINGS_A_TASK", 0)
    return save_recordings(Path("data"), "abc")


@pytest.mark.parametrize("source", ["data", noise(2, 640)], ids=["read there", "sent"])
def test_channels_together_resampled_and_detrended(client, source):
    features = {**FEATURES, "cross_sample_entropy": {"r": 0.5}}
    options = {"window": 64, "hop": 50, "fs": 3, "resample": 2, "detrend": "linear"}
    table = ge.extract(source, features, client=client, backend="numpy", **options)
    assert_same(table, ge.extract(source, features, **options))


def test_workers_do_not_mix_rates(client):
    """The first file shows no rate, so no worker is told of one."""
    with pytest.warns(UserWarning, match="c.npy: .* at 2 Hz and others are at 1 Hz"):
        table = ge.extract("data", FEATURES, window=64, fs={"b*": 1, "c*": 2}, client=client)
    assert set(table.source) == {"data/a.npy", "data/b.npy"}


def test_the_command_line(client, capsys):
    job = "extract data --window 64 --hop 20 -f sample_entropy:r=0.5 -f rcmse:scales=2,r=0.5"
    job += " --backend numpy"
    assert main([*job.split(), "-o", "out.csv", "--scheduler", client.scheduler.address]) == 0
    assert "by Dask, each task with numpy on 1 CPU thread" in capsys.readouterr().err
    assert_same(read_table(Path("out.csv")), ge.extract("data", FEATURES, window=64, hop=20))


def test_a_worker_s_error_reaches_the_caller(client):
    with pytest.raises(ValueError, match="a row for each"):
        ge.extract("data", FEATURES, window=64, preprocess=np.ravel, client=client)


@pytest.fixture
def reads(monkeypatch):
    """The sources that this process reads samples from."""
    names, read = set(), Recording.read

    def watched(recording, *arguments):
        names.add(Path(recording._label).name)
        return read(recording, *arguments)

    monkeypatch.setattr(Recording, "read", watched)
    return names


def hide(monkeypatch, *names):
    """At these files' paths, the workers find nothing."""
    absolute = delegating._absolute

    def elsewhere(pending):
        if pending.source.data.name in names:
            pending = pending._replace(source=replace(pending.source, data=Path("nowhere.npy")))
        return absolute(pending)

    monkeypatch.setattr(delegating, "_absolute", elsewhere)


@pytest.mark.parametrize("task_seconds", [1e-5, 2e-4, 1])
@pytest.mark.parametrize("hidden", [(), ("a.npy", "c.npy"), ("a.npy", "b.npy", "c.npy", "d.npy")])
def test_the_caller_reads_only_what_the_workers_cannot(
    client, data, monkeypatch, reads, hidden, task_seconds
):
    np.save(data / "d.npy", np.r_[noise(200), np.nan, np.zeros(150)])
    sources, options = [data, noise(300)], {"window": 64, "hop": 20, "backend": "numpy"}
    expected = ge.extract(sources, FEATURES, **options)
    reads.clear()
    hide(monkeypatch, *hidden)
    monkeypatch.setattr(delegating, "TASK_SECONDS", (task_seconds, task_seconds))
    table = ge.extract(sources, FEATURES, client=client, **options)
    assert_same(table, expected)
    assert table.attrs["undefined"] == expected.attrs["undefined"] != {}
    assert reads == {"ndarray", *hidden}


def test_a_worker_s_other_file_at_the_same_path_is_not_read(client, monkeypatch, tmp_path, reads):
    other = shutil.copytree("data", tmp_path / "other")
    np.save(other / "b.npy", noise(2, 640, seed=99))
    shutil.copystat("data/b.npy", other / "b.npy")

    def over_there(pending):
        source = replace(pending.source, data=other / pending.source.data.name)
        return pending._replace(source=source)

    monkeypatch.setattr(delegating, "_absolute", over_there)
    table = ge.extract("data", FEATURES, window=64, client=client)
    assert reads == {"b.npy"}
    assert_same(table, ge.extract("data", FEATURES, window=64))


def test_traffic_does_not_grow_with_the_samples(client, monkeypatch):
    monkeypatch.setattr(delegating, "TASK_SECONDS", (100, 100))
    sent, submit = [], client.submit

    def watched(function, task, **options):
        sent[-1] += len(pickle.dumps(task))
        return submit(function, task, **options)

    monkeypatch.setattr(client, "submit", watched)
    for samples in (1000, 100_000):
        np.save("x.npy", noise(samples))
        sent.append(0)
        assert len(ge.extract("x.npy", "permutation_entropy", window=100, client=client))
    assert 0 < sent[1] < 1.05 * sent[0] < 8000


def test_a_file_that_fails_midway_gives_no_rows(client, data):
    np.save(data / "b.npy", np.r_[noise(300), np.nan, noise(300)])
    (data / "bad.npy").write_bytes(b"no array")
    options = {"window": 64, "nan_policy": "raise"}
    with pytest.warns(
        UserWarning, match="b.npy: channel '0' holds NaN or an infinity at sample 300"
    ):
        ge.extract("data", FEATURES, client=client, output="out.parquet", **options)
        expected = ge.extract("data", FEATURES, **options)
    assert_same(read_table(Path("out.parquet")), expected)
    assert set(expected.source) == {"data/a.npy", "data/c.npy"}


def test_a_cluster_resumes_a_file_in_its_middle(client, capsys):
    done = interrupt(Path("out.csv"), after=7)
    options = {"window": 64, "backend": "numpy"}
    ge.extract("data", FEATURES, client=client, output="out.csv", progress=True, **options)
    assert f"{done} of them from an earlier run" in capsys.readouterr().err
    assert_same(read_table(Path("out.csv")), ge.extract("data", FEATURES, **options))


@pytest.mark.parametrize("hidden", [(), ("a.npy", "b.npy", "c.npy")])
def test_nothing_is_lost_when_a_worker_is_killed(client, tmp_path, monkeypatch, hidden):
    hide(monkeypatch, *hidden)
    monkeypatch.setattr(delegating, "TASK_SECONDS", (1e-5, 1e-5))
    client.wait_for_workers(2)
    workers = set(client.run(os.getpid).values())
    log, mark = tmp_path / "log", tmp_path / "killed"

    def kill_own_worker_once(windows):
        with log.open("a") as file:
            print(os.getpid(), file=file)
        if len(log.read_text().split()) > 8 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return windows

    options = {"window": 64, "hop": 20}
    table = ge.extract("data", FEATURES, preprocess=kill_own_worker_once, client=client, **options)
    assert mark.exists()
    assert workers <= set(map(int, log.read_text().split()))
    assert_same(table, ge.extract("data", FEATURES, **options))


def test_a_cluster_without_workers_is_named_and_waited_for(monkeypatch, caplog):
    monkeypatch.setattr("gpuentropy.executors.cluster.PATIENCE_SECONDS", 0.05)
    with connected(n_workers=0, processes=False, protocol="tcp://") as empty:

        def start_a_worker_when_told(message):
            empty.cluster.scale(1)
            return True

        monkeypatch.setattr(logging.getLogger("gpuentropy"), "filters", [start_a_worker_when_told])
        table = ge.extract("data", FEATURES, window=64, client=empty, backend="numpy")
        assert f"{empty.scheduler.address} has no workers" in caplog.text
    assert_same(table, ge.extract("data", FEATURES, window=64, backend="numpy"))
