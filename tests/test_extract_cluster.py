"""Extraction on a Dask cluster of two worker processes, on loopback."""

import logging
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster
from extracting import FEATURES, assert_same, read_table, save_recordings

import gpuentropy as ge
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
    return save_recordings(Path("data"), "abc")


def test_the_command_line(client, capsys):
    job = "extract data --window 64 --hop 20 -f sample_entropy:r=0.5 -f rcmse:scales=2,r=0.5"
    job += " --backend numpy"
    assert main([*job.split(), "-o", "out.csv", "--scheduler", client.scheduler.address]) == 0
    assert "by Dask, each task with numpy on 1 CPU thread" in capsys.readouterr().err
    assert_same(read_table(Path("out.csv")), ge.extract("data", FEATURES, window=64, hop=20))


def test_a_worker_s_error_reaches_the_caller(client):
    with pytest.raises(ValueError, match="a row for each"):
        ge.extract("data", FEATURES, window=64, preprocess=np.ravel, client=client)


def test_nothing_is_lost_when_a_worker_is_killed(client, tmp_path):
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
