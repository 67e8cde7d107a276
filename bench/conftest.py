"""What the benchmarks share: races, targets, fresh processes and the closing table."""

import json
import math
import operator
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from on_gpu import REHEARSAL

from gpuentropy.benchmark.contenders import Cupy, Jax
from gpuentropy.benchmark.peers import PEERS
from gpuentropy.benchmark.table import aligned, rounded
from gpuentropy.benchmark.timing import in_turns

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX shares a GPU with CuPy

BOUNDS = {"at_least": operator.ge, "at_most": operator.le}
ROWS = pytest.StashKey[list]()


def pytest_configure(config):
    config.stash[ROWS] = []


def pytest_terminal_summary(terminalreporter, config):
    if rows := config.stash[ROWS]:
        terminalreporter.section("figures and targets")
        for line in aligned([("case", "figure", "target", ""), *rows], "<<<<"):
            terminalreporter.write_line(line)


@pytest.fixture(autouse=True)
def _list_extra_info(request):
    """A benchmark that asserts its own target gets a row for each figure that it notes."""
    own = "benchmark" in request.fixturenames and "target" not in request.fixturenames
    noted = request.getfixturevalue("benchmark").extra_info if own else {}
    yield
    for name, figure in noted.items():
        figures = figure if isinstance(figure, list) else [figure]
        text = " to ".join(x if isinstance(x, str) else rounded(x) for x in figures)
        request.config.stash[ROWS].append((_case(request), f"{name}: {text}", "", ""))


def _case(request):
    return request.node.name.removeprefix("test_").replace("_", " ")


@pytest.fixture
def target(request, benchmark):
    """target(figure, unit, at_least=... or at_most=...) lists a figure and asserts its bound.

    With `unless`, which says why the bound does not apply here, it lists the figure and skips.
    """

    def check(figure, unit, *, unless=None, **bound):
        ((kind, limit),) = bound.items()
        if REHEARSAL:  # it says nothing of a GPU, so it is neither listed nor judged
            assert 0 < figure < math.inf
            return
        met, goal = BOUNDS[kind](figure, limit), f"{kind.replace('_', ' ')} {limit:g}"
        verdict = unless or ("met" if met else "MISSED")
        benchmark.extra_info[unit] = figure
        row = (_case(request), f"{rounded(figure)} {unit}", goal, verdict)
        request.config.stash[ROWS].append(row)
        if unless:
            pytest.skip(unless)
        assert met, f"{figure:.3g} {unit}, and the target is {goal}"

    return check


@pytest.fixture
def race(benchmark):
    """race(ours, *rivals) gives each call's fastest seconds. They take turns."""

    def run(*calls, rounds=5):
        seconds = in_turns(calls, 1 if REHEARSAL else rounds, span=0.05)
        benchmark.pedantic(calls[0], rounds=1 if REHEARSAL else 3)
        return seconds

    return run


@pytest.fixture(scope="session")
def peer():
    """peer(name) loads one, or skips."""

    @cache
    def load(name):
        pytest.importorskip(name)
        return PEERS[name]()

    return load


@pytest.fixture(scope="session")
def gpu():
    """The GPU's name. It asks another process, so that this one holds no device memory yet."""
    probe = "from gpuentropy.benchmark.contenders import Cupy; print(Cupy().description)"
    found = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    if found.returncode:
        pytest.skip("there is no GPU that CuPy can use")
    return found.stdout.strip().partition(" on ")[2]


@pytest.fixture(scope="session")
def not_an_h100(gpu):
    return None if "H100" in gpu else f"the target is for an H100, not a {gpu}"


@pytest.fixture
def cupy(gpu):
    backend = Cupy()
    yield backend
    backend.cp.get_default_memory_pool().free_all_blocks()


@pytest.fixture
def jax(gpu):
    pytest.importorskip("jax")
    if (backend := Jax()).processor != "gpu" and not REHEARSAL:
        pytest.skip("this JAX has no CUDA plugin")
    return backend


@pytest.fixture
def fresh(benchmark):
    """fresh(script) runs Python in a new process, and returns the JSON that it prints last.

    The script may import this folder's modules.
    """

    def run(script, *, rounds=1, **variables):
        command, printed = [sys.executable, "-c", script], []
        options = {"env": os.environ | variables, "cwd": Path(__file__).parent, "text": True}
        benchmark.pedantic(
            lambda: printed.append(subprocess.check_output(command, **options)), rounds=rounds
        )
        return min(json.loads(output.splitlines()[-1]) for output in printed)

    return run
