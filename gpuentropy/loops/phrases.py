"""Lempel and Ziv's parse of a text."""

from ..core.arrays import Array, library, namespace
from ..core.edges import Edges
from ..core.threads import checkpoint


def phrases(edges: Edges, symbols: Array, size: int) -> Array:
    """How many phrases each text has, as (..., 1). Symbols are below `size`; −1 is a gap.

    A phrase goes on for as long as it has occurred before, and a gap ends it. Here every earlier
    place is followed at once, which is quadratic. The kernel's automaton is linear.
    """
    xp, length = namespace(symbols), symbols.shape[-1]
    shifts = xp.arange(1, length + 1)

    def step(time: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        count, is_open, alive = state
        symbol = xp.take(symbols, time + xp.arange(1), axis=-1)
        earlier = xp.take(symbols, xp.maximum(time - shifts, 0), axis=-1)
        alive = (alive | ~is_open) & (earlier == symbol) & (symbol >= 0) & (shifts <= time)
        return count + ((symbol >= 0) & ~is_open), alive.any(axis=-1, keepdims=True), alive

    nothing = xp.zeros_like(symbols, bool)
    state = (xp.zeros_like(symbols[..., :1]), nothing[..., :1], nothing)
    if library(symbols) == "jax":
        import jax

        return jax.lax.fori_loop(0, length, step, state)[0]
    for time in range(length):
        checkpoint()
        state = step(time, state)
    return state[0]
