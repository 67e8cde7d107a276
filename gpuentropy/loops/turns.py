"""The intervals between the peaks and troughs of a series."""

from ..core.arrays import Array, namespace
from ..core.edges import Edges
from .vectors import bincount


def turn_intervals(edges: Edges, points: Array, present: Array) -> Array:
    """Histograms as (..., 4, samples apart), which a kernel may cut short.

    They are from a trough to the next turn, from a peak to the next, and then the same to the turn
    after that. A flat turn lies at its middle, rounded down. No interval spans a gap.
    """
    xp, length = namespace(points), points.shape[-1]
    present = xp.broadcast_to(present, points.shape)
    stretch = xp.cumsum(~present, axis=-1)[..., 1:]
    moves = present[..., 1:] & present[..., :-1] & (points[..., 1:] != points[..., :-1])
    time = xp.broadcast_to(xp.arange(length - 1), moves.shape)
    moves, time, rises, stretch = _to_front(
        moves, time, points[..., 1:] > points[..., :-1], stretch
    )

    turns = moves[..., 1:] & (rises[..., 1:] != rises[..., :-1])
    turns &= stretch[..., 1:] == stretch[..., :-1]
    middle = (time[..., :-1] + 1 + time[..., 1:]) // 2
    turns, middle, is_peak, stretch = _to_front(turns, middle, rises[..., :-1], stretch[..., 1:])

    histograms = []
    for step in (1, 2):
        counted = turns[..., step:] & (stretch[..., step:] == stretch[..., :-step])
        apart = xp.where(counted, middle[..., step:] - middle[..., :-step], 0)
        for kind in (~is_peak, is_peak):
            histograms.append(bincount(apart, counted & kind[..., :-step], length))
    return xp.stack(histograms, axis=-2).astype(points.dtype)


def _to_front(chosen: Array, *arrays: Array) -> list[Array]:
    xp, length = namespace(chosen), chosen.shape[-1]
    order = xp.argsort(xp.where(chosen, -length, 0) + xp.arange(length), axis=-1)
    return [xp.take_along_axis(each, order, axis=-1) for each in (chosen, *arrays)]
