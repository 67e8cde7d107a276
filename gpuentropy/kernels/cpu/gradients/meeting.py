"""The inner loop of a sweep: a chain in each lane meets a run of partners, one chain at a time.

It is called by its address, as meet(table, numbers, start). The lanes' chains begin at successive
points from `start`. Where there are no pairs, it runs the program once.
"""

import hashlib
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...sweeps import Sweep
from ..compiler import by_address
from .lanes import Lanes, Machine

# The table's places. The first six hold addresses, and the last two of those have every lane's own.
POINTS, CHANGES, USABLE, PULLS, PARTNER_PULLS, TOTALS = range(6)
FIRST, STOP = 6, 7  # the run of partners
TABLE_SIZE = 8

WORD = ir.IntType(64)
body: Any = None  # each copy of `_meet` has its own


def _meet(table: int, numbers: int, start: int) -> None:
    body(table, numbers, start)


@cache
def compiled(sweep: Sweep, dtype: np.dtype) -> Any:
    def typed(_: Any, table: Any, numbers: Any, start: Any) -> Any:
        def code(context: Any, builder: ir.IRBuilder, signature: Any, given: Any) -> None:
            _write(Machine(builder, dtype), sweep, *given)

        return signature, code

    signature = types.void(types.int64, types.int64, types.int64)
    meet = FunctionType(_meet.__code__, {"__name__": __name__, "body": intrinsic(typed)})
    # Numba finds it on disk by its name.
    meet.__qualname__ += hashlib.sha256(repr((sweep, dtype)).encode()).hexdigest()[:16]
    return by_address(meet, signature)


def _write(machine: Machine, sweep: Sweep, table: Any, numbers: Any, start: Any) -> None:
    builder, lanes = machine.builder, machine.count
    entries = builder.inttoptr(table, WORD.as_pointer())
    entry = [builder.load(builder.gep(entries, [WORD(k)])) for k in range(TABLE_SIZE)]
    pulls = range(sweep.pulls)
    reads = [(row, k) for row in (POINTS, CHANGES)[: sweep.kinds] for k in range(sweep.places)]
    reads += [(USABLE, k) for k in range(sweep.chain)]

    own = [machine.load(entry[row], start, k) for row, k in reads]
    shared = [machine.load_one(numbers, WORD(0), k) for k in range(sweep.numbers)]
    targets = [(entry[TOTALS], WORD(0), k * lanes) for k in range(sweep.totals)]
    targets += [(entry[PULLS], start, k) for k in pulls]
    if not sweep.is_paired:
        results = machine.run(sweep.program, a=own, d=shared)
    else:
        kept = [cgutils.alloca_once_value(builder, machine.vector(0)) for _ in targets]
        run = (entry[FIRST], entry[STOP], WORD(sweep.chain))
        with cgutils.for_range_slice(builder, *run) as (partner, _):
            other = [machine.load_one(entry[row], partner, k) for row, k in reads]
            is_earlier = machine.first_lanes(builder.sub(partner, start))
            found = machine.run(sweep.program, a=own, b=[*other, is_earlier], d=shared)
            for total, more in zip(kept, found, strict=False):
                builder.store((Lanes(machine, builder.load(total)) + more).value, total)
            home = builder.mul(partner, WORD(lanes))
            for k in pulls:
                machine.add_to(entry[PARTNER_PULLS], home, k * lanes, found[len(kept) + k])
        results = [Lanes(machine, builder.load(total)) for total in kept]
    for (address, index, k), more in zip(targets, results, strict=True):
        machine.add_to(address, index, k, more)
