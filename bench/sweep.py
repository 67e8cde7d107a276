"""Find the slow cases: vary one thing at a time from a base case, on one CPU thread.

    python bench/sweep.py
    python bench/sweep.py --feature rcmse --axis m signal
    python bench/sweep.py --interface extract dask --axis batch

Each axis goes through NumPy, or through the interfaces that are named. The exit status is 1 if
a case is wrong, is slower than a peer or falls off the kernels. A job that takes the peer under
a millisecond may be slower through `extract`, Dask or eager JAX.
"""

import argparse
import math
import sys
import warnings
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple
from unittest.mock import patch

from interfaces import INTERFACES, rivals_for
from recordings import ABSENT, RECORDINGS, load_signal
from tqdm import tqdm

import gpuentropy as ge
from gpuentropy.backends import steps
from gpuentropy.benchmark import Result
from gpuentropy.benchmark.cases import Case, feature
from gpuentropy.benchmark.meter import Meter
from gpuentropy.benchmark.peers import PEERS
from gpuentropy.benchmark.suite import Lineup
from gpuentropy.benchmark.table import aligned, duration, rounded
from gpuentropy.encodings.arithmetic import Arithmetic
from gpuentropy.features import check_features, named_features

LENGTH, BATCH = 1500, 50
SIZES = {  # (length, batch)
    "length": [(67, 50), (250, 50), (999, 50), (10_007, 5), (100_003, 1), (999_983, 1)],
    "batch": [
        (67, 1),
        (250, 1),
        (LENGTH, 1),
        (LENGTH, 3),
        (LENGTH, 6),
        (LENGTH, 1000),
        (150, 100_000),
    ],
}
OPTIONS = {
    "m": [{"m": m} for m in range(1, 7)],
    "delay": [{"delay": 2}, {"delay": 7}],
    "r": [{"r": r} for r in (0.05, 0.5, 1.0)],
    "option": [
        {"strict": True},
        {"weighted": True},
        {"nan_policy": "omit"},
        {"scales": 10},
        {"offsets": "full"},
        {"rescale": True},
    ],
}
SIGNALS = ["drift", "flat", "spikes", *(() if ABSENT else RECORDINGS)]
AXES = [*SIZES, *OPTIONS, "dtype", "signal", "interface"]
WHOLE_SECONDS = 0.4  # a case that looks longer is climbed to, and may be timed in part
SLOW_TO_START, TINY_SECONDS = ("extract", "dask", "jax-eager"), 1e-3


class Finding(NamedTuple):
    case: Case
    change: str
    interface: str
    ours: Result
    peers: list[Result]
    fell_off: bool

    @property
    def fastest_peer(self):
        timed = (peer for peer in self.peers if peer.status == "timed")
        return min(timed, key=Result.per_series, default=None)

    @property
    def lead(self):
        """How many times faster than the fastest peer."""
        peer = self.fastest_peer
        return peer.per_series() / self.ours.per_series() if peer else math.inf

    @property
    def may_lose(self):
        """A tiny job is mostly the fixed cost of a table, a scheduler or a dispatch."""
        seconds = (
            self.fastest_peer.per_series() * self.case.batch if self.fastest_peer else math.inf
        )
        return self.interface in SLOW_TO_START and seconds < TINY_SECONDS

    @property
    def cost(self):
        """The time over the library's own estimate of the work, so that lengths compare."""
        return self.ours.per_series() / self.case.feature.seconds(self.case.length)


def variations(name, axes):
    """Yield (what changed, case), leaving out what the feature does not accept."""
    base = Case(feature(name), LENGTH, BATCH)
    changes = {
        "dtype": [(dtype, replace(base, dtype=dtype)) for dtype in ("float32", "int16")],
        "signal": [(kind, replace(base, signal=load_signal(kind))) for kind in SIGNALS],
    }
    for axis, sizes in SIZES.items():
        changes[axis] = [(f"{b:,} of {n:,}", replace(base, length=n, batch=b)) for n, b in sizes]
    yield "base", base
    for axis in axes:
        yield from (change for change in changes.get(axis, []) if accepts(name, change[1].length))
        for options in OPTIONS.get(axis, []):
            if (
                accepts(name, LENGTH, options)
                and not options.items() <= base.feature.settings.items()
            ):
                case = replace(base, feature=feature(name, **options))
                yield case.title.partition(":")[2], case


def accepts(name, length, options=None):
    try:
        check_features([feature(name, **(options or {}))], length)
    except ValueError:
        return False
    return True


@contextmanager
def watching_the_array_counter():
    """Yield a list that grows whenever array code counts."""
    with patch.object(steps, "count_by_arrays", wraps=steps.count_by_arrays) as spy:
        yield spy.call_args_list


def runs_in_loops(tally):
    """Whether its array code leaves the heavy part to a kernel or to a library's own routine."""
    return tally.uses_loops or isinstance(getattr(tally, "encoding", None), Arithmetic)


def sweep(names, axes, chosen, budget):
    ways, rivals = {}, Lineup()
    for name in chosen or (INTERFACES if "interface" in axes else ["numpy"]):
        lineup = Lineup()
        lineup.enter(name, INTERFACES[name], required=bool(chosen))
        if lineup.contenders:
            ways[name] = lineup.contenders[0]
        rivals.absent |= lineup.absent
    for name, peer in PEERS.items():
        rivals.enter(name, peer)
    for name, why in rivals.absent.items():
        print(f"{name} is left out: {why}")

    plan = [
        (change, case, way)
        for name in names
        for change, case in variations(name, axes)
        for way in (ways if chosen or change == "base" else ["numpy"])
    ]
    meter = Meter(budget, memory=False)
    peers_by_way = {name: rivals_for(way, rivals.contenders) for name, way in ways.items()}
    for change, case, way in tqdm(plan, disable=None, leave=False, unit="case"):
        quick = case.feature.seconds(case.length) * case.batch < WHOLE_SECONDS
        with watching_the_array_counter() as calls:
            ours = (meter.in_full if quick else meter.measure)(case, ways[way])
        able = [peer for peer in peers_by_way[way] if peer.computes(case.feature)]
        if case.feature.scales:  # their loops over scales take seconds, and the first is fastest
            able = [peer for peer in able if peer.name == "antropy"] or able
        peers = [meter.measure(case, peer) for peer in able]
        fell_off = any(not runs_in_loops(call.args[0]) for call in calls)
        yield Finding(case, change, way, ours, peers, fell_off)


def report(findings, top):
    timed = [f for f in findings if f.ours.status == "timed"]

    def behind_best(finding):
        """Against the feature's best rate at the base length, or at this one if that is better."""
        name, lengths = finding.case.feature.name, (LENGTH, finding.case.length)
        same = (f for f in timed if f.case.feature.name == name and f.case.length in lengths)
        return finding.cost / min(
            f.cost for f in same if f.case.feature.scales == finding.case.feature.scales
        )

    def row(f):
        names = (f.case.feature.name, f.change, f.interface)
        notes = [f"{r.contender} {r.status}: {r.note}" for r in f.peers if r.status == "disagrees"]
        if f.ours.status != "timed":
            return (*names, "", "", "", f"{f.ours.status}: {f.ours.note}")
        notes += ["off the kernels"] * f.fell_off
        notes += [f"timed on {f.ours.rows:,}"] * (f.ours.rows < f.case.batch)
        lead = f"{rounded(f.lead)} x {f.fastest_peer.contender}" if f.fastest_peer else "-"
        figures = (duration(f.ours.per_series()), lead, rounded(behind_best(f)))
        return (*names, *figures, "; ".join(notes))

    off = [f for f in timed if f.fell_off]
    sections = {
        "Least ahead of the fastest peer": sorted(timed, key=lambda f: f.lead)[:top],
        "Furthest behind our own best rate": sorted(timed, key=behind_best, reverse=True)[:top],
        "Off the kernels": off,
        "A peer disagrees": [f for f in timed if any(p.status == "disagrees" for p in f.peers)],
        "Not timed": [f for f in findings if f.ours.status != "timed"],
    }
    header = ("feature", "change", "interface", "a series", "ahead by", "behind by", "")
    print(f"{len(findings)} cases. The base is {BATCH} series of {LENGTH} noise samples.")
    for title, listed in sections.items():
        rows = aligned([header, *map(row, listed)], "<<<>>><") if listed else ["none"]
        print(f"\n{title}", *rows, sep="\n")
    wrong = any(f.ours.status in ("failed", "disagrees") for f in findings)
    return int(wrong or bool(off) or any(f.lead < 1 and not f.may_lose for f in timed))


def main():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--feature", nargs="+", choices=named_features(), default=named_features())
    parser.add_argument("--interface", nargs="+", choices=INTERFACES)
    parser.add_argument("--axis", nargs="+", choices=AXES, default=AXES)
    parser.add_argument("--budget", type=float, default=0.2, help="seconds for a call, roughly")
    parser.add_argument("--top", type=int, default=25, help="cases in each ranking")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # about undefined values, which are expected
    findings = []
    with ge.use_threads(1), suppress(KeyboardInterrupt):  # Ctrl-C ranks the cases so far
        for finding in sweep(given.feature, given.axis, given.interface, given.budget):
            findings.append(finding)
    return report(findings, given.top)


if __name__ == "__main__":
    sys.exit(main())
