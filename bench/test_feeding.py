"""How fast `extract` feeds a device that takes no time, and what a cluster leaves to its caller."""

import shutil
import time
from collections import Counter
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from feeding import COLUMNS, FEEDS, WINDOW, extract, write_table
from pyarrow import parquet

import gpuentropy as ge
from gpuentropy.bulk.drafts import Draft
from gpuentropy.bulk.stores import Journal


def cpu_seconds(call):
    """Of this process, on all its threads."""
    began = time.process_time()
    call()
    return time.process_time() - began


@pytest.fixture(scope="module", params=FEEDS)
def job(request, tmp_path_factory):
    """The feed, its folder, the call that extracts it on some threads, and its table."""
    feed, root = FEEDS[request.param], tmp_path_factory.mktemp("feed")
    folder = feed.save(root / "data")
    ours = partial(extract, folder, root / "ours.parquet")
    table = parquet.read_table(ours(2))
    assert len(table) == feed.rows
    assert table == parquet.read_table(ours(1))
    yield feed, folder, ours, table
    shutil.rmtree(root)


def test_two_threads_keep_up_with_the_format_s_library(race, target, job):
    feed, folder, ours, table = job
    library = partial(feed.by_its_library, folder, table, folder.parent / "theirs.parquet")
    two, theirs = race(partial(ours, 2), library)
    assert min(map(cpu_seconds, [library] * 2)) < 1.2 * theirs, (
        "the library took more than one thread"
    )
    target(two / theirs, "of the library's time", at_most=1)


def test_a_second_thread_gains(race, target, job):
    two, one = race(partial(job[2], 2), partial(job[2], 1))
    target(one / two, "times one thread", at_least=1.7)


def test_no_lone_stage_is_slower_than_writing(race, target, job):
    feed, folder, ours, table = job
    spent = Counter()

    def timed(owner, name, stage):
        call = getattr(owner, name)

        def wrapped(*arguments):
            began = time.perf_counter()
            call(*arguments)
            spent[stage] += time.perf_counter() - began

        return patch.object(owner, name, wrapped)

    # What Python does for each source here takes one thread at a time, and is nearly all that a
    # tiny one costs. With 16 threads, as many processes start as would on so many cores.
    tiny = feed._replace(windows=1).save(folder.parent / "tiny")
    output = folder.parent / "other.parquet"
    (writing,) = race(partial(write_table, table, output))
    spent["each source"] = min(cpu_seconds(partial(extract, tiny, output, 16)) for _ in range(3))
    with (
        timed(Journal, "begin", "the journal"),
        timed(Journal, "add", "the journal"),
        timed(Journal, "commit", "the journal"),
        timed(Draft, "add", "the table"),
        timed(Draft, "publish", "the table"),
    ):
        ours(1)
    ((stage, seconds),) = spent.most_common(1)
    unit = f"of Arrow's writing, for {stage}: {feed.rows / seconds:,.0f} windows a second"
    target(seconds / writing, unit, at_most=1)


def test_a_cluster_s_caller_does_not_pay_for_samples(benchmark, target, tmp_path):
    """The same number of windows, 16 times as long. The scheduler runs in this process too."""
    distributed = pytest.importorskip("distributed")
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }

    def own_seconds(window):
        options = {"window": window, "client": client, "progress": False}
        features = {"x": lambda rows: rows[:, :COLUMNS]}
        return cpu_seconds(partial(ge.extract, tmp_path / f"{window}.npy", features, **options))

    for window in (WINDOW // 4, 4 * WINDOW):
        samples = np.random.default_rng(0).standard_normal(25_000 * window, np.float32)
        np.save(tmp_path / f"{window}.npy", samples)
    with distributed.Client(**local) as client:
        benchmark.pedantic(own_seconds, [WINDOW // 4])
        short, long = (min(map(own_seconds, [window] * 3)) for window in (WINDOW // 4, 4 * WINDOW))
    target(long / short, f"times the caller's {short:.3f} s, for 16 times the samples", at_most=2)
