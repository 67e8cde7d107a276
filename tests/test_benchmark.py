"""The benchmark's logic. Nothing here asserts a speed."""

import json
import sys

import numpy as np
import pytest

from gpuentropy import benchmark, cli
from gpuentropy.benchmark import Report, Result, timing
from gpuentropy.benchmark.cases import Case, feature
from gpuentropy.benchmark.contenders import Contender
from gpuentropy.benchmark.memory import host_peak
from gpuentropy.benchmark.meter import Meter
from gpuentropy.benchmark.results import NO_GPU

pytestmark = pytest.mark.slow

SMALL = {"lengths": [60], "batches": [1], "peers": [], "budget": 0.05}
COMMAND = "bench -f permutation_entropy --length 60 --batch 1 4 --backend numpy --peer none"
SAMPLE = feature("sample_entropy")


def test_every_backend_agrees_and_a_simulated_card_is_no_gpu(cupy):
    report = benchmark.run("permutation_entropy", dtypes=["float32"], **SMALL)
    assert [(r.contender, r.kernels, r.status) for r in report.results] == [
        (name, kernels, "timed") for name in ("numpy", "cupy", "jax") for kernels in (True, False)
    ]
    on_cupy = report.results[2]
    assert on_cupy.transfer_seconds > 0
    if getattr(cupy, "SIMULATED", False):
        assert (on_cupy.processor, on_cupy.peak_bytes) == ("simulator", None)
        assert NO_GPU in str(report)
        assert report.plot().get_suptitle() == NO_GPU


@pytest.mark.parametrize("peer", ["EntropyHub", "neurokit2"])
def test_peers_agree(peer):
    pytest.importorskip(peer)
    features = {"sample_entropy": {"r": 0.5}, "dispersion_entropy": {}, "cmwrsle": {"scales": 2}}
    options = {**SMALL, "lengths": [200], "peers": [peer]}
    report = benchmark.run(features, backends=["numpy"], kernels=[False], **options)
    assert {r.status for r in report.results if r.contender == peer} == {"timed"}


def test_a_missing_backend_is_left_out_unless_it_is_named(monkeypatch):
    for name in ("jax", "cupy"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setattr("gpuentropy.benchmark.contenders.use_kernels", lambda _: np.errstate())
    monkeypatch.setattr("gpuentropy.benchmark.meter.use_kernels", lambda _: np.errstate())
    report = benchmark.run("permutation_entropy", kernels=[True], **SMALL)
    assert report.absent == {"cupy": "not installed", "jax": "not installed"}
    assert [result.status for result in report.results] == ["timed"]
    with pytest.raises(ModuleNotFoundError, match="pip install"):
        benchmark.run("permutation_entropy", backends=["jax"], **SMALL)


def test_a_wrong_last_row_is_not_timed():
    class Wrong(Contender):
        def function(self, feature):
            return lambda x: feature(x) + 1e-4 * (np.arange(len(x)) == 8)[:, None]

    result = Meter(0.05).in_full(Case(SAMPLE, 300, 9), Wrong())
    assert (result.status, result.compute_seconds) == ("disagrees", None)
    assert Report([result], {"numpy": "2"}, {}).faults == [result]


@pytest.fixture
def slow(monkeypatch):
    """By a false clock: 5 s to compile, 1 ms to send, and 1/64 s a series of 1,000 samples."""

    class Slow(Contender):
        transfers, now, longest = True, 0.0, 0

        def send(self, x):
            self.now += 1e-3
            return x

        def function(self, feature):
            def compute(x):
                self.now += (0 if self.longest else 5) + len(x) * (x.shape[1] / 1000) ** 2 / 64
                self.longest = max(self.longest, x.shape[1])
                return feature(x)

            return compute

    contender = Slow(kernels=None)
    monkeypatch.setattr(timing, "perf_counter", lambda: contender.now)
    return contender


def test_times_are_kept_apart_and_a_slow_batch_is_timed_in_part(slow):
    result = Meter(1).measure(Case(SAMPLE, 1000, 10**9), slow)
    assert (result.rows, result.batch) == (12, 10**9)
    figures = (result.compile_seconds, result.transfer_seconds, result.per_series())
    assert figures == pytest.approx((5, 1e-3, 1 / 64))


def test_a_series_past_the_budget_is_never_started(slow):
    assert Meter(1).measure(Case(SAMPLE, 10**6), slow).status == "skipped"
    assert slow.longest < 8000


def test_memory_counts_what_numba_allocates():
    from numba import njit

    allocate = njit(nogil=True)(lambda size: np.ones(size)[-1])
    allocate(1)
    assert 8e6 <= host_peak(lambda: allocate(10**6)) < 8.1e6


def invented(processor, batch, compute, transfer=None):
    case = ("rcmse", "noise", "float32", 2048, batch)
    name = "cupy" if processor == "gpu" else "numpy"
    return Result(*case, name, processor, True, "timed", "", batch, 0.0, transfer, compute, None)


def test_the_crossover_is_where_the_gpu_stays_ahead():
    gpu = {1: (0.5, 0), 10: (20, 0), 100: (50, 60), 1000: (100, 600)}
    results = [invented("cpu", batch, batch) for batch in gpu]
    report = Report(results + [invented("gpu", b, *gpu[b]) for b in gpu], {"numpy": "2"}, {})
    (panel,) = report.panels()
    assert (panel.crossover(), panel.crossover(transfer=False)) == (1000, 100)
    assert "leads from a batch of 1,000 with transfers" in str(report)
    assert report.plot().axes[0].patches[0].get_x() == 1000


def test_format_1_opens_and_a_later_one_is_refused(tmp_path):
    path = tmp_path / "report.json"
    path.write_text("""{"format": 1, "machine": {}, "absent": {}, "results": [{
        "feature": "rcmse", "signal": "noise", "dtype": "float32", "length": 2048, "batch": 4,
        "contender": "numpy", "processor": "cpu", "kernels": true, "status": "timed", "note": "",
        "rows": 4, "compile_seconds": 0.0, "transfer_seconds": null, "compute_seconds": 2.0,
        "peak_bytes": null}]}""")
    report = Report.load(path)
    assert report.results == [invented("cpu", 4, 2.0)]
    with pytest.raises(FileExistsError):
        report.save(path)
    path.write_text(json.dumps({"format": 2}))
    with pytest.raises(ValueError, match="format 2"):
        Report.load(path)


def test_the_command_saves_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (kept := tmp_path / "gpuentropy-bench.png").write_text("mine")
    assert cli.main([*COMMAND.split(), "--budget", "0.05"]) == 0
    assert str(Report.load("gpuentropy-bench-2.json")) in capsys.readouterr().out
    assert (tmp_path / "gpuentropy-bench-2.png").read_bytes().startswith(b"\x89PNG")
    assert cli.main([*COMMAND.split(), "-o", "gpuentropy-bench"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert kept.read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lengths": [20]}, "rcmse"),
        ({"batches": [0]}, "batch"),
        ({"dtypes": ["complex64"]}, "dtype"),
        ({"backends": ["cuda"]}, "backends"),
        ({"signal": [1.0, np.nan]}, "finite"),
        ({"budget": 0}, "budget"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        benchmark.run(**options)
