"""The inner loop of a sweep: a vector in each lane meets a run of partners, one at a time.

It is called by its address, as meet(table, numbers, start), where `start` is the first lane's
vector. Where there are no pairs, the run is of one partner, which the program ignores.
"""

import hashlib
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...sweeps import PULL, Sweep
from ..compiler import by_address
from .lanes import Lanes, Machine

# The table's places. After them come the addresses of the program's inputs, for vector 0, and then
# those to which its other results are added: a vector's gradients, and its partner's for each lane.
FIRST, STOP = 0, 1  # the run of partners
OWN_STOP = 2  # a vector has partners if it lies before them and before this
TOTALS = 3  # the address of the totals, which have a number for each lane
ADDRESSES = 4

WORD = ir.IntType(64)
body: Any = None  # each copy of `_meet` has its own


def _meet(table: int, numbers: int, start: int) -> None:
    body(table, numbers, start)


@lru_cache(maxsize=None)  # noqa: UP033 (a kernel may be running at its address)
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
    pulls = sweep.places * (sweep.mode == PULL)
    size = ADDRESSES + sweep.reads + 2 * pulls
    entry = [builder.load(builder.gep(entries, [WORD(k)])) for k in range(size)]
    reads, writes = entry[ADDRESSES:][: sweep.reads], entry[ADDRESSES + sweep.reads :]

    own = [machine.load(address, start) for address in reads]
    shared = [machine.load_one(numbers, WORD(k)) for k in range(sweep.numbers)]
    targets = [(entry[TOTALS], WORD(k * lanes)) for k in range(sweep.totals)]
    targets += [(address, start) for address in writes[:pulls]]
    if not sweep.is_paired:
        results = machine.run(sweep.program, a=own, d=shared)
    else:
        kept = [cgutils.alloca_once_value(builder, machine.vector(0)) for _ in targets]
        with cgutils.for_range_slice(builder, entry[FIRST], entry[STOP], WORD(1)) as (partner, _):
            other = [machine.load_one(address, partner) for address in reads]
            is_paired = _lanes_before(machine, start, partner, entry[OWN_STOP])
            other[-1] = machine.where(is_paired, other[-1], 0)
            found = machine.run(sweep.program, a=own, b=other, d=shared)
            for total, more in zip(kept, found, strict=False):
                builder.store((Lanes(machine, builder.load(total)) + more).value, total)
            for address, more in zip(writes[pulls:], found[len(kept) :], strict=True):
                machine.add_to(address, builder.mul(partner, WORD(lanes)), more)
        results = [Lanes(machine, builder.load(total)) for total in kept]
    for (address, index), more in zip(targets, results, strict=True):
        machine.add_to(address, index, more)


def _lanes_before(machine: Machine, start: Any, partner: Any, stop: Any) -> Lanes:
    builder, narrow = machine.builder, ir.IntType(32)
    end = builder.select(builder.icmp_signed("<", partner, stop), partner, stop)
    room = machine.spread(builder.trunc(builder.sub(end, start), narrow))
    return Lanes(machine, builder.icmp_signed("<", room.type(list(range(machine.count))), room))
