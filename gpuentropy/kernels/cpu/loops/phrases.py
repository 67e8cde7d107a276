"""Lempel and Ziv's parse in linear time, by a suffix automaton (Blumer et al. 1985).

The automaton grows a symbol at a time. Its last state's link leads to the longest ending of the
text that has occurred before, so a phrase goes on for as long as it is no longer than that.
"""

import numpy as np

from ....core.arrays import Array
from ....core.tally import kernel_for
from ....loops import phrases as loops
from ..coarse import unsigned
from ..compiler import inlined, kernel
from ..histograms import GOLDEN_RATIO

LINK, LENGTH, LAST_EDGE, TARGETS = range(4)  # a state's columns
STATE, SYMBOL, TARGET, PREVIOUS = range(4)  # those of an edge that is kept in the hash table
DIRECT = 13  # symbols whose edges a state holds itself; the others' are hashed


@inlined
def _slot(edges: np.ndarray, state: int, symbol: int) -> int:
    """Where that edge is in the hash table, or would go."""
    size = unsigned(len(edges))
    slot = ((unsigned(state + (symbol << 32)) * GOLDEN_RATIO) >> unsigned(32)) * size >> unsigned(
        32
    )
    while edges[slot, TARGET] and (edges[slot, STATE] != state or edges[slot, SYMBOL] != symbol):
        slot = slot + unsigned(1) if slot + unsigned(1) < size else unsigned(0)
    return slot


@inlined
def _target(states: np.ndarray, edges: np.ndarray, state: int, symbol: int) -> int:
    """0 if there is no such edge, since none leads back to the start."""
    if symbol < DIRECT:
        return states[unsigned(state), unsigned(TARGETS + symbol)]
    return edges[_slot(edges, state, symbol), TARGET]


@inlined
def _join(states: np.ndarray, edges: np.ndarray, state: int, symbol: int, target: int) -> None:
    if symbol < DIRECT:
        states[unsigned(state), unsigned(TARGETS + symbol)] = target
        return
    slot = _slot(edges, state, symbol)
    if not edges[slot, TARGET]:
        edges[slot, STATE], edges[slot, SYMBOL] = state, symbol
        edges[slot, PREVIOUS], states[state, LAST_EDGE] = (
            states[state, LAST_EDGE],
            slot + unsigned(1),
        )
    edges[slot, TARGET] = target


@kernel
def count_phrases(texts: np.ndarray, size: int, out: np.ndarray) -> None:
    """A gap is the symbol `size`, which no phrase holds."""
    length = texts.shape[1]
    states = np.empty((2 * length + 1, TARGETS + min(size + 1, DIRECT)), np.int32)
    edges = np.empty((4 * length * (size >= DIRECT) + 1, 4), np.int32)
    for row in range(len(texts)):
        states[:], edges[:] = 0, 0
        states[0, LINK], last, used, phrase, count = -1, 0, 1, 0, 0
        for time in range(length):
            symbol = texts[row, time] if texts[row, time] >= 0 else size
            state, last, used, link = last, used, used + 1, 0
            states[last, LENGTH] = time + 1
            while state >= 0:
                link = _target(states, edges, state, symbol)
                if link:
                    break
                _join(states, edges, state, symbol, last)
                state = states[unsigned(state), LINK]
            repeated = states[unsigned(state), LENGTH] + 1 if link else 0
            if link and states[unsigned(link), LENGTH] != repeated:
                copied, link, used = link, used, used + 1
                for k in range(states.shape[1]):
                    states[unsigned(link), k] = states[unsigned(copied), k]
                states[link, LENGTH], states[link, LAST_EDGE], states[copied, LINK] = (
                    repeated,
                    0,
                    link,
                )
                edge = states[copied, LAST_EDGE]
                while edge:
                    _join(states, edges, link, edges[edge - 1, SYMBOL], edges[edge - 1, TARGET])
                    edge = edges[edge - 1, PREVIOUS]
                while state >= 0 and _target(states, edges, state, symbol) == copied:
                    _join(states, edges, state, symbol, link)
                    state = states[unsigned(state), LINK]
            states[last, LINK] = link
            count += symbol < size and not phrase
            phrase = phrase + 1 if symbol < size and phrase < repeated else 0
        out[row] = count


@kernel_for("numpy", loops.phrases)
def phrases(symbols: np.ndarray, size: int) -> Array:
    texts = np.ascontiguousarray(symbols, np.int32).reshape(-1, symbols.shape[-1])
    out = np.empty(len(texts))
    count_phrases(texts, size, out)
    return out.reshape(*symbols.shape[:-1], 1)
