"""Every case on every contender that this machine has."""

import platform
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tqdm import tqdm

from .. import __version__
from ..core.checks import flag, one_of, positive
from ..features import Specification
from .cases import BATCHES, HEADLINE, LENGTHS, Case, every_case, listed
from .contenders import CONTENDERS, Contender
from .meter import Meter
from .peers import PEERS
from .report import Report


def run(
    features: Specification = HEADLINE,
    *,
    lengths: Sequence[int] = LENGTHS,
    batches: Sequence[int] = BATCHES,
    dtypes: Sequence[Any] | None = None,
    signal: Any = "noise",
    backends: Sequence[str] | None = None,
    kernels: Sequence[bool] = (True, False),
    peers: Sequence[str] | None = None,
    budget: float = 1.0,
    progress: bool = False,
) -> Report:
    """Time features at every combination of length, batch size and type.

    Each answer is compared with the CPU kernels' first, and a wrong one is not timed.

    Parameters
    ----------
    features
        As for `extract`: a name, a list of names, or {label: options}.
    dtypes
        "float64", "float32" or "int16". The default is float64, and with a GPU float32 too.
    signal
        "noise", "pink", "drift", "flat" or "spikes", or a recording to cut windows from.
    backends, peers
        Among "numpy", "cupy" and "jax", and "antropy", "neurokit2", "EntropyHub", "ordpy",
        "kymora" and "tsfresh_rs". The default is all that work here. One that is named and does
        not work is an error.
    kernels
        True for the compiled kernels, False for plain array operations, or both.
    budget
        Roughly the most seconds that one call may take. A slow contender is timed on part of the
        batch, or skipped.

    Examples
    --------
    >>> report = run("permutation_entropy", lengths=[500], batches=[1, 100],
    ...              backends=["numpy"], kernels=[True], peers=[])
    >>> [(result.batch, result.status) for result in report.results]
    [(1, 'timed'), (100, 'timed')]
    """
    meter = Meter(positive("budget", budget))
    ways = dict.fromkeys(flag("each of kernels", way) for way in listed("kernels", kernels))
    plan = partial(every_case, features, lengths, batches, signal=signal)
    cases = plan(["float64"] if dtypes is None else dtypes)
    lineup = Lineup()
    for name in _names("backends", backends, CONTENDERS):
        for way in ways:
            lineup.enter(name, partial(CONTENDERS[name], way), required=backends is not None)
    if dtypes is None and any(each.processor == "gpu" for each in lineup.contenders):
        cases = plan(["float64", "float32"])
    for name in _names("peers", peers, PEERS):
        if _has_any(name, cases):  # importing one can take seconds
            lineup.enter(name, PEERS[name], required=peers is not None)

    pairs = [(case, each) for case in cases for each in lineup.contenders]
    pairs = [(case, each) for case, each in pairs if each.computes(case.feature)]
    shown = tqdm(pairs, disable=not progress, leave=False, unit="case")
    machine = {
        "gpuentropy": __version__,
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{each.name: each.description for each in lineup.contenders},
    }
    return Report([meter.measure(case, each) for case, each in shown], machine, lineup.absent)


class Lineup:
    """The contenders that work here, and why the others do not."""

    def __init__(self) -> None:
        self.contenders: list[Contender] = []
        self.absent: dict[str, str] = {}

    def enter(self, name: str, start: Callable[[], Contender], *, required: bool = False) -> None:
        try:
            self.contenders.append(start())
        except Exception as error:  # a broken install may raise anything
            if required:
                raise
            missing = isinstance(error, ModuleNotFoundError) and error.name == name
            cause = str(error).strip().partition("\n")[0]
            self.absent[name] = "not installed" if missing else cause


def _names(kind: str, given: Any, known: dict[str, Any]) -> list[str]:
    if given is None:
        return list(known)
    spelled = {name.lower(): name for name in known}
    names = listed(kind, given, may_be_empty=kind == "peers")
    chosen = {one_of(f"each of {kind}", spelled.get(str(n).lower(), n), known) for n in names}
    return [name for name in known if name in chosen]


def _has_any(peer: str, cases: Sequence[Case]) -> bool:
    return any(case.feature.name in PEERS[peer].options for case in cases)
